"""JSON Lines: one object, or one Debezium change event, on each line."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.json

from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.ingest.chunk import Chunk, Parsed, gather
from stream_er.ingest.columns import chunk_of
from stream_er.ingest.events import unwrap
from stream_er.ingest.files import InputFile
from stream_er.ingest.formats.text import Block, line_blocks
from stream_er.ingest.objects import flatten, parse_json


def read(file: InputFile, stream: BinaryIO) -> Iterator[Chunk]:
    return read_blocks(file, line_blocks(file, stream))


def read_blocks(file: InputFile, blocks: Iterable[Block]) -> Iterator[Chunk]:
    names: dict[str, None] = {}
    for block in blocks:
        chunk = _flat_block(block, names)
        yield gather(_parse_block(file, block), names) if chunk is None else chunk


def _parse_record(place: int, data: bytes) -> Parsed:
    try:
        if len(data) > limits.MAX_RECORD_BYTES:
            raise InputError(limits.TOO_LARGE)
        row, deleted = unwrap(parse_json(data))
        return Parsed(place, flatten(row), deleted)
    except InputError as error:
        return Parsed(place, error)


def _flat_block(block: Block, names: dict[str, None]) -> Chunk | None:
    """Arrow reads a block whose lines are all flat objects of known text and whole numbers."""
    try:
        data = (block.text or "").encode()
        first, lines = parse_json(data[: data.find(b"\n")]), data.count(b"\n")
        if not data.startswith(b"{") or data.count(b"\n{") != lines - 1:
            return None
        if not first or "op" in first | names:  # change events need unwrapping
            return None
        types = {n: pa.int64() if type(first.get(n)) is int else pa.string() for n in names | first}
        table = pyarrow.json.read_json(
            pa.BufferReader(data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            pyarrow.json.ParseOptions(pa.schema(types), unexpected_field_behavior="error"),
        )
        table.validate(full=True)
        if len(table) != lines:
            return None
        chunk = chunk_of(table.combine_chunks().to_batches()[0], block.first_line)
    except (InputError, UnicodeEncodeError, pa.ArrowException):
        return None
    names.update(dict.fromkeys(types))
    return chunk


def _parse_block(file: InputFile, block: Block) -> Iterator[Parsed]:
    if block.text is None:
        yield Parsed(block.first_line, InputError(limits.TOO_LARGE))
        return
    for place, line in enumerate(block.text.split("\n"), block.first_line):
        # A null follows each Debezium delete, and says nothing more.
        if line and not line.isspace() and line != "null":
            try:
                yield _parse_record(place, line.encode())
            except UnicodeEncodeError:
                yield Parsed(place, InputError(file.wrong_encoding))
