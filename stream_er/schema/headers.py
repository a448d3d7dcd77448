"""What a field's name suggests of its kind."""

import re
from functools import cache, lru_cache

from anyascii import anyascii

from stream_er.words import word_lines, word_set

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ANONYMOUS = re.compile(r"(?i)\W*(c|f|v|x|col|column|field|var|attr|attribute)?[\W_]*\d*")
_LEAST_LETTERS = 3  # of a word that is found in a compound, or without its vowels


@cache
def _suggestions() -> dict[str, str]:
    listed = {word: line[0] for line in word_lines("headers") for word in line[1:]}
    clipped = {
        word[0] + re.sub("[aeiou]", "", word[1:]): hint for word, hint in reversed(listed.items())
    }
    return {word: hint for word, hint in clipped.items() if len(word) >= _LEAST_LETTERS} | listed


def _parts(word: str) -> list[str]:
    """The word, or the two known words that it runs together, as in BIRTHDT."""
    known = _suggestions()
    for cut in range(_LEAST_LETTERS, 0 if word in known else len(word) - 1):
        if word[:cut] in known and word[cut:] in known:
            return [word[:cut], word[cut:]]
    return [word]


def is_anonymous(field: str) -> bool:
    return _ANONYMOUS.fullmatch(field) is not None


@lru_cache(maxsize=1 << 14)
def hints_of(field: str) -> tuple[str, ...]:
    """What each word of the name suggests; "" for a word that suggests nothing."""
    if is_anonymous(field):
        return ()
    steps = field.split(".")
    # In `address.city.name` the last step alone would mislead, and the first would too.
    generic = len(steps) > 1 and steps[-1].lower() in ("name", "value", "label", "number")
    hints = [_suggestions().get(word, "") for word in _words(steps[-2 if generic else -1 :])]
    return tuple("" if hint == "affix" else hint for hint in hints if hint != "joining") or ("",)


def _words(steps: list[str]) -> list[str]:
    words = _WORD.findall(anyascii(" ".join(steps)))
    return [part for word in words for part in _parts(word.lower()) if len(part) > 1]


@lru_cache(maxsize=1 << 14)
def role_of(field: str) -> frozenset[str]:
    """The words that may say whose field it is, such as `shipping` in `Shipping Phone`."""
    words = [] if is_anonymous(field) else _words(field.split("."))
    return frozenset(w for w in words if w not in _suggestions() or w in word_set("parties"))


def is_called_name(field: str) -> bool:
    return {*hints_of(field)} - {"qualifier"} == {"person"}


def is_called_date(field: str) -> bool:
    return not {"date", "dt", "datum", "fecha"}.isdisjoint(_words(field.split(".")[-1:]))


def may_be_title(field: str) -> bool:
    """Whether it is called as the field that names a thing is: `Site name`, `title`, `company`."""
    called = {"title", "label"} & role_of(field)
    return bool(called or {"person", "organisation"} & {*hints_of(field)})
