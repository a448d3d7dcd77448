"""How many of the pairs with an equal name are one entity, counted without the model's beliefs.

Where names are shared beyond chance, as in a list of authors, EM can settle on one entity for each
name, whose other attributes often miss. But if that were so, agreeing in one of them would not
make a pair likelier to agree in another. Among namesakes it does, in every attribute.
"""

import numpy as np

from stream_er.kinds.layout import ADDRESS, EMAIL, MIDDLE, OTHER_TEXT, PARTIAL, PHONE, PLACE, SUFFIX
from stream_er.model.parameters import Parameters
from stream_er.model.training_set import TrainingSet, sigmoid
from stream_er.runtime.kernels import Array

_AGREES_NATS, _VOUCHES_NATS = 1.2, 3.0  # a weaker agreement is mostly chance
_LEAST_PAIRS = 8
_CONTACT = {ADDRESS, PHONE, EMAIL, PLACE}
_MANY_NAMESAKES = 0.8  # a higher share of matches among equal names is within the count's error


def equal_names(pairs: TrainingSet, naming: list[int]) -> tuple[Array, Array]:
    """The close pairs whose names are equal, weighed so that each record has one say."""
    rows = np.flatnonzero((pairs.levels[naming].min(axis=0) > PARTIAL) & ~pairs.is_random)
    record, weights = np.unique(pairs.a[rows], return_inverse=True)[1], pairs.weights[rows]
    return rows, weights / np.bincount(record, weights)[record]


def overbelief(
    learned: Parameters, pairs: TrainingSet, evidence: Array, odds: Array, pair_odds: float
) -> tuple[float, float]:
    """The share of namesakes beyond chance, and by how many nats the `odds` overrate a name."""
    rows, weights = equal_names(pairs, learned.naming)
    of_name = {*learned.naming, MIDDLE, SUFFIX, OTHER_TEXT}
    others = [k for k in np.flatnonzero(learned.worth).tolist() if k not in of_name]
    share = _matching_share(pairs, rows, weights, evidence, others)
    if share >= _MANY_NAMESAKES:
        return 0.0, 0.0
    by_name = sigmoid(evidence[learned.naming][:, rows].sum(axis=0) + pair_odds)
    beyond_chance = max(1 - share / float(np.average(by_name, weights=weights)), 0.0)
    return beyond_chance, _held_to(share, odds[rows], weights)


def _matching_share(
    pairs: TrainingSet, rows: Array, weights: Array, evidence: Array, attributes: list[int]
) -> float:
    """Of the `rows`. It is the highest that an attribute allows, and 1 if none can tell."""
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
    return min(float(max(shares.values())), 1.0) if witnesses > 1 else 1.0


def _held_to(share: float, odds: Array, weights: Array) -> float:
    """What to take from the log-odds, so that no more than this share is believed."""
    low, high = 0.0, 30.0
    for _ in range(12):
        middle = (low + high) / 2
        believed = np.average(sigmoid(odds - middle), weights=weights)
        low, high = (middle, high) if believed > share else (low, middle)
    return low
