"""How many entities share each key.

Entities are counted rather than records, or duplicates would make a rare name look common.
"""

from typing import NamedTuple

import numpy as np

from stream_er.kinds.layout import (
    FAMILY,
    MAX_ATTRIBUTES,
    Corpus,
)
from stream_er.match.index import MAX_KEYS, Index, fetched_keys, in_realm
from stream_er.operators.mention_frequencies import Vocabulary, count_vocabulary
from stream_er.runtime.kernels import Array, add_one, kernel, prefetch, wide
from stream_er.runtime.keytable import probe
from stream_er.runtime.threads import Threads

_ENTITIES_SAMPLED = 5000
_SEEN_SLOTS = 1 << 14


class Tally(NamedTuple):
    held: Array  # for each attribute, its (entity, value) pairs
    distinct: Array  # and its distinct values
    once: Array  # and the pairs whose value one entity has, and two have
    twice: Array
    vocabulary: Vocabulary


def recount(corpus: Corpus, index: Index, order: Array, groups: Array, threads: Threads) -> Tally:
    """Count every key again. `order` has each group's records together.

    A negative group holds records that are not placed yet and share a name. Their other values
    count once, so that a customer with many rows does not make her own phone look like filler.
    """
    counts = index.table["count"]
    counts[:] = 0

    def count(_: int, rows: slice) -> Array:
        whole_groups = (
            np.searchsorted(groups, groups[at]) if at else at for at in (rows.start, rows.stop)
        )
        rows = slice(*whole_groups)
        return _count_keys(corpus, index, counts, order[rows], groups[rows])

    held = np.sum(threads.halves(len(order), count), axis=0)
    # Only now, when the counts are whole, is nothing that is read of them a matter of timing.
    leaders = order[np.diff(groups, prepend=groups[:1] - 1) != 0]
    sample = np.ascontiguousarray(leaders[:: len(leaders) // _ENTITIES_SAMPLED + 1])
    shares = _distinct_shares(corpus, index, sample)
    return Tally(
        held,
        held * shares[0],
        held * shares[1],
        held * shares[2],
        count_vocabulary(corpus, order, groups),
    )


@kernel
def _count_keys(corpus: Corpus, index: Index, counts: Array, order: Array, groups: Array) -> Array:
    table, keys = index.table, np.zeros(MAX_KEYS, np.int64)
    seen, tally = np.zeros(_SEEN_SLOTS, np.int64), np.zeros(MAX_ATTRIBUTES + 1)
    stamp = 0
    for k, number in enumerate(order):
        if k + 4 < len(order):
            prefetch(corpus.records, wide(order[k + 4]))
            prefetch(corpus.tokens, corpus.records[order[k + 2]].tokens)
        stamp += k == 0 or groups[k] != groups[k - 1]
        record = corpus.records[number]
        count = fetched_keys(corpus, index, record, keys)
        digest = keys[record.keyed]
        if count == 0 or seen[digest % _SEEN_SLOTS] == stamp << 32 | digest:
            continue
        for i in range(count):
            is_token = i < record.keyed
            attribute = (
                wide(corpus.tokens[record.tokens + i].attribute) if is_token else MAX_ATTRIBUTES
            )
            mark, slot = stamp << 32 | keys[i], keys[i] % _SEEN_SLOTS
            if seen[slot] != mark or (groups[k] < 0 and attribute <= FAMILY):
                seen[slot] = mark
                add_one(counts, probe(table, keys[i]))
                tally[attribute] += 1
    return tally[:MAX_ATTRIBUTES]


@kernel
def _distinct_shares(corpus: Corpus, index: Index, numbers: Array) -> Array:
    """For each attribute, its distinct values over its values: the mean of 1 / sharers."""
    sums, counts = np.zeros((3, MAX_ATTRIBUTES)), np.full(MAX_ATTRIBUTES, 1e-9)
    for number in numbers:
        record = corpus.records[number]
        for i in range(record.tokens, record.tokens + record.keyed * (not record.mention)):
            token = corpus.tokens[i]
            sharers = index.table[probe(index.table, in_realm(wide(token.hash), record))].count
            sums[0, token.attribute] += 1 / max(sharers, 1)
            sums[1, token.attribute] += sharers == 1
            sums[2, token.attribute] += sharers == 2
            counts[token.attribute] += 1
    for attribute in range(MAX_ATTRIBUTES):
        for row in range(3):
            sums[row, attribute] /= counts[attribute]
    return sums


@kernel
def count_new(corpus: Corpus, index: Index, counts: Array, nodes: Array, numbers: Array) -> None:
    """Count the keys of records just placed, unless their entity was the last to have the key."""
    keys, holders = np.zeros(MAX_KEYS, np.int64), np.zeros(MAX_KEYS, np.int64)
    for k, number in enumerate(numbers):
        record, ahead = (
            corpus.records[number],
            corpus.records[numbers[min(k + 1, len(numbers) - 1)]],
        )
        count = fetched_keys(corpus, index, record, keys)
        for i in range(min(count, len(index.postings) - ahead.postings)):
            prefetch(index.postings, wide(index.postings[ahead.postings + i].previous))
        for i in range(count):
            previous = index.postings[record.postings + i].previous
            holders[i] = index.postings[previous].record if previous else -1
            prefetch(nodes, holders[i])
        for i in range(count):
            if holders[i] < 0 or nodes[holders[i]].cluster != nodes[number].cluster:
                add_one(counts, probe(index.table, keys[i]))
