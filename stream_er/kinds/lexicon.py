"""The word lists as one table that kernels look up."""

from functools import cache

import numpy as np

from stream_er.runtime.kernels import Array, inner, kernel, mix, wide
from stream_er.runtime.keytable import ENTRY, probe, table_of
from stream_er.words import nickname_pairs, word_lines

NOTHING, HONORIFIC, GENERATION, MINOR_WORD, STREET_WORD, MONTH, SHORT_FORM, NUMERAL = range(8)
NATIONAL_FORM, GIVEN_NAME = 8, 9
_FILES = (
    "nothing",
    "honorifics",
    "generations",
    "minor",
    "streets",
    "months",
    "short-forms",
    "numerals",
    "national-forms",
)


@inner
def hash_bytes(data: Array, start: int, end: int) -> int:
    value = 0x811C9DC5
    for i in range(start, end):
        value = ((value ^ data[i]) * 0x01000193) & 0xFFFFFFFF
    return mix(value, end - start)


@inner
def look_up(lexicon: Array, word: int, word_list: int) -> int:
    """The number of the word's line in the list, from 1; 0 if it is not there."""
    return wide(lexicon[probe(lexicon, mix(word, word_list))].head)


@inner
def are_nicknames(lexicon: Array, a: int, b: int) -> bool:
    return look_up(lexicon, min(a, b), max(a, b)) > 0


@kernel
def _keys(data: Array, ends: Array, lists: Array, keys: Array) -> None:
    """A negative list number pairs the word with the one before it."""
    start = before = 0
    for i in range(len(ends)):
        word = hash_bytes(data, start, ends[i])
        paired = mix(min(word, before), max(word, before))
        keys[i] = paired if lists[i] < 0 else mix(word, lists[i])
        start, before = ends[i], word


@cache
def lexicon() -> Array:
    items = [
        (word, word_list, number)
        for word_list, name in enumerate(_FILES)
        for number, line in enumerate(word_lines(name), 1)
        for word in line
    ]
    for name, nickname in nickname_pairs():
        items += [(nickname, GIVEN_NAME, 1), (name, GIVEN_NAME, 1)]
        items += [(nickname, -1, 1)]
    words, lists, numbers = zip(*items, strict=True)
    keys = np.zeros(len(items), np.int64)
    data = np.frombuffer("".join(words).encode(), np.uint8).copy()
    _keys(data, np.cumsum([len(word) for word in words]), np.array(lists), keys)
    entries = np.zeros(len(items), ENTRY)
    entries["key"], entries["head"] = keys, numbers
    first = np.unique(keys, return_index=True)[1]
    return table_of(entries[first], 3 * len(first))
