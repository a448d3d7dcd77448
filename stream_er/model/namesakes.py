"""How many of the pairs with an equal name are one entity, counted without the model's beliefs.

Where names are shared beyond chance, as in a list of authors, EM can settle on one entity for each
name, whose other attributes often miss. But if that were so, agreeing in one of them would not
make a pair likelier to agree in another. Among namesakes it does, in every attribute.
"""

import numpy as np

from stream_er.kinds.layout import (
    ADDRESS,
    EMAIL,
    EQUAL,
    MIDDLE,
    OTHER_TEXT,
    PARTIAL,
    PHONE,
    PLACE,
    SUFFIX,
)
from stream_er.model.training_set import TrainingSet, sigmoid
from stream_er.runtime.kernels import Array

_AGREES_NATS, _VOUCHES_NATS = 1.2, 3.0  # a weaker agreement is mostly chance
_LEAST_PAIRS = 8
_CONTACT = {ADDRESS, PHONE, EMAIL, PLACE}
_MANY_NAMESAKES = 0.8  # a higher share of matches among equal names is within the count's error


class EqualNames:
    """The close pairs whose names are equal, weighed so that each record has one say."""

    def __init__(self, pairs: TrainingSet, naming: list[int]) -> None:
        self._pairs, self._naming = pairs, naming
        is_equal = pairs.levels[naming].min(axis=0, initial=EQUAL) > PARTIAL
        self.rows = rows = np.flatnonzero(is_equal & ~pairs.is_random)
        record, weights = np.unique(pairs.a[rows], return_inverse=True)[1], pairs.weights[rows]
        self.weights = weights / np.bincount(record, weights)[record]
        self._matching = 1.0

    @property
    def are_often_namesakes(self) -> bool:
        return self._matching < _MANY_NAMESAKES

    def count(self, worth: Array, evidence: Array) -> None:
        """The last count stands if EM has since talked down the attributes that could tell."""
        of_name = {*self._naming, MIDDLE, SUFFIX, OTHER_TEXT}
        others = [k for k in np.flatnonzero(worth).tolist() if k not in of_name]
        share = _matching_share(self._pairs, self.rows, self.weights, evidence, others)
        self._matching = self._matching if share is None else share

    def beyond_chance(self, evidence: Array, pair_odds: float) -> float:
        """The share of namesakes that the names' rarity does not already allow for."""
        by_name = sigmoid(evidence[self._naming][:, self.rows].sum(axis=0) + pair_odds)
        return max(1 - self._matching / float(np.average(by_name, weights=self.weights)), 0.0)

    def overbelief(self, odds: Array) -> float:
        """What to take from the log-odds, so that no more are believed than were counted."""
        low, high = 0.0, 30.0
        for _ in range(12):
            middle = (low + high) / 2
            believed = np.average(sigmoid(odds[self.rows] - middle), weights=self.weights)
            low, high = (middle, high) if believed > self._matching else (low, middle)
        return low


def _matching_share(
    pairs: TrainingSet, rows: Array, weights: Array, evidence: Array, attributes: list[int]
) -> float | None:
    """Of the `rows`. It is the highest that an attribute allows, and None if too few can tell."""
    support, gaps, shares = np.maximum(evidence[attributes][:, rows], 0), pairs.gaps[rows], {}
    for attribute, own in zip(attributes, support, strict=True):
        compared, agrees = pairs.compared[attribute, rows], own > _AGREES_NATS
        vouched = compared & (support.sum(axis=0) - own > _VOUCHES_NATS)
        if (vouched & agrees).sum() < _LEAST_PAIRS:
            continue
        near = gaps <= np.median(gaps[vouched])  # or changes over time would pass for namesakes
        among_all, among_vouched = (
            np.average(agrees[some & near], weights=weights[some & near])
            for some in (compared, vouched)
        )
        shares[attribute] = among_all / max(among_vouched, 1e-9)
    # An address and a phone number may merely change together, so they are one witness.
    witnesses = len(shares.keys() - _CONTACT) + (not _CONTACT.isdisjoint(shares))
    return min(float(max(shares.values())), 1.0) if witnesses > 1 else None
