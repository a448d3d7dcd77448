"""Dates in any common spelling, whole or in part."""

from collections.abc import Sequence

from stream_er.ingest.calendar import CENTURY_PIVOT
from stream_er.ingest.times import is_date, is_day_count
from stream_er.kinds.distance import token_distance
from stream_er.kinds.layout import ALIKE, CLOSE, DIFFERENT, LOOSE, PARTIAL, Corpus, Span
from stream_er.kinds.lexicon import MONTH, hash_bytes, look_up
from stream_er.kinds.samples import share_of
from stream_er.kinds.tokens import CHARACTERS, add_value, is_digit
from stream_er.kinds.values import best_of_values
from stream_er.runtime.kernels import Array, Row, inlined, inner, wide

DAY_FIRST = 1  # the style of a column
_NEARBY_DATES_NATS = 3.5  # some thirty dates are one slip away from any date


@inner
def _in_order(first: int, second: int, year: int, style: int) -> tuple[int, int, int]:
    day_first = first > 12 or (style == DAY_FIRST and second <= 12)
    return (year, second, first) if day_first else (year, first, second)


@inner
def _copy_date(
    data: Array, start: int, end: int, text: Array, at: int, style: int, lexicon: Array
) -> int:
    """YYYYMMDD, with zeros for the parts that are not given."""
    first = second = third = count = first_width = named_month = 0
    i = start
    while i < end and count + (named_month > 0) < 3 and first_width < 8:
        width = value = 0
        digits = is_digit(data[i])
        while i < end and CHARACTERS[data[i]] and is_digit(data[i]) == digits:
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
        year += 2000 if year <= CENTURY_PIVOT else 1900
    date = year * 10000 + month % 100 * 100 + day % 100
    if count == 0 or year < 2 or year >= 9999 or date == 19000101 or 18991230 <= date <= 18991231:
        return at  # what databases and spreadsheets write for no date
    for place in range(8):
        text[at + 7 - place] = 48 + date % 10
        date //= 10
    return at + 8


@inner
def read(corpus: Corpus, record: Row, step: Row, data: Array, span: Span) -> int:
    start, end, at = span
    stop = _copy_date(data, start, end, corpus.text, at, wide(step.style), corpus.lexicon)
    if stop > at:
        add_value(corpus, record, at, stop, wide(step.attribute))
    return stop


@inlined
def _digits(text: Array, token: Row, record_text: int) -> int:
    value = 0
    for i in range(token.length):
        value = value * 10 + text[record_text + token.start + i] - 48
    return value


@inner
def _day_number(date: int) -> float:
    return date // 10000 * 365.25 + date // 100 % 100 * 30.44 + date % 100


@inner
def _unequal(
    text: Array, x: Row, x_text: int, y: Row, y_text: int, shared: float
) -> tuple[int, float]:
    """PARTIAL is a year or month that fits, CLOSE a slip, ALIKE two weeks and LOOSE two slips."""
    one, other = _digits(text, x, x_text), _digits(text, y, y_text)
    same_year = one // 10000 == other // 10000
    if same_year and (one % 10000 == 0 or other % 10000 == 0):
        return PARTIAL, min(shared, 3.5)
    if one // 100 == other // 100 and (one % 100 == 0 or other % 100 == 0):
        return PARTIAL, min(shared, 6.0)
    swapped = same_year and one % 100 == other // 100 % 100 and other % 100 == one // 100 % 100
    if swapped or one % 1000000 == other % 1000000:  # the latter differ in the century alone
        return CLOSE, max(shared - 1, 0.0)
    distance = token_distance(text, x, x_text, y, y_text, 2)
    days = abs(_day_number(one) - _day_number(other))
    if distance == 1 or days <= 1 or 364 <= days <= 367:
        return CLOSE, max(shared - _NEARBY_DATES_NATS, 0.0)
    if days <= 15:
        return ALIKE, max(shared - _NEARBY_DATES_NATS, 0.0)
    if distance == 2 and (same_year or one % 10000 == other % 10000):
        return LOOSE, max(shared - 1.6 * _NEARBY_DATES_NATS, 0.0)
    return DIFFERENT, 0.0


compare = best_of_values(_unequal)


def recognises(sample: Sequence[str], called_date: bool = False) -> bool:
    """Counts of days pass for dates only among other dates, or under a header that says so."""
    dates = share_of(sample, is_date)
    return dates + (share_of(sample, is_day_count) if called_date or dates > 0.1 else 0) > 0.6
