"""Each record's entity, in the format that the destination asks for."""

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from stream_er.ingest.batching import ReadAhead
from stream_er.output.destination import LINK_FORMATS, Destination
from stream_er.output.tabular import ROWS_PER_BATCH, Row, write_batches, write_objects
from stream_er.runtime import arrays

if TYPE_CHECKING:
    from stream_er.engine.publishing import AssignmentBlock
    from stream_er.resolver import Resolver

SCHEMA = pa.schema(
    {"source": pa.string(), "id": pa.string(), "entity": pa.string(), "confidence": pa.float64()}
)


def write_assignments(target: Destination, resolver: "Resolver", with_fields: bool = False) -> int:
    """Returns how many cells were escaped."""
    if target.format in LINK_FORMATS.values():
        from stream_er.output.links import write_links

        write_links(target, map(as_batch, resolver.assignments()))
        return 0
    if with_fields:
        return write_objects(
            target, lambda: _with_fields(resolver), SCHEMA, lambda row: row["fields"].items()
        )
    with closing(ReadAhead(map(as_batch, resolver.assignments()))) as batches:
        return write_batches(target, SCHEMA, batches)


def as_batch(block: "AssignmentBlock") -> pa.RecordBatch:
    ids = [None, pa.py_buffer(block.id_offsets), pa.py_buffer(block.id_data)]
    columns = [
        arrays.from_texts(block.sources).take(arrays.from_numpy(block.source)),
        pa.Array.from_buffers(pa.string(), len(block.entity), ids),
        arrays.from_numpy(block.entity).cast(pa.string()),
        arrays.from_numpy(np.round(block.confidence.astype(np.float64), 4)),
    ]
    return pa.RecordBatch.from_arrays(columns, schema=SCHEMA)


def _with_fields(resolver: "Resolver") -> Iterator[Row]:
    for block in resolver.assignments(ROWS_PER_BATCH):
        for row, fields in zip(as_batch(block).to_pylist(), block.records(), strict=True):
            yield row | {"fields": fields}
