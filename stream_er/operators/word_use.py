"""Which words of a name tell things apart, beyond how rare they are.

A size or a maker is common, and yet every record of a product has it. A shop's sales talk is rare,
and the next record drops it. So each word has a persistence: how often a record's fellows in its
entity have the word too. It is shrunk towards that of words of the same sort, which is all that is
known of most. No entity confirms itself, since a word needs several entities to have its own.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_er.kinds.distance import may_be_alike, word_likeness
from stream_er.kinds.layout import (
    DIGITS,
    MAX_ATTRIBUTES,
    MINOR,
    NUMERIC,
    PROSE,
    SHORT,
    Corpus,
    traits_of,
)
from stream_er.match.index import Index, in_realm
from stream_er.runtime.kernels import Array, Row, inner, kernel, mix, wide
from stream_er.runtime.keytable import probe

_SAMPLED_RECORDS, _SAMPLED_MEMBERS = 20_000, 100
_SLOTS = 1 << 15
_PLACES = 5  # in the text: the first two words, the next four, the next eight, and so on
_SORTS = 3 * _PLACES * 2  # by digits, place and rarity
_CODES = slice(2 * _PLACES, 4 * _PLACES)  # the sorts with both letters and digits
_LEAST_ENTITIES = 3
_WORD_PRIOR, _SORT_PRIOR = 3.0, 30.0  # in records
_PERSISTENCE_NATS = 3.0  # what a word that is always kept has over one that never is
_PHRASE_SHARE = 0.5  # is lost by a word that always has one neighbour, so that the two count once
WORD = np.dtype([("key", "u4"), ("kept", "f4"), ("seen", "f4")])


class WordUse(NamedTuple):
    words: Array  # by the low bits of the key. Of two that collide, one is forgotten
    sorts: Array  # attribute, sort: the persistence
    usual: Array  # of each attribute


@inner
def is_name_word(corpus: Corpus, token: Row) -> bool:
    return not ~traits_of(corpus, token.attribute) & (PROSE | SHORT) and not token.flags & MINOR


@inner
def _sharers(index: Index, record: Row, key: int) -> int:
    return wide(index.table[probe(index.table, in_realm(key, record))].count)


@inner
def _sort_of(token: Row, place: int, sharers: int) -> int:
    digits = (token.flags & DIGITS > 0) + (token.flags & NUMERIC > 0)
    return int(
        (digits * _PLACES + min(int(math.log2(place / 2 + 1)), _PLACES - 1)) * 2
        + (sharers < _LEAST_ENTITIES)
    )


@inner
def _in_phrase(corpus: Corpus, index: Index, record: Row, at: int, sharers: int) -> float:
    """The share of the word's other holders that have it beside the same neighbour."""
    word, most = wide(corpus.tokens[at].hash), 0
    for step in (-1, 1):
        beside = at + step
        while record.tokens <= beside < record.tokens + record.count:
            token = corpus.tokens[beside]
            if is_name_word(corpus, token):
                other = wide(token.hash)
                pair = mix(other, word) if step < 0 else mix(word, other)
                most = max(most, _sharers(index, record, pair))
                break
            beside += step
    return min(max(most - 2, 0) / sharers, 1.0)


@inner
def telling_nats(
    corpus: Corpus, index: Index, use: WordUse, record: Row, at: int, place: int, nats: float
) -> float:
    """The weight of a record's token, whose rarity is so many nats. `place` is in its text."""
    token = corpus.tokens[at]
    sharers = _sharers(index, record, wide(token.hash))
    if sharers > 2 and not token.flags & DIGITS:  # a phrase counts once, however long it is
        nats *= 1 - _PHRASE_SHARE * _in_phrase(corpus, index, record, at, sharers)
    persistence = use.sorts[token.attribute, _sort_of(token, place, sharers)]
    key, usual = mix(wide(token.hash), wide(token.attribute)), use.usual[token.attribute]
    word = use.words[key % _SLOTS]
    if word.key == key:
        persistence = (word.kept + _WORD_PRIOR * persistence) / (word.seen + _WORD_PRIOR)
    return float(nats * persistence / usual + _PERSISTENCE_NATS * (persistence - usual))


@inner
def _is_kept(corpus: Corpus, record: Row, word: Row, fellow: Row) -> int:
    """1 if the fellow has the word, even misspelt, and -1 if it lacks the whole field."""
    has_field = kept = False
    for i in range(fellow.tokens, fellow.tokens + fellow.count):
        other = corpus.tokens[i]
        has_field |= other.attribute == word.attribute
        kept |= other.hash == word.hash
        if not kept and may_be_alike(word, other) and not (word.flags | other.flags) & DIGITS:
            kept = word_likeness(corpus.text, word, record.text, other, fellow.text) > 0.5
    return int(kept) if has_field else -1


@kernel
def _list_words(corpus: Corpus, index: Index, numbers: Array, fellows: Array, out: Array) -> int:
    """A row for each word: its record's place in `numbers`, its key, its sort and its fate."""
    count = 0
    for k in range(len(numbers)):
        record, place, attribute = corpus.records[numbers[k]], 0, -1
        for i in range(record.tokens, record.tokens + record.count * (not record.mention)):
            token = corpus.tokens[i]
            if is_name_word(corpus, token):
                place, attribute = (place + 1) * (token.attribute == attribute), token.attribute
                sort = _sort_of(token, place, _sharers(index, record, wide(token.hash)))
                out[count, 0], out[count, 1] = k, mix(wide(token.hash), attribute)
                out[count, 2] = attribute * _SORTS + sort
                out[count, 3] = _is_kept(corpus, record, token, corpus.records[fellows[k]])
                count += out[count, 3] >= 0
    return count


def _sample(records: Array, order: Array, groups: Array) -> tuple[Array, Array, Array]:
    """Records of entities that have several, a fellow of each, and their entities from 0."""
    starts = np.flatnonzero(np.diff(groups, prepend=groups[:1] - 1))
    sizes = np.minimum(np.diff(starts, append=len(groups)), _SAMPLED_MEMBERS)
    several = np.flatnonzero((sizes > 1) & (groups[starts] >= 0))
    several = several[:: sizes[several].sum() // _SAMPLED_RECORDS + 1]
    starts, sizes = starts[several], sizes[several]
    entities = np.repeat(np.arange(len(sizes)), sizes)
    firsts = (np.cumsum(sizes) - sizes)[entities]
    places = np.arange(len(entities)) - firsts
    numbers = order[starts[entities] + places]
    numbers = numbers[np.lexsort((records["digest"][numbers], entities))]  # not by arrival
    return numbers, numbers[firsts + (places + sizes[entities] // 2) % sizes[entities]], entities


def count_word_use(corpus: Corpus, index: Index, order: Array, groups: Array) -> WordUse:
    """`order` has each group's records together. Those of a negative group are not placed."""
    if not (~corpus.attributes["traits"] & (PROSE | SHORT) == 0).any():
        order, groups = order[:0], groups[:0]
    numbers, fellows, entities = _sample(corpus.records, order, groups)
    listed = np.empty((corpus.records["count"][numbers].sum(dtype=int), 4), np.int64)
    records, keys, sorts, kept = listed[: _list_words(corpus, index, numbers, fellows, listed)].T

    # An entity's records are far from independent, so together they count as their root.
    say = _others(entities)[records] ** -0.5
    usual = _shrunk(sorts // _SORTS, kept, say, np.ones(MAX_ATTRIBUTES), 1.0)
    by_sort = _shrunk(sorts, kept, say, np.repeat(usual, _SORTS), _SORT_PRIOR).reshape(-1, _SORTS)
    # Models that were merged by mistake would make their codes look like noise.
    by_sort[:, _CODES] = np.maximum(by_sort[:, _CODES], usual[:, None])

    holders = _others(entities[records] << 32 | keys) + 1.0
    keys, which = np.unique(keys, return_inverse=True)
    found = np.zeros(len(keys), WORD)
    found["key"], found["seen"] = keys, np.bincount(which, holders**-0.5)
    found["kept"] = np.bincount(which, kept * holders**-0.5)
    found = found[np.bincount(which, 1 / holders) > _LEAST_ENTITIES - 0.5]
    words = np.zeros(_SLOTS, WORD)
    words[found["key"] % _SLOTS] = found
    return WordUse(words, by_sort, usual)


def _others(keys: Array) -> Array:
    """For each, how many others are equal to it."""
    _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.asarray(counts[which] - 1)


def _shrunk(groups: Array, values: Array, say: Array, priors: Array, worth: float) -> Array:
    sums, counts = (np.bincount(groups, one, len(priors)) for one in (say * values, say))
    return np.asarray((sums + worth * priors) / (counts + worth))
