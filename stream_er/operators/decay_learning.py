"""Learning the decay curves from the engine's own entities.

The paper counts life spans, which takes the day a change was seen for the day it happened, and a
typo for a change. Here the share of matched pairs that differ is fitted against their gap: what
differs at no gap is noise, and the rise above that is decay.
"""

import numpy as np

from stream_er.config import Curve, Curves
from stream_er.engine.parts import Engine
from stream_er.match.layout import ALL_TEXT, DIFFERENT, MENTION_ATTRIBUTES, SHARED, SHORT_TEXT
from stream_er.operators.decay import GAP_SECONDS, Table, as_curve
from stream_er.operators.examples import TrainingSet, mates
from stream_er.operators.histories import curves_from_histories
from stream_er.runtime.kernels import Array
from stream_er.sampler.describe import Pairs, describe
from stream_er.sampler.score import BIRTH, GAP_BINS, IDENTITY

_ENTITIES_SAMPLED = 8000
_SURE_NATS = 3.0
_LEAST_PAIRS = 30
_WORTH_NATS = 4.0  # by which a rising curve must fit better than a flat one
_PASSING_NATS = 12.0  # the same for values that pass on, whose pairs are far from independent
_NOISE_SHARES = np.linspace(0.0, 1.0, 11)[:, None, None]
_MOST_AGREEMENT_DECAY = 0.5
_CONTINUITY_BINS = 8
_MOST_CONTINUITY_NATS = 1.5
_TRUSTED_SHARE = 1 / 3  # of the cost of a long gap


def fit_curve(gaps: Array, events: Array, worth: float = _WORTH_NATS) -> Curve:
    """The best 1 - exp(-gap / scale) above a constant noise, or nothing if time does not matter."""
    if len(gaps) < _LEAST_PAIRS:
        return ()
    # The longest gaps count as the next longest, so that a wild date has no leverage.
    gaps = np.minimum(gaps, int(np.quantile(gaps, 0.99)))
    bins, which, pairs = np.unique(gaps, return_inverse=True, return_counts=True)
    happened = np.bincount(which, events)
    scales = GAP_SECONDS[bins[-1]] * 2 ** np.linspace(-8, 10, 109) + 1
    decay = -np.expm1(-GAP_SECONDS / scales[:, None])

    def likelihood(rates: Array) -> Array:
        rates = np.clip(rates, 1e-4, 1 - 1e-4)
        return np.asarray(
            (happened * np.log(rates) + (pairs - happened) * np.log1p(-rates)).sum(-1)
        )

    noise = _NOISE_SHARES * events.mean()
    fits = likelihood(noise + (1 - noise) * decay[:, bins])
    if fits.max() < likelihood(events.mean()) + worth:
        return ()
    shown = np.arange(max(bins[-1] - 40, 1), min(bins[-1] + 5, GAP_BINS), 2)
    return as_curve(decay[fits.max(axis=0).argmax()], shown)


def _curves(engine: Engine, pairs: Pairs, matched: Array, strangers: Array, number: int) -> Curves:
    """Only the other attributes say whether a pair is one entity. So movers whom the engine has
    split still count, and it cannot teach itself that nobody moves."""
    model, channel = engine.model, engine.model.channels[number]
    if channel == BIRTH:
        return Curves()
    evidence = np.nan_to_num(np.delete(pairs.evidence, number, axis=1))
    others = model.priors[0] + evidence.sum(axis=1)
    personal = evidence[:, np.delete(model.channels, number) <= IDENTITY]
    conflict = np.minimum(personal, 0).sum(axis=1)
    # Housemates are alike in all but what is personal, so that must vouch for a split pair.
    split = (others > _SURE_NATS) & (conflict > -1) & (personal.sum(axis=1) > _SURE_NATS)
    same = np.where(matched, others > 0, split & (channel > IDENTITY))
    differs = pairs.features[:, number, DIFFERENT] > 0.5
    agrees = ~differs & (pairs.features[:, number, SHARED] > _SURE_NATS)
    shared = agrees & ~matched & (conflict < -_SURE_NATS)
    # Agreement decays where a value passes from one entity to another: its holders are then
    # further apart in time than strangers are.
    gaps = np.append(pairs.gaps[shared], strangers)
    passes_on = fit_curve(gaps, np.arange(len(gaps)) < shared.sum(), _PASSING_NATS)
    known = shared | (agrees & same)
    agreement = fit_curve(pairs.gaps[known], shared[known]) if passes_on else ()
    # What mostly differs even at short gaps, like a paper's title, is no state that could change.
    soonest = differs[same][np.argsort(pairs.gaps[same], kind="stable")[: same.sum() // 5]]
    is_state = 2 * soonest.sum() < len(soonest)
    return Curves(
        fit_curve(pairs.gaps[same], differs[same]) if is_state else (),
        tuple((seconds, min(decay, _MOST_AGREEMENT_DECAY)) for seconds, decay in agreement),
    )


def _continuity(matches: Array, strangers: Array) -> tuple[tuple[float, float], ...]:
    """How much likelier each gap is within an entity than between two, in nats."""
    if min(len(matches), len(strangers)) < _LEAST_PAIRS:
        return ()
    edges = np.unique(np.quantile(strangers, np.linspace(0, 1, _CONTINUITY_BINS + 1)).astype(int))[
        :-1
    ]
    if not len(edges):
        return ()
    within, between = (
        np.bincount(np.searchsorted(edges[1:], gaps, "right"), minlength=len(edges)) + 2.0
        for gaps in (matches, strangers)
    )
    nats = np.log(within / within.sum() * between.sum() / between)
    nats = np.maximum.accumulate(nats[::-1])[::-1]
    # Entities that were wrongly split have short histories, so the cost of a gap is overstated.
    nats = np.clip(
        np.maximum(nats, nats * _TRUSTED_SHARE), -_MOST_CONTINUITY_NATS, _MOST_CONTINUITY_NATS
    )
    middles = (GAP_SECONDS[edges] + GAP_SECONDS[np.append(edges[1:], edges[-1])]) / 2
    return tuple(zip(middles.round(1).tolist(), nats.round(3).tolist(), strict=True))


def learn_decay(engine: Engine, made: TrainingSet, random: np.random.Generator) -> None:
    times, state = engine.records.times, engine.sampler.state
    if not (engine.settings.decay.enabled and made.strangers.gaps.any()):
        return
    # One pair of each entity, or the history of one large entity would be the whole lesson.
    numbers = engine.records.numbers()
    numbers = random.choice(numbers, min(len(numbers), 4 * _ENTITIES_SAMPLED), replace=False)
    _, first = np.unique(state.nodes["cluster"][numbers], return_index=True)
    chosen = numbers[np.sort(first)]
    chosen = chosen[engine.sampler.sizes(chosen) > 1][:_ENTITIES_SAMPLED]
    matches = describe(engine.held.corpus, engine.model, *mates(engine, chosen, random))
    matches, more, rivals, strangers = (
        pairs.where(~np.isnan(times[pairs.a] - times[pairs.b]))
        for pairs in (matches, made.matches, made.rivals.where(made.share == 1), made.strangers)
    )
    if len(matches.a) < _ENTITIES_SAMPLED // 16:  # too few entities to be choosy
        matches = more
    pairs = Pairs(*map(np.concatenate, zip(matches, rivals, strict=True)))
    matched, curves = np.arange(len(pairs.a)) < len(matches.a), {}
    for number, attribute in enumerate(engine.held.plan.attributes):
        if number not in (SHORT_TEXT, ALL_TEXT, *MENTION_ATTRIBUTES):
            found = _curves(engine, pairs, matched, strangers.gaps, number)
            if found.disagreement or found.agreement:
                curves[attribute.name] = found
    for name, curve in curves_from_histories(engine).items():
        curves[name] = Curves(curve, curves.get(name, Curves()).agreement)
    engine.learner.decay.replace(Table(curves, _continuity(matches.gaps, strangers.gaps)))
