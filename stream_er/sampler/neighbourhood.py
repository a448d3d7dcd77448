"""The entities around one record, laid out as the sampler's nodes. Node 0 is that record."""

import math
from typing import NamedTuple

import numpy as np

from stream_er.kinds.layout import Corpus
from stream_er.model.score import LEAST_LINK, LINK, Model, width_of
from stream_er.runtime.kernels import Array, inner, wide
from stream_er.sampler.clusters import Clustering, move, new_cluster, unfold
from stream_er.sampler.compression import NODES_KEPT
from stream_er.sampler.metropolis import BEST, CURRENT, MEMBERS, Chain, new_chain
from stream_er.sampler.scorer import MAX_NODES, Scorer, prefetch_values, scored

_FOLDED_BOND_NATS = 5.0
_ENOUGH_NODES = 20  # two entities are always taken, and more until there are so many nodes


class Workspace(NamedTuple):
    chain: Chain
    records: Array  # of each node
    sampled: Array  # digests of the neighbourhoods that were sampled lately, in any lane


def new_workspace(sampled: Array) -> Workspace:
    return Workspace(new_chain(), np.zeros(MAX_NODES, np.int64), sampled)


@inner
def _say(state: Clustering, node: int) -> int:
    """For how many records a node speaks. Those under it need not share its slips."""
    return math.ceil(math.sqrt(state.nodes[node].weight))


@inner
def gather(state: Clustering, space: Workspace, focus: int, found: Array, contenders: int) -> int:
    """List the nodes of the record's entity and its contenders'. Returns their number."""
    nodes, records, chain = state.nodes, space.records, space.chain
    unfold(state, focus)
    for k in range(len(found)):  # new evidence reopens a compressed node
        if contenders >> k & 1 and state.clusters[nodes[found[k]].cluster].size > NODES_KEPT:
            unfold(state, wide(found[k]))
    labels, size, label = chain.labels[CURRENT], 1, 0
    enough = 2 + (state.clusters[nodes[focus].cluster].size == 1)
    records[0], labels[0], chain.weights[0] = focus, 0, _say(state, focus)
    for k in range(-1, len(found)):
        if k >= 0 and (not contenders >> k & 1 or (label >= enough and size > _ENOUGH_NODES)):
            continue
        slot, listed = nodes[focus if k < 0 else found[k]].cluster, False
        for i in range(size if k >= 0 else 0):
            listed |= nodes[records[i]].cluster == slot
        member = -1 if listed else state.clusters[slot].head
        while member >= 0 and size < MAX_NODES:
            if member != focus:
                records[size], labels[size] = member, label
                chain.weights[size] = _say(state, wide(member))
                size += 1
            member = nodes[member].peer
        label += not listed
    return size


@inner
def score_all(
    corpus: Corpus, model: Model, state: Clustering, scorer: Scorer, space: Workspace, size: int
) -> None:
    """Fill in the pairs of all the nodes."""
    chain, records = space.chain, space.records
    labels, pairs = chain.labels[CURRENT], chain.pairs
    for i in range(size):
        prefetch_values(corpus, records[i])
    for i in range(size):
        # The nodes of a compressed entity hold together through records that are not in sight.
        bonded = state.clusters[state.nodes[records[i]].cluster].size > NODES_KEPT
        bonded &= i > 0 or chain.weights[0] > 1
        for j in range(i + 1, size):
            pair = scorer.pairs[scored(corpus, model, scorer, records[i], records[j])]
            for k in range(width_of(model)):
                pairs[i, j, k] = pairs[j, i, k] = pair[k]
            if bonded and labels[i] == labels[j]:
                for k in (LINK, LEAST_LINK):
                    pairs[i, j, k] = pairs[j, i, k] = max(pair[k], _FOLDED_BOND_NATS)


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
