"""The forms that one name takes: short forms, initials, acronyms and other orders."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from stream_er.kinds.layout import COMMON_NOUN
from stream_er.words import given_names, word_lines, word_set

_POSSESSIVE = re.compile(r"\s?['’]s\b")
_DOTTED = re.compile(r"\b(?:[^\W\d_]\.){2,}")
_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
_MARKS = re.compile("[\u0300-\u036f'’]")
_TITLES = word_set("honorifics")
_MINOR = word_set("minor")
_FUNCTION = word_set("function-words")
_PRONOUNS = word_set("pronouns")
_GENERATIONS = word_set("generations")
_DESIGNATORS = word_set("designators")
_FAMILY_NAMES = word_set("family-names")
CALENDAR = word_set("weekdays") | {line[0] for line in word_lines("months")}
_PLACE_JOINS = frozenset(("of", "in", "at", "for", "from", "on", "to", "and", "with", "by"))


class Name(NamedTuple):
    words: tuple[str, ...]  # folded, without titles and minor words
    acronym: str  # its letters, if it is written as one
    initials: frozenset[str]  # the acronyms that could stand for it
    head: int  # the words before a preposition: `Bank` of `Bank of Ghana`
    proper: bool  # as against a pronoun or a common noun
    personal: bool  # it could be a person's


def fold(text: str) -> str:
    return _MARKS.sub("", unicodedata.normalize("NFKD", text)).casefold()


@lru_cache(maxsize=1 << 16)
def parse_name(text: str) -> Name:
    bare = _DOTTED.sub(lambda found: found[0].replace(".", "") + " ", _POSSESSIVE.sub("", text))
    written = _WORD.findall(bare)
    every = [fold(word) for word in written]
    untitled = [word for word in every if word not in _TITLES] or every
    words = tuple(word for word in untitled if word not in _MINOR) or tuple(untitled)
    shouted = [word for word in written if fold(word) in words and word.isupper()]
    acronym = words[0] if len(words) == 1 and shouted and 2 <= len(words[0]) <= 8 else ""
    joins = (k for k, word in enumerate(untitled) if k and word in _PLACE_JOINS)
    head = sum(word in words for word in untitled[: next(joins, len(untitled))])
    given = len(words) > 1 and words[0] in given_names() and words[-1] in _FAMILY_NAMES
    spelt = words, untitled[untitled[:1] == ["the"] :], [w for w in untitled if w not in _FUNCTION]
    initials = {"".join(word[:1] for word in form) for form in spelt if len(form) > 1}
    proper = not text.startswith(COMMON_NOUN) and bool(acronym or {*words} - _FUNCTION)
    plain = head == len(words) and _DESIGNATORS.isdisjoint(words[: -1 if given else None])
    personal = proper and plain and not acronym and _squeezed(text) not in _places()
    return Name(words, acronym, frozenset(initials), head, proper, personal)


def shortens(short: Name, full: Name) -> bool:
    """Whether `short` could be a shorter way to write `full`, or the same in another order."""
    if short.acronym in full.initials:
        return True
    if not short.words or len(short.words) > len(full.words):
        return False
    left, initials = list(full.words), []
    for word in short.words:
        if word in left:
            left.remove(word)
        elif len(word) == 1:
            initials.append(word)
        else:
            return False
    for letter in initials:
        spelt = next((word for word in left if word.startswith(letter)), None)
        if spelt is None:
            return False
        left.remove(spelt)
    if len(initials) == len(short.words) or _GENERATIONS.intersection(left):
        return False
    if _DESIGNATORS.intersection(left):  # nor `Virginia` for `West Virginia`
        return False
    # `Ghana` is not short for `Bank of Ghana`.
    return not set(short.words).isdisjoint(full.words[: full.head])


def _squeezed(text: str) -> str:
    return text.replace(" ", "").replace(".", "").lower()


@cache
def _places() -> dict[str, str]:
    """Every form of a place's name, squeezed. One that needs its full stop ends in one."""
    return {
        _squeezed(form.replace("_", "")) + "." * form.endswith("."): line[0].replace("_", " ")
        for line in word_lines("places")
        for form in line
    }


def place_named(text: str) -> str | None:
    """The country or region that a name, an abbreviation or a people's name stands for."""
    key, places = _squeezed(text), _places()
    return places.get(key) or places.get(key + "." if "." in text else key.removesuffix("s"))


@lru_cache(maxsize=1 << 16)
def plain_form(written: str, cased: bool = True) -> str:
    """A mention without the grammar around it. `cased` says that its text gives names capitals.

    A common noun comes back in lower case, after COMMON_NOUN.
    """
    text = " ".join(_POSSESSIVE.sub("", written).split()) or written
    words = list(_WORD.finditer(text))
    content = [k for k, word in enumerate(words) if not _is_grammar(word[0], k, len(words))]
    if not content:  # but `Still` may be a family name
        return text if text.istitle() and text.lower() not in _PRONOUNS else text.lower()
    text, words = text[words[content[0]].start() :], words[content[0] :]
    if place := None if text.islower() else place_named(text):
        return place
    family, comma, given = text.partition(", ")
    if comma and " " not in family and _is_given(given):
        return f"{given} {family}"
    joins = (k for k, word in enumerate(words) if k and word[0] in _PLACE_JOINS)
    phrase = [word[0] for word in words[: next(joins, len(words))]]
    dated = not CALENDAR.isdisjoint(map(str.lower, phrase)) and all(
        word.lower() in CALENDAR or not word.istitle() for word in phrase
    )
    if (
        dated
        or (cased and phrase[-1].islower())
        or (text[0].isdigit() and not any(map(str.istitle, phrase)))
    ):
        return COMMON_NOUN + " ".join(phrase).lower()
    return _DOTTED.sub(_undotted, text) if len(words) == sum(len(w[0]) for w in words) else text


def _is_given(text: str) -> bool:
    """Whether what follows a comma could be given names, unlike `Texas`, `Inc` or `Jr`."""
    name = parse_name(text)
    suffix = not (_MINOR | _GENERATIONS).isdisjoint(name.words)
    return (
        text[:1].isupper()
        and name.personal
        and len(name.words) <= 2
        and not suffix
        and not place_named(text)
    )


def _undotted(found: re.Match[str]) -> str:
    return found[0].replace(".", "")


def _is_grammar(word: str, place: int, words: int) -> bool:
    """`WHO` and `A. Lee` are names, and so is `Will Rogers`."""
    if word.lower() not in _FUNCTION:
        return False
    if word.islower():
        return True
    if word.isupper():
        return word == "I" if words == 1 else len(word) > 1 and place < words - 1
    return words == 1 or (word.lower() not in given_names() and len(word) > 1)
