"""The keyword index of FTRLIM: each key leads to the records that have it, latest first.

A record's keys are its tokens, pairs of tokens from different attributes, and its digest. Pairs
stay rare however large the state grows, and a missing attribute costs only the pairs it is in.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from stream_er.kinds.layout import (
    ADDRESS,
    ANCHOR,
    DIGITS,
    JOINED,
    KNOWN,
    MAX_TOKENS,
    MIDDLE,
    MINOR,
    NUMERIC,
    PLACE,
    PROSE,
    SHORT,
    Corpus,
    traits_of,
)
from stream_er.kinds.lexicon import hash_bytes
from stream_er.kinds.place import coordinates
from stream_er.match.mention_keys import mention_keys
from stream_er.match.postings import BLOCK, lay_out, padded
from stream_er.runtime.kernels import Array, Row, inner, kernel, mix, prefetch, wide
from stream_er.runtime.keytable import free_slot, home, probe

MAX_KEYS = MAX_TOKENS + 170
KEYS_USED, POSTINGS_USED = range(2)

_ANCHORS, _GENEROUS_ANCHORS = 5, 8
_MAX_WORD_PAIRS = 10
_MAX_FRAGMENTS = 40
KEYS_AHEAD = 24  # how far a pass over many keys asks for their entries before it needs them
_KEYS_AT_ONCE = 4096


class Index(NamedTuple):
    table: Array  # key -> latest posting, and the number of entities that have the key
    postings: Any  # `Postings`, which only kernels can index
    used: Array
    custom: Array  # the user's keys: a row of attributes each, padded with -1


@inner
def in_realm(key: int, record: Row) -> int:
    return mix(key, wide(record.realm)) if record.realm else key


@inner
def record_keys(corpus: Corpus, index: Index, record: Row, keys: Array) -> int:
    """Write the keys, the keyed tokens' first and in order, and return how many there are."""
    count = wide(record.keyed)
    if count == 0:
        return 0
    for i in range(count):
        keys[i] = corpus.tokens[record.tokens + i].hash
    keys[count] = record.digest
    if record.mention:
        count = mention_keys(corpus, record, keys, count + 1)
    else:
        count = _anchor_pairs(corpus, record, keys, count + 1)
        count = _custom_keys(corpus, index.custom, record, keys, count)
        if record.textual or record.generous:
            count = _word_keys(corpus, record, keys, count)
    for i in range(count if record.realm else 0):
        keys[i] = in_realm(keys[i], record)
    return count


@inner
def _anchor_pairs(corpus: Corpus, record: Row, keys: Array, count: int) -> int:
    """Pair up one leading token of each of the first few attributes."""
    most = _GENEROUS_ANCHORS if record.generous else _ANCHORS
    anchors, base, taken = 0, len(keys) - most, -1
    house = street = postcode = city = 0
    place_start = place_end = 0
    for i in range(record.tokens, record.tokens + record.count):
        token = corpus.tokens[i]
        word = wide(token.hash)
        if token.attribute == ADDRESS:
            if token.flags & MINOR:
                postcode = word if token.flags & KNOWN else postcode
                city = city or word
            elif token.flags & NUMERIC:
                house = house or word
            elif not token.flags & KNOWN and token.length > 1:
                street = street or word
        elif token.attribute == PLACE:
            place_start, place_end = place_start if place_end else i, i + 1
        elif traits_of(corpus, token.attribute) & ANCHOR:
            leads = token.attribute != taken and not token.flags & MINOR
            if leads and anchors < most - 1:
                keys[base + anchors], taken = word, wide(token.attribute)
                anchors += 1
    for word in (postcode or city, street):
        if word and anchors < most:
            keys[base + anchors] = word
            anchors += 1
    for i in range(anchors):
        for j in range(i):
            one, other = keys[base + i], keys[base + j]
            keys[count] = mix(min(one, other), max(one, other))  # in either order
            count += 1
    if house and street:
        keys[count] = mix(house, street)
        count += 1
    north, east = coordinates(corpus, record, place_start, place_end)
    if abs(north) + abs(east) < 1000:
        for cells_in_degree in (10, 500):
            row, column = math.floor(north * cells_in_degree), math.floor(east * cells_in_degree)
            keys[count] = mix(row & 0xFFFFFF, mix(column & 0xFFFFFF, cells_in_degree))
            count += 1
    return count


@inner
def _custom_keys(corpus: Corpus, custom: Array, record: Row, keys: Array, count: int) -> int:
    for row in range(len(custom)):
        key = 1
        for i in range(record.tokens, record.tokens + record.count):
            for column in range(custom.shape[1]):
                if corpus.tokens[i].attribute == custom[row, column]:
                    key = mix(key, wide(corpus.tokens[i].hash))
        if key > 1:
            keys[count] = key
            count += 1
    return count


@inner
def _word_keys(corpus: Corpus, record: Row, keys: Array, count: int) -> int:
    """Neighbouring words, codes without their punctuation, and the ends of words for slips."""
    text, pairs, fragments, before, run = corpus.text, 0, 0, 0, 0
    for i in range(record.tokens, record.tokens + record.count):
        token = corpus.tokens[i]
        traits = traits_of(corpus, token.attribute)
        if not (traits & SHORT or token.attribute <= MIDDLE) or token.flags & MINOR:
            continue
        start = record.text + token.start
        end = start + token.length
        run = run if token.flags & JOINED and run else start
        if traits & PROSE and before and pairs < _MAX_WORD_PAIRS:
            keys[count] = mix(before, wide(token.hash))
            count, pairs = count + 1, pairs + 1
        before = wide(token.hash) if traits & PROSE else 0
        if fragments >= _MAX_FRAGMENTS:
            continue
        first = count
        if run < start:
            keys[count] = hash_bytes(text, run, end)
            count += 1
        width = 5 if token.flags & DIGITS else 4
        if record.generous and end - run >= width:
            keys[count] = mix(hash_bytes(text, run, run + width), 1)
            count += 1
            if end - run > width and (token.flags & DIGITS or record.count <= 12):
                keys[count] = mix(hash_bytes(text, end - width, end), 2)
                count += 1
        fragments += count - first
    return count


@kernel
def list_keys(corpus: Corpus, index: Index, numbers: Array, keys: Array, out: Array) -> int:
    """Write the records' blocks, with each key in place of its posting. Returns the words used."""
    used = 0
    for number in numbers:
        record = corpus.records[number]
        count = record_keys(corpus, index, record, keys)
        used = lay_out(out, used, wide(number), record, keys[:count])
    return padded(out, used)


@kernel
def link(index: Index, keys: Array, listed: Array, share: int, shares: int, own: Array) -> int:
    """Post the listed keys of one share, in order. Returns how many of them are new.

    A key belongs to one share, so threads can post side by side. `keys` is the table's column.
    """
    table, first, new = index.table, index.used[POSTINGS_USED], 0
    for start in range(0, len(listed), _KEYS_AT_ONCE):
        count = 0
        for k in range(start, min(start + _KEYS_AT_ONCE, len(listed))):
            own[count] = k
            key = wide(listed[k])
            count += (key * shares >> 32 == share) & (key != 0) & (k % BLOCK != 0)
        for k in range(count):
            ahead = home(table, wide(listed[own[min(k + KEYS_AHEAD, count - 1)]]))
            prefetch(table, ahead)
            prefetch(table, ahead + 5)
            key, posting = wide(listed[own[k]]), first + own[k]
            slot = probe(table, key)
            if table[slot].key != key:
                slot, new = free_slot(keys, slot, key), new + 1
                table[slot].count = 1
            index.postings.words[posting], table[slot].head = table[slot].head, posting
    return new


def link_space(listed: Array) -> Array:
    return np.empty(min(len(listed), _KEYS_AT_ONCE) + 1, np.int64)
