"""Knowledge of language, kept as data. In each file, the words of one line mean the same."""

from functools import cache
from pathlib import Path

import nicknames


@cache
def word_lines(name: str) -> list[list[str]]:
    text = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8")
    return [line.split() for line in text.splitlines() if line and not line.startswith("#")]


@cache
def word_set(name: str) -> frozenset[str]:
    return frozenset(word for line in word_lines(name) for word in line)


@cache
def nickname_pairs() -> list[tuple[str, str]]:
    pairs = {(row.name1, row.name2) for row in nicknames.name_triplets()}
    return sorted(pair for pair in pairs if all(w.isascii() and w.isalpha() for w in pair))


@cache
def given_names() -> frozenset[str]:
    return frozenset(name for pair in nickname_pairs() for name in pair)
