"""How many of the pairs with an equal name are one entity, counted without the model's beliefs.

Where names are shared beyond chance, as in a list of authors, EM can settle on one entity for each
name, whose other attributes often miss. But if that were so, agreeing in one of them would not
make a pair likelier to agree in another. Among namesakes it does, in every attribute.
"""

import numpy as np

from stream_er.kinds import layout as at
from stream_er.model.parameters import Parameters, prior_of
from stream_er.model.priors import VAGUE_FROM
from stream_er.model.training_set import TrainingSet, sigmoid
from stream_er.runtime.kernels import Array

_AGREES_NATS, _VOUCHES_NATS = 1.2, 3.0  # a weaker agreement is mostly chance
_LEAST_PAIRS = 8
_FOLLOWS = 0.7  # of the equal names agree in it
_CONTACT = {at.ADDRESS, at.PHONE, at.EMAIL, at.PLACE}
_MANY_NAMESAKES = 0.8  # a higher share of matches among equal names is within the count's error


class EqualNames:
    """The close pairs whose names are equal, weighed so that each record has one say."""

    def __init__(self, pairs: TrainingSet, naming: list[int]) -> None:
        self._pairs, self._naming = pairs, naming
        is_equal = pairs.levels[naming].min(axis=0, initial=at.EQUAL) > at.PARTIAL
        self.rows = rows = np.flatnonzero(is_equal & ~pairs.is_random)
        record, weights = np.unique(pairs.a[rows], return_inverse=True)[1], pairs.weights[rows]
        self.weights = weights / np.bincount(record, weights)[record]
        self._matching = 1.0

    @property
    def are_often_namesakes(self) -> bool:
        return self._matching < _MANY_NAMESAKES

    def count(self, learned: Parameters, evidence: Array) -> None:
        """The last count stands if EM has since talked down the attributes that could tell."""
        share = self._matching_share(evidence, self._others(learned), least=2)
        self._matching = self._matching if share is None else share

    def followers(self, learned: Parameters, evidence: Array) -> list[int]:
        """Attributes that the name decides, so that they would vouch for any namesake.

        One alone agrees wherever the name does, while several others show those to be namesakes.
        """
        others = self._others(learned)
        steady = [k for k in others if self._agreement(k) > _FOLLOWS]
        if len(steady) != 1 or prior_of(learned.attributes[steady[0]]).miss < VAGUE_FROM:
            return []
        share = self._matching_share(evidence, [k for k in others if k not in steady], least=3)
        return steady if share is not None and share < _MANY_NAMESAKES else []

    def _others(self, learned: Parameters) -> list[int]:
        of_name = {*self._naming, at.MIDDLE, at.SUFFIX, at.OTHER_TEXT, at.CODES}
        return [k for k in np.flatnonzero(learned.worth).tolist() if k not in of_name]

    def _agreement(self, attribute: int) -> float:
        """How much more often the equal names agree in it than random pairs do."""
        pairs, weights = self._pairs, self.weights * self._pairs.compared[attribute, self.rows]
        agrees = pairs.levels[attribute] > at.PARTIAL
        random = pairs.compared[attribute] & pairs.is_random
        chance = (agrees & random).sum() / (random.sum() + 1)
        return float(weights @ agrees[self.rows] / (weights.sum() + 1e-9) - chance)

    def _matching_share(self, evidence: Array, attributes: list[int], least: int) -> float | None:
        """The highest that an attribute allows, or None if fewer than `least` can tell."""
        pairs, rows, weights = self._pairs, self.rows, self.weights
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
        return min(float(max(shares.values())), 1.0) if witnesses >= least else None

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
