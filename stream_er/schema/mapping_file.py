"""Mapping files: the label of each field of each source, as `source,field,label`."""

from pathlib import Path

from stream_er.errors import InputError

Mapping = dict[tuple[str, str], str]


def read_mapping(path: Path) -> Mapping:
    """An empty label says that the field has none."""
    import csv

    with path.open(newline="", encoding="utf-8-sig") as file:
        try:
            return {(r["source"], r["field"]): r["label"] for r in csv.DictReader(file)}
        except KeyError as error:
            raise InputError(f"{path} needs the columns source, field and label") from error
