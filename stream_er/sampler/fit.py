"""What one record gains by being in one entity, computed by any of the three plans.

The gain is the record's link, from the best evidence in each channel, plus the mean of its bonds
with the members. Full scoring visits every member, compression only the nodes, each with its
weight, and early stopping a sample. All three first visit the members that the index found.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_er.kinds.layout import Corpus
from stream_er.model.entity import pooled_link
from stream_er.model.priors import COHESION_SHARE, LEAST_COHESION
from stream_er.model.score import (
    COHESION,
    CONFLICT,
    FORCE,
    LEAST_LINK,
    TIME,
    UNKNOWN,
    Model,
    pair_odds,
    width_of,
)
from stream_er.runtime.kernels import Array, inlined, inner, mix, prefetch, uniform, wide
from stream_er.sampler.clusters import Clustering
from stream_er.sampler.scorer import (
    COMPRESS,
    EARLY_STOP,
    MAX_NODES,
    SAVED,
    Scorer,
    prefetch_values,
    scored,
)

_LEAST_DRAWS = 4
_BETTER_LINK_NATS = 4.0  # what a member that was not drawn may add to the link
_WORST_CONFLICT_NATS = 5.0


class Stopping(NamedTuple):
    z: float  # standard errors between the estimate and zero
    proportion: float  # if above 0, draw this share of the members instead


class Target(NamedTuple):
    """An entity as one record sees it: without that record and those folded under it."""

    slot: int
    size: int
    nodes: int


class Fit(NamedTuple):
    gain: float
    conflict: float
    nearest: int
    odds: float  # of the pair with the nearest
    visited: int


@inner
def _weight_beside(state: Clustering, node: int, focus: int) -> int:
    return 0 if node == focus else state.nodes[node].weight - (state.nodes[focus].under == node)


@inlined
def target_of(state: Clustering, slot: int, focus: int) -> Target:
    node, size, nodes = wide(state.clusters[slot].head), 0, 0
    while node >= 0:
        size, nodes = size + _weight_beside(state, node, focus), nodes + (node != focus)
        node = wide(state.nodes[node].peer)
    return Target(slot, size, nodes)


@inlined
def _draw(state: Clustering, scorer: Scorer, focus: int, left: int, shuffled: bool) -> int:
    """The next of the `left` members not yet drawn. Each ring is kept shuffled."""
    cursors, row = scorer.cursors, 0
    place = int(uniform(scorer.random) * left) if shuffled else 0
    while place >= cursors[row, 1]:
        place, row = place - cursors[row, 1], row + 1
    member = wide(state.nodes[cursors[row, 0]].next)
    member = wide(state.nodes[member].next) if member == focus else member
    cursors[row, 0], cursors[row, 1] = member, cursors[row, 1] - 1
    return member


@inner
def fit(
    corpus: Corpus,
    model: Model,
    state: Clustering,
    scorer: Scorer,
    focus: int,
    found: Array,
    target: Target,
    plan: int,
    stopping: Stopping,
) -> Fit:
    nodes, cursors = state.nodes, scorer.cursors
    pooled, closest, spare = scorer.pooled[0], scorer.pooled[1], scorer.pooled[2]
    node, rows = wide(state.clusters[target.slot].head), 0
    while node >= 0 and rows < MAX_NODES:
        cursors[rows, 0], cursors[rows, 1] = node, _weight_beside(state, node, focus)
        prefetch(corpus.records, node)
        node, rows = wide(nodes[node].peer), rows + (node != focus)
    size = 0
    for row in range(rows):
        size += cursors[row, 1]
        if plan == EARLY_STOP:  # few are drawn, so only the way to each is made ready
            prefetch(corpus.records, wide(nodes[cursors[row, 0]].next))
        else:
            prefetch_values(corpus, cursors[row, 0])
    for channel in range(TIME, width_of(model)):
        pooled[channel] = UNKNOWN
    scorer.random[0] = mix(focus, size) << 20
    nearest, odds, counted_once, least_link = -1, -np.inf, 0.0, UNKNOWN
    seen, visited, bonds, squares, conflict = 0, 0, 0.0, 0.0, 0.0
    prior = model.later_link * (
        (size > 1) + (nodes[focus].weight > 1 and nodes[focus].under == focus)
    )
    k = -len(found) if size > rows or plan == EARLY_STOP else 0
    while seen < size:
        k += 1
        if k <= 0:
            member, weight = wide(found[-k]), 0
            if member < 0 or nodes[member].cluster != target.slot or nodes[member].under == focus:
                continue
        elif plan == COMPRESS or (size == rows and plan != EARLY_STOP):
            member, weight = cursors[visited, 0], cursors[visited, 1]
        else:
            member, weight = _draw(state, scorer, focus, size - seen, plan == EARLY_STOP), 1
            prefetch_values(corpus, member)
        pair = scorer.pairs[scored(corpus, model, scorer, focus, member)]
        for channel in range(TIME, width_of(model)):
            pooled[channel] = max(pooled[channel], pair[channel])
        least_link = max(least_link, pair[LEAST_LINK])
        if pair_odds(pair) > odds:
            nearest, odds, counted_once = member, pair_odds(pair), pair[COHESION]
            for channel in range(TIME, width_of(model)):
                closest[channel] = pair[channel]
        bond = rows * pair[COHESION] + size * pair[FORCE]
        bonds, squares = bonds + weight * bond, squares + weight * (bond + pair[CONFLICT]) ** 2
        seen, visited = seen + weight, visited + (weight > 0)
        conflict += weight * pair[CONFLICT]
        if plan == EARLY_STOP and seen >= _LEAST_DRAWS:
            for channel in range(TIME, width_of(model)):
                spare[channel] = pooled[channel]
            gain = (
                pooled_link(model, spare, closest, float(size), least_link, conflict / seen)
                + prior
                - counted_once
                + bonds / seen
            )
            # Draws that agree do not show that no member differs, so some spread is assumed.
            worst = _WORST_CONFLICT_NATS - rows * COHESION_SHARE * LEAST_COHESION
            variance = max(
                (squares - (bonds + conflict) ** 2 / seen) / (seen - 1), (worst / 4) ** 2
            )
            if _is_settled(gain, variance, seen, size, stopping):
                break
    scorer.work[plan] += 1
    scorer.work[SAVED] += size - visited
    gain = (
        pooled_link(model, pooled, closest, float(size), least_link, conflict / seen)
        + prior
        - counted_once
        + bonds / seen
    )
    return Fit(gain, conflict / seen, nearest, odds, visited)


@inner
def _is_settled(gain: float, variance: float, seen: int, size: int, stopping: Stopping) -> bool:
    if stopping.proportion > 0:
        return seen >= stopping.proportion * size
    unseen = 1 - seen / size
    # The test is made after every draw, so its bound widens as the law of the iterated log says.
    error = math.sqrt((stopping.z**2 + 2 * math.log(math.log(seen))) * variance / seen * unseen)
    return gain > error or gain < -error - _BETTER_LINK_NATS * unseen
