"""How many entities share each key.

Entities are counted rather than records, or duplicates would make a rare name look common.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stream_er.kinds.layout import (
    FAMILY,
    MAX_ATTRIBUTES,
    Corpus,
)
from stream_er.match.index import KEYS_AHEAD, MAX_KEYS, Index, in_realm, record_keys
from stream_er.match.postings import posting_of
from stream_er.operators.mention_frequencies import Vocabulary, count_vocabulary
from stream_er.operators.mention_namesakes import with_namesakes
from stream_er.operators.word_use import WordUse, count_word_use
from stream_er.runtime.kernels import Array, add_one, inner, kernel, prefetch, wide
from stream_er.runtime.keytable import home, probe
from stream_er.runtime.threads import Threads

_ENTITIES_SAMPLED = 5000
_SEEN_SLOTS = 1 << 14
_WAITING_KEYS = 512  # that are gathered before any is looked up, so that the cache misses overlap


class Tally(NamedTuple):
    held: Array  # for each attribute, its (entity, value) pairs
    distinct: Array  # and its distinct values
    once: Array  # and the pairs whose value one entity has, and two have
    twice: Array
    vocabulary: Vocabulary
    word_use: WordUse


def recount(corpus: Corpus, index: Index, order: Array, groups: Array, threads: Threads) -> Tally:
    """Count every key again. `order` has each group's records together.

    A negative group holds records that are not placed yet and share a name. Their other values
    count once, so that a customer with many rows does not make her own phone look like filler.
    """
    counts = index.table["count"]
    threads.each(lambda part: counts[part].fill(0), threads.parts(len(counts), 1 << 18))
    held = count_groups(corpus, index, counts, order, groups, threads)
    return tally_of(corpus, index, order, groups, held)


def count_groups(
    corpus: Corpus, index: Index, counts: Array, order: Array, groups: Array, threads: Threads
) -> Array:
    """Add whole groups to `counts`, which is by slot. Returns their part of `Tally.held`."""
    cuts = groups.searchsorted(groups[[part.start for part in threads.parts(len(order))[1:]]])
    parts = [slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(order)])]

    def count(part: slice) -> Array:
        held, seen = np.zeros(MAX_ATTRIBUTES + 1), np.zeros(_SEEN_SLOTS, np.int64)
        keys = np.empty(_WAITING_KEYS + MAX_KEYS, np.int64)
        _count_keys(corpus, index, counts, order[part], groups[part], keys, seen, held)
        return held[:MAX_ATTRIBUTES]

    return np.asarray(np.sum(threads.each(count, parts), axis=0))


def tally_of(corpus: Corpus, index: Index, order: Array, groups: Array, held: Array) -> Tally:
    """Only when the counts are whole is nothing that is read of them a matter of timing."""
    leaders = order[np.diff(groups, prepend=groups[:1] - 1) != 0]
    sample = np.ascontiguousarray(leaders[:: len(leaders) // _ENTITIES_SAMPLED + 1])
    sums, counts = np.zeros((3, MAX_ATTRIBUTES)), np.full(MAX_ATTRIBUTES, 1e-9)
    _sum_shares(corpus, index, sample, sums, counts)
    distinct, once, twice = held * (sums / counts)
    vocabulary = with_namesakes(corpus, count_vocabulary(corpus, order, groups), order)
    word_use = count_word_use(corpus, index, order, groups)
    return Tally(held, distinct, once, twice, vocabulary, word_use)


@inner
def _add_to_counts(table: Array, counts: Array, keys: Array, count: int) -> None:
    for k in range(-KEYS_AHEAD, count):
        if k + KEYS_AHEAD < count:
            prefetch(table, home(table, keys[k + KEYS_AHEAD]))
            prefetch(table, home(table, keys[k + KEYS_AHEAD]) + 3)
        if k >= 0:
            keys[k] = probe(table, keys[k])
            prefetch(counts, keys[k])
    for k in range(count):
        add_one(counts, keys[k])


@kernel
def _count_keys(
    corpus: Corpus,
    index: Index,
    counts: Array,
    order: Array,
    groups: Array,
    waiting: Array,
    seen: Array,
    held: Array,
) -> None:
    stamp = used = 0
    for k in range(len(order)):
        if k + 8 < len(order):
            prefetch(corpus.records, wide(order[k + 8]))
            prefetch(corpus.tokens, corpus.records[order[k + 4]].tokens)
            prefetch(corpus.tokens, corpus.records[order[k + 4]].tokens + 5)
            prefetch(corpus.tokens, corpus.records[order[k + 4]].tokens + 10)
        if used > _WAITING_KEYS:
            _add_to_counts(index.table, counts, waiting, used)
            used = 0
        stamp += k == 0 or groups[k] != groups[k - 1]
        record, keys = corpus.records[order[k]], waiting[used:]
        count = record_keys(corpus, index, record, keys)
        digest = keys[record.keyed]
        if count == 0 or seen[digest % _SEEN_SLOTS] == stamp << 32 | digest:
            continue
        for i in range(count):
            is_token = i < record.keyed
            attribute = (
                wide(corpus.tokens[record.tokens + i].attribute) if is_token else MAX_ATTRIBUTES
            )
            mark, slot = stamp << 32 | keys[i], keys[i] % _SEEN_SLOTS
            counted = (seen[slot] != mark) | ((groups[k] < 0) & (attribute <= FAMILY))
            seen[slot], waiting[used] = mark, keys[i]
            held[attribute] += counted
            used += counted
    _add_to_counts(index.table, counts, waiting, used)


@kernel
def _sum_shares(corpus: Corpus, index: Index, numbers: Array, sums: Array, counts: Array) -> None:
    """For each attribute, its distinct values over its values are the mean of 1 / sharers."""
    for number in numbers:
        record = corpus.records[number]
        for i in range(record.tokens, record.tokens + record.keyed * (not record.mention)):
            token = corpus.tokens[i]
            sharers = index.table[probe(index.table, in_realm(wide(token.hash), record))].count
            sums[0, token.attribute] += 1 / max(sharers, 1)
            sums[1, token.attribute] += sharers == 1
            sums[2, token.attribute] += sharers == 2
            counts[token.attribute] += 1


def count_new(corpus: Corpus, index: Index, nodes: Array, numbers: Array) -> None:
    """Count the keys of records just placed, unless their entity was the last to have the key.

    The index has counted the first holder of each key.
    """
    keys = np.empty(_WAITING_KEYS + MAX_KEYS, np.int64)
    _count_new(corpus, index, index.table["count"], nodes, numbers, keys, np.empty_like(keys))


@kernel
def _count_new(
    corpus: Corpus,
    index: Index,
    counts: Array,
    nodes: Array,
    numbers: Array,
    waiting: Array,
    holders: Array,
) -> None:
    postings, used = index.postings, 0
    for k in range(len(numbers)):
        record, keys = corpus.records[numbers[k]], waiting[used:]
        for i in range(record_keys(corpus, index, record, keys)):
            previous = wide(postings[posting_of(record, i)].previous)
            prefetch(postings.words, previous)
            waiting[used] = keys[i]
            holders[used] = wide(nodes[numbers[k]].cluster) << 32 | previous
            used += previous != 0
        if used > _WAITING_KEYS // 2 or k == len(numbers) - 1:
            for i in range(used):
                prefetch(nodes, wide(postings[holders[i] & 0xFFFFFFFF].record))
            count = 0
            for i in range(used):
                waiting[count] = waiting[i]
                count += nodes[postings[holders[i] & 0xFFFFFFFF].record].cluster != holders[i] >> 32
            _add_to_counts(index.table, counts, waiting, count)
            used = 0
