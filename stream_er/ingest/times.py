"""One time, in any usual spelling, to epoch seconds. A time with no zone is in UTC."""

import math
import re
from datetime import UTC, datetime
from functools import lru_cache

from anyascii import anyascii

from stream_er.errors import InputError
from stream_er.ingest.calendar import CENTURY_PIVOT
from stream_er.words import word_lines

_MONTHS = {word: month for month, line in enumerate(word_lines("months"), 1) for word in line}
_WORD = re.compile(r"[^\W\d_]+|\d+")
_NUMERIC_DATE = re.compile(r"(\d{1,4})[-/.](\d{1,2})[-/.](\d{1,4})([A-Za-z ]\d\d?:.*)?")
_DAY_COUNT = re.compile(r"[1-9]\d{4}([.,]\d+)?", re.ASCII)
_COMPACT_DATE = r"(1[5-9]|2[01])\d\d(0\d|1[012])[0-3]\d"
_NO_TIME = frozenset({"", "null", "none", "nan", "nat", "na", "n/a", "-", "\\n"})
_NUMBER = re.compile(r"-?\d+([.,]\d+)?(e\+?\d{1,2})?", re.ASCII)
_CLOCK = re.compile(
    r"(?:,?\s+(?:at\s+)?|t)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt)?\s*([+-]\d\d(?::?\d\d)?)?$"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b( of\b)?")
_LONGEST_TIME = 64
_SPREADSHEET_DAY_OF_EPOCH = 25_569
_LAST_EPOCH_SECOND = 1e11  # in the year 5138; a larger number counts a smaller unit


class AmbiguousDateError(InputError):
    """A date such as 01/02/2024, where nothing says which number is the day."""


@lru_cache(maxsize=1 << 14)
def parse_time(text: str, day_first: bool | None = None) -> float:
    """Read a year, a date, an ISO time or an epoch number. An empty value gives NaN."""
    text = text.strip()
    if text.lower() in _NO_TIME:
        return math.nan
    try:
        if len(text) > _LONGEST_TIME:
            raise ValueError(text)
        if _NUMBER.fullmatch(text.lower()):
            return _from_number(text)
        try:
            return _seconds(datetime.fromisoformat(text))
        except ValueError:
            return _from_words(text.lower(), day_first)
    except AmbiguousDateError:
        raise AmbiguousDateError(
            f"the time {text!r} could be day first or month first. "
            "Say which with --set day_first=true or --set day_first=false"
        ) from None
    except (ValueError, OverflowError):
        raise InputError(
            f"the time {text[:_LONGEST_TIME]!r} is not a year, a date, an ISO time "
            "or an epoch number"
        ) from None


def is_date(text: str) -> bool:
    """Whether it is written as a date is. It may still be one that does not exist."""
    if found := _NUMERIC_DATE.fullmatch(text):
        return len(found[1]) == 4 or (len(found[1]) <= 2 and len(found[3]) in (2, 4))
    words = _WORD.findall(_CLOCK.sub("", _WEEKDAY.sub("", anyascii(text[:_LONGEST_TIME]).lower())))
    named = 2 <= len(words) <= 4 and sum(word in _MONTHS for word in words) == 1
    numbers = sum(word.isdigit() for word in words)
    return (named and numbers >= max(len(words) - 2, 1)) or bool(re.fullmatch(_COMPACT_DATE, text))


def is_day_count(text: str) -> bool:
    """Whether it could be a spreadsheet's count of days, from 1927 on."""
    return _DAY_COUNT.fullmatch(text) is not None


def shows_day_first(text: str) -> bool | None:
    """The order of day and month that this value proves, if it proves one."""
    parts = re.match(r"\s*(\d\d?)[-/. ](\d\d?)[-/. ]\d\d", text)
    if not parts or (int(parts[1]) > 12) == (int(parts[2]) > 12):
        return None
    return int(parts[1]) > 12


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _from_number(text: str) -> float:
    if re.fullmatch(r"\d{4}([.,]0+)?", text):
        return _seconds(datetime(int(text[:4]), 1, 1))
    if re.fullmatch(_COMPACT_DATE + r"(\d{6})?", text):
        return _seconds(datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S"))
    number = float(text.replace(",", "."))
    if is_day_count(text):
        return (number - _SPREADSHEET_DAY_OF_EPOCH) * 86_400
    for per_second in (1, 1e3, 1e6, 1e9):
        if abs(number) < _LAST_EPOCH_SECOND * per_second:
            return number / per_second
    raise ValueError(text)


def _from_words(text: str, day_first: bool | None) -> float:
    clock = "00:00"
    if found := _CLOCK.search(text):
        hour, minute, second, fraction, half, zone = found.groups()
        hour = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
        clock = f"{hour:02}:{minute}:{second or '00'}.{fraction or 0}{zone or ''}"
        text = text[: found.start()]
    parts = re.findall(r"\d+|[^\W\d]+", _ORDINAL.sub("", _WEEKDAY.sub("", text)))
    year, month, day = _year_month_day(parts, day_first)
    if len(year) == 2:
        year = ("20" if int(year) <= CENTURY_PIVOT else "19") + year
    return _seconds(datetime.fromisoformat(f"{year}-{_month(month):02}-{int(day):02}T{clock}"))


def _year_month_day(parts: list[str], day_first: bool | None) -> tuple[str, str, str]:
    year_first = bool(parts) and parts[0].isdigit() and len(parts[0]) == 4
    if len(parts) == 2 and (year_first or len(parts[1]) == 4):
        return (parts[0], parts[1], "1") if year_first else (parts[1], parts[0], "1")
    first, second, third = parts
    if year_first:
        return first, second, third
    if first.isalpha() or second.isalpha():
        day_first = second.isalpha()
    elif day_first is None:
        if int(first) != int(second) and 0 < int(first) <= 12 and 0 < int(second) <= 12:
            raise AmbiguousDateError
        day_first = int(first) > 12
    return (third, second, first) if day_first else (third, first, second)


def _month(word: str) -> int:
    if word.isdigit():
        return int(word)
    word = anyascii(word)
    months = {month for name, month in _MONTHS.items() if len(word) >= 3 and name.startswith(word)}
    (month,) = months  # a ValueError unless it begins the name of just one
    return month
