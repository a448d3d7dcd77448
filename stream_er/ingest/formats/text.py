"""Bytes to text, for the formats that are text."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import BinaryIO, NamedTuple

from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.ingest.files import InputFile
from stream_er.records import count_byte

BLOCK_BYTES = 1 << 20

# Bytes that the encoding does not allow are kept as lone surrogates, so only their rows fail.
UNDECODED = re.compile("[\ud800-\udfff]")


class Block(NamedTuple):
    first_line: int
    text: str | None  # whole lines, each ending in \n; None for one line that is over the limit


def line_blocks(file: InputFile, stream: BinaryIO) -> Iterator[Block]:
    line, rest, skipping = 1, "", False
    for piece in _pieces(file, stream):
        text, end, rest = (rest + piece).rpartition("\n")
        text += end
        if skipping and text:
            text, skipping = text.partition("\n")[2], False
        if text:
            yield Block(line, text.replace("\r\n", "\n") if "\r" in text else text)
            line += count_byte(text.encode(errors="surrogatepass"), b"\n")
        if len(rest) > limits.MAX_RECORD_BYTES and not skipping:
            yield Block(line, None)
            line, skipping = line + 1, True
        if skipping:
            rest = ""
    if rest:
        yield Block(line, rest.removesuffix("\r") + "\n")


def _pieces(file: InputFile, stream: BinaryIO) -> Iterator[str]:
    data = iter(lambda: stream.read(BLOCK_BYTES), b"")
    pieces = codecs.iterdecode(data, file.encoding, "surrogateescape")
    first = next(pieces, "").removeprefix("\ufeff")
    lines_end_in_cr = "\r" in first and "\n" not in first  # otherwise, a lone \r is in a value
    for piece in chain([first], pieces):
        yield piece.replace("\r", "\n") if lines_end_in_cr else piece


def whole_text(
    file: InputFile, stream: BinaryIO, check: Callable[[str], None] = lambda _: None
) -> bytes:
    """All of the stream, in UTF-8. `check` sees each piece, and may raise."""
    text = io.BytesIO()
    for piece in codecs.iterdecode(iter(lambda: stream.read(BLOCK_BYTES), b""), file.encoding):
        check(piece)
        text.write((piece if text.tell() else piece.removeprefix("\ufeff")).encode())
        if text.tell() > limits.MAX_DOCUMENT_BYTES:
            raise InputError(
                f"{file} is larger than the limit of {limits.MAX_DOCUMENT_BYTES >> 30} GiB for a "
                "format that is read whole. Split it, or save it as JSON Lines"
            )
    return text.getvalue()
