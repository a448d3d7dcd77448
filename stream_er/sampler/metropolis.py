"""Metropolis-Hastings over the clusterings of one neighbourhood.

Every proposal starts from a pair of nodes whose choice does not depend on the clustering, which
keeps the Hastings ratios simple. The chain's long-run frequencies are proportional to exp(score).
"""

import math
from typing import NamedTuple

import numpy as np

from stream_er.model.entity import entity_score
from stream_er.model.score import LINK, PAIR_WIDTH, Model, pair_odds
from stream_er.runtime.kernels import Array, inner, uniform
from stream_er.sampler.scorer import MAX_NODES

_EXCHANGES_UP_TO = 16  # nodes
_WORTH_NATS = 1e-3  # a smaller gain is rounding, and would only make entities flicker


class Chain(NamedTuple):
    pairs: Array  # node, node, pair vector
    weights: Array
    labels: Array  # rows: CURRENT, TRIAL, BEST, and space for one entity's members
    scores: Array  # of each current label; then the current and the best total
    affinity: Array  # how likely each node is to be proposed for each other; the last is the sum
    work: Array
    random: Array


CURRENT, TRIAL, BEST, MEMBERS = range(4)
_TOTAL, _BEST_TOTAL = MAX_NODES, MAX_NODES + 1


def new_chain() -> Chain:
    return Chain(
        np.zeros((MAX_NODES, MAX_NODES, PAIR_WIDTH), np.float32),
        np.ones(MAX_NODES, np.int64),
        np.zeros((4, MAX_NODES), np.int64),
        np.zeros(MAX_NODES + 2),
        np.zeros((MAX_NODES, MAX_NODES + 1)),
        np.zeros((2, MAX_NODES), np.float32),
        np.zeros(1, np.uint64),
    )


@inner
def _label_score(model: Model, chain: Chain, size: int, label: int) -> float:
    members, count = chain.labels[MEMBERS], 0
    for node in range(size):
        members[count] = node
        count += chain.labels[TRIAL, node] == label
    return entity_score(model, chain.pairs, chain.weights, members, count, chain.work)


@inner
def _copy_labels(chain: Chain, size: int, source: int, target: int) -> None:
    for node in range(size):
        chain.labels[target, node] = chain.labels[source, node]


@inner
def start(model: Model, chain: Chain, size: int) -> None:
    """Begin at the CURRENT labels, which are below `size`."""
    _copy_labels(chain, size, CURRENT, TRIAL)
    _copy_labels(chain, size, CURRENT, BEST)
    chain.scores[_TOTAL] = 0.0
    for i in range(size):
        chain.scores[i] = _label_score(model, chain, size, i)
        chain.scores[_TOTAL] += chain.scores[i]
        chain.affinity[i, MAX_NODES] = 0.0
        for j in range(size):
            link = 0.0 if i == j else chain.pairs[i, j, LINK]
            chain.affinity[i, j] = 0.55 + 0.5 * link / (2 + abs(link))
            chain.affinity[i, MAX_NODES] += chain.affinity[i, j]
    chain.scores[_BEST_TOTAL] = chain.scores[_TOTAL]


@inner
def _decide(model: Model, chain: Chain, size: int, changed: tuple[int, int], bar: float) -> bool:
    """Take the TRIAL labels if they gain more than `bar`; remember them if they are the best."""
    scores, (one, other) = chain.scores, changed
    first, second = _label_score(model, chain, size, one), _label_score(model, chain, size, other)
    gain = first + second - scores[one] - scores[other]
    if scores[_TOTAL] + gain > scores[_BEST_TOTAL] + _WORTH_NATS:
        scores[_BEST_TOTAL] = scores[_TOTAL] + gain
        _copy_labels(chain, size, TRIAL, BEST)
    if gain <= bar:
        _copy_labels(chain, size, CURRENT, TRIAL)
        return False
    scores[one], scores[other], scores[_TOTAL] = first, second, scores[_TOTAL] + gain
    _copy_labels(chain, size, TRIAL, CURRENT)
    return True


@inner
def _free_label(chain: Chain, size: int) -> int:
    taken = chain.labels[MEMBERS]
    for label in range(size):
        taken[label] = 0
    for node in range(size):
        taken[chain.labels[CURRENT, node]] = 1
    label = 0
    while taken[label]:
        label += 1
    return label


@inner
def _neighbour(chain: Chain, size: int, node: int) -> int:
    left = uniform(chain.random) * chain.affinity[node, MAX_NODES]
    for other in range(size - 1):
        left -= chain.affinity[node, other]
        if left < 0:
            return other
    return size - 1


@inner
def _move(chain: Chain, size: int, i: int, j: int) -> tuple[int, float]:
    """Move i to j's entity, or with j = i apart. Gives the label and the log Hastings ratio."""
    labels, forth, back = chain.labels[CURRENT], 0.0, 0.0
    for k in range(size):
        if k != i:
            forth += chain.affinity[i, k] * (labels[k] == labels[j])
            back += chain.affinity[i, k] * (labels[k] == labels[i])
    if (i == j and back == 0) or (i != j and labels[i] == labels[j]):
        return -1, 0.0
    target = _free_label(chain, size) if i == j else labels[j]
    chain.labels[TRIAL, i] = target
    alone = chain.affinity[i, i]
    return target, math.log((back or alone) / (alone if i == j else forth))


@inner
def _merge_or_split(chain: Chain, size: int, i: int, j: int) -> tuple[int, float]:
    """Merge the entities of i and j, or part them, each member following the one it fits better."""
    labels, splitting = chain.labels[CURRENT], chain.labels[CURRENT, i] == chain.labels[CURRENT, j]
    side = _free_label(chain, size) if splitting else labels[j]
    log_chance = 0.0  # of that very split being proposed
    for k in range(size):
        if k != i and k != j and labels[k] in (labels[i], labels[j]):
            lean = pair_odds(chain.pairs[k, j]) - pair_odds(chain.pairs[k, i])
            chance = 0.5 + 0.49 * lean / (0.5 + abs(lean))
            follows_j = uniform(chain.random) < chance if splitting else labels[k] == side
            log_chance += math.log(chance if follows_j else 1 - chance)
            chain.labels[TRIAL, k] = side if splitting and follows_j else labels[i]
    chain.labels[TRIAL, j] = side if splitting else labels[i]
    return side, -log_chance if splitting else log_chance


@inner
def step(model: Model, chain: Chain, size: int) -> bool:
    """Make one proposal, and return whether it was accepted."""
    labels, kind, i = (
        chain.labels[CURRENT],
        uniform(chain.random),
        int(uniform(chain.random) * size),
    )
    # Records that should part are seldom each other's candidates, so some pairs are uniform.
    j = int(uniform(chain.random) * size) if kind > 0.8 else _neighbour(chain, size, i)
    if kind < 0.35:
        other, log_ratio = _move(chain, size, i, j)
    elif kind < 0.55:  # swap with a rival: another candidate of a candidate
        j = _neighbour(chain, size, j)
        other, log_ratio = labels[j] if labels[i] != labels[j] else -1, 0.0
        chain.labels[TRIAL, i], chain.labels[TRIAL, j] = labels[j], labels[i]
    else:
        other, log_ratio = _merge_or_split(chain, size, i, j) if i != j else (-1, 0.0)
    if other < 0:
        return False
    bar = math.log(1 - uniform(chain.random)) - log_ratio
    return _decide(model, chain, size, (labels[i], other), bar)


@inner
def climb(model: Model, chain: Chain, size: int) -> None:
    """Take each move, merge or exchange around node 0 that gains: a good place to start from."""
    labels, trial = chain.labels[CURRENT], chain.labels[TRIAL]
    for kind in range(4 if size <= _EXCHANGES_UP_TO else 3):
        least_link = 0.0  # among many nodes, only the nearest is drawn over
        for j in range(1, size if size > _EXCHANGES_UP_TO else 0):
            least_link = max(least_link, chain.pairs[0, j, LINK] * (labels[j] != labels[0]))
        for j in range(1, size):
            own, other, link = labels[0], labels[j], chain.pairs[0, j, LINK]
            rival = kind >= 2 and own != other and link > 0 and link >= least_link
            leads = own != other
            for k in range(1, j):
                leads &= labels[k] != other
            if not (leads if kind < 2 else rival):
                continue
            if kind == 0:
                trial[0] = other
            elif kind == 1:
                for k in range(size):
                    trial[k] = own if labels[k] == other else labels[k]
            elif kind == 2:
                trial[j] = own
            else:
                trial[0], trial[j] = other, own
            _decide(model, chain, size, (own, other), _WORTH_NATS)
