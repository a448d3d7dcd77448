"""Cells that a spreadsheet would run as a formula. An apostrophe before one keeps it text."""

import re

ESCAPE = "'"
# Both are read by Arrow's RE2 as well as by Python.
FORMULA = r"^'*(\s*[=+\-@]|[\t\r])"
# A signed number or a phone number calls nothing. Nor does a dash that stands for "no value".
HARMLESS = r"^\s*[+-]([\d\s().,/-]*|[\d.,]+([eE][+-]?\d+|%)|[\d\s().-]+(x|ext\.?) ?\d+)$"

_FORMULA, _HARMLESS = re.compile(FORMULA), re.compile(HARMLESS)


def unescape(cell: str) -> str:
    """The value that was written as this cell."""
    escaped = cell[:1] == ESCAPE and _FORMULA.match(cell[1:]) and not _HARMLESS.match(cell[1:])
    return cell[1:] if escaped else cell
