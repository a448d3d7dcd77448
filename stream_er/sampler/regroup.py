"""Moving records on command, whatever their score.

The force on pairs steers the sampler, which sees only some of a large entity's records and so can
still break a constraint. `Upholder` puts that right before anything is published.
"""

import numpy as np

from stream_er.model.constraints import Constraints
from stream_er.runtime.kernels import Array, kernel, wide
from stream_er.sampler.clusters import (
    LOG_LENGTH,
    PINNED,
    Clustering,
    fold,
    move,
    new_cluster,
    note,
    set_apart,
    unfold,
)
from stream_er.sampler.compression import NODES_KEPT

NEW_CLUSTER = -1


@kernel
def _move_nodes(state: Clustering, numbers: Array, slot: int) -> None:
    """Those that the cluster has no room for are folded."""
    slot = new_cluster(state) if slot < 0 else slot
    room, node = 2 * NODES_KEPT, wide(state.clusters[slot].head)
    while node >= 0:
        room, node = room - 1, wide(state.nodes[node].peer)
    room, head = min(room, NODES_KEPT), wide(state.clusters[slot].head)
    for k in range(len(numbers)):
        move(state, wide(numbers[k]), slot)
        if k >= room:
            fold(state, wide(numbers[k]), wide(numbers[k % room]) if room > 0 else head)


@kernel
def _unfold(state: Clustering, numbers: Array) -> None:
    for k in range(len(numbers)):
        unfold(state, wide(numbers[k]))


@kernel
def note_all(state: Clustering, numbers: Array, flags: int) -> None:
    for k in range(len(numbers)):
        note(state, wide(numbers[k]), flags)


def gather(state: Clustering, numbers: Array, slot: int = NEW_CLUSTER) -> None:
    """Put these records in one cluster, and move no others."""
    nodes = state.nodes
    numbers = numbers[nodes["cluster"][numbers] != slot].astype(np.int32)
    if not len(numbers):
        return
    heads, counts = np.unique(nodes["under"][numbers], return_counts=True)
    whole = heads[counts == nodes["weight"][heads]]
    loose = numbers[~np.isin(nodes["under"][numbers], whole)]
    # The folded go first, or each in turn would inherit all the others from its node.
    loose = loose[np.argsort(nodes["under"][loose] == loose, kind="stable")]
    set_apart(state, loose, True)
    _move_nodes(state, np.concatenate([whole, loose]), slot)


def commonest_cluster(state: Clustering, numbers: Array) -> int:
    """The cluster that has most of these records; in a tie, the larger."""
    slots, counts = np.unique(state.nodes["cluster"][numbers], return_counts=True)
    return int(slots[np.lexsort((-state.clusters["size"][slots], -counts))[0]])


class Upholder:
    """Makes a clustering obey the constraints. No group reaches from one realm into another."""

    def __init__(self) -> None:
        self._constraints: Constraints | None = None

    def _lay_out(self, constraints: Constraints, realms: Array) -> None:
        self._constraints, self._realms = constraints, realms[: len(constraints.groups)].copy()
        held = np.flatnonzero(constraints.groups)
        keys = constraints.groups[held].astype(np.int64) << 32 | realms[held]
        order = np.argsort(keys, kind="stable")
        self._held = held[order].astype(np.int32)
        keys, self._starts, self._sizes = np.unique(
            keys[order], return_index=True, return_counts=True
        )
        self._leaders = self._held[self._starts]
        self._leader_of = np.repeat(self._leaders, self._sizes)
        parts: dict[int, dict[int, int]] = {}  # label -> realm -> place among the groups
        for place, key in enumerate(keys.tolist()):
            parts.setdefault(key >> 32, {})[key & 0xFFFFFFFF] = place
        opposed = [
            (place, other)
            for pair in constraints.apart.tolist()
            for realm, place in parts[pair >> 32].items()
            if (other := parts[pair & 0xFFFFFFFF].get(realm)) is not None
        ]
        self._opposed = np.array(opposed, np.int64).reshape(-1, 2)

    def uphold(self, state: Clustering, constraints: Constraints, realms: Array) -> None:
        if not len(constraints.groups):
            return
        log = state.log[: state.counters[LOG_LENGTH]]
        log = log[log < len(constraints.groups)]
        touched = log[constraints.groups[log] > 0]
        if constraints is not self._constraints or (realms[touched] != self._realms[touched]).any():
            self._lay_out(constraints, realms)
        elif not len(touched):
            return
        nodes, slots, leaders = state.nodes, state.nodes["cluster"], self._leaders
        strays = np.flatnonzero(slots[self._held] != slots[self._leader_of])
        for group in np.unique(self._starts.searchsorted(strays, "right") - 1):
            numbers = self._records(group)
            gather(state, numbers, commonest_cluster(state, numbers))
        ends = slots[leaders[self._opposed]]
        for pair in self._opposed[ends[:, 0] == ends[:, 1]]:
            if slots[leaders[pair[0]]] == slots[leaders[pair[1]]]:
                gather(state, self._records(pair[self._sizes[pair].argmin()]))
        # One record of each group stays a node, so that the sampler always feels the group.
        nodes["flags"][leaders] |= PINNED
        _unfold(state, leaders[nodes["under"][leaders] != leaders])

    def _records(self, group: int) -> Array:
        return self._held[self._starts[group] :][: self._sizes[group]]
