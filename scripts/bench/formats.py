"""The same records in each input format, as a table, and under other field names."""

import gzip
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl
import pyarrow as pa
import pyarrow.parquet

from bench.workbench import TIMED, Figures, Row, Workbench, measure, read_rows, write_rows

_FORMATS = ("csv.gz", "tsv", "jsonl", "json", "parquet", "xlsx", "xml")
_REPEATS = 3  # the quickest counts
_READERS = {
    "pandas": "import pandas; table = pandas.read_parquet(path)",
    "Polars": "import polars; table = polars.read_parquet(path)",
    "Arrow": "import pyarrow.parquet; table = pyarrow.parquet.read_table(path)",
}


def against_csv(bench: Workbench) -> Figures:
    def seconds(*arguments: str | Path) -> float:
        return min(bench.resolve(*arguments, *TIMED).seconds for _ in range(_REPEATS))

    people = bench.people(bench.records // 10)
    rows, plain = list(read_rows(people)), seconds(people)
    yield f"{len(rows):,} people as CSV", f"{plain:.2f} s"
    for extension in _FORMATS:
        path = bench.scratch / f"people.{extension}"
        _save(path, rows)
        yield f"As .{extension}", f"{seconds(path) / plain:.2f}x the time"
    for library, reader in _READERS.items():
        program = (
            f"import sys, stream_er; path = sys.argv[1]; {reader}; "
            f"stream_er.resolve(table, time={TIMED[1]!r})"
        )
        command = sys.executable, "-c", program, bench.scratch / "people.parquet"
        taken = min(measure(*command).seconds for _ in range(_REPEATS))
        yield f"`stream_er.resolve(table)`, {library}", f"{taken / plain:.2f}x the time"

    first = write_rows(bench.scratch / "first.csv", rows[: len(rows) // 2])
    second, mapping = bench.scratch / "second.csv", bench.scratch / "mapping.csv"
    alike = seconds(first, write_rows(second, rows[len(rows) // 2 :]))
    names = {name: f"c{k}" for k, name in enumerate(rows[0]) if name not in ("id", TIMED[1])}
    write_rows(second, _renamed(rows[len(rows) // 2 :], names))
    write_rows(mapping, ({"source": "second", "field": names[n], "label": n} for n in names))
    for how, options in (("mapped by a file", ("--mapping", mapping)), ("with no mapping", ())):
        ratio = seconds(first, second, *options) / alike
        yield f"A second source with other names, {how}", f"{ratio:.2f}x the time with equal names"


def _renamed(rows: Iterable[Row], names: dict[str, str]) -> Iterable[Row]:
    return ({names.get(name, name): value for name, value in row.items()} for row in rows)


def _save(path: Path, rows: list[Row]) -> None:
    match path.suffix:
        case ".gz":
            path.write_bytes(gzip.compress(write_rows(path, rows).read_bytes()))
        case ".tsv":
            write_rows(path, rows)
        case ".jsonl":
            path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        case ".json":
            path.write_text(json.dumps(rows))
        case ".parquet":
            pyarrow.parquet.write_table(pa.Table.from_pylist(rows), path)
        case ".xlsx":
            book = openpyxl.Workbook(write_only=True)
            sheet = book.create_sheet()
            for cells in (rows[0], *(row.values() for row in rows)):
                sheet.append([*cells])
            book.save(path)
        case ".xml":
            cells = ("".join(f"<{k}>{escape(v)}</{k}>" for k, v in row.items()) for row in rows)
            path.write_bytes(f"<all>{''.join(f'<one>{c}</one>' for c in cells)}</all>".encode())
