"""The prior odds of a link, from how many entities of each size there are.

If entities of n records are N(n) in number, and each is as likely to hold any records as others,
then a lone record joins one of n records with the odds (n + 1) N(n + 1) / (N(n) N(1)). The model
keeps two of those: for an entity's first link, and for all its later ones. So where few records
are left alone, as between two lists of the same things, little evidence is enough.
"""

import math

import numpy as np

from stream_er.model.priors import LARGER_ENTITY_ODDS, LEAST_MERGE_NATS, UNSEEN_ENTITIES
from stream_er.model.training_set import TrainingSet
from stream_er.runtime.kernels import Array


def link_odds(
    sizes: Array,
    sources: Array,
    same_source: Array,
    pair_odds: float,
    narrowing: float,
    grouped: float,
    copies: float,
) -> tuple[float, float]:
    """The log-odds of a first link, and what a later one adds to them.

    `sizes` has the size of each record's entity, and `same_source` the log-odds of each source.
    `grouped` is the `grouped_share` of the last estimation. The share `copies` of all records is
    not counted in `sizes`, though to the score each of them makes a further link a later one.
    """
    alone = np.bincount(sources[sizes == 1], minlength=len(same_source)) + 2.0
    entities = float((1 / sizes[sizes > 1]).sum())
    links, lone = np.count_nonzero(sizes > 1) - entities, float(alone.sum())
    open_pairs = (lone * (lone + UNSEEN_ENTITIES) - (1 - np.exp(same_source)) @ alone**2) / 2
    # Counting only those that have formed, each missed match would make the next less likely.
    first = math.log((max(entities, grouped * len(sizes)) + 2) / open_pairs)
    if narrowing:  # that counts the doubtful matches too, which leave their records alone
        first = max(first, pair_odds + narrowing)
    # Two entities of several records merge at the odds of a first link and two later ones.
    grown = (links - entities + 1) / (links + 3)
    merge = math.log((LARGER_ENTITY_ODDS * grown) ** 2 / (2 * entities + UNSEEN_ENTITIES))
    later = min(max(merge, pair_odds - LEAST_MERGE_NATS) - first, 0.0) / 2
    return first, math.log(copies + (1 - copies) * math.exp(later))


def grouped_share(pairs: TrainingSet, belief: Array) -> float:
    """The entities of several records, for each record, if pairs match as often as believed."""
    near = ~pairs.is_random
    records = np.unique(pairs.a[near], return_inverse=True)[1]
    mates = np.bincount(records, belief[near])
    joined = -np.expm1(np.bincount(records, np.log1p(-np.minimum(belief[near], 0.999))))
    return float((joined**2 / (joined + mates + 1e-9)).sum()) / len(pairs.digests)
