"""A JSON document: a list of objects, on its own or somewhere inside an object."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import BinaryIO

import msgspec
from msgspec import Raw

from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.ingest.chunk import RECORDS_PER_CHUNK, Chunk
from stream_er.ingest.files import InputFile
from stream_er.ingest.formats.json_lines import read_blocks
from stream_er.ingest.formats.text import Block, whole_text
from stream_er.ingest.names import find_field

WRAPPER_DEPTH = 4
_QUOTE = re.compile(r'"(?<!\\")')  # that is not escaped

# One level at a time, so that each record is parsed, limited and refused on its own.
_one_level = msgspec.json.Decoder(list[Raw] | dict[str, Raw]).decode


class _ValueLimit:
    """Stops at an endless value before it fills the memory. A small gzip file can hold one."""

    def __init__(self, file: InputFile) -> None:
        self._file, self._length = file, 0

    def __call__(self, piece: str) -> None:
        self._length = 0 if _QUOTE.search(piece) else self._length + len(piece)
        if self._length > limits.MAX_JSON_VALUE_BYTES:
            raise InputError(
                f"{self._file} has a value longer than the limit of "
                f"{limits.MAX_JSON_VALUE_BYTES >> 20} MiB"
            )


def read(file: InputFile, stream: BinaryIO) -> Iterator[Chunk]:
    data = whole_text(file, stream, _ValueLimit(file))
    if not data or data.isspace():
        return
    try:
        top = _one_level(data)
    except RecursionError:
        raise InputError(f"{file}: {limits.TOO_DEEP}") from None
    except msgspec.ValidationError:
        raise InputError(f"{file}: expected a list of objects") from None
    except msgspec.DecodeError as error:
        if "trailing characters" not in str(error) or not re.match(rb"\s*\{.*\}\s*\n", data):
            raise InputError(f"{file}{_where(data, str(error))}") from None
        file.options = replace(file.options, encoding=None)
        yield from file.read_as("jsonl", io.BytesIO(data))  # which many tools save as .json
        return
    records = top if isinstance(top, list) else _records_in(file, top) or [Raw(data)]
    yield from read_blocks(file, _as_lines(records))


def _as_lines(records: list[Raw]) -> Iterator[Block]:
    """In valid JSON, a line end can only be white space."""
    for start in range(0, len(records), RECORDS_PER_CHUNK):
        run = records[start : start + RECORDS_PER_CHUNK]
        place = start + 1
        for too_large, alike in groupby(run, lambda raw: len(raw) > limits.MAX_RECORD_BYTES):
            some = [*alike]
            if too_large:  # which are not worth copying
                yield from (Block(place + k, None) for k in range(len(some)))
            else:
                lines = [bytes(raw).replace(b"\n", b" ") for raw in some]
                yield Block(place, b"\n".join([*lines, b""]).decode())
            place += len(some)


def _where(data: bytes, message: str) -> str:
    cause = message.removeprefix("JSON is malformed: ")
    found = re.search(r" \(byte (\d+)\)", cause)
    line = data.count(b"\n", 0, int(found[1]) if found else None) + 1
    return f", line {line}: not valid JSON: {cause[: found.start()] if found else cause}"


def _records_in(file: InputFile, top: dict[str, Raw]) -> list[Raw] | None:
    """None if the object is itself the one record."""
    lists = dict(_lists(top, "", WRAPPER_DEPTH))
    wanted = file.options.records
    if wanted in lists:
        return lists[wanted]
    if wanted:
        raise InputError(f"{file} has no list of objects at {wanted!r}. It has: {', '.join(lists)}")
    if not lists and len(top) > 1 and all(_begins(raw, b"{") for raw in top.values()):
        raise InputError(
            f"{file} is an object of objects. Save the records as a list, each with its id"
        )
    if len(lists) > 1:
        raise InputError(
            f"{file} has several lists of objects: {', '.join(lists)}. Choose one with --records"
        )
    for path, records in lists.items():
        # An object with an id is a record that has a list, unless the list's items have ids too.
        if not find_field("id", top) or find_field("id", list(map(str, _one_level(records[0])))):
            file.notes.append(f"read the records at {path!r}")
            return records
    return None


def _lists(node: dict[str, Raw], prefix: str, depth: int) -> Iterator[tuple[str, list[Raw]]]:
    for name, raw in node.items():
        inner = _one_level(raw) if depth and _begins(raw, b"[", b"{") else None
        if isinstance(inner, dict):
            yield from _lists(inner, f"{prefix}{name}.", depth - 1)
        elif inner and _begins(inner[0], b"{"):
            yield prefix + name, inner


def _begins(raw: Raw, *marks: bytes) -> bool:
    return bytes(memoryview(raw)[:1]) in marks
