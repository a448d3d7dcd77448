"""JSON Lines: one object, or one Debezium change event, on each line."""

from collections.abc import Iterator
from typing import BinaryIO

from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.ingest.chunk import Chunk, Parsed, gather
from stream_er.ingest.files import InputFile
from stream_er.ingest.formats.text import Block, line_blocks
from stream_er.ingest.objects import flatten, parse_json, unwrap


def read(file: InputFile, stream: BinaryIO) -> Iterator[Chunk]:
    names: dict[str, None] = {}
    for block in line_blocks(file, stream):
        yield gather(_parse_block(file, block), names)


def parse_record(place: int, data: bytes) -> Parsed:
    try:
        if len(data) > limits.MAX_RECORD_BYTES:
            raise InputError(limits.TOO_LARGE)
        row, deleted = unwrap(parse_json(data))
        return Parsed(place, flatten(row), deleted)
    except InputError as error:
        return Parsed(place, error)


def _parse_block(file: InputFile, block: Block) -> Iterator[Parsed]:
    if block.text is None:
        yield Parsed(block.first_line, InputError(limits.TOO_LARGE))
        return
    for place, line in enumerate(block.text.split("\n"), block.first_line):
        # A null follows each Debezium delete, and says nothing more.
        if line and not line.isspace() and line != "null":
            try:
                yield parse_record(place, line.encode())
            except UnicodeEncodeError:
                yield Parsed(place, InputError(file.wrong_encoding))
