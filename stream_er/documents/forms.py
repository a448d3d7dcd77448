"""The forms that one name takes: short forms, initials, acronyms and other orders."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from stream_er.words import word_set

MOST_RIVALS = 200  # a word that more names than this share leads to none of them

_POSSESSIVE = re.compile(r"\s?['’]s\b")
_DOTTED = re.compile(r"\b(?:[^\W\d_]\.){2,}")
_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
_MARKS = re.compile("[\u0300-\u036f'’]")
_TITLES = word_set("honorifics")
_MINOR = word_set("minor")
_FUNCTION = word_set("function-words")
_GENERATIONS = word_set("generations")
_PLACE_JOINS = frozenset(("of", "in", "at", "for", "from", "on", "to", "and", "with", "by"))


class Name(NamedTuple):
    words: tuple[str, ...]  # folded, without titles and minor words
    acronym: str  # its letters, if it is written as one
    initials: frozenset[str]  # the acronyms that could stand for it
    head: int  # the words before a preposition: `Bank` of `Bank of Ghana`
    proper: bool  # as against a pronoun or a common noun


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
    spelt = words, untitled[untitled[:1] == ["the"] :], [w for w in untitled if w not in _FUNCTION]
    initials = {"".join(word[:1] for word in form) for form in spelt if len(form) > 1}
    proper = bool(acronym) or any(
        not word.islower() and not word[0].isdigit() and fold(word) not in _FUNCTION
        for word in written
    )
    return Name(words, acronym, frozenset(initials), head, proper)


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
    # `Ghana` is not short for `Bank of Ghana`.
    return not set(short.words).isdisjoint(full.words[: full.head])


def _fullness(name: Name) -> tuple[int, int]:
    return len(name.words), sum(map(len, name.words))


def fullest_forms(texts: Iterable[str]) -> dict[str, str]:
    """For each mention of one document, the fullest form that it leads to, or else itself."""
    names = {text: parse_name(text) for text in texts}
    fullest = {text: text for text in names}
    proper = [text for text, name in names.items() if name.proper and name.words]
    proper.sort(key=lambda text: (_fullness(names[text]), "," not in text), reverse=True)
    holders: defaultdict[str, list[str]] = defaultdict(list)  # by word and by acronym
    for text in proper:
        name = names[text]
        rivals = min((holders[word] for word in name.words if len(word) > 1), key=len, default=[])
        if len(rivals) > MOST_RIVALS:
            continue
        longer = [other for other in rivals if shortens(name, names[other])]
        if len(longer) == 1:
            fullest[text] = longer[0]
        elif not longer:
            for key in {*name.words, *name.initials}:
                holders[key].append(text)
    return fullest
