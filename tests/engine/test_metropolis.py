from collections import Counter

import numba
import numpy as np
import pytest
from engine_helpers import resolver_with

from stream_er.model import score
from stream_er.model.entity import entity_score
from stream_er.sampler.metropolis import CURRENT, new_chain, start, step


@numba.njit
def visit(model, chain, size, steps):
    start(model, chain, size)
    seen = np.zeros((steps, size), np.int8)
    for k in range(steps):
        step(model, chain, size)
        for node in range(size):
            seen[k, node] = chain.labels[CURRENT, node]
    return seen


def partitions(size):
    """Every clustering, as labels in the order of first use."""
    found = [()]
    for _ in range(size):
        found = [(*some, label) for some in found for label in range(max(some, default=-1) + 2)]
    return found


def in_order_of_use(labels):
    names = {}
    return tuple(names.setdefault(label, len(names)) for label in labels)


def random_chain(model, size, seed):
    chance, chain = np.random.default_rng(seed), new_chain()
    for i in range(size):
        for j in range(i):
            pair = np.full(score.PAIR_WIDTH, score.UNKNOWN, np.float32)
            pair[score.TIME + 1 : score.TIME + 3] = chance.normal(
                -model.priors[0] / 2 - 0.5, 1.2, 2
            )
            pair[score.LINK] = score.log_odds(model, pair)
            pair[score.CONFLICT] = -2.0 * (chance.random() < 0.2)
            pair[score.FORCE] = -1.5 * (chance.random() < 0.1)
            pair[score.COHESION] = 0.25 * pair[score.LINK]
            chain.pairs[i, j] = chain.pairs[j, i] = pair
    chain.labels[CURRENT, :size], chain.random[0] = np.arange(size), seed
    return chain


@pytest.mark.parametrize(("size", "seed"), [(6, 1), (7, 2), (8, 3)])
def test_long_run_frequencies_match_exact_enumeration(size, seed):
    with resolver_with() as resolver:
        model = resolver.engine.model
    chain, scores = random_chain(model, size, seed), {}

    def entity(members):
        if members not in scores:
            order = np.array(members)
            parts = chain.pairs, chain.weights, order, len(order), chain.work
            scores[members] = entity_score(model, *parts)
        return scores[members]

    every = partitions(size)
    exact = np.exp(
        [
            sum(entity(tuple(np.flatnonzero(np.equal(labels, one)))) for one in {*labels})
            for labels in every
        ]
    )
    exact /= exact.sum()
    rows, counts = np.unique(
        visit(model, chain, size, 4**size * 30 + 500_000)[::4], axis=0, return_counts=True
    )
    seen = Counter()
    for labels, count in zip(rows.tolist(), counts.tolist(), strict=True):
        seen[in_order_of_use(labels)] += count
    found = np.array([seen[labels] for labels in every]) / counts.sum()
    assert exact.max() < 0.5  # or one clustering would be the whole test
    assert np.abs(found - exact).sum() / 2 < 0.03
