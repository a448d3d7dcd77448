"""What kind of value a field holds, from its name and a sample of its values."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from stream_er.config import KindName
from stream_er.records import Value
from stream_er.schema.headers import hints_of
from stream_er.words import given_names, word_set

_WORD = re.compile(r"[^\W\d_]+|\d+")
_EMAIL = re.compile(r".*\S@\S+\.\w+>?")
_PHONE = re.compile(r"(\+\d[\d ().-]{8,}|\(\d{2,5}\)[\d .-]{6,}|\d{3}[ .-]\d{3}[ .-]\d{4})")
_NUMERIC_DATE = re.compile(r"(\d{1,4})[-/.](\d{1,2})[-/.](\d{1,4})([T ]\d\d?:.*)?")
_COMPACT_DATE = re.compile(r"(1[5-9]|20)\d\d(0\d|1[0-2])[0-3]\d")
_NUMBER = re.compile(
    r"[^\w\s]{0,2} ?-?(\d{1,3}(\s\d{3})+[,.]\d+|\d[\d,.]*)( ?[^\w\s]|( ?[A-Za-z]{3}))?\W?"
)
_INTEGER = re.compile(r"\d{1,18}")
_POSTCODE = re.compile(r"(?i)[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d|\d{5}-\d{4}")
_CODE = re.compile(r"(?=.*\d)[\w./#-]{5,}|\d[\d -]{5,}")
_LINK = re.compile(r"(https?://|urn:|www\.)\S+")
_DECIMAL_COMMA = re.compile(r"\d,(\d{1,2}|\d{4,})(?!\d)")
_DECIMAL_POINT = re.compile(r"\d\.(\d{1,2}|\d{4,})(?!\d)")
_GENDERS = frozenset({"m", "f", "male", "female", "u", "w", "x", "man", "woman"})
_LONG_TEXT_WORDS = 18
_STAFF = 15  # so few full names in a long column are those who handle the rows


def texts(values: Sequence[Value]) -> list[str]:
    """The values that say something, with lists opened."""
    items = [item for value in values for item in ([value] if isinstance(value, str) else value)]
    nothing = word_set("nothing")
    return [
        item.strip()
        for item in items
        if len(item) > 16
        or ((words := "".join(_WORD.findall(item)).lower()) and words not in nothing)
    ]


def infer_kind(field: str, values: Sequence[Value]) -> KindName:
    """`values` are in the order of their records."""
    hints, sample = hints_of(field), texts(values)

    def share(test: Callable[[str], object]) -> float:
        return sum(1 for text in sample if test(text)) / len(sample) if sample else 0.0

    if _counts_rows(hints, sample):
        return "ignore"
    if share(_EMAIL.fullmatch) > 0.5 or ("email" in hints and not sample):
        return "email"
    if share(_is_date) > 0.6 or ("birth" in hints and share(_has_digit) > 0.6):
        return _date_kind(hints, sample)
    if share(_LINK.fullmatch) > 0.8:
        return "set"
    kind = _named_kind(hints, share(_has_digit) if sample else None)
    if kind and (kind != "person" or (share(_has_a_known_name) > 0.3 and not _end_alike(sample))):
        return kind
    if sum(not isinstance(value, str) for value in values) > 0.2 * len(values):
        return "set"
    return _kind_of_values(hints, sample, share)


def _named_kind(hints: list[str], with_digits: float | None) -> KindName | None:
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


def _kind_of_values(
    hints: list[str], sample: list[str], share: Callable[[Callable[[str], object]], float]
) -> KindName:
    if not sample:
        return "long-text" if "long" in hints else "text"
    distinct = len({text.lower() for text in sample})
    words = sum(len(text.split()) for text in sample) / len(sample)
    if share(lambda text: text.lower() in _GENDERS) > 0.9 and distinct > 1:
        return "gender"
    if share(_PHONE.fullmatch) > 0.4:
        return "phone"
    if share(_POSTCODE.fullmatch) > 0.6:
        return "postcode"
    if share(lambda text: _CODE.fullmatch(text) and not _is_quantity(text)) > 0.7:
        return "identifier" if distinct > 0.2 * len(sample) else "category"
    if share(_NUMBER.fullmatch) > 0.7:
        return "number"
    if share(_is_street) > 0.5:
        return "address"
    few_people = len(sample) >= 10 * _STAFF and distinct <= _STAFF
    if (
        not hints
        and share(is_person) > 0.35
        and not ((few_people and words > 1.5) or _end_alike(sample))
    ):
        return "person" if words > 1.5 else "given"
    if words > _LONG_TEXT_WORDS or "long" in hints:
        return "long-text"
    # Phrases may be names with variants, so they must repeat more than single words to be labels.
    few = min(0.2 * len(sample), 60) if words < 1.3 else min(0.1 * len(sample), 30)
    return "category" if distinct <= few else "text"


def _end_alike(sample: list[str]) -> bool:
    """Names of places and firms in Chinese or Japanese end in a word for what they are."""
    ends = Counter(text[-1] for text in sample if text[-1] >= "\u3040")
    return len(sample) >= 20 and sum(count for _, count in ends.most_common(3)) > len(sample) / 2


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_quantity(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None and not (text.isdigit() and len(text) >= 5)


def _is_date(text: str) -> bool:
    if found := _NUMERIC_DATE.fullmatch(text):
        return len(found[1]) == 4 or (len(found[1]) <= 2 and len(found[3]) in (2, 4))
    words = _WORD.findall(text.lower())
    named = 2 <= len(words) <= 4 and sum(word in word_set("months") for word in words) == 1
    numbers = sum(word.isdigit() for word in words)
    return (named and numbers >= max(len(words) - 2, 1)) or bool(_COMPACT_DATE.fullmatch(text))


def _is_street(text: str) -> bool:
    words = _WORD.findall(text.lower())
    streets = sum(len(word) > 1 and word in word_set("streets") for word in words[1:])
    return streets > 0 and len(words) <= 14 and (words[0].isdigit() or len(words) <= 3)


def is_person(text: str) -> bool:
    words = [word for word in _WORD.findall(text.lower()) if word not in word_set("honorifics")]
    if not 0 < len(words) <= 5 or text.count(",") > 1:
        return False
    if any(word.isdigit() or word in word_set("minor") for word in words):
        return False
    if "," in text:
        return len(words) <= 3 and not given_names().isdisjoint(words[1:])
    return words[0] in given_names() or (not text.isascii() and len(words) == 1)


def _has_a_known_name(text: str) -> bool:
    family = is_shaped_as_name(text) and text.split()[-1].lower() in word_set("family-names")
    return family or is_person(text)


def is_shaped_as_name(text: str) -> bool:
    words = [word for word in _WORD.findall(text.lower()) if word not in word_set("honorifics")]
    spelt = [word for word in words if len(word) > 2]  # less initials and particles
    listed = any(word in word_set(one) for word in spelt for one in ("minor", "designators"))
    return 2 <= len(words) <= 4 and len(spelt) <= 3 and not listed and not _has_digit(text)


def _counts_rows(hints: list[str], sample: list[str]) -> bool:
    if len(sample) < 2 or not all(map(_INTEGER.fullmatch, sample)):
        return False
    rising = all(int(a) < int(b) for a, b in pairwise(sample))
    if "row" in hints and "address" not in hints:
        return rising or len(set(sample)) == len(sample)
    return rising and int(sample[0]) <= 1


def _date_kind(hints: list[str], sample: list[str]) -> KindName:
    if "birth" in hints:
        return "birth-date"
    stamps = sum(":" in text for text in sample) > len(sample) / 2
    if "loaded" in hints or (stamps and len(sample) > 2 and sample == sorted(sample)):
        return "ignore"  # when the row was written, which is nothing about the entity
    return "birth-date" if not hints and spans_generations(sample) else "date"


def spans_generations(dates: list[str]) -> bool:
    years = sorted(int(year[0]) for text in dates if (year := re.search(r"\d{4}", text)))
    return bool(years) and years[len(years) * 9 // 10] - years[len(years) // 10] >= 25


def shows_day_first(values: Sequence[Value]) -> bool | None:
    """The order of day and month in a column of dates; None if no value proves it."""
    dates = [found for text in texts(values) if (found := _NUMERIC_DATE.fullmatch(text))]
    parts = [(int(date[1]), int(date[2])) for date in dates if len(date[1]) <= 2]
    lead = sum((12 < a <= 31) - (12 < b <= 31) for a, b in parts)
    return lead > 0 if lead else None


def has_decimal_comma(values: Sequence[Value]) -> bool:
    sample = texts(values)
    commas = sum(1 for text in sample if _DECIMAL_COMMA.search(text))
    return commas > sum(1 for text in sample if _DECIMAL_POINT.search(text))
