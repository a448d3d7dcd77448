"""The result of `stream-er match`, in columns."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stream_er.records import CELL, ROW, Rows
from stream_er.runtime import arrays

if TYPE_CHECKING:
    from stream_er.engine.parts import Engine
    from stream_er.inspection.matching import Found

SCHEMA = pa.schema(
    {
        "source": pa.string(),
        "id": pa.string(),
        "entity": pa.string(),
        "probability": pa.float64(),
        "record": pa.string(),
    }
)


def as_batch(engine: "Engine", rows: Rows, found: "Found") -> pa.RecordBatch:
    """A line for each match, and one with no entity for each row that has none."""
    counts = np.bincount(found.row, minlength=len(found.mass))
    row_of_line = np.repeat(np.arange(len(counts)), np.maximum(counts, 1))
    matched = counts[row_of_line] > 0
    match_of_line = pc.if_else(
        arrays.from_numpy(matched),
        arrays.from_numpy(matched.cumsum() - 1),
        pa.nulls(len(matched), pa.int64()),
    )
    ids = arrays.from_bytes([row.partition(CELL)[0] for row in rows.data.split(ROW)[:-1]])
    of_matches = (
        arrays.from_numpy(engine.entity_ids(found.record)).cast(pa.string()),
        arrays.from_numpy(found.probability.round(4)),
        arrays.from_texts(engine.records.keys(found.record)),
    )
    columns = [
        arrays.from_texts([rows.source]).take(arrays.from_numpy(np.zeros_like(row_of_line))),
        ids.view(pa.string()).take(arrays.from_numpy(row_of_line)),
        *(column.take(match_of_line) for column in of_matches),
    ]
    return pa.RecordBatch.from_arrays(columns, schema=SCHEMA)
