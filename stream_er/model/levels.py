"""Estimating `miss`, `m` and `u` for every attribute, given how likely each pair is to match.

Chance. Two strangers are at a level with probability u * exp(-shared), where `shared` is the
information that the comparator found in their values. So `u` is the number of non-matches seen at
the level, over the number that the values' frequencies would give.

Misses. Only a miss makes two values DIFFERENT, so miss = P(DIFFERENT | match) / P(DIFFERENT). What
the matches have at any other level, beyond the misses' share, was carried over, and gives `m`.
"""

from typing import Any

import numpy as np

from stream_er.kinds.layout import DIFFERENT, EQUAL, LEVELS, SHARED
from stream_er.model.parameters import Parameters
from stream_er.model.priors import M_PAIRS, U_PAIRS
from stream_er.model.training_set import TrainingSet
from stream_er.runtime.kernels import Array

_MOST_U = 2.0
_MOST_MATCHING = 0.2  # of all pairs, at one level below EQUAL
_MATCHES_OF_A_RECORD = 3
# A slip in one of these is rarer than a true copy, so a column where no value recurs says nothing.
_COPIED_KINDS = ("identifier", "phone", "email", "given name", "family name")


def level_counts(levels: Array, weights: Array, groups: Array | int = 0, size: int = 1) -> Array:
    """By group and level. A value between two levels counts in part for each."""
    lower = np.minimum(levels.astype(int), LEVELS - 2)
    upper, keys = weights * (levels - lower), groups * LEVELS + lower
    counts = np.bincount(keys, weights - upper, size * LEVELS)
    return (counts + np.bincount(keys + 1, upper, size * LEVELS)).reshape(size, LEVELS)


def shrunk_miss(missed: Any, matches: Any, prior: Any) -> Any:
    """A prior is worth the matches in which it expects one miss, so a rare miss stays rare."""
    pairs = np.maximum(M_PAIRS, 1 / prior)
    return (missed + pairs * prior) / (matches + pairs)


class LevelEstimator:
    def __init__(self, pairs: TrainingSet, prior: Parameters) -> None:
        self._pairs, self._prior = pairs, prior
        self._attributes, self._rows = np.nonzero(pairs.compared)
        self._records = np.unique(pairs.a, return_inverse=True)[1]
        self._levels = pairs.levels[self._attributes, self._rows]
        self._chances = np.exp(-pairs.features[self._rows, self._attributes, SHARED].astype(float))
        self._unit = max(float(pairs.weights.max()), 1.0)  # counts are in random pairs
        self._copied = [attribute.kind in _COPIED_KINDS for attribute in prior.attributes]
        random = pairs.is_random * pairs.weights / self._unit
        seen, rarity = self._count(random), self._count(random, 1 / self._chances)
        self._random = seen
        self._random_chance = (seen + 1e-9) / (rarity + 1e-3)

    def _count(self, weights: Array, factors: Array | float = 1.0) -> Array:
        cells = weights[self._rows] * factors
        return level_counts(self._levels, cells, self._attributes, len(self._prior.attributes))

    def update_chance(self, learned: Parameters, belief: Array, named_by_text: list[int]) -> None:
        pairs, prior = self._pairs, self._prior
        matched = belief * pairs.match_weights
        # The pairs of one record are far from independent.
        matched /= np.maximum(np.bincount(self._records, matched) / _MATCHES_OF_A_RECORD, 1)[
            self._records
        ]
        matches, others = (
            self._count(matched),
            self._count((1 - belief) * pairs.weights / self._unit),
        )
        chance = self._count(matched, self._chances) + U_PAIRS * self._random_chance
        compared = others.sum(axis=1, keepdims=True)
        expected, worth = (
            compared * chance / (matches + U_PAIRS),
            np.full((len(matches), 1), float(U_PAIRS)),
        )
        if pairs.is_contested:  # the candidates are then a count of the close non-matches
            worth[named_by_text] *= min(U_PAIRS / self._unit, 1)
        # Without a bound, each match that was missed would make the next look more like chance.
        learned.u = np.minimum((others + worth) / (expected + worth / prior.u), _MOST_U)
        # But a likeness that most random pairs have is chance, whatever they are believed to be.
        least = np.maximum(
            self._random - _MOST_MATCHING * self._random.sum(axis=1, keepdims=True), 0
        ) / (expected + worth)
        least[:, EQUAL] = 0
        learned.u[named_by_text] = np.maximum(np.minimum(learned.u, 1), least)[named_by_text]

        self._counts = matches, others

    def update_matches(self, learned: Parameters) -> None:
        """From the beliefs that `update_chance` was last given."""
        prior, (matches, others) = self._prior, self._counts
        compared = others.sum(axis=1, keepdims=True)
        by_chance = (others + 5 * (np.arange(LEVELS) == DIFFERENT)) / (compared + 5)
        total = matches.sum(axis=1)
        missed = np.minimum(matches[:, DIFFERENT] / by_chance[:, DIFFERENT], total)
        kept = np.maximum(matches - missed[:, None] * by_chance, 0)
        kept[:, DIFFERENT] = 0
        miss = shrunk_miss(missed, total, prior.miss)
        learned.miss = np.clip(miss, 1e-4, 1 - 1e-4)
        learned.m = m = (kept + M_PAIRS * prior.m) / (kept.sum(axis=1, keepdims=True) + M_PAIRS)
        m[self._copied] = np.minimum(m[self._copied], m[self._copied, EQUAL, None])
