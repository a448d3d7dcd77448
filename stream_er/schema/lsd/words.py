"""The words, symbols and shapes that the learners count."""

import re
from functools import lru_cache

LONGEST_VALUE = 200  # the start of a long text says enough about its field

_TOKEN = re.compile(r"[^\W\d_]+|\d+|\S")
_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*|\d+")


@lru_cache(maxsize=1 << 15)
def tokens(value: str) -> tuple[str, ...]:
    """Words, numbers and single symbols, in lower case."""
    return tuple(_TOKEN.findall(value[:LONGEST_VALUE].lower()))


@lru_cache(maxsize=1 << 15)
def shape(value: str) -> tuple[str, ...]:
    """How a value is written: `Flat 12b` is `Aa`, `99`, `a`."""
    return tuple(map(_token_shape, _TOKEN.findall(value[:LONGEST_VALUE])))


@lru_cache(maxsize=1 << 15)
def _token_shape(token: str) -> str:
    if token.isdigit():
        return "9" * min(len(token), 12)
    if not token.isalpha():
        return token
    return "A" if token.isupper() else "a" if token.islower() else "Aa"


def name_words(name: str) -> list[str]:
    """`homePhone_2` is home, phone, 2."""
    return [word.lower() for word in _NAME_WORD.findall(name)]
