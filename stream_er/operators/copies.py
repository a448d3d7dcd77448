"""Rows that merely stand twice, as after a repeated import.

They join anyway. Counted as matches, they would teach that a match never differs, and that few
records are alone. So a table with many is learned from as if each row stood once.
"""

import math

import numpy as np

from stream_er.kinds.layout import EQUAL, LEVEL, NOISE, SHARED, SUFFIX, Corpus, traits_of
from stream_er.model.pairs import Pairs
from stream_er.runtime.kernels import Array, kernel, mix, wide

_LEAST_VARIED, _VARIED_SHARE = 30, 0.05  # with fewer other matches, copies are all there is
_FEW = 0.1  # of the other matches: so many copies do no harm
_EXCESS = 1.5
_SURELY_ALIKE = 1.5  # times the information that singles out an entity


@kernel
def fingerprints(corpus: Corpus, numbers: Array) -> Array:
    """Equal for copies: the same values at the same time, but for the fields that are noise.

    With only a name, equal rows are no copies, but the usual kind of match.
    """
    prints = np.zeros(len(numbers), np.uint32)
    for k, number in enumerate(numbers):
        record = corpus.records[number]
        digest, fields, field = 0 if math.isnan(record.time) else int(record.time), 0, -1
        for i in range(record.tokens, record.tokens + record.count):
            attribute = max(wide(corpus.tokens[i].attribute), SUFFIX)  # a name is one field
            if not traits_of(corpus, attribute) & NOISE or attribute == SUFFIX:
                digest = mix(digest, wide(corpus.tokens[i].hash))
                fields, field = fields + (attribute != field), attribute
        prints[k] = digest if fields > 1 else mix(digest, wide(number))
    return prints


def excess_copies(corpus: Corpus, pairs: Pairs, unique_nats: float, were_many: bool) -> Array:
    """Which pairs are copies, if those are far more than the other matches lead one to expect.

    In clean data most matches are equal throughout, and that is worth learning. If fields differ
    independently, the matches with no, one and two differences are as 1, x and x * x / 2.
    If they `were_many` at the last estimation, they still are, or the model would flip with them.
    """
    are_equal = np.equal(
        *(fingerprints(corpus, one.astype(np.int32)) for one in (pairs.a, pairs.b))
    )
    counts = ~np.isnan(pairs.evidence)
    counts &= corpus.attributes["traits"][: counts.shape[1]] & NOISE == 0
    shared = (pairs.features[:, :, SHARED] * counts).sum(axis=1)
    # The model's odds would not do: once it has learned from copies, it sees no other match.
    varied = ~are_equal & (shared > _SURELY_ALIKE * unique_nats)
    differ = (pairs.features[varied, :, LEVEL] < EQUAL - 0.01) & counts[varied]
    none, one, two = np.bincount(differ.sum(axis=1), minlength=3)[:3]
    expected, copies = (none + one + 1) ** 2 / (2 * two + 2), are_equal.sum()
    is_known = varied.sum() > max(_LEAST_VARIED, _VARIED_SHARE * copies)
    are_many = copies > max(0 if were_many else _EXCESS * expected, _FEW * varied.sum())
    return np.asarray(are_equal & (is_known and are_many))


def sizes_without_copies(corpus: Corpus, numbers: Array, entities: Array) -> tuple[Array, Array]:
    """The size of each record's entity, and its source, with a source's copies left out."""
    keys = entities.astype(np.int64) << 32 | fingerprints(corpus, numbers) >> 16 << 16
    keys |= corpus.records["source"][numbers]
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return np.bincount(keys >> 32)[keys >> 32], keys & 0xFFFF
