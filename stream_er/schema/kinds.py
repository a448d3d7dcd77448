"""What kind of value a field holds, from its own name and a sample of its own values."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from stream_er.config import KindName
from stream_er.ingest import times
from stream_er.ingest.calendar import CENTURY_PIVOT
from stream_er.kinds import date, email, items
from stream_er.kinds.person import end_alike, is_known_name
from stream_er.kinds.samples import INTEGER, WORD, has_digit, mean_words, share_of
from stream_er.kinds.table import KINDS
from stream_er.records import Value
from stream_er.schema.headers import hints_of, is_called_date
from stream_er.words import word_set

Hints = tuple[str, ...]

_DECIMAL_COMMA = re.compile(r"\d,(\d{1,2}|\d{4,})(?!\d)")
_DECIMAL_POINT = re.compile(r"\d\.(\d{1,2}|\d{4,})(?!\d)")
_LONG_TEXT_WORDS = 18


def texts(values: Sequence[Value]) -> list[str]:
    """The values that say something, with lists opened."""
    items = [item for value in values for item in ([value] if isinstance(value, str) else value)]
    nothing = word_set("nothing")
    return [
        item.strip()
        for item in items
        if (len(item) > 16 and not item.isspace())
        or ((words := "".join(WORD.findall(item)).lower()) and words not in nothing)
    ]


def infer_kind(field: str, values: Sequence[Value]) -> KindName:
    """`values` are in the order of their records."""
    hints, sample = hints_of(field), texts(values)
    share = partial(share_of, sample)
    if _counts_rows(hints, sample):
        return "ignore"
    if email.recognises(sample) or ("email" in hints and not sample):
        return "email"
    if date.recognises(sample, is_called_date(field)) or (
        "birth" in hints and share(has_digit) > 0.6
    ):
        return _date_kind(hints, sample)
    if items.recognises(sample):
        return "set"
    kind = _named_kind(hints, share(has_digit) if sample else None)
    if kind and (kind != "person" or (share(is_known_name) > 0.3 and not end_alike(sample))):
        return kind
    if sum(not isinstance(value, str) for value in values) > 0.2 * len(values):
        return "set"
    return _kind_of_values(hints, sample)


def _named_kind(hints: Hints, with_digits: float | None) -> KindName | None:
    has, digits = set(hints), with_digits is None or with_digits > 0.6
    lettered = not with_digits or with_digits < 0.3
    if "category" in has or ("identifier" in has and "locality" in has):
        return "category"
    for kind in ("latitude", "longitude", "phone", "postcode"):
        if kind in has and digits:
            return kind
    if "identifier" in has and digits and "address" not in has:
        return "identifier"
    if "gender" in has:
        return "gender"
    if "locality" in has and "birth" not in has:
        return "locality"
    if "address" in has and "email" not in has:
        return "address"
    if "organisation" in has:
        return "organisation"
    parts = has & {"given", "middle", "family"}
    if lettered and len(parts) == 1 and ("" not in has or "person" in has):
        return parts.pop()  # type: ignore[return-value]
    if lettered and (len(parts) > 1 or ("person" in has and "" not in has)):
        return "person"
    return None


def _kind_of_values(hints: Hints, sample: list[str]) -> KindName:
    if not sample:
        return "long-text" if "long" in hints else "text"
    for name, kind in KINDS.items():
        if kind.recognises and kind.recognises(sample):
            repeats = len({text.lower() for text in sample}) <= 0.2 * len(sample)
            return "category" if name == "identifier" and repeats else name
    if mean_words(sample) > _LONG_TEXT_WORDS or "long" in hints:
        return "long-text"
    return plain_kind(sample)


def plain_kind(sample: Sequence[str]) -> KindName:
    """Phrases may be names with variants, so they must repeat more than words to be labels."""
    size = len(sample)
    few = min(0.2 * size, 60) if mean_words(sample) < 1.3 else min(0.1 * size, 30)
    return "category" if 0 < len({text.lower() for text in sample}) <= few else "text"


def _counts_rows(hints: Hints, sample: list[str]) -> bool:
    if len(sample) < 2 or not all(map(INTEGER.fullmatch, sample)):
        return False
    numbers = [*map(int, sample)]
    ranked = sorted(set(numbers))
    if len(ranked) < len(numbers):
        return False
    if "row" in hints and "address" not in hints:
        return True
    return ranked[0] <= 1 and (ranked in (numbers, numbers[::-1]) or ranked[-1] <= len(ranked))


def _date_kind(hints: Hints, sample: list[str]) -> KindName:
    if "birth" in hints:
        return "birth-date"
    if "loaded" in hints:
        return "ignore"  # when the row was written, which is nothing about the entity
    return "birth-date" if not hints and spans_generations(sample) else "date"


def spans_generations(dates: Sequence[str]) -> bool:
    found = (int(year[0]) for text in dates if (year := re.search(r"\d{4}|\d\d$", text)))
    years = sorted(y if y > 99 else y + (2000 if y <= CENTURY_PIVOT else 1900) for y in found)
    return bool(years) and years[len(years) * 9 // 10] - years[len(years) // 10] >= 25


def is_day_first(values: Sequence[Value]) -> bool | None:
    """The order of day and month in a column of dates; None if no value proves it."""
    shown = Counter(map(times.shows_day_first, texts(values)))
    return shown[True] > shown[False] if shown[True] != shown[False] else None


def has_decimal_comma(values: Sequence[Value]) -> bool:
    sample = texts(values)
    commas = sum(1 for text in sample if _DECIMAL_COMMA.search(text))
    return commas > sum(1 for text in sample if _DECIMAL_POINT.search(text))
