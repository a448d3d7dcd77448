"""What the kinds use to recognise a column from a sample of its values."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from statistics import fmean

from anyascii import anyascii

WORD = re.compile(r"[^\W\d_]+|\d+")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")  # Thai, Lao, kana and Han
INTEGER = re.compile(r"\d{1,18}")


def share_of(sample: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(1 for text in sample if test(text)) / len(sample) if sample else 0.0


def count_words(text: str) -> float:
    """In the scripts that are written without spaces, a word is about three characters."""
    return max(len(text.split()), 0 if text.isascii() else len(_UNSPACED.findall(text)) / 3)


def mean_words(sample: Sequence[str]) -> float:
    return fmean(map(count_words, sample)) if sample else 0.0


@lru_cache(maxsize=1 << 14)
def words_of(text: str) -> tuple[str, ...]:
    """In lower case and Latin letters."""
    return tuple(WORD.findall(anyascii(text[:200]).lower()))


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
