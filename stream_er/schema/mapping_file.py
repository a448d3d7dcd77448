"""Mapping files: the label of each field of each source, as `source,field,label`."""

from pathlib import Path

from stream_er.errors import InputError
from stream_er.ingest.small_tables import read_columns

Mapping = dict[tuple[str, str], str]


def read_mapping(path: Path) -> Mapping:
    """An empty label says that the field has none."""
    mapping: Mapping = {}
    for where, cells in read_columns(path, ("source", "field", "label"), may_be_absent=("label",)):
        source, field, label = (cell.strip() for cell in cells)
        if not source or not field:
            raise InputError(f"{where}: a row needs both a source and a field")
        if mapping.setdefault((source, field), label) != label:
            raise InputError(f"{where}: {source}/{field} has the label {mapping[source, field]!r}")
    return mapping
