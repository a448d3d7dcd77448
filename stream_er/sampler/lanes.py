"""Placing records on many threads at once, in lanes whose entities no other lane touches.

The lanes depend on the records alone. Threads take them one by one, so their number does not show.
"""

from typing import NamedTuple

import numpy as np

from stream_er.runtime.kernels import Array, inlined, inner, kernel, prefetch, wide
from stream_er.sampler.clusters import (
    ENTITIES,
    FREE,
    LOG_LENGTH,
    MOST_LANES,
    SPARE_CLUSTERS,
    TICK,
    Clustering,
    new_cluster,
)

_ROWS_IN_LANE = 64
_DIVIDED_FROM = 256  # rows
_RECENT_SLOTS = 1 << 8
_COUNTERS = 16  # so many that no two lanes share a cache line
_SPARE = _COUNTERS // 2  # the counter of its free clusters
LANE = np.dtype(
    [
        ("start", "i8"),  # its first place in `Lanes.rows`
        ("end", "i8"),
        ("done", "i8"),  # how many of its rows have been placed
        ("log", "i8"),  # where its part of the log begins
        ("most_entities", "i8"),  # that its counters may show before its free clusters run out
    ]
)


class Lanes(NamedTuple):
    """Each lane has a log, counters and free clusters of its own."""

    lanes: Array
    rows: Array  # of the survey, lane after lane
    log: Array
    counters: Array
    recent: Array  # for each lane, digests of the neighbourhoods that it has sampled
    taken: Array  # one number: how many lanes the threads have taken


def one_lane(state: Clustering, rows: Array, sampled: Array) -> Lanes:
    """A lane that works on the clustering itself."""
    lane = np.array([(0, len(rows), 0, 0, 1 << 31)], LANE)
    return Lanes(lane, rows, state.log, state.counters[None], sampled[None], np.zeros(1, np.int64))


def lanes_for(rows: int) -> int:
    return min(rows // _ROWS_IN_LANE, MOST_LANES) if rows >= _DIVIDED_FROM else 1


@inlined
def _first_of(earlier: Array, row: int) -> int:
    while earlier[row] != row:
        earlier[row] = earlier[earlier[row]]
        row = earlier[row]
    return row


@inner
def _group(state: Clustering, numbers: Array, found: Array, claims: Array, groups: Array) -> None:
    """Group the rows that have an entity in common, their own or a candidate's.

    `groups` gets each row's first fellow, and the size of the entities that it met first.
    """
    earlier, records, mask = groups[0], groups[1], len(claims) - 1
    for row in range(len(numbers)):
        for k in range(2):
            prefetch(state.nodes, wide(found[min(row + 16, len(numbers) - 1), k]))
        soon = max(found[min(row + 8, len(numbers) - 1), 0], 0)
        prefetch(state.clusters, wide(state.nodes[soon].cluster))
        number, count, earlier[row] = wide(numbers[row]), 0, row
        while number >= 0:
            slot = wide(state.nodes[number].cluster)
            place = slot * 40503 & mask
            while claims[place, 0] and claims[place, 0] != slot + 1:
                place = place + 1 & mask
            if claims[place, 0]:
                one, other = _first_of(earlier, row), _first_of(earlier, wide(claims[place, 1]))
                earlier[max(one, other)] = min(one, other)
            else:
                claims[place, 0], claims[place, 1] = slot + 1, row
                records[row] += state.clusters[slot].size
            number, count = wide(found[row, count]) if count < found.shape[1] else -1, count + 1
    for row in range(len(numbers)):
        earlier[row] = earlier[earlier[row]]


@inner
def _restock(state: Clustering, own: Array, spare: int) -> None:
    """A lane has so many free clusters. Leave it SPARE_CLUSTERS."""
    counters, entities = state.counters, state.counters[ENTITIES]
    for _ in range(spare, SPARE_CLUSTERS):
        slot = new_cluster(state)
        state.clusters[slot].head, own[FREE] = own[FREE], slot
    for _ in range(SPARE_CLUSTERS, spare):
        slot = own[FREE]
        own[FREE] = state.clusters[slot].head
        state.clusters[slot].head, counters[FREE] = counters[FREE], slot
    counters[ENTITIES], own[_SPARE] = entities, SPARE_CLUSTERS


@kernel
def _open(
    state: Clustering, numbers: Array, found: Array, claims: Array, groups: Array, out: Lanes
) -> None:
    """Groups fill one lane after another, so neighbouring rows mostly stay together."""
    _group(state, numbers, found, claims, groups)
    firsts, records, sizes, lanes = groups[0], groups[1], groups[2], out.lanes
    for row in range(len(numbers)):
        sizes[firsts[row]] += 1
    lane_of, dealt = sizes, 0
    for row in range(len(numbers)):
        if firsts[row] == row:
            lane_of[row], dealt = dealt * len(lanes) // len(numbers), dealt + sizes[row]
        lanes[lane_of[firsts[row]]].end += 1
        lanes[lane_of[firsts[row]]].log += records[row]
    rows = logged = 0
    for k in range(len(lanes)):
        lane, own = lanes[k], out.counters[k]
        lane.start, lane.end, rows = rows, rows, rows + lane.end
        lane.log, logged = logged, logged + lane.log
        lane.most_entities = state.counters[ENTITIES] + SPARE_CLUSTERS
        _restock(state, own, own[_SPARE])
        own[ENTITIES], own[TICK], own[LOG_LENGTH] = (
            state.counters[ENTITIES],
            state.counters[TICK],
            0,
        )
    for row in range(len(numbers)):
        lane = lanes[lane_of[firsts[row]]]
        out.rows[lane.end] = row
        lane.end += 1


@kernel
def _close(state: Clustering, lanes: Lanes, sampled: Array, left: Array) -> int:
    counters, entities, count = state.counters, state.counters[ENTITIES], 0
    for number in range(len(lanes.lanes)):
        lane, own, recent = lanes.lanes[number], lanes.counters[number], lanes.recent[number]
        counters[ENTITIES] += own[ENTITIES] - entities
        _restock(state, own, own[_SPARE] + entities - own[ENTITIES])
        for k in range(own[LOG_LENGTH]):
            state.log[counters[LOG_LENGTH] + k] = lanes.log[lane.log + k]
        counters[LOG_LENGTH] += own[LOG_LENGTH]
        for k in range(_RECENT_SLOTS):
            if recent[k]:
                sampled[recent[k] % len(sampled)], recent[k] = recent[k], 0
        for k in range(lane.start + lane.done, lane.end):
            left[count], count = lanes.rows[k], count + 1
    return count


class Divider:
    """Whatever touches an entity is done in the order of the records, as on one thread."""

    def __init__(self) -> None:
        self._recent = np.zeros((MOST_LANES, _RECENT_SLOTS), np.int64)
        self._counters = np.zeros((MOST_LANES, _COUNTERS), np.int64)
        self._counters[:, FREE] = -1

    def open(self, state: Clustering, numbers: Array, found: Array) -> Lanes:
        """`found` has each record's candidates."""
        met = len(numbers) + int(np.count_nonzero(found >= 0))
        claims, groups = (
            np.zeros((2 << met.bit_length(), 2), np.int32),
            np.zeros((3, len(numbers)), int),
        )
        lanes, rows = np.zeros(lanes_for(len(numbers)), LANE), np.empty(len(numbers), np.int64)
        out = Lanes(lanes, rows, state.log, self._counters, self._recent, np.zeros(1, np.int64))
        _open(state, numbers, found, claims, groups, out)
        return out._replace(log=np.empty(groups[1].sum(), np.int32))  # for every record they meet

    def close(self, state: Clustering, lanes: Lanes, sampled: Array) -> Array:
        """Returns the rows that are left because their lane ran out of free clusters."""
        left = np.empty_like(lanes.rows)
        return np.sort(left[: _close(state, lanes, sampled, left)])
