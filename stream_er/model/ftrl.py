"""FTRL-Proximal logistic regression.

Algorithm 1 of McMahan et al., "Ad Click Prediction: a View from the Trenches" (KDD 2013). The
weights are offsets from a prior, so an untrained model is the prior and regularisation pulls
towards it.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_er.config import FtrlSettings
from stream_er.runtime.kernels import Array, inner, kernel


class Examples(NamedTuple):
    """Sparse rows. `offsets` is the part of each example's log-odds that is not learned."""

    starts: Array
    columns: Array
    values: Array
    offsets: Array
    labels: Array  # probabilities
    importance: Array

    @classmethod
    def of(cls, rows: Array, offsets: Array, labels: Array, importance: Array) -> "Examples":
        row, columns = np.nonzero(rows)
        starts = np.searchsorted(row, np.arange(len(rows) + 1))
        as_float = [np.asarray(array, np.float64) for array in (offsets, labels, importance)]
        return cls(starts, columns.copy(), rows[row, columns].astype(np.float64), *as_float)


@inner
def weight_of(z: float, n: float, rates: tuple[float, ...]) -> float:
    alpha, beta, l1, l2 = rates
    if abs(z) <= l1:
        return 0.0
    return -(z - math.copysign(l1, z)) / ((beta + math.sqrt(n)) / alpha + l2)


@inner
def descend(
    z: float, n: float, weight: float, gradient: float, alpha: float
) -> tuple[float, float]:
    """A coordinate's two sums after one example."""
    sigma = (math.sqrt(n + gradient**2) - math.sqrt(n)) / alpha
    return z + gradient - sigma * weight, n + gradient**2


def rates_of(settings: FtrlSettings) -> tuple[float, float, float, float]:
    return float(settings.alpha), float(settings.beta), float(settings.l1), float(settings.l2)


@kernel
def _learn(
    z: Array,
    n: Array,
    rates: tuple[float, ...],
    examples: Examples,
    order: Array,
    out: Array,
) -> float:
    starts, columns, values, offsets, labels, importance = examples
    loss = 0.0
    for row in order:
        log_odds = offsets[row]
        for k in range(starts[row], starts[row + 1]):
            i = columns[k]
            out[i] = weight_of(z[i], n[i], rates)
            log_odds += out[i] * values[k]
        log_odds = min(max(log_odds, -35.0), 35.0)
        error = importance[row] * (1 / (1 + math.exp(-log_odds)) - labels[row])
        loss += importance[row] * (math.log1p(math.exp(log_odds)) - labels[row] * log_odds)
        for k in range(starts[row], starts[row + 1]):
            i = columns[k]
            z[i], n[i] = descend(z[i], n[i], out[i], error * values[k], rates[0])
    for i in range(len(z)):
        out[i] = weight_of(z[i], n[i], rates)
    return loss


class Ftrl:
    """`z` and `n` are the paper's two sums for each coordinate, and the whole state."""

    def __init__(self, size: int, settings: FtrlSettings) -> None:
        self.z, self.n, self.weights = np.zeros(size), np.zeros(size), np.zeros(size)
        self._rates = rates_of(settings)

    def learn(self, examples: Examples, order: Array | None = None) -> float:
        """Take the examples in order. Returns their mean log loss, each before it was learned."""
        order = np.arange(len(examples.labels)) if order is None else order
        loss = _learn(self.z, self.n, self._rates, examples, order, self.weights)
        return loss / max(float(examples.importance.sum()), 1e-9)

    def restore(self, z: Array, n: Array) -> None:
        self.z[:], self.n[:] = z, n
        self.learn(Examples.of(np.zeros((0, 0)), *np.zeros((3, 0))))
