"""Rows that merely stand twice, as after a repeated import.

They join anyway. Counted as matches, they would teach that a match never differs, and that few
records are alone. So a table is learned from as if each stood once.
"""

import math

import numpy as np

from stream_er.kinds.layout import NOISE, SUFFIX, Corpus, traits_of
from stream_er.runtime.kernels import Array, kernel, mix, wide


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


def sizes_without_copies(corpus: Corpus, numbers: Array, entities: Array) -> tuple[Array, Array]:
    """The size of each record's entity, and its source, with a source's copies left out."""
    keys = entities.astype(np.int64) << 32 | fingerprints(corpus, numbers) >> 16 << 16
    keys |= corpus.records["source"][numbers]
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return np.bincount(keys >> 32)[keys >> 32], keys & 0xFFFF
