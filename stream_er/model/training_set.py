"""A weighted sample of all pairs of records, which is all that estimation sees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stream_er.kinds.layout import LEVEL
from stream_er.model.score import Tables, attribute_evidence
from stream_er.runtime.kernels import Array, kernel

_MOST_MATCHES = 3.0  # that one random pair stands for: matches are nearly all among the candidates


@dataclass
class TrainingSet:
    a: Array  # a sampled record
    b: Array
    weights: Array  # how many pairs of the sampled records each stands for
    is_random: Array  # the others are candidates, or have one name
    features: Array  # pair, attribute, feature
    compared: Array  # attribute, pair
    gaps: Array
    # Pairs with one number compete, since `b` is of a duplicate-free source. Else -1.
    contests: Array
    digests: Array  # sampled record, attribute: of its values, or 0
    records: int  # that the sample was drawn from
    without_copies: bool  # whether rows that stand twice were many, and were left out

    @cached_property
    def levels(self) -> Array:
        """By attribute and pair."""
        return np.ascontiguousarray(self.features[:, :, LEVEL].T)

    @cached_property
    def match_weights(self) -> Array:
        """How many matches each pair stands for, if it is one."""
        return np.where(self.is_random, np.minimum(self.weights, _MOST_MATCHES), self.weights)

    @cached_property
    def filled(self) -> Array:
        """The share of the records that have each attribute."""
        return np.asarray((self.digests != 0).mean(axis=0))

    @cached_property
    def is_contested(self) -> bool:
        """Whether most pairs are of duplicate-free sources, where no runner-up is a match."""
        return bool((self.contests >= 0).sum() > (~self.is_random).sum() / 2)

    def close(self, attribute: int) -> Array:
        """Whether each pair has the attribute, and was not drawn at random."""
        return np.asarray(self.compared[attribute] & ~self.is_random)

    def evidence(self, tables: Tables, continuity: Array) -> Array:
        """By attribute, and then time, and by pair. 0 where there is nothing to compare."""
        found = np.zeros((len(self.compared) + 1, len(self.a)), np.float32)
        _weigh(tables, self.features, self.compared, self.gaps, found)
        found[-1] = continuity[self.gaps]
        return found


@kernel
def _weigh(tables: Tables, features: Array, compared: Array, gaps: Array, out: Array) -> None:
    for pair in range(len(gaps)):
        for attribute in range(len(compared)):
            if compared[attribute, pair]:
                out[attribute, pair] = attribute_evidence(
                    tables, features[pair], attribute, gaps[pair]
                )


def sigmoid(odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-np.clip(odds, -30, 30))))


def distinct_share(digests: Array) -> float:
    held = digests[digests != 0]
    return len(np.unique(held)) / max(len(held), 1)
