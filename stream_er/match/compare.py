"""Two records to their similarity vector: four features for each attribute that both have."""

from typing import NamedTuple

import numpy as np

from stream_er.match.compare_address import address_scratch, compare_addresses
from stream_er.match.compare_mentions import compare_mention
from stream_er.match.compare_names import compare_name_part
from stream_er.match.compare_text import (
    TextScratch,
    compare_texts,
    compare_whole,
    credit_words,
    text_scratch,
)
from stream_er.match.compare_values import compare_places, compare_sets, compare_values
from stream_er.match.layout import (
    ALL_TEXT,
    AS_ADDRESS,
    AS_NAME,
    AS_PLACE,
    AS_SET,
    AS_TEXT,
    FEATURES,
    MAX_ATTRIBUTES,
    SHARED,
    SHORT_TEXT,
    Corpus,
)
from stream_er.runtime.kernels import Array, inlined, wide


class Comparison(NamedTuple):
    """One thread's space for a similarity vector. Only the listed attributes are valid."""

    features: Array
    attributes: Array
    evidence: Array  # of each attribute, once the pair is scored
    scales: Array  # and the share of its features' worth that counted
    words: Array  # of two addresses
    text: TextScratch


def new_comparison() -> Comparison:
    features = np.zeros((MAX_ATTRIBUTES, FEATURES), np.float32)
    attributes, (evidence, scales) = (
        np.zeros(MAX_ATTRIBUTES, np.int64),
        np.zeros((2, MAX_ATTRIBUTES)),
    )
    return Comparison(features, attributes, evidence, scales, address_scratch(), text_scratch())


@inlined
def compare(corpus: Corpus, one: int, other: int, out: Comparison, unique_nats: float) -> int:
    """Compare two records, and return the number of attributes listed in `out`.

    `unique_nats` is the information that singles out one entity.
    """
    a, b, tokens, features = corpus.records[one], corpus.records[other], corpus.tokens, out.features
    if a.mention or b.mention:
        return compare_mention(corpus, a, b, features, out.attributes, unique_nats)
    textual = a.textual and b.textual
    if textual:
        credit_words(corpus, a, b, out.text)
    i, a_end, j, b_end = a.tokens, a.tokens + a.count, b.tokens, b.tokens + b.count
    count, text_shared = 0, 0.0
    while i < a_end and j < b_end:
        attribute = wide(min(tokens[i].attribute, tokens[j].attribute))
        a_start, b_start = i, j
        while i < a_end and tokens[i].attribute == attribute:
            i += 1
        while j < b_end and tokens[j].attribute == attribute:
            j += 1
        if i == a_start or j == b_start:
            continue
        for feature in range(FEATURES):
            features[attribute, feature] = 0.0
        spans, comparator = (a_start, i, b_start, j), corpus.comparators[attribute]
        if comparator == AS_NAME:
            attribute = compare_name_part(corpus, a, b, spans, features)
            compared = attribute >= 0
        elif comparator == AS_ADDRESS:
            compared = compare_addresses(corpus, a, b, spans, features, out.words, unique_nats + 3)
        elif comparator >= AS_TEXT:
            compared = compare_texts(corpus, a, b, spans, features, out.text.credit)
            text_shared += features[attribute, SHARED]
        elif comparator == AS_SET:
            compared = compare_sets(corpus, spans, features)
        elif comparator == AS_PLACE:
            compared = compare_places(corpus, a, b, spans, features)
        else:
            compared = compare_values(corpus, a, b, spans, features)
        out.attributes[count] = attribute
        count += compared
    if textual:
        likeness = compare_whole(corpus, a, b, features, out.text, unique_nats)
        # Words come in phrases, so their information does not add up without bound.
        scale = likeness * min(1.0, (unique_nats + 5) / max(text_shared, 1e-6))
        for k in range(count):
            if corpus.comparators[out.attributes[k]] >= AS_TEXT:
                features[out.attributes[k], SHARED] *= scale
        out.attributes[count], out.attributes[count + 1] = SHORT_TEXT, ALL_TEXT
        count += 2
    return count
