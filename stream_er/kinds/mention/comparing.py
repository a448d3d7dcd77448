"""A mention against another, or against a record.

The names say whether the two could be one entity, and how many others would fit as well. The
contexts then choose among those.

| Attribute | SHARED | NEAR | DIFFERENT | CLASH |
|---|---|---|---|---|
| Name | its information | the cost of a difference | unrelated | contrary |
| Document | one form in it | | two forms in it | |
| Others, context | rare shared words | cosine | how much there is to compare | 1 |
"""

import math

import numpy as np

from stream_er.kinds.layout import (
    ADDRESS,
    ALIAS,
    CONTEXT,
    DOCUMENT,
    FEATURES,
    MENTION,
    MINOR,
    NATS,
    REPEAT,
    SHARED,
    Corpus,
)
from stream_er.kinds.lexicon import hash_bytes
from stream_er.kinds.mention.names import (
    CONTRARY,
    UNRELATED,
    name_at,
    name_cost,
    name_doubt,
    record_doubt,
    record_name,
)
from stream_er.kinds.mention.reading import PLAIN, name_end
from stream_er.runtime.kernels import Array, Row, inner, wide

NEAR, DIFFERENT, CLASH = range(2, 5)  # in place of the features of text

SAME_NAME_NATS = 4.0  # the log-odds of two mentions of a name that no one else is known to have
_CHANCE_NATS, _CHANCE_COSINE = 1.5, 0.05  # unrelated texts share about this much
_MOST_RARE_NATS, _MOST_COSINE = 6.0, 0.25
_FULL_LENGTH = 15 * NATS * PLAIN  # a shorter context may well share nothing

Span = tuple[int, int]


@inner
def _span(tokens: Array, record: Row, start: int, attribute: int) -> Span:
    """The tokens of an attribute, which begin at `start` if there are any."""
    held = start < record.tokens + record.count and tokens[start].attribute == attribute
    if held and attribute == CONTEXT:
        return start, record.tokens + record.count
    return start, name_end(tokens, record, start) if held else start


@inner
def _compare_names(
    corpus: Corpus, a: Row, b: Row, features: Array, unique_nats: float
) -> tuple[int, int]:
    """Take the best pairing of names and aliases. Returns where each record's names end."""
    tokens, least, cost, doubt = corpus.tokens, math.inf, UNRELATED, 0.0
    i, j = a.tokens, b.tokens
    while i < a.tokens + a.count and tokens[i].attribute <= ALIAS:
        one, j = name_at(tokens, a, i), b.tokens
        while j < b.tokens + b.count and (tokens[j].attribute <= ALIAS or not b.mention):
            if b.mention:
                other = name_at(tokens, b, j)
                vaguer = name_doubt(corpus, one, other)
            else:
                other = record_name(corpus, b)
                vaguer = record_doubt(corpus, one, other, unique_nats)
            found = name_cost(corpus, one, other)
            if found + vaguer < least:
                least, cost, doubt = found + vaguer, found, vaguer
            j = other.end if b.mention else b.tokens + b.count
        i = one.end
    if cost < CONTRARY:
        features[MENTION, NEAR] = cost
        features[MENTION, SHARED] = max(unique_nats + SAME_NAME_NATS - doubt, cost)
    features[MENTION, CLASH] = cost == CONTRARY
    features[MENTION, DIFFERENT] = cost == UNRELATED
    return i, j


@inner
def overlap(corpus: Corpus, one: Span, other: Span, features: Array, attribute: int) -> None:
    """The cosine of two sorted runs, and the information in shared words too rare for chance."""
    tokens, (i, i_end), (j, j_end) = corpus.tokens, one, other
    chance = math.log(np.float32((i_end - i) * (j_end - j))) / 2 + _CHANCE_NATS
    dot = rare = 0.0
    while i < i_end and j < j_end:
        x, y = tokens[i], tokens[j]
        if x.hash == y.hash:
            dot += wide(x.weight) * x.letters * y.weight * y.letters
            rare += max(min(x.weight, y.weight) / NATS - chance, 0.0)
        i, j = i + (x.hash <= y.hash), j + (y.hash <= x.hash)
    lengths = _length(tokens, one), _length(tokens, other)
    cosine = dot / max(lengths[0] * lengths[1], 1.0)
    features[attribute, SHARED] = min(rare, _MOST_RARE_NATS)
    features[attribute, NEAR] = min(max(cosine - _CHANCE_COSINE, 0.0), _MOST_COSINE)
    features[attribute, DIFFERENT] = min(min(lengths) / _FULL_LENGTH, 1.0)


@inner
def _length(tokens: Array, span: Span) -> float:
    total = 0
    for i in range(span[0], span[1]):
        total += (wide(tokens[i].weight) * tokens[i].letters) ** 2
    return math.sqrt(total)


@inner
def _has_word(tokens: Array, span: Span, word: int) -> bool:
    low, high = span
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if tokens[middle].hash < word else (low, middle)
    return low < span[1] and tokens[low].hash == word


@inner
def _values_in_context(corpus: Corpus, context: Span, record: Row, first: int) -> float:
    """The information in those of a record's other values that stand near a mention."""
    tokens, nats = corpus.tokens, 0.0
    for i in range(first, record.tokens + record.count):
        token = tokens[i]
        if token.flags & REPEAT or (token.flags & MINOR and token.attribute != ADDRESS):
            continue
        start = record.text + token.start
        if token.length > 2 and _has_word(
            tokens, context, hash_bytes(corpus.text, start, start + token.length)
        ):
            nats += token.weight / NATS
    return nats


@inner
def compare_mention(
    corpus: Corpus, one: Row, other: Row, features: Array, attributes: Array, unique_nats: float
) -> int:
    """Fill in the features, list their attributes, and return the number of those."""
    a, b = (one, other) if one.mention else (other, one)
    tokens = corpus.tokens
    for attribute in range(MENTION, CONTEXT + 1):
        for feature in range(FEATURES):
            features[attribute, feature] = 0.0
    i, j = _compare_names(corpus, a, b, features, unique_nats)
    attributes[0], count = MENTION, 1
    if features[MENTION, CLASH] or features[MENTION, DIFFERENT]:
        return count
    features[CONTEXT, CLASH] = 1.0
    for attribute in range(DOCUMENT, CONTEXT + 1):
        here = _span(tokens, a, i, attribute)
        there = _span(tokens, b, j, attribute) if b.mention else (j, j)
        i, j = here[1], there[1]
        if here[0] == i:
            continue
        if not b.mention and attribute == CONTEXT:
            nats = _values_in_context(corpus, here, b, record_name(corpus, b).end)
            features[CONTEXT, SHARED] = min(nats / 2, _MOST_RARE_NATS)
        elif there[0] == j:
            continue
        elif attribute != DOCUMENT:
            overlap(corpus, here, there, features, attribute)
        elif tokens[here[0]].hash == tokens[there[0]].hash:
            # Their context is the same whatever they mean, and the document has joined its forms.
            equal = tokens[a.tokens].hash == tokens[b.tokens].hash
            features[DOCUMENT, SHARED if equal else DIFFERENT] = 1.0
            attributes[1] = DOCUMENT
            return 2
        else:
            continue
        attributes[count] = attribute
        count += 1
    return count
