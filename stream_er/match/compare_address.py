"""Addresses, whether written in one line or in parts."""

import numpy as np

from stream_er.kernels import Array, Row, inlined, inner
from stream_er.match.compare_values import Spans
from stream_er.match.distance import token_distance, word_likeness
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


@inner
def _one_way(corpus: Corpus, a: Row, b: Row, spans: Spans) -> tuple[float, float, float, float]:
    """What `b` confirms of `a`: information, and the shares of street, number and locality.

    A share is negative where `a` has no such part.
    """
    tokens, text = corpus.tokens, corpus.text
    street = street_found = street_shared = 0.0
    locality = locality_found = locality_shared = 0.0
    number = -1.0
    for i in range(spans[0], spans[1]):
        x = tokens[i]
        equal = 0
        for j in range(np.uint64(spans[2]), np.uint64(spans[3])):
            equal = max(equal, (x.hash == tokens[j].hash) * tokens[j].weight)
        credit, shared = 1.0 if equal else 0.0, min(x.weight, equal) / NATS
        if credit == 0 and x.length >= 3:
            for j in range(spans[2], spans[3]):
                y = tokens[j]
                if (x.flags ^ y.flags) & NUMERIC or y.length < 3:
                    continue
                if x.flags & NUMERIC:
                    likeness = 0.5 * (token_distance(text, x, a.text, y, b.text) == 1)
                else:
                    likeness = word_likeness(text, x, a.text, y, b.text)
                if likeness > credit:
                    credit, shared = likeness, likeness * min(x.weight, y.weight) / NATS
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
    corpus: Corpus, a: Row, b: Row, spans: Spans, features: Array, ceiling: float
) -> bool:
    there = back = _one_way(corpus, a, b, spans)
    equal = spans[1] - spans[0] == spans[3] - spans[2]
    for i in range(spans[1] - spans[0] if equal else 0):
        x, y = corpus.tokens[spans[0] + i], corpus.tokens[spans[2] + i]
        equal &= (x.hash == y.hash) & (x.flags == y.flags)
    if not equal:
        back = _one_way(corpus, b, a, (spans[2], spans[3], spans[0], spans[1]))
    street, locality = _missed(there[1], back[1]), _missed(there[3], back[3])
    features[ADDRESS, SHARED] = min(there[0], back[0], ceiling)
    features[ADDRESS, DIFFERENT] = max(street, locality) if street else locality / 2
    features[ADDRESS, NEAR] = locality * (1 - street)
    # Another number makes neighbours, however rare the street's name is.
    neighbours = _missed(there[2], back[2]) * (1 - street)
    features[ADDRESS, CLASH] = neighbours * max(features[ADDRESS, SHARED] / 3, 1.0)
    return True
