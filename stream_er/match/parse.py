"""Normal forms of whole values.

Each function reads data[start:end], writes at text[at] and returns where it stopped writing.
Writing nothing means that the value is missing.
"""

import numpy as np

from stream_er.match.layout import MAX_TOKEN_BYTES
from stream_er.match.lexicon import MONTH, hash_bytes, look_up
from stream_er.runtime.kernels import Array, inner

# Letters in lower case and digits; 0 for any other byte.
CHARACTERS = np.array(
    [ord(chr(b).lower()) if b < 128 and chr(b).isalnum() else 0 for b in range(256)], np.uint8
)
DAY_FIRST = 1  # the style of a column of dates
DECIMAL_COMMA = 1  # the style of a column of numbers
_CENTURY_PIVOT = 35  # a two-digit year up to this is in the 2000s


@inner
def _is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@inner
def copy_code(data: Array, start: int, end: int, text: Array, at: int) -> int:
    """Letters and digits. Of a longer value, such as an IRI, the end, which tells most."""
    if end - start > 2 and data[end - 2] == 46 and data[end - 1] == 48:
        end -= 2  # 1234.0 is a code that went through a column of floats
    stop = at
    for i in range(max(start, end - MAX_TOKEN_BYTES), end):
        if CHARACTERS[data[i]]:
            text[stop] = CHARACTERS[data[i]]
            stop += 1
    return at if _is_placeholder(text, at, stop) else stop


@inner
def _is_placeholder(text: Array, start: int, end: int) -> bool:
    """A long run of one digit, or the digits counted up from 1."""
    same, counting, i = end - start >= 7, end - start >= 9, start
    while i < end and (same or counting):
        same &= text[i] == text[start]
        counting &= text[i] == 48 + (i - start + 1) % 10
        i += 1
    return same or counting


@inner
def copy_phone(data: Array, start: int, end: int, text: Array, at: int) -> int:
    if end - start > 2 and data[end - 2] == 46 and data[end - 1] == 48:
        end -= 2
    stop = at
    for i in range(start, end):
        if _is_digit(data[i]) and stop - at < 20 and (stop > at or data[i] != 48):
            text[stop] = data[i]
            stop += 1
        elif CHARACTERS[data[i]] in (101, 120) and stop - at >= 7:
            break  # "ext" or "x" begins an extension
    return at if stop - at < 4 or _is_placeholder(text, at, stop) else stop


@inner
def copy_email(data: Array, start: int, end: int, text: Array, at: int) -> int:
    stop = at
    for i in range(start, end):
        if data[i] == 60:  # the address stands in angle brackets after a name
            stop = at
        elif (CHARACTERS[data[i]] or data[i] == 64) and stop - at < MAX_TOKEN_BYTES:
            text[stop] = CHARACTERS[data[i]] if data[i] != 64 else 64
            stop += 1
    return stop


@inner
def _is_group(data: Array, start: int, end: int) -> bool:
    """Whether exactly three digits follow, as after the space in 2 046."""
    i = start
    while i < end and _is_digit(data[i]):
        i += 1
    return i - start == 3


@inner
def copy_number(data: Array, start: int, end: int, text: Array, at: int, style: int) -> int:
    """The first number, without grouping marks and needless zeros."""
    point, grouping = (44, 46) if style == DECIMAL_COMMA else (46, 44)
    i, stop, fraction = start, at, False
    while i < end and not _is_digit(data[i]):
        i += 1
    if start < i < end and data[i - 1] == 45:
        text[stop] = 45
        stop += 1
    while i < end and stop - at < 24:
        if _is_digit(data[i]) or (data[i] == point and not fraction):
            fraction |= data[i] == point
            text[stop] = 46 if data[i] == point else data[i]
            stop += 1
        elif data[i] != grouping and not (data[i] == 32 and _is_group(data, i + 1, end)):
            break
        i += 1
    while fraction and text[stop - 1] <= 48:
        stop -= 1
        fraction = text[stop] != 46
    return stop


@inner
def is_rounded(data: Array, start: int, end: int) -> bool:
    """Whether a spreadsheet has made a long code into the like of 4.15555E+11, losing its end."""
    if not 7 <= end - start <= 14 or not _is_digit(data[start]) or data[start + 1] not in (44, 46):
        return False
    return CHARACTERS[data[end - 4]] == 101 and data[end - 3] == 43 and _is_digit(data[end - 1])


@inner
def number_at(text: Array, start: int, end: int) -> float:
    value, scale = 0.0, 0.0
    for i in range(start, end):
        if text[i] == 46:
            scale = 1.0
        elif text[i] != 45:
            value, scale = value * 10 + (text[i] - 48), scale * 10
    return (-value if text[start] == 45 else value) / max(scale, 1.0)


@inner
def copy_date(
    data: Array, start: int, end: int, text: Array, at: int, style: int, lexicon: Array
) -> int:
    """YYYYMMDD, with zeros for the parts that are not given."""
    first = second = third = count = first_width = named_month = 0
    i = start
    while i < end and count + (named_month > 0) < 3 and first_width < 8:
        width = value = 0
        digits = _is_digit(data[i])
        while i < end and CHARACTERS[data[i]] and _is_digit(data[i]) == digits:
            if width < 12:
                text[at + width] = CHARACTERS[data[i]]
                value = value * 10 + data[i] - 48
                width += 1
            i += 1
        if width == 0:
            i += 1
        elif not digits:
            named_month = named_month or look_up(lexicon, hash_bytes(text, at, at + width), MONTH)
        else:
            if count == 0:
                first, first_width = value, width
            second = value if count == 1 else second
            third = value if count == 2 else third
            count += 1
    if first_width >= 8:
        first //= 10 ** (first_width - 8)
        if 1000 <= first // 10000 <= 2200 and (first // 100 % 100 <= 12 or first % 10000 < 1800):
            year, month, day = first // 10000, first // 100 % 100, first % 100
        else:
            year, month, day = _in_order(
                first // 1000000, first // 10000 % 100, first % 10000, style
            )
    elif named_month:
        year_first = first_width > 2 or count == 1
        year, month, day = (
            (first, named_month, second) if year_first else (second, named_month, first)
        )
    elif first_width > 2:
        year, month, day = first, second, third
    elif count == 2:
        year, month, day = second, first, 0
    else:
        year, month, day = _in_order(first, second, third, style)
    if year < 100 and first_width <= 2:
        year += 2000 if year <= _CENTURY_PIVOT else 1900
    date = year * 10000 + month % 100 * 100 + day % 100
    if count == 0 or year < 2 or year >= 9999 or date == 19000101 or 18991230 <= date <= 18991231:
        return at  # what databases and spreadsheets write for no date
    for place in range(8):
        text[at + 7 - place] = 48 + date % 10
        date //= 10
    return at + 8


@inner
def _in_order(first: int, second: int, year: int, style: int) -> tuple[int, int, int]:
    day_first = first > 12 or (style == DAY_FIRST and second <= 12)
    return (year, second, first) if day_first else (year, first, second)
