"""The current clustering, as linked lists in flat arrays.

A cluster is a short list of nodes. A node is a record that stands for itself and for the
records folded under it, so a large entity costs the sampler no more than a small one.
"""

from typing import NamedTuple

import numpy as np

from stream_er.runtime.growing import grown
from stream_er.runtime.kernels import Array, inner, kernel, mix, wide

NODE = np.dtype(
    [
        ("cluster", "i4"),  # -1 for a record number that is not in use
        ("under", "i4"),  # the node that stands for it; itself if it is one
        ("peer", "i4"),  # the cluster's next node, or -1
        ("weight", "i4"),  # how many records a node stands for
        ("next", "i4"),  # a ring of a node and the records under it
        ("previous", "i4"),
        ("published", "i4"),  # its cluster when the last batch ended, or -1
        ("confidence", "f4"),
        ("flags", "i4"),
    ]
)
CLUSTER = np.dtype(
    [
        ("head", "i4"),  # its first node; in a free cluster, the next free one
        ("size", "i4"),
        ("published_size", "i4"),
        ("removals", "i4"),
        ("id", "i8"),
        ("version", "u4"),
        ("touched", "i4"),  # the TICK at which its members last changed
    ]
)

PINNED = 1  # a constraint names it, so it is never folded
UNDECIDED = 2  # it fits two entities equally
BRIDGE = 4  # it joined two entities
STORED_FLAGS = UNDECIDED | BRIDGE
LOGGED = 16  # it is in the batch's log
ANNOUNCE = 32  # its assignment is to be published, even if its entity is the same
EDITED = 64  # its values changed in this batch
QUEUED = 128  # it waits to be placed again in this batch
SETTLED = 256  # it was placed with so wide a margin that a small change of the model is moot

FREE, CLUSTERS_USED, LOG_LENGTH, ENTITIES, TICK = range(5)
MOST_LANES = 16
SPARE_CLUSTERS = 160  # that each lane borrows


class Clustering(NamedTuple):
    nodes: Array
    clusters: Array
    log: Array  # the records of which anything changed in this batch
    counters: Array


@inner
def note(state: Clustering, number: int, flags: int) -> None:
    node = state.nodes[number]
    if not node.flags & LOGGED:
        state.log[state.counters[LOG_LENGTH]] = number
        state.counters[LOG_LENGTH] += 1
    node.flags |= LOGGED | flags


@inner
def new_cluster(state: Clustering) -> int:
    slot = state.counters[FREE]
    if slot < 0:
        slot = state.counters[CLUSTERS_USED]
        state.counters[CLUSTERS_USED] += 1
    else:
        state.counters[FREE] = state.clusters[slot].head
    state.clusters[slot].head, state.clusters[slot].size = -1, 0
    state.clusters[slot].removals = 0
    state.counters[ENTITIES] += 1
    return slot


@inner
def _link(state: Clustering, number: int, slot: int) -> None:
    state.nodes[number].peer, state.clusters[slot].head = state.clusters[slot].head, number


@inner
def _unlink(state: Clustering, number: int) -> None:
    nodes = state.nodes
    cluster = state.clusters[nodes[number].cluster]
    if cluster.head == number:
        cluster.head = nodes[number].peer
    else:
        before = cluster.head
        while nodes[before].peer != number:
            before = nodes[before].peer
        nodes[before].peer = nodes[number].peer


@inner
def move(state: Clustering, number: int, slot: int) -> None:
    """Move a node, with the records under it, to a cluster; with -1, out of the state."""
    node, member = state.nodes[number], number
    if node.cluster >= 0:
        _unlink(state, number)
        left = state.clusters[node.cluster]
        left.size, left.touched = left.size - node.weight, state.counters[TICK]
        if left.size == 0:
            left.head, state.counters[FREE] = state.counters[FREE], node.cluster
            state.counters[ENTITIES] -= 1
    if slot >= 0:
        _link(state, number, slot)
        state.clusters[slot].size += node.weight
        state.clusters[slot].touched = state.counters[TICK]
    for _ in range(node.weight):
        note(state, member, 0)
        state.nodes[member].cluster = slot
        member = wide(state.nodes[member].next)


@inner
def fold(state: Clustering, number: int, under: int) -> None:
    """Put a node under another node of its cluster."""
    nodes, member = state.nodes, number
    _unlink(state, number)
    for _ in range(nodes[number].weight):
        note(state, member, 0)
        nodes[member].under = under
        member = wide(nodes[member].next)
    nodes[under].weight += nodes[number].weight
    # The node moves round its ring as others arrive, which leaves the ring shuffled.
    end = wide(nodes[under].previous)
    for _ in range(1 + mix(number, under) % 3 if end != under else 0):
        _detach(state, under)
        end = wide(nodes[end].next)
        nodes[under].next, nodes[under].previous = nodes[end].next, end
        nodes[nodes[end].next].previous = nodes[end].next = under
    last = nodes[number].previous
    nodes[end].next, nodes[number].previous = number, end
    nodes[last].next, nodes[under].previous = under, last


@inner
def _detach(state: Clustering, number: int) -> None:
    nodes, node = state.nodes, state.nodes[number]
    nodes[node.previous].next, nodes[node.next].previous = node.next, node.previous


@inner
def unfold(state: Clustering, number: int) -> None:
    """Make a folded record a node of its own."""
    nodes, node = state.nodes, state.nodes[number]
    if node.under != number:
        _detach(state, number)
        nodes[node.under].weight -= 1
        node.under, node.next, node.previous, node.weight = number, number, number, 1
        _link(state, number, wide(node.cluster))
        note(state, number, 0)


@inner
def _isolate(state: Clustering, number: int) -> None:
    """Make a record a node that stands for itself alone."""
    node = state.nodes[number]
    if node.under == number and node.weight > 1:
        heir, member = node.next, wide(node.next)
        state.nodes[heir].weight = node.weight
        for _ in range(node.weight):
            note(state, member, 0)
            state.nodes[member].under = heir
            member = wide(state.nodes[member].next)
        _unlink(state, number)
        _link(state, wide(heir), wide(node.cluster))
    unfold(state, number)


@kernel
def set_apart(state: Clustering, numbers: Array, keep: bool) -> None:
    """Give each record, new or old, a cluster of its own; or, unless `keep`, take it out."""
    for k in range(len(numbers)):
        number = wide(numbers[k])
        node = state.nodes[number]
        if node.cluster < 0:
            node.under, node.next, node.previous, node.weight = number, number, number, 1
        else:
            _isolate(state, number)
        node.flags &= ~STORED_FLAGS
        note(state, number, 0)
        if not keep:
            move(state, number, -1)
        elif node.cluster < 0 or state.clusters[node.cluster].size > 1:
            move(state, number, new_cluster(state))


@kernel
def _list_members(state: Clustering, slots: Array, limit: int, found: Array) -> None:
    count = 0
    for slot in slots:
        number, end = state.clusters[slot].head, count + min(state.clusters[slot].size, limit)
        while count < end:  # the nodes first: they differ most from each other
            found[count], count, number = number, count + 1, state.nodes[number].peer
            if number < 0:
                break
        number = state.clusters[slot].head
        while count < end:
            member = state.nodes[number].previous
            while member != number and count < end:
                found[count], count, member = member, count + 1, state.nodes[member].previous
            number = state.nodes[number].peer


def members(state: Clustering, slots: Array, limit: int = 1 << 31) -> Array:
    """The records of the clusters end to end, at most `limit` of each."""
    found = np.zeros(np.minimum(state.clusters["size"][slots], limit, dtype=int).sum(), np.int32)
    _list_members(state, slots.astype(np.int32), limit, found)
    return found


def new_clustering() -> Clustering:
    counters = np.array([-1, 0, 0, 0, 0], np.int64)
    return Clustering(np.zeros(0, NODE), np.zeros(0, CLUSTER), np.zeros(0, np.int32), counters)


def with_capacity(state: Clustering, records: int) -> Clustering:
    """Room for so many records and a query, each in a cluster of its own."""
    if records + 2 <= len(state.nodes):
        return state
    size, unused = records + 1024, slice(len(state.nodes), None)
    # The nodes are the start of a longer array, whose other pages cost nothing yet.
    whole = state.nodes.base if isinstance(state.nodes.base, np.ndarray) else state.nodes
    nodes = grown(whole, size)[:size]
    nodes["cluster"][unused] = nodes["published"][unused] = -1
    clusters = grown(state.clusters, size + MOST_LANES * SPARE_CLUSTERS)
    log = state.log
    if size > len(log):  # a copy of its unused part would cost memory
        log = grown(log[: state.counters[LOG_LENGTH]].copy(), size)
    return Clustering(nodes, clusters, log, state.counters)


@kernel
def restore(state: Clustering, numbers: Array) -> None:
    """Rebuild the lists of records whose `cluster` and `under` were loaded."""
    for folded in (False, True):
        for k in range(len(numbers)):
            number = wide(numbers[k])
            node = state.nodes[number]
            if (node.under != number) == folded:
                node.next, node.previous, node.weight = number, number, 1
                _link(state, number, wide(node.cluster))
                if folded:
                    fold(state, number, wide(node.under))
