"""Files with a few named columns, such as mappings, judgements and results, in any format."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from stream_er.errors import InputError
from stream_er.ingest.files import InputFile, ReadOptions
from stream_er.ingest.formulas import unescape
from stream_er.ingest.names import find_field


def read_columns(
    path: Path, required: Sequence[str], may_be_absent: Sequence[str] = ()
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Where each row is, and its cells. A bad row is an error: half such a file would mislead.

    In JSON, a column of nulls cannot be told from no column, so that one `may_be_absent`.
    """
    file = InputFile(path, options=ReadOptions())
    for chunk in file.chunks():
        for place, cause in chunk.problems:
            raise InputError(f"{file.locate(place)}: {cause}")
        names = [find_field(name, chunk.columns) for name in required]
        tabular = file.format in ("csv", "tsv", "excel")
        for wanted, name in zip(required, names, strict=True):
            if name is None and len(chunk) and (tabular or wanted not in may_be_absent):
                raise InputError(f"{file} has no column {wanted!r}. It needs {', '.join(required)}")
        columns = [chunk.texts(name or "") for name in names]
        if tabular:
            columns = [list(map(unescape, cells)) for cells in columns]
        prefix = f"{file}, {file.unit} "
        places = (prefix + str(place) for place in chunk.places.tolist())
        yield from zip(places, zip(*columns, strict=True), strict=True)
