"""Typed Arrow columns, from Parquet or a data frame, to columns of text."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.ingest.chunk import Chunk, Problem, column_of
from stream_er.ingest.objects import as_text, flatten
from stream_er.ingest.periods import frequency_of, period_texts
from stream_er.runtime import arrays

_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view(), pa.string(), pa.large_string())
_HALF_NAN = arrays.from_numpy(np.array([np.nan], np.float16).view(np.uint16))[0]


def chunk_of(batch: pa.RecordBatch, first_row: int) -> Chunk:
    columns: dict[str, pa.Array] = {}
    undecoded: dict[int, str] = {}  # by row, a column in which its text is not UTF-8
    for field, column in zip(batch.schema, batch.columns, strict=True):
        for path, cells in _leaves(field, field.name, column, 1):
            if path in columns:
                raise InputError(f"two columns are named {path!r}")
            if len(columns) == limits.MAX_FIELDS:
                raise InputError(limits.TOO_WIDE)
            columns[path] = cells
            if cells.null_count:
                undecoded |= dict.fromkeys(
                    np.flatnonzero(arrays.to_numpy(cells.is_null())).tolist(), path
                )
    problems = [
        Problem(first_row + row, f"the text of {path!r} is not UTF-8")
        for row, path in sorted(undecoded.items())
    ]
    chunk = Chunk(columns, np.arange(first_row, first_row + len(batch)), problems)
    return chunk.keep(~np.isin(np.arange(len(batch)), [*undecoded])) if undecoded else chunk


def _leaves(
    field: pa.Field, name: str, column: pa.Array, depth: int
) -> Iterator[tuple[str, pa.Array]]:
    """Each path with its cells. A null is text that cannot be decoded."""
    kind = column.type
    if depth > limits.MAX_DEPTH:
        raise InputError(limits.TOO_DEEP)
    if frequency := frequency_of(field):
        yield name, column_of(period_texts(column, frequency))
    elif types.is_dictionary(kind):
        yield from _leaves(
            field, name, column.dictionary.cast(_plain(kind)).take(column.indices), depth
        )
    elif types.is_struct(kind):
        for child, inner in zip(kind, column.flatten(), strict=True):
            yield from _leaves(child, f"{name}.{child.name}", inner, depth + 1)
    elif kind in _BYTES and not _is_text(column):
        yield name, _text_or_hex(column)
    elif (text := _as_text(column)) is not None:
        yield name, pc.coalesce(text, arrays.constant("")).view(pa.binary())
    else:
        values = column.to_pylist()
        rows = [flatten({name: dict(v) if v and types.is_map(kind) else v}) for v in values]
        for path in dict.fromkeys(path for row in rows for path in row):
            yield path, column_of([row.get(path, "") for row in rows])


def _plain(kind: pa.DictionaryType) -> pa.DataType:
    return pa.string() if types.is_string_view(kind.value_type) else kind.value_type


def _is_text(column: pa.Array) -> bool:
    try:
        column.cast(pa.string()).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _text_or_hex(column: pa.Array) -> pa.Array:
    """Bytes that are mostly text are text with a few bad values. Others, such as UUIDs, are not."""
    values = [value or b"" for value in column.cast(pa.binary()).to_pylist()]
    good = np.array([value.decode(errors="ignore").encode() == value for value in values])
    is_declared_text = "string" in str(column.type)
    if not is_declared_text and 2 * (~good).sum() > sum(map(bool, values)):
        return column_of(value.hex() for value in values)
    return pc.if_else(
        arrays.from_numpy(good), arrays.from_bytes(values), pa.nulls(1, pa.binary())[0]
    )


def _as_text(column: pa.Array) -> pa.Array | None:
    """None for a type that has to be flattened value by value."""
    kind = column.type
    if types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType) or types.is_duration(kind):
        return None
    if types.is_float16(kind):
        halves = arrays.to_numpy(pc.coalesce(column.view(pa.uint16()), _HALF_NAN)).view(np.float16)
        return arrays.from_texts([as_text(float(text)) for text in halves.astype(str)])
    if types.is_decimal(kind):
        return _without_padding(column)
    if types.is_floating(kind):
        # Arrow would write a large whole number, such as an id beside a gap, as 1.2e+10.
        whole = pc.and_(pc.is_finite(column), pc.equal(pc.floor(column), column))
        integers = column.cast(pa.int64(), safe=False)
        exact = pc.and_(whole, pc.equal(integers.cast(kind, safe=False), column))
        text = pc.if_else(exact, integers.cast(pa.string()), column.cast(pa.string()))
        return pc.if_else(pc.is_nan(column), arrays.constant(""), text)
    try:
        text = column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None  # bytes that are not text
    if types.is_timestamp(kind):
        text = pc.replace_substring_regex(text, r"\.0+($|[Z+-])", r"\1")
        return pc.replace_substring_regex(text, r" 00:00:00$", "")
    return text


def _without_padding(decimals: pa.Array) -> pa.Array:
    """Warehouses export every number, ids too, with ten or eighteen places."""
    text = decimals.cast(pa.string())
    if pc.any(pc.match_substring(text, "E")).as_py():  # as Arrow writes 0E-10 and 1.5E-7
        text = arrays.from_texts([as_text(value) for value in decimals.to_pylist()])
    return pc.replace_substring_regex(text, r"(\.\d*[1-9])0+$|\.0+$", r"\1")
