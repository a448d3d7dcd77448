"""Keeping an entity to a few nodes. Equal records become one node with a count (run-length), and
past a limit the closest go under a representative (hierarchical). Any fold can be undone."""

import numpy as np

from stream_er.kinds.layout import Corpus
from stream_er.model.score import pair_odds
from stream_er.runtime.kernels import Array, inner, wide
from stream_er.sampler.clusters import PINNED, Clustering, fold
from stream_er.sampler.scorer import FOLDED

NODES_KEPT = 16
MAX_PINNED = 56


@inner
def _node_count(state: Clustering, slot: int) -> int:
    member, count = state.clusters[slot].head, 0
    while member >= 0:
        count, member = count + 1, state.nodes[member].peer
    return count


@inner
def _are_equal(corpus: Corpus, one: int, other: int) -> bool:
    a, b = corpus.records[one], corpus.records[other]
    same_time = a.time == b.time or (np.isnan(a.time) and np.isnan(b.time))
    return bool(a.digest == b.digest and a.source == b.source and same_time)


@inner
def fold_arrival(corpus: Corpus, state: Clustering, number: int, nearest: int, work: Array) -> None:
    """Fold a placed record under its equal or, if its entity is full, under its nearest."""
    nodes, node = state.nodes, state.nodes[number]
    if node.under != number:
        return
    under, member, count = wide(nodes[nearest].under), state.clusters[node.cluster].head, 0
    limit = MAX_PINNED if node.flags & PINNED else NODES_KEPT
    while member >= 0:
        if member != number and not node.flags & PINNED and _are_equal(corpus, number, member):
            under, limit = wide(member), 0
        count, member = count + 1, nodes[member].peer
    if count > limit and under != number and node.weight <= nodes[under].weight:
        fold(state, number, under)
        work[FOLDED] += 1


@inner
def fold_surplus(
    corpus: Corpus, state: Clustering, records: Array, pairs: Array, size: int, work: Array
) -> None:
    """Fold the closest of these nodes in each cluster that has too many."""
    nodes = state.nodes
    for first in range(size):
        slot = wide(nodes[records[first]].cluster)
        if state.clusters[slot].size <= NODES_KEPT:
            continue
        for left in range(_node_count(state, slot), NODES_KEPT, -1):
            closest, under, most = -1, -1, -np.inf
            for i in range(size):
                one = nodes[records[i]]
                free = not one.flags & PINNED or left > MAX_PINNED
                if one.cluster != slot or one.under != records[i] or not free:
                    continue
                for j in range(size):
                    other = nodes[records[j]]
                    if i == j or other.cluster != slot or other.under != records[j]:
                        continue
                    equal = _are_equal(corpus, records[i], records[j])
                    odds = np.inf if equal else pair_odds(pairs[i, j])
                    if one.weight <= other.weight and odds > most:
                        closest, under, most = i, j, odds
            if closest < 0:
                break
            fold(state, records[closest], records[under])
            work[FOLDED] += 1
