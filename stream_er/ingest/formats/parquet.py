"""Parquet."""

import io
from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet

from stream_er.errors import InputError
from stream_er.ingest.chunk import RECORDS_PER_CHUNK, Chunk
from stream_er.ingest.columns import chunk_of
from stream_er.ingest.files import InputFile


def read(file: InputFile, stream: BinaryIO) -> Iterator[Chunk]:
    # The index is at the end, so a pipe or gzip must be read whole.
    direct = isinstance(stream, io.BufferedReader) and stream.seekable()
    try:
        # In nanoseconds, the default, Spark's and Hive's dates wrap outside 1677 to 2262.
        table = pyarrow.parquet.ParquetFile(
            stream if direct else pa.BufferReader(stream.read()),
            coerce_int96_timestamp_unit="us",
            pre_buffer=False,  # Python aborts at exit if a thread of Arrow's is reading the stream
        )
        names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
        row = 1
        for batch in table.iter_batches(RECORDS_PER_CHUNK, use_threads=False):
            yield chunk_of(batch if names == batch.schema.names else batch.select(names), row)
            row += len(batch)
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file} cannot be read as Parquet: {error}") from error
