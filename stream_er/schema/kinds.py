"""What kind of value a field holds, from its own name and a sample of its own values."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean, median

from stream_er.config import KindName
from stream_er.ingest import times
from stream_er.records import Value
from stream_er.schema import shapes
from stream_er.schema.headers import hints_of, is_called_date
from stream_er.words import word_set

Hints = tuple[str, ...]

_DECIMAL_COMMA = re.compile(r"\d,(\d{1,2}|\d{4,})(?!\d)")
_DECIMAL_POINT = re.compile(r"\d\.(\d{1,2}|\d{4,})(?!\d)")
_GENDERS = frozenset({"m", "f", "male", "female", "u", "w", "x", "man", "woman"})
_LONG_TEXT_WORDS = 18


def texts(values: Sequence[Value]) -> list[str]:
    """The values that say something, with lists opened."""
    items = [item for value in values for item in ([value] if isinstance(value, str) else value)]
    nothing = word_set("nothing")
    return [
        item.strip()
        for item in items
        if (len(item) > 16 and not item.isspace())
        or ((words := "".join(shapes.WORD.findall(item)).lower()) and words not in nothing)
    ]


def share_of(sample: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(1 for text in sample if test(text)) / len(sample) if sample else 0.0


def infer_kind(field: str, values: Sequence[Value]) -> KindName:
    """`values` are in the order of their records."""
    hints, sample = hints_of(field), texts(values)
    share = partial(share_of, sample)
    if _counts_rows(hints, sample):
        return "ignore"
    if share(shapes.EMAIL.fullmatch) > 0.5 or ("email" in hints and not sample):
        return "email"
    dates = share(times.is_date)
    if dates > 0.1 or is_called_date(field):
        dates += share(times.is_day_count)
    if dates > 0.6 or ("birth" in hints and share(shapes.has_digit) > 0.6):
        return _date_kind(hints, sample)
    # Most rows have a UUID of their own, so one that is shared tells much, and two tell nothing.
    if share(shapes.LINK.fullmatch) > 0.8 or share(shapes.UUID.fullmatch) > 0.8:
        return "set"
    kind = _named_kind(hints, share(shapes.has_digit) if sample else None)
    if kind and (kind != "person" or (share(shapes.is_known_name) > 0.3 and not end_alike(sample))):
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
    share = partial(share_of, sample)
    distinct = len({text.lower() for text in sample})
    if share(lambda text: text.lower() in _GENDERS) > 0.9 and distinct > 1:
        return "gender"
    if share(shapes.PHONE.fullmatch) > 0.4:
        return "phone"
    if share(shapes.POSTCODE.fullmatch) > 0.6:
        return "postcode"
    if share(shapes.is_code) > 0.7 and not _are_amounts(sample):
        return "identifier" if distinct > 0.2 * len(sample) else "category"
    if share(shapes.NUMBER.fullmatch) > 0.7:
        return "number"
    if _are_streets(sample):
        return "address"
    if mean_words(sample) > _LONG_TEXT_WORDS or "long" in hints:
        return "long-text"
    return plain_kind(sample)


def mean_words(sample: Sequence[str]) -> float:
    return fmean(len(text.split()) for text in sample) if sample else 0.0


def plain_kind(sample: Sequence[str]) -> KindName:
    """Phrases may be names with variants, so they must repeat more than words to be labels."""
    size = len(sample)
    few = min(0.2 * size, 60) if mean_words(sample) < 1.3 else min(0.1 * size, 30)
    return "category" if 0 < len({text.lower() for text in sample}) <= few else "text"


def _are_amounts(sample: list[str]) -> bool:
    """Counts have a long tail of large values. Codes have one width, or fill their range evenly."""
    numbers = [text for text in sample if shapes.INTEGER.fullmatch(text)]
    if len(numbers) < 0.95 * len(sample) or any(n[0] == "0" and len(n) > 1 for n in numbers):
        return False
    widths, values = Counter(map(len, numbers)), [*map(int, numbers)]
    varied = len(widths) > 1 and max(widths.values()) < 0.95 * len(numbers)
    return varied and median(values) < 1e7 and fmean(values) > 1.4 * median(values)


def _are_streets(sample: list[str]) -> bool:
    streets = share_of(sample, shapes.is_street)
    if streets > 0.5 or (streets > 0.15 and share_of(sample, shapes.has_house_number) > 0.75):
        return True
    if share_of(sample, shapes.NUMBER_THEN_NAME.fullmatch) < 0.85:
        return False
    names = {text.partition(" ")[2] for text in sample}  # few after a quantity, as in `12 months`
    return len(names) >= min(10, 0.6 * len(sample)) and 1.5 < mean_words([*names]) < 6


def end_alike(sample: Sequence[str]) -> bool:
    """Names of places and firms in Chinese or Japanese end in a word for what they are."""
    ends = Counter(text[-1] for text in sample if shapes.is_ideographic(text))
    return len(sample) >= 20 and sum(count for _, count in ends.most_common(3)) > len(sample) / 2


def _counts_rows(hints: Hints, sample: list[str]) -> bool:
    if len(sample) < 2 or not all(map(shapes.INTEGER.fullmatch, sample)):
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
    years = sorted(int(year[0]) for text in dates if (year := re.search(r"\d{4}", text)))
    return bool(years) and years[len(years) * 9 // 10] - years[len(years) // 10] >= 25


def is_day_first(values: Sequence[Value]) -> bool | None:
    """The order of day and month in a column of dates; None if no value proves it."""
    shown = Counter(map(times.shows_day_first, texts(values)))
    return shown[True] > shown[False] if shown[True] != shown[False] else None


def has_decimal_comma(values: Sequence[Value]) -> bool:
    sample = texts(values)
    commas = sum(1 for text in sample if _DECIMAL_COMMA.search(text))
    return commas > sum(1 for text in sample if _DECIMAL_POINT.search(text))
