"""How rare the words of a context are, and how many entities a name could stand for."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from stream_er.kinds.layout import ALIAS, DIGITS, DOCUMENT, KNOWN, NATS, Corpus
from stream_er.kinds.lexicon import hash_bytes, lexicon
from stream_er.kinds.mention.names import INITIAL_DOUBT, PRONOUN_DOUBT, SURNAME_DOUBT, name_tag
from stream_er.kinds.mention.reading import (
    ACRONYM,
    CAPITALS,
    COMPOUND,
    PERSONAL,
    PROPER,
    name_end,
    name_word,
    whole_hash,
)
from stream_er.runtime.kernels import Array, Row, inner, kernel, mix, wide
from stream_er.runtime.keytable import ENTRY, probe, table_of
from stream_er.words import word_lines, word_set

_GRAMMAR, _DESIGNATOR, _COMMON_FAMILY, _REGION = 1, 2, 4, 8
_WORD_LISTS = {
    "function-words": _GRAMMAR,
    "designators": _DESIGNATOR,
    "family-names": _COMMON_FAMILY,
}

# In nats, how much less a match says than that of a name which only one entity has.
_NOUN_DOUBT = 6.5
_COMMON_FAMILY_DOUBT = 4.0

_UNSEEN_DOCUMENTS = 100
_SLOTS_A_MENTION, _MOST_SLOTS = 256, 1 << 20
_MOST_PERSON_WORDS = 4
_SEVERAL = 1 << 16  # in place of a tag
_FAMILY_FROM = 4  # with so many people called Jordan, it is no longer simply the country

BEARERS = np.dtype(
    [
        ("uses", "i4"),  # the mentions of a full name, or of all that a short form could stand for
        ("names", "i4"),  # for a short form, how many names those are
        ("squares", "f4"),  # and the sum of the squares of their uses
        ("means", "u4"),  # for an alias, the tag of the name that documents give it to
    ]
)


class Vocabulary(NamedTuple):
    """The first two are tables by hash, in which a collision only makes a word look common."""

    weights: Array  # of the words of contexts
    bearers: Array  # of names
    listed: Array  # a key table: the word lists that hold a word or a name, as bits of `count`
    namesake_doubt: float = 0.0  # in nats, of any person's name: see `mention_namesakes`


@kernel
def _hash_name(words: Array, data: Array, ends: Array) -> tuple[int, int, int]:
    """The hashes of the last word in a context and in a name, and of the whole name."""
    start = word = total = 0
    for end in ends:
        word = hash_bytes(data, start, end)
        start, total = end, total + name_word(words, word)
    return word, name_word(words, word), whole_hash(total)


def _hashes(words: Sequence[str]) -> tuple[int, int, int]:
    data = np.frombuffer("".join(words).encode(), np.uint8).copy()
    return _hash_name(lexicon(), data, np.cumsum([len(word) for word in words]))


@cache
def _listed() -> Array:
    listed = {_hashes(line[0].lower().split("_"))[2]: _REGION for line in word_lines("places")}
    for name, bit in _WORD_LISTS.items():
        for word in sorted(word_set(name)):
            for key in _hashes([word])[:2]:
                listed[key] = listed.get(key, 0) | bit
    entries = np.zeros(len(listed), ENTRY)
    entries["key"], entries["count"] = [*listed], [*listed.values()]
    return table_of(entries, 4 * len(entries))


@inner
def _lists_of(listed: Array, token: Row) -> int:
    return wide(listed[probe(listed, wide(token.hash))].count)


@inner
def is_personal(tokens: Array, listed: Array, whole: int, end: int) -> bool:
    """Whether a name could be a person's, given name first."""
    if tokens[whole].flags & (PROPER | COMPOUND) != PROPER:
        return False
    for i in range(whole + 1, end):
        lists = _lists_of(listed, tokens[i])
        named = tokens[whole + 1].flags & KNOWN or tokens[whole + 1].length == 1
        family = i == end - 1 and lists & _COMMON_FAMILY and named  # Ann Hill, but not Rock Hill
        if tokens[i].flags & DIGITS or (lists & _DESIGNATOR and not family):
            return False
    return 2 <= end - whole - 1 <= _MOST_PERSON_WORDS


@inner
def _initial(corpus: Corpus, record: Row, whole: int, end: int) -> int:
    """The hash of a person's first initial and family name."""
    letter = corpus.text[record.text + corpus.tokens[whole + 1].start]
    return mix(wide(corpus.tokens[end - 1].hash), wide(letter))


@inner
def _bearers(words: Vocabulary, key: int) -> Row:
    return words.bearers[key & len(words.bearers) - 1]


@kernel
def _count(corpus: Corpus, order: Array, shares: Array, words: Vocabulary, counts: Array) -> float:
    """Count people's names, and each document's words once. Returns the documents' total share."""
    tokens, total = corpus.tokens, 0.0
    seen = np.zeros(16 * len(counts), np.bool_)
    for k, number in enumerate(order):
        record = corpus.records[number]
        whole, end = record.tokens, name_end(tokens, record, record.tokens)
        if is_personal(tokens, words.listed, whole, end) and tokens[whole + 1].length > 1:
            name = _bearers(words, wide(tokens[whole].hash))
            for key in (wide(tokens[end - 1].hash), _initial(corpus, record, whole, end)):
                short = _bearers(words, key)
                short.uses, short.names = short.uses + 1, short.names + (name.uses == 0)
                short.squares += 2 * name.uses + 1
            name.uses += 1
        if end < record.tokens + record.count and tokens[end].attribute == ALIAS:
            alias, tag = _bearers(words, wide(tokens[end].hash)), name_tag(tokens[whole])
            alias.means = tag if alias.means in (0, tag) else _SEVERAL
        total += shares[k]
        for i in range(end, record.tokens + record.count):
            if tokens[i].attribute == DOCUMENT:
                if seen[tokens[i].hash & len(seen) - 1]:
                    total -= shares[k]
                    break
                seen[tokens[i].hash & len(seen) - 1] = True
            elif tokens[i].attribute > DOCUMENT:
                counts[tokens[i].hash & len(counts) - 1] += shares[k]
    return total


def count_vocabulary(corpus: Corpus, order: Array, groups: Array) -> Vocabulary:
    """`order` has each entity's records together, and `groups` tells the entities apart."""
    records = corpus.records[: order.max(initial=0) + 1]
    mentions = ((records["mention"] > 0) & (records["count"] > 0))[order]
    order, groups = order[mentions], groups[mentions]
    if not len(order):
        return Vocabulary(np.full(1, 4 * NATS, np.uint8), np.zeros(1, BEARERS), np.zeros(1, ENTRY))
    slots = min(1 << (_SLOTS_A_MENTION * max(len(order), 256)).bit_length(), _MOST_SLOTS)
    words = Vocabulary(np.zeros(slots, np.uint8), np.zeros(slots, BEARERS), _listed())
    # What is said of one famous entity is not thereby common, so its mentions count for less.
    # So do those of one name, or an entity that is still in pieces would stay so.
    sizes = np.unique(groups, return_counts=True)[1]
    _, name, uses = np.unique(
        corpus.records["name"][order], return_inverse=True, return_counts=True
    )
    shares = np.repeat(sizes, sizes) ** -0.5 * uses[name] ** -0.25
    by_age, counts = np.argsort(order), np.zeros(slots, np.float32)
    total = _count(corpus, order[by_age], shares[by_age] / shares.mean(), words, counts)
    nats = np.log((total + _UNSEEN_DOCUMENTS) / (np.maximum(counts, 1) + 1))
    words.weights[:] = np.maximum(nats * NATS, 0)
    words.weights[words.listed["key"][words.listed["count"] & _GRAMMAR > 0] & slots - 1] = 0
    return words


@inner
def _spread(words: Vocabulary, short: int, name: int) -> float:
    """In nats, how unlikely a short form is to mean this name, or to mean one name twice."""
    total = _bearers(words, short).uses + 1.0
    if name == short:
        return math.log(max(total**2 / (_bearers(words, short).squares + 2 * total - 1), 1.0))
    return math.log(max(total / (max(_bearers(words, name).uses, 1) + 1), 1.0))


@inner
def _weigh_name(corpus: Corpus, words: Vocabulary, record: Row, whole: int, end: int) -> None:
    """The whole gets its doubt; a person's family and given name, the spread of its short forms."""
    name, first, head = corpus.tokens[whole], corpus.tokens[whole + 1], corpus.tokens[end - 1]
    lists, single, family = _lists_of(words.listed, head), end - whole == 2, wide(head.hash)
    bearers = _bearers(words, family).names
    common = _COMMON_FAMILY_DOUBT if lists & _COMMON_FAMILY else 0.0
    name.flags &= ~PERSONAL
    doubt = 0.0
    named = name.flags & ACRONYM or (name.flags & CAPITALS and bearers)  # WHO, or Ann Still
    if single and lists & _GRAMMAR and not named:
        doubt = PRONOUN_DOUBT
    elif not name.flags & PROPER:
        doubt = _NOUN_DOUBT
    elif _lists_of(words.listed, name) & _REGION and bearers < _FAMILY_FROM:
        doubt = 0.0
    elif single and (bearers or common):
        doubt = max(SURNAME_DOUBT, common, words.namesake_doubt) + _spread(words, family, family)
    elif is_personal(corpus.tokens, words.listed, whole, end):
        name.flags |= PERSONAL
        common = max(common, words.namesake_doubt)
        initial = _initial(corpus, record, whole, end)
        own = initial if first.length == 1 else wide(name.hash)
        head.weight = NATS * _spread(words, family, own)
        first.weight = NATS * _spread(words, initial, own)
        doubt = max(INITIAL_DOUBT, common) + first.weight / NATS if first.length == 1 else common
    name.start = _bearers(words, wide(name.hash)).means % _SEVERAL
    name.weight = min(doubt * NATS, 255.0)


@inner
def weigh_mention(corpus: Corpus, words: Vocabulary, record: Row) -> None:
    tokens, i, last = corpus.tokens, record.tokens, record.tokens + record.count
    while i < last and tokens[i].attribute <= ALIAS:
        end = name_end(tokens, record, i)
        _weigh_name(corpus, words, record, i, end)
        i = end
    weigh_context(corpus, words, record)


@inner
def weigh_context(corpus: Corpus, words: Vocabulary, record: Row) -> None:
    for i in range(record.tokens, record.tokens + record.count):
        token = corpus.tokens[i]
        if token.attribute > ALIAS:
            token.weight = words.weights[token.hash & len(words.weights) - 1]
