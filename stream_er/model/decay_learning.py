"""Learning the decay curves, as one step of the estimation.

The paper counts life spans, which takes the day a change was seen for the day it happened, and a
typo for a change. Here the share of matches that differ is fitted against their gap: what differs
at no gap is the attribute's `miss`, and the rise above that is decay.
"""

from typing import NamedTuple

import numpy as np

from stream_er.config import Curve, Curves
from stream_er.kinds.layout import ADDRESS, ALIKE, EMAIL, EQUAL, PHONE
from stream_er.model.decay import GAP_SECONDS, as_curve
from stream_er.model.parameters import Parameters
from stream_er.model.score import GAP_BINS
from stream_er.model.training_set import TrainingSet
from stream_er.runtime.kernels import Array

_LEAST_PAIRS = 30
_WORTH_NATS = 4.0  # by which a rising curve must fit better than a flat one
_PASSING_NATS = 12.0  # the same for values that pass on, whose pairs are far from independent
_NOISE_SHARES = np.linspace(0.0, 1.0, 11)[:, None, None]
_MOST_AGREEMENT_DECAY = 0.5
_CONTINUITY_BINS = 8
_MOST_GAP_NATS = 5.0


class Fitted(NamedTuple):
    curve: Curve  # empty if time does not matter
    noise: float


def fit_curve(gaps: Array, events: Array, weights: Array, worth: float = _WORTH_NATS) -> Fitted:
    """The best 1 - exp(-gap / scale) above a constant noise."""
    if weights.sum() < _LEAST_PAIRS:
        return Fitted((), 0.0)
    # The longest gaps count as the next longest, so that a wild date has no leverage.
    bins, which = np.unique(np.minimum(gaps, int(np.quantile(gaps, 0.99))), return_inverse=True)
    pairs, happened = np.bincount(which, weights), np.bincount(which, events * weights)
    scales = GAP_SECONDS[bins[-1]] * 2 ** np.linspace(-8, 10, 109) + 1
    decay = -np.expm1(-GAP_SECONDS / scales[:, None])

    def likelihood(rates: Array) -> Array:
        rates = np.clip(rates, 1e-4, 1 - 1e-4)
        return np.asarray(
            (happened * np.log(rates) + (pairs - happened) * np.log1p(-rates)).sum(-1)
        )

    share = happened.sum() / pairs.sum()
    noise = _NOISE_SHARES * share
    fits = likelihood(noise + (1 - noise) * decay[:, bins])
    if fits.max() < likelihood(share) + worth:
        return Fitted((), float(share))
    best_noise, best_scale = np.unravel_index(fits.argmax(), fits.shape)
    shown = np.arange(max(bins[-1] - 40, 1), min(bins[-1] + 5, GAP_BINS), 2)
    return Fitted(as_curve(decay[best_scale], shown), float(noise.ravel()[best_noise]))


def _agreement_decay(pairs: TrainingSet, attribute: int, belief: Array) -> Curve:
    """Holders of a value that passes on are further apart in time than strangers are."""
    dated = pairs.gaps > 0
    equal = (
        dated & pairs.compared[attribute] & (pairs.levels[attribute] == EQUAL) & ~pairs.is_random
    )
    passed, strangers = pairs.gaps[equal & (belief < 0.5)], pairs.gaps[dated & pairs.is_random]
    gaps = np.append(passed, strangers)
    if not fit_curve(
        gaps, np.arange(len(gaps)) < len(passed), np.ones(len(gaps)), _PASSING_NATS
    ).curve:
        return ()
    curve = fit_curve(pairs.gaps[equal], 1 - belief[equal], pairs.weights[equal]).curve
    return tuple((seconds, min(decay, _MOST_AGREEMENT_DECAY)) for seconds, decay in curve)


def _continuity(
    matches: Array, weights: Array, strangers: Array
) -> tuple[tuple[float, float], ...]:
    """How much likelier each gap is within an entity than between two, in nats."""
    if min(len(matches), len(strangers)) < _LEAST_PAIRS:
        return ()
    edges = np.unique(np.quantile(strangers, np.linspace(0, 1, _CONTINUITY_BINS + 1)).astype(int))[
        :-1
    ]
    if not len(edges):
        return ()
    within, between = (
        np.bincount(np.searchsorted(edges[1:], gaps, "right"), counted, len(edges)) + 2.0
        for gaps, counted in ((matches, weights), (strangers, None))
    )
    nats = np.log(within / within.sum() * between.sum() / between)
    # Entities that were wrongly split have short histories, so a long gap costs only so much.
    nats = np.maximum(np.maximum.accumulate(nats[::-1])[::-1], -_MOST_GAP_NATS)
    middles = (GAP_SECONDS[edges] + GAP_SECONDS[np.append(edges[1:], edges[-1])]) / 2
    return tuple(zip(middles.round(1).tolist(), nats.round(3).tolist(), strict=True))


def learn_decay(learned: Parameters, pairs: TrainingSet, belief: Array, prior_miss: Array) -> None:
    weights = belief * pairs.match_weights
    rows = np.flatnonzero((weights > 0.05) & (pairs.gaps > 0))
    strangers = pairs.gaps[pairs.is_random & (pairs.gaps > 0)]
    learned.continuity, learned.curves = _continuity(pairs.gaps[rows], weights[rows], strangers), {}
    for k, attribute in enumerate(learned.attributes):
        # What hardly ever agrees, like a paper's title, is no state that could change.
        if not learned.worth[k] or learned.miss[k] > 0.9 or attribute.kind == "birth-date":
            continue
        own = rows[pairs.compared[k, rows]]
        moved = (
            pairs.levels[k, own] <= ALIKE
            if k == ADDRESS
            else np.maximum(1 - pairs.levels[k, own], 0)
        )
        changes, noise = fit_curve(pairs.gaps[own], moved, weights[own])
        passes_on = _agreement_decay(pairs, k, belief) if k in (ADDRESS, PHONE, EMAIL) else ()
        if changes:
            learned.miss[k] = max(noise, min(prior_miss[k], learned.miss[k]) / 4)
        if changes or passes_on:
            learned.curves[attribute.name] = Curves(changes, passes_on)
