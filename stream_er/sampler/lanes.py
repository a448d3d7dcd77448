"""Placing records on two threads at once, each with entities that the other never touches."""

import numpy as np

from stream_er.runtime.growing import grown
from stream_er.runtime.kernels import Array, kernel, wide
from stream_er.sampler.clusters import (
    ENTITIES,
    FREE,
    LOG_LENGTH,
    SPARE_CLUSTERS,
    Clustering,
    new_cluster,
)

_CLAIM_SLOTS = 1 << 17  # two entities in one slot only make a record wait
AFTER_BOTH = 2


@kernel
def lanes_of(state: Clustering, numbers: Array, found: Array, lanes: Array) -> None:
    """Give each record the lane that has its entity and its candidates'; if both have, neither.

    Whatever touches an entity is then done in the order of the records, as on one thread.
    """
    claims, slots = np.zeros(_CLAIM_SLOTS, np.uint8), np.zeros(found.shape[1] + 1, np.int64)
    lead = 0  # of the first lane, in records
    for row in range(len(numbers)):
        number, count, claimed = wide(numbers[row]), 0, 0
        while number >= 0:
            slots[count] = state.nodes[number].cluster & _CLAIM_SLOTS - 1
            claimed |= claims[slots[count]]
            number, count = wide(found[row, count]) if count < found.shape[1] else -1, count + 1
        claimed = claimed or (2 if lead > 0 else 1)
        lanes[row], lead = claimed - 1, lead + (claimed == 1) - (claimed == 2)
        for k in range(count):
            claims[slots[k]] = claimed


@kernel
def _lend(state: Clustering, side: Clustering) -> None:
    for k in range(len(state.counters)):
        side.counters[k] = state.counters[k]
    side.counters[FREE], side.counters[LOG_LENGTH] = -1, 0
    for _ in range(SPARE_CLUSTERS):
        slot = new_cluster(state)
        state.clusters[slot].head, side.counters[FREE] = side.counters[FREE], slot
    state.counters[ENTITIES] = side.counters[ENTITIES]


@kernel
def _take_back(state: Clustering, side: Clustering, entities_before: int) -> None:
    counters, slot = state.counters, side.counters[FREE]
    counters[ENTITIES] += side.counters[ENTITIES] - entities_before
    while slot >= 0:
        following = wide(state.clusters[slot].head)
        state.clusters[slot].head, counters[FREE] = counters[FREE], slot
        slot = following
    for k in range(side.counters[LOG_LENGTH]):
        state.log[counters[LOG_LENGTH]] = side.log[k]
        counters[LOG_LENGTH] += 1


class SideLane:
    """The second thread's view of the clustering: a log, counters and free clusters of its own."""

    def __init__(self) -> None:
        self._log, self._entities = np.zeros(0, np.int32), 0
        self._counters = np.zeros(64, np.int64)  # so long that no other array shares its cache line

    def open(self, state: Clustering) -> Clustering:
        self._log, self._entities = grown(self._log, len(state.log)), int(state.counters[ENTITIES])
        side = state._replace(log=self._log, counters=self._counters[16 : 16 + len(state.counters)])
        _lend(state, side)
        return side

    def close(self, state: Clustering, side: Clustering) -> None:
        _take_back(state, side, self._entities)
