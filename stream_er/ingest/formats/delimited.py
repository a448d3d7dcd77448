"""CSV and TSV.

Arrow reads each block in which every line is one good row. Any other block goes through
Python's csv module, which is slower but can say on which line a row begins and what is wrong.
"""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.ingest.chunk import Chunk, Problem, column_of
from stream_er.ingest.files import InputFile
from stream_er.ingest.formats.header import (
    ROWS_EXAMINED,
    Header,
    find_header,
    used_width,
    usual_length,
)
from stream_er.ingest.formats.no_table import is_no_table
from stream_er.ingest.formats.text import UNDECODED, Block, line_blocks
from stream_er.records import count_byte

if TYPE_CHECKING:
    from _csv import Reader

DELIMITERS = ",;\t|"
MOST_OPEN_QUOTES = 100  # each costs a second look at up to a record's worth of lines
OPEN_QUOTE = "a quote opens here and is never closed"
HIDDEN_RETURN = "\ud800"  # no text decodes to this; the csv module would end a row at \r

# Record size is checked for each row, so the csv module's own, lower limit must not strike first.
csv.field_size_limit(max(csv.field_size_limit(), 8 * limits.MAX_RECORD_BYTES))


def read(file: InputFile, stream: BinaryIO) -> Iterator[Chunk]:
    blocks = line_blocks(file, stream)
    first = next(blocks, None)
    if first is None:
        return
    if first.text is None:
        raise InputError(f"{file.locate(1)}: {limits.TOO_LARGE}")
    parser, rest = _begin(file, first.text)
    if parser:
        for block in chain([rest], blocks):
            yield parser.parse(block)
        yield parser.finish()


def _begin(file: InputFile, text: str) -> tuple["_Parser | None", Block]:
    """Settle the delimiter and the header. The block holds the lines below the header."""
    if "\0" in text[:4]:
        raise InputError(f"{file}: {file.wrong_encoding}")
    declared = re.match(r'"?sep=(.)"?\n', text)  # Excel's hint
    body = "\n" + text[declared.end() :] if declared else text
    choices = declared[1] if declared else DELIMITERS
    if file.format == "tsv" and "\t" in body:
        choices = "\t"
    delimiter = max(choices, key=lambda choice: _fit(body, choice))
    sample = _sample(body, delimiter)
    rows = [row for row, _ in sample]
    if not file.options.format and is_no_table(body, rows, file.extension):
        raise file.not_a_table()
    header = find_header(file, rows)
    if header is None:
        return None, Block(1, "")
    if UNDECODED.search("".join(header.cells)):
        raise InputError(f"{file}: {file.wrong_encoding}")
    lines = sample[header.row][1]
    *above, below = body.split("\n", lines)
    spaced = f"{delimiter} " in above[-1]
    return _Parser(file, header, delimiter, spaced), Block(lines + 1, below)


def _sample(text: str, delimiter: str) -> list[tuple[list[str], int]]:
    """The first rows that are not empty, each with the line on which it ends."""
    reader = csv.reader(
        io.StringIO(text.replace("\r", " ")), delimiter=delimiter, skipinitialspace=True
    )
    return list(islice(((r, reader.line_num) for r in reader if used_width(r)), ROWS_EXAMINED))


def _fit(text: str, delimiter: str) -> tuple[float, int]:
    """The share of rows that this delimiter cuts into the usual number of cells."""
    rows = [row for row, _ in _sample(text, delimiter)] if delimiter in text else []
    if not rows or (length := usual_length(rows)) == len(rows[0]) == 1:
        return 0, 0
    if length == 1:  # the first row alone has it: a header, above rows that are too short
        return 0.01, 0
    share = sum(len(row) == length for row in rows) / len(rows)
    # Without it in the first row, it may be only a character in the values of a single column.
    return (share, length) if len(rows[0]) > 1 or share >= 0.5 else (0, 0)


class _Parser:
    def __init__(self, file: InputFile, header: Header, delimiter: str, spaced: bool) -> None:
        self._file, self._header, self._delimiter, self._spaced = file, header, delimiter, spaced
        self._held: list[str] = []  # the lines of a quoted value that a later block may close
        self._held_line = 0
        self._open_quotes = 0

    def parse(self, block: Block) -> Chunk:
        if block.text is None:
            chunk = self.finish()
            chunk.problems.append(Problem(block.first_line, limits.TOO_LARGE))
            return chunk
        plain = not (self._held or self._spaced or "\r" in block.text)
        quick = self._quickly(block.first_line, block.text) if plain else None
        if quick is not None:
            return self._header.records(quick)
        first_line = self._held_line if self._held else block.first_line
        lines = list(io.StringIO(block.text.replace("\r", HIDDEN_RETURN)))
        return self._carefully(first_line, self._held + lines, False)

    def finish(self) -> Chunk:
        return self._carefully(self._held_line, self._held, True)

    def _quickly(self, first_line: int, text: str) -> Chunk | None:
        names = self._header.names
        try:
            data = text.encode()
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=names
                ),
                pyarrow.csv.ParseOptions(delimiter=self._delimiter, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.binary())),
            )
        except (pa.ArrowInvalid, UnicodeEncodeError):
            return None
        if len(table) != count_byte(data, b"\n") or table.column(-1)[-1].as_py().endswith(b"\n"):
            return None  # a quoted value runs past the end of its line
        columns = {name: table.column(name).combine_chunks() for name in names}
        return Chunk(columns, np.arange(first_line, first_line + len(table)))

    def _carefully(self, first_line: int, lines: list[str], at_end: bool) -> Chunk:
        self._held = []
        width, least = len(self._header.cells), used_width(self._header.cells)
        rows, places, problems = [], [], []
        for offset, row in self._rows(first_line, lines, at_end):
            place = first_line + offset
            if row and HIDDEN_RETURN in "".join(row):
                row = [cell.replace(HIDDEN_RETURN, "\r") for cell in row]
            if row is None:
                problems.append(Problem(place, OPEN_QUOTE))
            elif UNDECODED.search("".join(row)):
                problems.append(Problem(place, self._file.wrong_encoding))
            elif len(row) == width or (len(row) >= least and used_width(row) <= width):
                rows.append(row[:width] + [""] * (width - len(row)))
                places.append(place)
            elif used_width(row):
                problems.append(Problem(place, self._ragged(len(row), width)))
        cells = zip(*rows, strict=True) if rows else [()] * width
        columns = dict(zip(self._header.names, map(column_of, cells), strict=True))
        return self._header.records(Chunk(columns, np.array(places, np.int64), problems))

    def _rows(
        self, first_line: int, lines: list[str], at_end: bool
    ) -> Iterator[tuple[int, list[str] | None]]:
        """Each row with the index of its first line. None stands for a line with an open quote."""
        padded = [*lines, "\n"]  # only an open quote reads on into this line
        start = 0
        while start < len(lines):
            base = start
            reader = self._reader(padded[i] for i in range(base, len(padded)))
            for row in reader:
                end = base + reader.line_num
                if start == len(lines):
                    return
                if end > len(lines):
                    if not at_end and sum(map(len, row)) <= limits.MAX_RECORD_BYTES:
                        self._held, self._held_line = lines[start:], first_line + start
                        return
                    self._count_open_quote(first_line + start)
                # A stray quote must not swallow the good rows between it and the next quote.
                if end - start > 1 and not self._is_one_row(padded[start:end], len(row)):
                    yield start, None
                    start += 1
                    break
                yield start, row
                start = end

    def _is_one_row(self, lines: list[str], cell_count: int) -> bool:
        try:
            next(self._reader(iter(lines), strict=True))
        except csv.Error:
            return False
        return cell_count >= used_width(self._header.cells)

    def _reader(self, lines: Iterator[str], strict: bool = False) -> "Reader":
        return csv.reader(
            lines, delimiter=self._delimiter, skipinitialspace=self._spaced, strict=strict
        )

    def _count_open_quote(self, line: int) -> None:
        self._open_quotes += 1
        if self._open_quotes > MOST_OPEN_QUOTES:
            raise InputError(f"{self._file.locate(line)}: {OPEN_QUOTE}, as on many lines before")

    def _ragged(self, found: int, width: int) -> str:
        advice = f". Put quotes around a value that holds {self._delimiter!r}" * (found > width)
        return f"the header has {width} cells and this row has {found}{advice}"
