"""How much each token tells, from the number of entities that share it."""

import math
from typing import NamedTuple

import numpy as np

from stream_er.kinds.layout import (
    ADDRESS,
    ATTESTED,
    DATED,
    FAMILY,
    FEW_VALUED,
    FILLER,
    KEY,
    KNOWN,
    MAX_ATTRIBUTES,
    MINOR,
    NATS,
    NUMERIC,
    PROSE,
    REPEAT,
    TRIGRAMS,
    Corpus,
    traits_of,
)
from stream_er.kinds.text import next_trigram
from stream_er.match.index import Index, in_realm
from stream_er.model.priors import UNSEEN_ENTITIES
from stream_er.operators.frequencies import Tally
from stream_er.operators.mention_frequencies import Vocabulary, weigh_mention
from stream_er.operators.word_use import WordUse, is_name_word, telling_nats
from stream_er.runtime.kernels import Array, Row, inner, kernel, prefetch, wide
from stream_er.runtime.keytable import home, probe

_ATTESTED_FROM = 5
_SURELY_FILLER = 30  # times the count at which a value is suspected
_HOLDERS_READ = 200
_MOVED_NATS = 1.5
_TRIGRAM_SAMPLE = 30_000


class Rarity(NamedTuple):
    """For each attribute, what turns a count into information."""

    population: Array
    unseen: Array  # the expected sharers of a value that nobody else is known to have
    filler_from: Array
    vocabulary: Vocabulary
    word_use: WordUse


def rarity(traits: Array, entities: int, tally: Tally) -> Rarity:
    held, distinct = tally.held, tally.distinct
    population = np.full(MAX_ATTRIBUTES, float(entities + UNSEEN_ENTITIES))
    few_valued = traits & FEW_VALUED > 0
    population[few_valued] = np.minimum(held[few_valued], entities) + 5
    is_key = traits & KEY > 0
    is_date = traits & DATED > 0
    typical = (held + 1) / (distinct + 1)
    # The share of values that recur bounds how often a new one will (Good-Turing).
    recurring = np.clip((held - distinct + 0.5) / (held + 25), 0.02, 1.0)
    unseen = np.where(
        is_key | is_date,
        np.maximum(recurring, 0.1 * is_date),
        np.clip((tally.twice + 10) / (tally.once + 20), 0.1, 1.0),
    )
    filler_from = np.where(is_key, 3 + 3 * typical, np.where(is_date, 8 + 12 * typical, np.inf))
    filler_from[is_date] = np.minimum(filler_from, np.maximum(held / 2, 5))[is_date]
    return Rarity(population, unseen, filler_from, tally.vocabulary, tally.word_use)


@inner
def _share_a_name(corpus: Corpus, a: Row, b: Row) -> bool:
    tokens = corpus.tokens
    for i in range(a.tokens, a.tokens + a.count):
        if tokens[i].attribute > FAMILY:
            break
        for j in range(b.tokens, b.tokens + b.count):
            if tokens[j].attribute > FAMILY:
                break
            if tokens[i].hash == tokens[j].hash:
                return True
    return False


@inner
def _unlike_holders(corpus: Corpus, index: Index, posting: int, enough: float) -> int:
    """How many of a key's holders share no name with the three that came after them.

    Without this the strays of a person with many records would make her own phone look like
    filler, and so stay strays. Past `enough` it answers with a number larger than any count.
    """
    unlike, later = 0, (-1, -1, -1)
    for _ in range(_HOLDERS_READ):
        holder, known = wide(index.postings[posting].record), False
        for other in later:
            known = known or (
                other >= 0 and _share_a_name(corpus, corpus.records[holder], corpus.records[other])
            )
        unlike, later = unlike + (not known), (holder, later[0], later[1])
        posting = wide(index.postings[posting].previous)
        if posting == 0 or unlike >= enough:
            break
    return unlike if unlike < enough else 1 << 31


@inner
def _information(
    corpus: Corpus, index: Index, scale: Rarity, record: Row, token: Row
) -> tuple[float, int]:
    """In nats, and the number of entities that have the token."""
    attribute = token.attribute
    entry = index.table[probe(index.table, in_realm(wide(token.hash), record))]
    count, limit = wide(entry.count), scale.filler_from[attribute]
    if limit <= count < _SURELY_FILLER * limit:
        count = min(count, _unlike_holders(corpus, index, wide(entry.head), limit))
    # The two records that are being compared do not count as sharers.
    others = max(count - 2, 0) + scale.unseen[attribute]
    population = scale.population[attribute]
    # A word that recurs in a small file is a common one.
    if traits_of(corpus, attribute) & PROSE or attribute == ADDRESS:
        population -= UNSEEN_ENTITIES * (1 - 1 / (1 + max(count - 2, 0)) ** 2)
    if attribute == ADDRESS and token.flags & MINOR and not token.flags & KNOWN:
        population = scale.population[attribute] - UNSEEN_ENTITIES  # and it is of a few towns
    nats = math.log(np.float32(max(population / others, 1.0)))
    if token.flags & NUMERIC or token.length <= 2:  # short codes meet by chance
        nats = min(nats, (2.3 if token.flags & NUMERIC else 2.8) * token.length + 0.5)
    if token.flags & MINOR and traits_of(corpus, attribute) & PROSE:
        nats = min(nats, 0.5)
    return nats, count


@kernel
def weigh(corpus: Corpus, index: Index, scale: Rarity, numbers: Array) -> Array:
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
            prefetch(index.table, home(index.table, wide(tokens[i].hash)))
        place, attribute = 0, -1
        for i in range(record.tokens, record.tokens + record.count):
            token = tokens[i]
            nats, count = _information(corpus, index, scale, record, token)
            if is_name_word(corpus, token):
                place, attribute = (place + 1) * (token.attribute == attribute), token.attribute
                nats = telling_nats(corpus, index, scale.word_use, record, i, place, nats)
            filler = count >= scale.filler_from[token.attribute] and not token.flags & REPEAT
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
            if is_name_word(corpus, token):
                for at in range(token.start, token.start + token.length):
                    symbols, trigram = next_trigram(symbols, corpus.text[record.text + at])
                    counts[trigram] += marks[trigram] != number
                    marks[trigram] = number


def weigh_trigrams(corpus: Corpus, numbers: Array) -> None:
    sample = np.ascontiguousarray(numbers[:: len(numbers) // _TRIGRAM_SAMPLE + 1])
    counts = np.zeros(TRIGRAMS, np.float32)
    _count_trigrams(corpus, sample, counts, np.full(TRIGRAMS, -1, np.int32))
    corpus.trigram_weights[:] = np.log(
        (len(sample) + 1 + UNSEEN_ENTITIES / np.maximum(counts - 1, 1) ** 2) / (counts + 1)
    )
