"""Arrow batches to CSV, TSV, JSON Lines or Parquet."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, BinaryIO

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from stream_er.ingest import formulas
from stream_er.output.destination import Destination
from stream_er.runtime import arrays

ROWS_PER_BATCH = 10_000

Row = Mapping[str, Any]


def write_batches(
    target: Destination,
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    harmless: str = formulas.HARMLESS,
) -> int:
    """Returns how many cells were escaped so that a spreadsheet will not run them."""
    with target.open() as out:
        if target.format == "parquet":
            from pyarrow import parquet

            with parquet.ParquetWriter(out, schema) as writer:
                for batch in batches:
                    writer.write_batch(batch)
        elif target.format == "jsonl":
            for batch in batches:
                out.write(b"".join(map(_json_line, batch.to_pylist())))
        else:
            text = _DelimitedWriter(out, "\t" if target.format == "tsv" else ",", harmless)
            text.write([arrays.from_texts([name]) for name in schema.names])
            for batch in batches:
                text.write(batch.columns)
            return text.escaped
    return 0


def write_objects(
    target: Destination,
    objects: Callable[[], Iterable[Row]],
    leading: pa.Schema,
    cells: Callable[[Row], Iterable[tuple[str, str | list[str]]]],
) -> int:
    """JSON Lines takes the objects as they are. A table has the `leading` keys, then `cells`.

    A table's columns must be known first, so the objects are gone through twice.
    """
    if target.format == "jsonl":
        with target.open() as out:
            out.writelines(map(_json_line, objects()))
        return 0
    holds_lists: dict[str, bool] = {}
    for item in objects():
        for name, value in cells(item):
            holds_lists[name] = holds_lists.get(name, False) or not isinstance(value, str)
    lists = {name for name, held in holds_lists.items() if held and target.format == "parquet"}
    schema = leading
    for name in holds_lists:
        # A record's own `source` or `id` must not pass for ours.
        shown = name
        while shown in schema.names or (shown != name and shown in holds_lists):
            shown = f"fields.{shown}"
        schema = schema.append(
            pa.field(shown, pa.list_(pa.string()) if name in lists else pa.string())
        )

    def batches() -> Iterator[pa.RecordBatch]:
        remaining = iter(objects())
        while run := list(islice(remaining, ROWS_PER_BATCH)):
            rows = [dict(cells(item)) for item in run]
            columns = [[item[name] for item in run] for name in leading.names]
            columns += [[_cell(row.get(n), n in lists) for row in rows] for n in holds_lists]
            yield pa.record_batch(columns, schema=schema)

    return write_batches(target, schema, batches())


def _cell(value: str | list[str] | None, as_list: bool) -> str | list[str] | None:
    if isinstance(value, str):
        return ([value] if as_list else value) if value else None
    return value if as_list or value is None else orjson.dumps(value).decode()


def _json_line(row: Row) -> bytes:
    return orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)


class _DelimitedWriter:
    """Arrow's own writer quotes every text, and knows nothing of formulas."""

    def __init__(self, out: BinaryIO, delimiter: str, harmless: str) -> None:
        self._out, self._delimiter, self._harmless = out, delimiter, harmless
        self.escaped = 0

    def write(self, columns: list[pa.Array]) -> None:
        if len(columns[0]):
            *cells, last = map(self._cells, columns)
            delimiter = arrays.constant(self._delimiter)
            lines = pc.binary_join_element_wise(*cells, _around("", last, "\n"), delimiter)
            self._out.write(arrays.layout(lines)[0])

    def _cells(self, column: pa.Array) -> pa.Array:
        cells = pc.coalesce(column.cast(pa.string()), arrays.constant(""))
        # Most columns hold none of these bytes, which is far quicker to see than cell by cell.
        data = bytes(arrays.layout(cells)[0]) if column.type == pa.string() else b""
        if any(mark in data for mark in b"=+-@\t\r"):
            risky = pc.match_substring_regex(cells, formulas.FORMULA)
            if risky.true_count:
                risky = pc.and_not(risky, pc.match_substring_regex(cells, self._harmless))
                self.escaped += risky.true_count
                cells = pc.if_else(risky, _around(formulas.ESCAPE, cells, ""), cells)
        # Semicolons and tabs too: some spreadsheets split on them, and a formula could follow.
        if any(mark in data for mark in b'",;\t\r\n'):
            quoted = _around('"', pc.replace_substring(cells, '"', '""'), '"')
            cells = pc.if_else(pc.match_substring_regex(cells, r'[",;\t\r\n]'), quoted, cells)
        return cells


def _around(before: str, cells: pa.Array, after: str) -> pa.Array:
    start, end, nothing = map(arrays.constant, (before, after, ""))
    return pc.binary_join_element_wise(start, cells, end, nothing)
