"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import BinaryIO

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from stream_er.errors import InputError
from stream_er.ingest.chunk import RECORDS_PER_CHUNK, Chunk, column_of
from stream_er.ingest.files import InputFile
from stream_er.ingest.formats.excel_formats import FormattedSheet
from stream_er.ingest.formats.header import ROWS_EXAMINED, find_header, used_width
from stream_er.ingest.names import find_field

MAX_UNPACKED_BYTES = 2 << 30
MAX_CELLS = 100_000_000  # a sheet is held as one rectangle, empty cells included


def read(file: InputFile, stream: BinaryIO) -> Iterator[Chunk]:
    data = io.BytesIO(stream.read())
    try:
        _check_size(file, data)
        data.seek(0)
        sheet = _choose_sheet(file, CalamineWorkbook.from_filelike(data))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{file} cannot be read as a workbook: {error}") from error
    if sheet is None:
        return
    texts = FormattedSheet(data.getvalue(), sheet).rows()
    rows = ((number, row) for number, row in enumerate(texts, 1) if used_width(row))
    first = list(islice(rows, ROWS_EXAMINED))
    header = find_header(file, [row for _, row in first])
    if header is None:
        return
    remaining = chain(first[header.row + 1 :], rows)
    while run := list(islice(remaining, RECORDS_PER_CHUNK)):
        cells = zip(*(row for _, row in run), strict=True)
        columns = dict(zip(header.names, map(column_of, cells), strict=False))
        yield header.records(Chunk(columns, np.array([number for number, _ in run])))


def _check_size(file: InputFile, data: BinaryIO) -> None:
    if not zipfile.is_zipfile(data):
        return
    with zipfile.ZipFile(data) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{file} unpacks to more than the limit of 2 GiB. Save it as CSV")
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', part.read(4096))
            if corner and _column_number(corner[1]) * int(corner[2]) > MAX_CELLS:
                raise InputError(
                    f"{file} has a sheet that reaches cell {b''.join(corner.groups()).decode()}, "
                    f"past the limit of {MAX_CELLS:,} cells. Delete what lies beyond the table"
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))


def _choose_sheet(file: InputFile, workbook: CalamineWorkbook) -> CalamineSheet | None:
    load = partial(workbook.get_sheet_by_name, load_merged_cells=False)
    if file.options.sheet:
        name = find_field(file.options.sheet, workbook.sheet_names)
        if name is None:
            known = ", ".join(workbook.sheet_names)
            raise InputError(f"{file} has no sheet {file.options.sheet!r}. It has: {known}")
        return load(name)
    shown = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = [sheet for sheet in map(load, shown) if sheet.height]
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1] or sheets
    if len(tables) > 1:
        names = ", ".join(sheet.name for sheet in tables)
        raise InputError(f"{file} has several sheets with data: {names}. Choose one with --sheet")
    if len(sheets) > 1:
        file.notes.append(f"read only the sheet {tables[0].name!r}")
    return tables[0] if tables else None
