"""The entities around one record, laid out as the sampler's nodes. Node 0 is that record."""

from typing import NamedTuple

import numpy as np

from stream_er.kernels import Array, inner, mix
from stream_er.match.compare import Comparison, new_comparison
from stream_er.match.layout import Corpus
from stream_er.sampler.clusters import PINNED, Clustering, fold, move, new_cluster
from stream_er.sampler.metropolis import BEST, CURRENT, MAX_NODES, MEMBERS, Chain, new_chain
from stream_er.sampler.score import (
    CONFLICT,
    LEAST_LINK,
    LINK,
    PAIR_WIDTH,
    Model,
    joining_score,
    pair_odds,
    score_pair,
)

NODES_KEPT = 16  # of one entity; further records are folded
MAX_PINNED = 56
MAX_ENTITIES = 6
_CACHE_SLOTS = 1 << 16
_FOLDED_BOND_NATS = 5.0

WORK = ("comparisons", "proposals", "accepted", "neighbourhoods", "placed", "folded")
COMPARISONS, PROPOSALS, ACCEPTED, SAMPLED, PLACED, FOLDED = range(len(WORK))


class Workspace(NamedTuple):
    chain: Chain
    records: Array  # of each node
    comparison: Comparison
    cached_keys: Array  # slot, (pair, epoch)
    cached_pairs: Array
    sampled: Array  # neighbourhoods that this epoch has seen already
    work: Array


def new_workspace() -> Workspace:
    return Workspace(
        new_chain(),
        np.zeros(MAX_NODES, np.int64),
        new_comparison(),
        np.zeros((_CACHE_SLOTS, 2), np.int64),
        np.zeros((_CACHE_SLOTS, PAIR_WIDTH), np.float32),
        np.zeros(_CACHE_SLOTS, np.int64),
        np.zeros(len(WORK), np.int64),
    )


@inner
def gather(state: Clustering, space: Workspace, focus: int, candidates: Array) -> int:
    """List the nodes of the record's entity and its candidates'. Returns their number.

    A folded candidate comes along with weight 0, since its node counts it already.
    """
    nodes, records, chain = state.nodes, space.records, space.chain
    labels, size, entities = chain.labels[CURRENT], 1, 0
    records[0], labels[0], chain.weights[0] = focus, 0, nodes[focus].weight
    for k in range(-1, len(candidates)):
        candidate = focus if k < 0 else np.int64(candidates[k])
        if candidate < 0:
            break
        label = -1
        for i in range(size if k >= 0 else 0):
            label = labels[i] if nodes[records[i]].cluster == nodes[candidate].cluster else label
        if label < 0:
            if entities == MAX_ENTITIES or size + MAX_PINNED + len(candidates) > MAX_NODES:
                continue
            label, entities = entities, entities + 1
            member = state.clusters[nodes[candidate].cluster].head
            while member >= 0 and size < MAX_NODES - len(candidates):
                if member != focus:
                    records[size], labels[size] = member, label
                    chain.weights[size] = nodes[member].weight
                    size += 1
                member = nodes[member].peer
        listed = False
        for i in range(size):
            listed |= records[i] == candidate
        if not listed:
            records[size], labels[size], chain.weights[size] = candidate, label, 0
            size += 1
    return size


@inner
def score_row(
    corpus: Corpus, model: Model, space: Workspace, i: int, size: int, epoch: int
) -> None:
    """Fill in the pairs of node i and each later node."""
    pairs, keys = space.chain.pairs, space.cached_keys
    for j in range(i + 1, size):
        a, b = min(space.records[i], space.records[j]), max(space.records[i], space.records[j])
        slot = mix(a, b) % _CACHE_SLOTS
        if keys[slot, 0] != a << 32 | b or keys[slot, 1] != epoch:
            score_pair(corpus, model, a, b, space.comparison, space.cached_pairs[slot])
            keys[slot, 0], keys[slot, 1] = a << 32 | b, epoch
            space.work[COMPARISONS] += 1
        for k in range(PAIR_WIDTH):
            pairs[i, j, k] = pairs[j, i, k] = space.cached_pairs[slot, k]


@inner
def bond_folded(state: Clustering, space: Workspace, size: int) -> None:
    """The nodes of a compressed entity hold together through records that are not in sight."""
    chain = space.chain
    labels, first = chain.labels[CURRENT], 0 if chain.weights[0] > 1 else 1
    for i in range(first, size):
        if state.clusters[state.nodes[space.records[i]].cluster].size > NODES_KEPT:
            for j in range(first, size):
                if i != j and labels[i] == labels[j]:
                    pair = chain.pairs[i, j]
                    pair[LEAST_LINK] = max(pair[LEAST_LINK], _FOLDED_BOND_NATS)
                    pair[LINK] = max(pair[LINK], _FOLDED_BOND_NATS)


@inner
def fit(model: Model, chain: Chain, size: int, row: int, label: int) -> tuple[float, float, int]:
    """What node 0 gains by being with the others of a label, the conflict in that, and the
    nearest of them; -1 if there are no others."""
    members, count, weight, conflict, nearest = chain.labels[MEMBERS], 0, 0, 0.0, -1
    pairs = chain.pairs[0]
    for j in range(1, size):
        if chain.labels[row, j] == label:
            members[count], count, weight = j, count + 1, weight + chain.weights[j]
            conflict += chain.weights[j] * pairs[j, CONFLICT]
            closer = nearest < 0 or pair_odds(pairs[j]) > pair_odds(pairs[nearest])
            nearest = j if closer else nearest
    if count == 0:
        return 0.0, 0.0, -1
    link, bonds = joining_score(model, pairs, members, count, chain.work[0])
    conflict /= max(weight, 1)
    return link + bonds + conflict, conflict, nearest


@inner
def adopt_best(state: Clustering, space: Workspace, size: int) -> None:
    """Make the BEST labels the clustering, moving as few records as may be."""
    chain, nodes, records = space.chain, state.nodes, space.records
    best, slots = chain.labels[BEST], chain.labels[MEMBERS]
    for label in range(size):
        slots[label] = -1
    while True:  # the heaviest part of a cluster keeps its slot
        heaviest, most = -1, 0
        for i in range(size):
            slot, weight, free = nodes[records[i]].cluster, 0, slots[best[i]] < 0
            for j in range(size if free else 0):
                free &= slots[j] != slot
                together = best[j] == best[i] and nodes[records[j]].cluster == slot
                weight += chain.weights[j] * together
            if free and weight > most:
                heaviest, most = i, weight
        if heaviest < 0:
            break
        slots[best[heaviest]] = nodes[records[heaviest]].cluster
    for i in range(size):
        if slots[best[i]] < 0:
            slots[best[i]] = new_cluster(state)
        if nodes[records[i]].cluster != slots[best[i]]:
            move(state, records[i], slots[best[i]])


@inner
def compress(state: Clustering, space: Workspace, size: int, rows: int) -> None:
    """Fold the closest nodes of each cluster that has too many. Only so many rows are scored."""
    nodes, records, pairs = state.nodes, space.records, space.chain.pairs
    for first in range(rows):
        slot, count = nodes[records[first]].cluster, 0
        if state.clusters[slot].size <= NODES_KEPT:
            continue
        member = state.clusters[slot].head
        while member >= 0:
            count, member = count + 1, nodes[member].peer
        for left in range(count, NODES_KEPT, -1):
            closest, under, most = -1, -1, -np.inf
            for i in range(first, rows):
                one = nodes[records[i]]
                free = not one.flags & PINNED or left > MAX_PINNED
                if one.cluster != slot or one.under != records[i] or not free:
                    continue
                for j in range(size):
                    other = nodes[records[j]]
                    if i == j or other.cluster != slot or other.under != records[j]:
                        continue
                    if one.weight <= other.weight and pair_odds(pairs[i, j]) > most:
                        closest, under, most = i, j, pair_odds(pairs[i, j])
            if closest < 0:
                break
            fold(state, records[closest], records[under])
            space.work[FOLDED] += 1
