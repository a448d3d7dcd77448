"""The cells of an .xlsx sheet that only their number format gives the right value.

The fast reader sees no formats. It takes the zip code 02134 for 2134, and a date before 1900 for a
time of day. Such a sheet is read a second time, by openpyxl.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from functools import cached_property
from typing import Any

from python_calamine import CalamineSheet

from stream_er.errors import InputError
from stream_er.ingest.objects import as_text

_STYLES = "xl/styles.xml"
# Digits with signs between them: 00000, 00000-0000 or 000\-00\-0000. A decimal point is not one.
_CODE = re.compile(r"0[0 /-]*0")
_ONLY_UP_TO = re.compile(r"\[<=(\d+)\](.*?);(.*)")  # as Excel's own format for both kinds of zip


class FormattedSheet:
    def __init__(self, data: bytes, sheet: CalamineSheet) -> None:
        self._data, self._sheet = data, sheet
        self._styles = ""
        if zipfile.is_zipfile(io.BytesIO(data)):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if _STYLES in archive.namelist():
                    self._styles = archive.read(_STYLES).decode(errors="replace")

    def rows(self) -> Iterator[list[str]]:
        formats = re.findall(r'formatCode="([^"]*)"', self._styles)
        has_codes = any(
            _as_code(0, one.replace("&lt;", "<").replace("&quot;", '"')) for one in formats
        )
        first_column = (self._sheet.start or (0, 0))[1] + 1
        for number, cells in enumerate(self._sheet.iter_rows(), 1):
            texts = [as_text(cell) for cell in cells]
            if has_codes or (self._styles and time in map(type, cells)):
                for column, text in self._corrections.get(number, ()):
                    texts[column - first_column] = text
            yield texts

    @cached_property
    def _corrections(self) -> dict[int, list[tuple[int, str]]]:
        import openpyxl  # slow to import

        found: dict[int, list[tuple[int, str]]] = {}
        try:
            with warnings.catch_warnings(action="ignore"):  # of features that it would not save
                book = openpyxl.load_workbook(io.BytesIO(self._data), True, data_only=True)
                sheet = book[self._sheet.name]
                sheet.reset_dimensions()  # which some programs write wrongly
                for cell in (cell for row in sheet.iter_rows() for cell in row):
                    if text := _corrected(cell):
                        found.setdefault(cell.row, []).append((cell.column, text))
        except Exception as error:  # openpyxl raises nothing narrower
            raise InputError(f"the workbook's number formats cannot be read: {error}") from error
        return found


def _corrected(cell: Any) -> str | None:
    value = cell.value
    if isinstance(value, datetime) and value.year < 1900:
        return as_text(value)
    if isinstance(value, time) and "y" in cell.number_format.lower():
        return "1899-12-30"  # the day numbered 0
    if type(value) in (int, float) and value >= 0 and value % 1 == 0:
        return _as_code(int(value), cell.number_format)
    return None


def _as_code(number: int, number_format: str) -> str | None:
    if choice := _ONLY_UP_TO.fullmatch(number_format):
        number_format = choice[2] if number <= int(choice[1]) else choice[3]
    pattern = re.sub(r'[\\"]|;@$', "", number_format)
    if not _CODE.fullmatch(pattern):
        return None
    width = pattern.count("0")
    digits = f"{number:0{width}}"
    last = iter(digits[-width:])
    return digits[:-width] + "".join(next(last) if sign == "0" else sign for sign in pattern)
