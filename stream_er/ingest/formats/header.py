"""The header of a table that a person saved: where it is, and its fields' names."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.ingest.chunk import Chunk
from stream_er.ingest.files import InputFile
from stream_er.runtime import arrays

ROWS_EXAMINED = 60

Row = Sequence[str]

_DATA = re.compile(r"[-+]?\d[\d.,/: -]*|[^@\s]+@[^@\s]+\.\w+")
_YEAR = re.compile(r"(19|20)\d\d")


class Header(NamedTuple):
    row: int  # among the rows that were examined
    cells: Row  # as written
    names: list[str]

    def records(self, chunk: Chunk) -> Chunk:
        """Drop what is no record: empty rows, the header again, and unnamed empty columns."""
        columns = list(chunk.columns.values())
        # The first cell clears nearly every row, so the others are seldom looked at.
        blank, repeated = np.ones(len(chunk), bool), np.full(len(chunk), len(columns) > 1)
        for column, cell in zip(columns, self.cells, strict=True):
            if blank.any():
                blank &= arrays.lengths(pc.ascii_trim_whitespace(column.view("string"))) == 0
            if repeated.any():
                repeated &= arrays.to_numpy(pc.equal(column, arrays.constant(cell.encode())))
        for name, cell, column in zip(self.names, self.cells, columns, strict=True):
            if not cell.strip() and not arrays.lengths(column).any():
                del chunk.columns[name]
        return chunk.keep(~blank & ~repeated)


def find_header(file: InputFile, rows: Sequence[Row]) -> Header | None:
    """The first row that is not a title. None if every row is empty."""
    filled = [index for index, row in enumerate(rows) if used_width(row)]
    if not filled:
        return None
    cell_count = usual_length([rows[index] for index in filled])
    width = max(used_width(rows[index]) for index in filled if len(rows[index]) == cell_count)
    index = next((i for i in filled if not _is_title(rows[i], cell_count, width)), filled[0])
    if _data_in(rows[index]):
        index = filled[0]  # it was no title, but a header that does not fit its rows
    if index != filled[0]:
        file.notes.append(f"skipped the title above the header, {_first_cell(rows[filled[0]])}")
    cells = rows[index][: max(used_width(rows[index]), min(cell_count, limits.MAX_FIELDS))]
    if len(cells) > limits.MAX_FIELDS:
        raise InputError(
            f"{file}: the header has more fields than the limit of {limits.MAX_FIELDS}"
        )
    if value := _data_in(cells):
        raise InputError(
            f"{file}: the first row holds the value {value[:40]!r} where a field's name should be. "
            "Add a header row that names the columns"
        )
    return Header(index, cells, _names(cells))


def used_width(row: Row) -> int:
    return next((end for end in range(len(row), 0, -1) if row[end - 1].strip()), 0)


def usual_length(rows: Sequence[Row]) -> int:
    """The commonest number of cells, and in a tie the greatest."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda length: (counts[length], length))


def _is_title(row: Row, cell_count: int, width: int) -> bool:
    """Or a row of headings over groups of columns. Merged cells leave gaps to their right."""
    filled = [place for place, cell in enumerate(row) if cell.strip()]
    has_gap = filled[0] + len(filled) < width
    is_short = len(row) < cell_count and used_width(row) < width
    return is_short or (has_gap and 2 * len(filled) <= width)


def _data_in(row: Row) -> str | None:
    """A cell that shows this row to be a record. Column numbers and years can be names."""
    cells = [cell.strip() for cell in row if cell.strip()]
    data = [cell for cell in cells if _DATA.fullmatch(cell)]
    if all(map(_YEAR.fullmatch, data)) and (len(data) > 1 or cells[0] not in data):
        return None
    numbered = [[str(first + i) for i in range(len(data))] for first in (0, 1)]
    return None if data in numbered and (len(data) > 1 or data == ["0"]) else data[0]


def _first_cell(row: Row) -> str:
    return repr(next(cell for cell in row if cell.strip())[:40])


def _names(cells: Row) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = " ".join(cell.split()) or f"column{number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)
