"""Addresses, whether written in one line or in parts."""

import numpy as np

from stream_er.match.compare_values import Spans
from stream_er.match.distance import may_be_alike, token_distance, word_likeness
from stream_er.match.layout import (
    ADDRESS,
    CLASH,
    DIFFERENT,
    KNOWN,
    MINOR,
    NATS,
    NEAR,
    NUMERIC,
    SHARED,
    Corpus,
)
from stream_er.runtime.kernels import Array, Row, inlined, inner, lowest_bit

_MOST_WORDS = 60  # of one address: a bit each
_WORD = np.dtype([("credit", "f4"), ("shared", "f4")])


def address_scratch() -> Array:
    """For each word of the two addresses, how far the other has it and the information in that."""
    return np.zeros(2 * _MOST_WORDS, _WORD)


@inlined
def _credit(word: Row, likeness: float, x: Row, y: Row) -> None:
    if likeness > word.credit:
        word.credit, word.shared = likeness, likeness * min(x.weight, y.weight) / NATS


@inlined
def _pair_words(corpus: Corpus, a: Row, b: Row, spans: Spans, words: Array) -> None:
    """Equal words first, and then slips and abbreviations among those that are left."""
    tokens, text = corpus.tokens, corpus.text
    ours, theirs = spans[1] - spans[0], spans[3] - spans[2]
    ours_left = theirs_left = 0
    for j in range(theirs):
        words[_MOST_WORDS + j].credit = words[_MOST_WORDS + j].shared = 0.0
        theirs_left |= (tokens[spans[2] + j].length >= 3) << j
    for i in range(ours):
        x, equal = tokens[spans[0] + i], 0
        words[i].credit = words[i].shared = 0.0
        for j in range(theirs):
            equal |= (x.hash == tokens[spans[2] + j].hash) << j
        ours_left, theirs_left = (
            ours_left | ((equal == 0) & (x.length >= 3)) << i,
            theirs_left & ~equal,
        )
        if equal:
            j = lowest_bit(equal)
            _credit(words[i], 1.0, x, tokens[spans[2] + j])
            _credit(words[_MOST_WORDS + j], 1.0, x, tokens[spans[2] + j])
    while ours_left and theirs_left:
        i, ours_left, alike = lowest_bit(ours_left), ours_left & ours_left - 1, 0
        x = tokens[spans[0] + i]
        for j in range(theirs):
            y = tokens[spans[2] + j]
            alike |= (((x.flags ^ y.flags) & NUMERIC == 0) & may_be_alike(x, y)) << j
        alike &= theirs_left
        while alike:
            j, alike = lowest_bit(alike), alike & alike - 1
            y = tokens[spans[2] + j]
            if x.flags & NUMERIC:
                likeness = 0.5 * (token_distance(text, x, a.text, y, b.text, 1) == 1)
            else:
                likeness = word_likeness(text, x, a.text, y, b.text)
            _credit(words[i], likeness, x, y)
            _credit(words[_MOST_WORDS + j], likeness, x, y)


@inner
def _confirmed(
    tokens: Array, start: int, end: int, words: Array, first: int
) -> tuple[float, float, float, float]:
    """What the other address confirms: information, and the shares of street, number and locality.

    A share is negative where this address has no such part.
    """
    street = street_found = street_shared = 0.0
    locality = locality_found = locality_shared = 0.0
    number = -1.0
    for i in range(end - start):
        x, credit, shared = tokens[start + i], words[first + i].credit, words[first + i].shared
        weight = min(x.weight / NATS, 6.0)  # a slip is rare, but matters no more than its word
        if x.flags & MINOR:
            locality, locality_found = locality + weight, locality_found + credit * weight
            # City, state and postcode imply each other, so only the rarest counts.
            locality_shared = max(locality_shared, shared)
        elif x.flags & NUMERIC and number < 0:
            number, street_shared = credit, street_shared + shared
        elif not x.flags & KNOWN:
            street, street_found = street + weight, street_found + credit * weight
            street_shared += shared
    street_share = street_found / street if street else -1.0
    locality_share = locality_found / locality if locality else -1.0
    if 0 <= street_share < 0.3:  # the same number in another street is no evidence
        street_shared *= street_share
    shared = max(street_shared, locality_shared) + 0.6 * min(street_shared, locality_shared)
    return shared, street_share, number, locality_share


@inner
def _missed(one_way: float, other_way: float) -> float:
    return 1 - max(one_way, other_way) if min(one_way, other_way) >= 0 else 0.0


@inlined
def compare_addresses(
    corpus: Corpus, a: Row, b: Row, spans: Spans, features: Array, words: Array, ceiling: float
) -> bool:
    a_end, b_end = min(spans[1], spans[0] + _MOST_WORDS), min(spans[3], spans[2] + _MOST_WORDS)
    _pair_words(corpus, a, b, (spans[0], a_end, spans[2], b_end), words)
    there = _confirmed(corpus.tokens, spans[0], a_end, words, 0)
    back = _confirmed(corpus.tokens, spans[2], b_end, words, _MOST_WORDS)
    street, locality = _missed(there[1], back[1]), _missed(there[3], back[3])
    features[ADDRESS, SHARED] = min(there[0], back[0], ceiling)
    features[ADDRESS, DIFFERENT] = max(street, locality) if street else locality / 2
    features[ADDRESS, NEAR] = locality * (1 - street)
    # Another number makes neighbours, however rare the street's name is.
    neighbours = _missed(there[2], back[2]) * (1 - street)
    features[ADDRESS, CLASH] = neighbours * max(features[ADDRESS, SHARED] / 3, 1.0)
    return True
