"""Free text: titles, names of organisations and products, descriptions.

A word counts as found wherever in the other record it stands, so that text compares well even
when two sources divide it differently between their fields.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_er.match.compare_values import Spans
from stream_er.match.distance import few_differ, same_bytes, word_likeness
from stream_er.match.layout import (
    ALL_TEXT,
    AS_IDENTIFIER,
    AS_NUMBER,
    AS_TEXT,
    CLASH,
    DIFFERENT,
    DIGITS,
    MAX_TOKENS,
    MINOR,
    NATS,
    NEAR,
    NUMERIC,
    REPEAT,
    SHARED,
    SHORT_TEXT,
    TRIGRAMS,
    Corpus,
)
from stream_er.runtime.kernels import Array, Row, inlined, inner, wide

_SYMBOLS = np.array([0] * 48 + [*range(1, 11)] + [0] * 39 + [*range(11, 37)] + [0] * 133, np.int64)
_SEEN_SLOTS = 1024


class TextScratch(NamedTuple):
    credit: Array  # for each token of the two records, how far the other record has it
    seen: Array  # a small hash set of one record's tokens
    unfound: Array  # of the words not found as they are: place, letters, length, first byte
    trigram_marks: Array
    clock: Array  # marks older than this are stale, which saves clearing them


def text_scratch() -> TextScratch:
    return TextScratch(
        np.zeros((2, MAX_TOKENS), np.float32),
        np.zeros((_SEEN_SLOTS, 3), np.int64),
        np.zeros((4, MAX_TOKENS + 1), np.int64),
        np.zeros(TRIGRAMS, np.uint8),
        np.zeros(2, np.int64),
    )


@inner
def next_trigram(symbols: int, byte: int) -> tuple[int, int]:
    """The last three symbols, a byte each, and the number of their trigram."""
    symbols = (symbols << 8 | _SYMBOLS[byte]) & 0xFFFFFF
    return symbols, (symbols >> 16) * 37 * 37 + (symbols >> 8 & 255) * 37 + (symbols & 255)


@inlined
def _credit_equal(corpus: Corpus, a: Row, b: Row, scratch: TextScratch) -> None:
    tokens, credit, seen = corpus.tokens, scratch.credit, scratch.seen
    scratch.clock[0] += 1
    now = scratch.clock[0]
    for j in range(b.count):
        credit[1, j] = 0.0
        slot = tokens[b.tokens + j].hash & (_SEEN_SLOTS - 1)
        while seen[slot, 0] == now:
            slot = (slot + 1) & (_SEEN_SLOTS - 1)
        seen[slot, 0], seen[slot, 1], seen[slot, 2] = now, tokens[b.tokens + j].hash, j
    for i in range(a.count):
        credit[0, i] = 0.0
        slot = tokens[a.tokens + i].hash & (_SEEN_SLOTS - 1)
        while seen[slot, 0] == now:
            if seen[slot, 1] == tokens[a.tokens + i].hash:
                credit[0, i] = credit[1, seen[slot, 2]] = 1.0
            slot = (slot + 1) & (_SEEN_SLOTS - 1)


@inner
def _credit_alike(corpus: Corpus, a: Row, b: Row, side: int, scratch: TextScratch) -> None:
    """Credit a's short text for slips, words run together or apart, and acronyms."""
    tokens, text, comparators = corpus.tokens, corpus.text, corpus.comparators
    credit, unfound = scratch.credit, scratch.unfound
    count = last = text_end = 0
    for j in range(b.count):
        y = tokens[b.tokens + j]
        if comparators[y.attribute] in (AS_TEXT, AS_IDENTIFIER):
            last, text_end = j + 1, max(text_end, b.text + y.start + y.length)
            unfound[0, count], unfound[1, count] = j, y.letters
            unfound[2, count], unfound[3, count] = y.length, text[b.text + y.start]
            count += credit[1 - side, j] < 1
    for i in range(a.count if count else 0):
        x = tokens[a.tokens + i]
        if credit[side, i] == 1 or comparators[x.attribute] not in (AS_TEXT, AS_IDENTIFIER):
            continue
        if x.flags & MINOR:
            continue
        best, start, length = 0.0, a.text + x.start, wide(x.length)
        letters, initial, is_code = wide(x.letters), text[start], x.flags & DIGITS > 0
        for k in range(count):
            # Nearly all pairs of words fail these quick tests.
            same_start, inside = unfound[3, k] == initial, letters & ~unfound[1, k] == 0
            close = (abs(unfound[2, k] - length) <= 2) & few_differ(letters, unfound[1, k], 2)
            if not (same_start | inside | close | is_code):
                continue
            j = unfound[0, k]
            y = tokens[b.tokens + j]
            if not (same_start | close):
                pass
            elif not (x.flags | y.flags) & DIGITS:
                best = max(best, word_likeness(text, x, a.text, y, b.text))
            elif not x.flags & y.flags & NUMERIC and min(x.length, y.length) >= 5:
                best = max(best, 0.6 * word_likeness(text, x, a.text, y, b.text))
            word = b.text + y.start
            starts = y.length if is_code or (inside and length >= 4) else 1
            for at in range(word, min(word + starts, text_end - length + 1) if length >= 3 else 0):
                if text[at] == initial and same_bytes(text, at, start, length):
                    best = max(best, 0.9)
            if 2 <= length <= 6 and same_start:
                for spelt in range(j, _acronym_end(corpus, start, length, b, j, last)):
                    best = max(best, 0.8)
                    credit[1 - side, spelt] = max(credit[1 - side, spelt], 0.8)
        credit[side, i] = max(credit[side, i], best)


@inner
def _acronym_end(corpus: Corpus, start: int, length: int, b: Row, first: int, last: int) -> int:
    """The end of the words from `first` whose initials spell the span, or 0."""
    spelt = 0
    for j in range(first, last):
        y = corpus.tokens[b.tokens + j]
        if corpus.text[b.text + y.start] == corpus.text[start + spelt] and not y.flags & DIGITS:
            spelt += 1
            if spelt == length:
                return j + 1
        elif not y.flags & MINOR:
            break
    return 0


@inlined
def credit_words(corpus: Corpus, a: Row, b: Row, scratch: TextScratch) -> None:
    _credit_equal(corpus, a, b, scratch)
    for side in range(2):
        _credit_alike(corpus, b if side else a, a if side else b, side, scratch)


@inner
def _found(
    tokens: Array, first: int, start: int, end: int, credit: Array, side: int
) -> tuple[float, float, float]:
    """The share of a span's weight that was found, its information, and its worst missed code."""
    total = found = fresh = missed_code = 0.0
    for i in range(start, end):
        weight, share = tokens[i].weight / NATS, credit[side, i - first]
        total, found = total + weight, found + weight * share
        if not tokens[i].flags & REPEAT:
            fresh += weight * share
        if tokens[i].flags & DIGITS:
            missed_code = max(missed_code, 1.0 - share)
    return found / max(total, 1e-6), fresh, missed_code


@inlined
def compare_texts(
    corpus: Corpus, a: Row, b: Row, spans: Spans, features: Array, credit: Array
) -> bool:
    there = _found(corpus.tokens, a.tokens, spans[0], spans[1], credit, 0)
    back = _found(corpus.tokens, b.tokens, spans[2], spans[3], credit, 1)
    attribute = corpus.tokens[spans[0]].attribute
    features[attribute, SHARED] = min(there[1], back[1])
    features[attribute, NEAR] = abs(there[0] - back[0])
    features[attribute, DIFFERENT] = 1 - max(there[0], back[0])
    features[attribute, CLASH] = min(there[2], back[2])
    return True


@inlined
def _trigram_cosine(corpus: Corpus, a: Row, b: Row, scratch: TextScratch) -> float:
    marks, weights = scratch.trigram_marks, corpus.trigram_weights
    if scratch.clock[1] > 250:  # a mark is one byte, so that the table stays in the cache
        scratch.clock[1] = 0
        for trigram in range(TRIGRAMS):
            marks[trigram] = 0
    scratch.clock[1] += 2
    dot = a_norm = b_norm = 0.0
    for side in range(2):
        record, now, symbols = b if side else a, scratch.clock[1] - 1 + side, 0
        a_norm, b_norm = b_norm, 0.0
        for i in range(record.tokens, record.tokens + record.count):
            token = corpus.tokens[i]
            if corpus.comparators[token.attribute] != AS_TEXT or token.flags & MINOR:
                continue
            for at in range(record.text + token.start, record.text + token.start + token.length):
                symbols, trigram = next_trigram(symbols, corpus.text[at])
                mark, square = marks[trigram], weights[trigram] ** 2
                b_norm += square * (mark != now)
                dot += square * (side & (mark == now - 1))
                marks[trigram] = now
    return dot / math.sqrt(a_norm * b_norm) if a_norm and b_norm else -1.0


@inner
def _word_shares(corpus: Corpus, record: Row, credit: Array, side: int) -> tuple[float, ...]:
    """The found share of the short text and of all text, and the best code found and missed."""
    short = short_found = every = every_found = code = missed_code = 0.0
    for i in range(record.count):
        token = corpus.tokens[record.tokens + i]
        comparator = corpus.comparators[token.attribute]
        if comparator < AS_NUMBER or token.flags & REPEAT:
            continue
        square, share = (token.weight / NATS) ** 2, credit[side, i]
        every, every_found = every + square, every_found + square * share
        if comparator in (AS_TEXT, AS_IDENTIFIER):
            short, short_found = short + square, short_found + square * share
            if token.flags & DIGITS and token.length >= 4:
                code = max(code, token.weight / NATS * (share > 0.8))
                missed_code = max(missed_code, token.weight / NATS * (share < 0.8))
    return short_found / max(short, 1e-6), every_found / max(every, 1e-6), code, missed_code


@inlined
def compare_whole(
    corpus: Corpus, a: Row, b: Row, features: Array, scratch: TextScratch, ceiling: float
) -> float:
    """Fill the two whole-record attributes. Returns how alike the texts are, from 0 to 1."""
    there = _word_shares(corpus, a, scratch.credit, 0)
    back = _word_shares(corpus, b, scratch.credit, 1)
    trigrams = _trigram_cosine(corpus, a, b, scratch)
    words, every = math.sqrt(there[0] * back[0]), math.sqrt(there[1] * back[1])
    if trigrams < 0:
        trigrams = words = every
    features[SHORT_TEXT, SHARED] = trigrams
    features[SHORT_TEXT, NEAR] = words
    features[SHORT_TEXT, DIFFERENT] = 1 - max(there[0], back[0], words)
    features[SHORT_TEXT, CLASH] = min(there[3], back[3]) / ceiling
    features[ALL_TEXT, SHARED] = every
    features[ALL_TEXT, NEAR] = max(there[2], back[2]) / ceiling
    features[ALL_TEXT, DIFFERENT] = 1.0
    return (trigrams + words) / 2
