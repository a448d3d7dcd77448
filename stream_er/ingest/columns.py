"""Typed Arrow columns, from Parquet or a data frame, to columns of text."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.ingest.chunk import Chunk, column_of
from stream_er.ingest.objects import flatten
from stream_er.runtime import arrays


def chunk_of(batch: pa.RecordBatch, first_row: int) -> Chunk:
    columns: dict[str, pa.Array] = {}
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        for path, cells in _leaves(name, column, 1):
            if path in columns:
                raise InputError(f"two columns are named {path!r}")
            if len(columns) == limits.MAX_FIELDS:
                raise InputError(limits.TOO_WIDE)
            columns[path] = cells
    return Chunk(columns, np.arange(first_row, first_row + len(batch)))


def _leaves(name: str, column: pa.Array, depth: int) -> Iterator[tuple[str, pa.Array]]:
    kind = column.type
    if depth > limits.MAX_DEPTH:
        raise InputError(limits.TOO_DEEP)
    if types.is_dictionary(kind):
        yield from _leaves(name, column.dictionary.cast(_plain(kind)).take(column.indices), depth)
    elif types.is_struct(kind):
        for child, inner in zip(kind, column.flatten(), strict=True):
            yield from _leaves(f"{name}.{child.name}", inner, depth + 1)
    elif (text := _as_text(column)) is not None:
        yield name, pc.coalesce(text, arrays.constant("")).view(pa.binary())
    else:
        values = column.to_pylist()
        rows = [flatten({name: dict(v) if v and types.is_map(kind) else v}) for v in values]
        for path in dict.fromkeys(path for row in rows for path in row):
            yield path, column_of([row.get(path, "") for row in rows])


def _plain(kind: pa.DictionaryType) -> pa.DataType:
    return pa.string() if types.is_string_view(kind.value_type) else kind.value_type


def _as_text(column: pa.Array) -> pa.Array | None:
    """None for a type that has to be flattened value by value."""
    kind = column.type
    if types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType) or types.is_duration(kind):
        return None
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
