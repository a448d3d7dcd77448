"""How many entities share each key, and so how much each token tells.

Entities are counted rather than records, or duplicates would make a rare name look common.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_er.kernels import Array, add_one, kernel, prefetch, wide
from stream_er.match.compare_text import next_trigram
from stream_er.match.index import MAX_KEYS, Index, fetched_keys, in_realm
from stream_er.match.keytable import home, probe
from stream_er.match.layout import (
    AS_CATEGORY,
    AS_CODE,
    AS_DATE,
    AS_IDENTIFIER,
    AS_NUMBER,
    AS_PHONE,
    AS_TEXT,
    ATTESTED,
    FAMILY,
    FILLER,
    MAX_ATTRIBUTES,
    MINOR,
    NATS,
    NUMERIC,
    REPEAT,
    TRIGRAMS,
    Corpus,
)
from stream_er.operators.mention_frequencies import Vocabulary, count_vocabulary, weigh_mention
from stream_er.threads import Threads

UNSEEN_ENTITIES = 100  # a small file is a sample of a larger world
_SEEN_SLOTS = 1 << 14
_ATTESTED_FROM = 5
_MOVED_NATS = 1.5
_TRIGRAM_SAMPLE = 30_000


class Rarity(NamedTuple):
    """For each attribute, what turns a count into information."""

    population: Array
    unseen: Array  # the expected sharers of a value that nobody else is known to have
    filler_from: Array
    vocabulary: Vocabulary


class Tally(NamedTuple):
    held: Array  # for each attribute, its (entity, value) pairs
    distinct: Array  # and its distinct values
    vocabulary: Vocabulary


def rarity(comparators: Array, entities: int, tally: Tally) -> Rarity:
    held, distinct, vocabulary = tally
    population = np.full(MAX_ATTRIBUTES, float(entities + UNSEEN_ENTITIES))
    few_valued = np.isin(comparators, (AS_CATEGORY, AS_NUMBER))
    population[few_valued] = np.minimum(held[few_valued], entities) + 5
    is_key = np.isin(comparators, (AS_PHONE, AS_CODE, AS_IDENTIFIER))
    is_date = comparators == AS_DATE
    typical = (held + 1) / (distinct + 1)
    # The share of values that recur bounds how often a new one will (Good-Turing).
    recurring = np.clip((held - distinct + 0.5) / (held + 25), 0.02, 1.0)
    unseen = np.where(is_key | is_date, np.maximum(recurring, 0.1 * is_date), 1.0)
    filler_from = np.where(is_key, 3 + 3 * typical, np.where(is_date, 8 + 12 * typical, np.inf))
    return Rarity(population, unseen, filler_from, vocabulary)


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

    held, distinct = np.sum(threads.halves(len(order), count), axis=0)
    return Tally(held, distinct, count_vocabulary(corpus, order, groups))


@kernel
def _count_keys(corpus: Corpus, index: Index, counts: Array, order: Array, groups: Array) -> Array:
    table, keys = index.table, np.zeros(MAX_KEYS, np.int64)
    seen, tally = np.zeros(_SEEN_SLOTS, np.int64), np.zeros((2, MAX_ATTRIBUTES))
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
            attribute = corpus.tokens[record.tokens + i].attribute if i < record.keyed else 255
            mark, slot = stamp << 32 | keys[i], keys[i] % _SEEN_SLOTS
            if seen[slot] != mark or (groups[k] < 0 and attribute <= FAMILY):
                seen[slot] = mark
                before = add_one(counts, probe(table, keys[i]))
                if i < record.keyed:
                    tally[0, attribute] += 1
                    tally[1, attribute] += before == 0
    return tally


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


@kernel
def weigh(corpus: Corpus, table: Array, scale: Rarity, numbers: Array) -> Array:
    """Give the records' tokens their weights. Returns for which records a weight fell much."""
    tokens, fell = corpus.tokens, np.zeros(len(numbers), np.bool_)
    for k, number in enumerate(numbers):
        record, ahead = (
            corpus.records[number],
            corpus.records[numbers[min(k + 1, len(numbers) - 1)]],
        )
        if record.mention:
            weigh_mention(corpus, scale.vocabulary, record)
            continue
        for i in range(ahead.tokens, ahead.tokens + ahead.count):
            prefetch(table, home(table, wide(tokens[i].hash)))
        for i in range(record.tokens, record.tokens + record.count):
            token = tokens[i]
            attribute, comparator = token.attribute, corpus.comparators[token.attribute]
            count = table[probe(table, in_realm(wide(token.hash), record))].count
            # The two records that are being compared do not count as sharers.
            others = max(count - 2, 0) + scale.unseen[attribute]
            nats = math.log(np.float32(scale.population[attribute] / others))
            if token.flags & NUMERIC or token.length <= 2:  # short codes meet by chance
                nats = min(nats, (2.3 if token.flags & NUMERIC else 2.8) * token.length + 0.5)
            if token.flags & MINOR and comparator >= AS_TEXT:
                nats = min(nats, 0.5)
            filler = count >= scale.filler_from[attribute] and not token.flags & REPEAT
            weight = min(max(nats * NATS, 1.0), 255.0)
            fell[k] |= weight < token.weight - _MOVED_NATS * NATS
            fell[k] |= filler != (token.flags & FILLER > 0)
            token.weight = weight
            token.flags &= ~(FILLER | ATTESTED)
            token.flags |= (FILLER if filler else 0) | (ATTESTED if count >= _ATTESTED_FROM else 0)
    return fell


@kernel
def _count_trigrams(corpus: Corpus, numbers: Array, counts: Array, marks: Array) -> None:
    for number in numbers:
        record, symbols = corpus.records[number], 0
        for i in range(record.tokens, record.tokens + record.count):
            token = corpus.tokens[i]
            if corpus.comparators[token.attribute] == AS_TEXT and not token.flags & MINOR:
                for at in range(token.start, token.start + token.length):
                    symbols, trigram = next_trigram(symbols, corpus.text[record.text + at])
                    counts[trigram] += marks[trigram] != number
                    marks[trigram] = number


def weigh_trigrams(corpus: Corpus, numbers: Array) -> None:
    sample = np.ascontiguousarray(numbers[:: len(numbers) // _TRIGRAM_SAMPLE + 1])
    counts = np.zeros(TRIGRAMS, np.float32)
    _count_trigrams(corpus, sample, counts, np.full(TRIGRAMS, -1, np.int32))
    corpus.trigram_weights[:] = np.log((len(sample) + UNSEEN_ENTITIES) / (counts + 1))
