"""What the levels of a name in free text show by themselves.

Other attributes cannot always vouch for a pair. There may be none, or a thing's variants may share
them all. But duplicates are made by copying, so their names are often equal, and the more often,
the fewer are far apart.
"""

import numpy as np

from stream_er.kinds.layout import ALIKE, CLOSE, EQUAL, LOOSE, PARTIAL
from stream_er.model import priors
from stream_er.model.levels import level_counts
from stream_er.model.training_set import TrainingSet
from stream_er.runtime.kernels import Array

_MOST_STEPS = (3.0, 0.7, 0.5, 0.4)  # the share at each level over that at the one above it
_MOST_VOUCHED_STEPS = (1.0, 0.8, 0.4)
_NEAR_FROM, _EQUAL_FROM = EQUAL / 2, EQUAL - 0.1


def m_of_copies(pairs: TrainingSet, name: int, prior: Array) -> Array:
    """From LOOSE to EQUAL, falling off as the two highest levels do, where matches prevail."""
    rows = pairs.close(name)
    seen = level_counts(pairs.levels[name, rows], pairs.weights[rows])[0]
    seen = seen + priors.PUREST_PAIRS * prior
    m = np.cumprod([1, *np.minimum(seen[PARTIAL] / seen[EQUAL], _MOST_STEPS)])[::-1]
    return np.asarray(m / m.sum())


def falling(m: Array) -> Array:
    """The same shares, but falling off below PARTIAL. A rise there comes from siblings."""
    m = m.copy()
    for level, step in zip((CLOSE, ALIKE, LOOSE), _MOST_VOUCHED_STEPS, strict=True):
        m[level - LOOSE] = min(m[level - LOOSE], step * m[level - LOOSE + 1])
    return np.asarray(m / m.sum())


def least_belief(pairs: TrainingSet, name: int) -> Array:
    """For each pair. Without this, a match that was missed would count as chance, and so on."""
    belief = np.clip(pairs.levels[name] - _NEAR_FROM, 0, priors.NEAR_NAME_MATCHES)
    return np.asarray(belief * pairs.close(name), float)


def catalogue_nats(pairs: TrainingSet, name: int, belief: Array) -> float:
    """By how much the pairs that are believed outnumber what their equal names allow."""
    believed = belief * pairs.close(name)
    allowed = (believed[pairs.levels[name] > _EQUAL_FROM].sum() + 1) / priors.LEAST_EQUAL_NAMES
    return min(float(np.log(max(believed.sum() / allowed, 1))), priors.MOST_CATALOGUE_NATS)
