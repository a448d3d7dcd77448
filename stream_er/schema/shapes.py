"""Tests of what one value looks like."""

import re
from functools import cache, lru_cache

from anyascii import anyascii

from stream_er.words import given_names, word_set

WORD = re.compile(r"[^\W\d_]+|\d+")
ONE_WORD = re.compile(r"[^\W\d_]+([-'][^\W\d_]+)*")
EMAIL = re.compile(r".*\S@\S+\.\w+>?")
PHONE = re.compile(
    r"\+\d[\d ().-]{8,}|\(\d{2,5}\)[\d .-]{6,}|\d{3}[ .-]\d{3}[ .-]\d{4}|0\d{1,4}[ /][\d ]{6,14}"
)
NUMBER = re.compile(
    r"[^\w\s]{0,2} ?-?(\d{1,3}(\s\d{3})+[,.]\d+|\d[\d,.]*)( ?[^\w\s]|( ?[A-Za-z]{3}))?\W?"
)
INTEGER = re.compile(r"\d{1,18}")
POSTCODE = re.compile(
    r"(?i)[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d|\d{5}-\d{4}|[1-9]\d{3} ?[a-z]{2}"
)
LINK = re.compile(r"(https?://|urn:|www\.)\S+")
UUID = re.compile(r"(?i)\{?[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\}?")
_CODE = re.compile(r"(?=.*\d)[\w./#-]{5,}|([A-Z]{2} ?)?\d[\d -]{5,}")
_HOUSE = r"\d{1,5}[a-zA-Z]?([-/]\d{1,4})?"
_STREET_NAME = r"[^\W\d_][^\d]{3,50}"
NUMBER_THEN_NAME = re.compile(rf"{_HOUSE},? {_STREET_NAME}(\d.{{0,30}})?")
NAME_THEN_NUMBER = re.compile(rf"{_STREET_NAME} {_HOUSE}([ ,].{{0,20}}\d)?")
_STREET_ENDINGS = ("strasse", "str", "weg", "gasse", "allee", "platz", "straat", "laan", "gatan")
_FIRST_IDEOGRAPH = "\u3040"


@lru_cache(maxsize=1 << 14)
def words_of(text: str) -> tuple[str, ...]:
    """In lower case and Latin letters."""
    return tuple(WORD.findall(anyascii(text[:200]).lower()))


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def is_code(text: str) -> bool:
    quantity = NUMBER.fullmatch(text) and not (text.isdigit() and len(text) >= 5)
    return bool(_CODE.fullmatch(text)) and not quantity


def has_house_number(text: str) -> bool:
    return bool(NUMBER_THEN_NAME.fullmatch(text) or NAME_THEN_NUMBER.fullmatch(text))


def is_street(text: str) -> bool:
    words = words_of(text)
    if not 0 < len(words) <= 14:
        return False
    if any(len(word) > 1 and word in word_set("streets") for word in words[1:]):
        return words[0].isdigit() or len(words) <= 3 or has_house_number(text)
    typed = (w in word_set("street-types") or w.endswith(_STREET_ENDINGS) for w in words)
    return any(typed) and has_house_number(text)


def is_ideographic(text: str) -> bool:
    return text[-1] >= _FIRST_IDEOGRAPH and text[-1].isalpha()


@cache
def _given_names() -> frozenset[str]:
    return given_names() | word_set("given-names")


def name_words(text: str) -> list[str]:
    return [word for word in words_of(text) if word not in word_set("honorifics")]


def has_given_name(text: str) -> bool:
    """Whether it is one person's name, to judge by a known given name in its place."""
    words = name_words(text)
    if not 0 < len(words) <= 5 or text.count(",") > 1 or ";" in text:
        return False
    if any(word.isdigit() or word in word_set("minor") for word in words):
        return False
    if "," in text:
        return len(words) <= 3 and not _given_names().isdisjoint(words[1:])
    return len(text) <= 4 if is_ideographic(text) else words[0] in _given_names()


def has_family_name(text: str) -> bool:
    words = name_words(text.partition(",")[0])
    return bool(words) and words[-1] in word_set("family-names")


def is_known_name(text: str) -> bool:
    return has_given_name(text) or (is_shaped_as_name(text) and has_family_name(text))


def is_shaped_as_name(text: str) -> bool:
    words = name_words(text)
    spelt = [word for word in words if len(word) > 2]  # less initials and particles
    listed = any(word in word_set(one) for word in spelt for one in ("minor", "designators"))
    several = ";" in text or text.count(",") > 1 or ("," in text and len(words) > 3)
    return 2 <= len(words) <= 4 and len(spelt) <= 3 and not (listed or several or has_digit(text))
