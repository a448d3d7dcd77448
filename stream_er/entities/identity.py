"""Stable ids: after a batch, decide which cluster carries which id.

An id follows the largest part of its entity. Where several ids meet, the one that brings most
records stays, the older in a tie, and the others retire. Only an undo brings one back.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stream_er.runtime.kernels import Array
from stream_er.runtime.number_sets import union, without
from stream_er.sampler.clusters import (
    ANNOUNCE,
    EDITED,
    LOG_LENGTH,
    LOGGED,
    Clustering,
    members,
)


class Outcome(NamedTuple):
    """What a batch did to the entities."""

    stored: Array  # the records whose placement must be written
    announced: Array  # the records whose assignment must be published
    slots: Array  # the clusters whose entity changed
    fresh: Array  # for each of those, whether its id is new
    split_from: Array  # for each of those, the id that a new entity came out of, or 0
    retired: Array  # rows of (id, last version, survivor)
    deleted: Array
    relocated: Array  # the clusters that carry another id than before
    forgotten: Sequence[int] = ()  # ids that retired so long ago that they now lead nowhere


class Claim(NamedTuple):
    """A cluster that is to have an earlier id again."""

    slot: int
    id: int
    retired_version: int | None  # None if the id is not retired


def _firsts(groups: Array, *ranks: Array) -> Array:
    """In each group, the position of the least by the ranks, the first rank deciding first."""
    if len(groups) < 2:
        return np.arange(len(groups))
    order = np.lexsort((*ranks[::-1], groups))
    leads = np.ones(len(order), bool)
    leads[1:] = groups[order[1:]] != groups[order[:-1]]
    return order[leads]


def mark_edited(state: Clustering, numbers: Array) -> None:
    """Have the batch count these records' entities as changed."""
    flags, logged = state.nodes["flags"], state.counters[LOG_LENGTH]
    numbers = numbers[np.unique(state.nodes["cluster"][numbers], return_index=True)[1]]
    new = numbers[flags[numbers] & LOGGED == 0]
    state.log[logged : logged + len(new)] = new
    state.counters[LOG_LENGTH] += len(new)
    flags[numbers] |= LOGGED | EDITED


def assign_ids(state: Clustering, next_id: int, claims: Sequence[Claim] = ()) -> Outcome:
    nodes, clusters = state.nodes, state.clusters
    ids, versions, sizes = clusters["id"], clusters["version"], clusters["size"]
    log = np.sort(state.log[: state.counters[LOG_LENGTH]])
    was, now, flags = nodes["published"][log], nodes["cluster"][log], nodes["flags"][log]
    moved, edited = was != now, flags & EDITED > 0
    both = np.concatenate([was[moved | edited], now[moved | edited]])
    touched = union(both[both >= 0])
    old_sizes, old_ids = clusters["published_size"][touched], ids[touched]
    ids_before = np.where(was >= 0, ids[was], 0)

    # Parts: how many records went from each old cluster to each new one, by place in `touched`.
    left = np.searchsorted(touched, was[moved & (was >= 0)])
    stayed = old_sizes - np.bincount(left, minlength=len(touched))
    arrived = now[moved & (was >= 0)]
    routes = left[arrived >= 0] << 32 | np.searchsorted(touched, arrived[arrived >= 0])
    routes, counts = np.unique(routes, return_counts=True)
    homes = np.flatnonzero(stayed)
    origin, target = (
        np.concatenate([homes, routes >> 32]),
        np.concatenate([homes, routes & 0xFFFFFFFF]),
    )
    counts = np.concatenate([stayed[homes], counts])

    heirs = _firsts(origin, -counts)
    kept = heirs[_firsts(target[heirs], -counts[heirs], old_ids[origin[heirs]])]
    new_ids, new_versions = np.zeros(len(touched), np.int64), np.zeros(len(touched), np.int64)
    new_ids[target[kept]] = old_ids[origin[kept]]
    new_versions[target[kept]] = versions[touched[origin[kept]]]
    alive = sizes[touched] > 0
    claimed, revived = np.zeros((2, len(touched)), bool)
    for slot, wanted, version in claims:
        holder = touched[(old_ids == wanted) & (old_sizes > 0)]
        here = touched == slot
        if here.any() and wanted not in new_ids[here] and (len(holder) or version is not None):
            new_versions[new_ids == wanted] = new_ids[new_ids == wanted] = 0
            new_ids[here], new_versions[here] = wanted, version or versions[holder[0]]
            claimed[here], revived[here] = True, version is not None
    fresh = alive & (new_ids == 0)
    new_ids[fresh] = next_id + np.arange(fresh.sum())
    fresh |= revived

    changed = alive.copy()
    whole = (counts[kept] == old_sizes[origin[kept]]) & (
        counts[kept] == sizes[touched[target[kept]]]
    )
    changed[target[kept[whole]]] = False
    changed[np.searchsorted(touched, now[edited & (now >= 0)])] = True
    changed |= claimed | fresh
    split_from = np.zeros(len(touched), np.int64)
    largest = _firsts(target, -counts)
    split_from[target[largest]] = old_ids[origin[largest]]
    lost = heirs[new_ids[target[heirs]] != old_ids[origin[heirs]]]
    lost = lost[~np.isin(old_ids[origin[lost]], new_ids)] if claims else lost
    last_versions = versions[touched[origin[lost]]] + 1
    retired = np.column_stack([old_ids[origin[lost]], last_versions, new_ids[target[lost]]])
    emptied = old_sizes > 0
    emptied[origin] = False

    ids[touched], versions[touched] = new_ids, new_versions + changed
    clusters["published_size"][touched] = sizes[touched]
    nodes["published"][log], nodes["flags"][log] = now, flags & ~(LOGGED | ANNOUNCE | EDITED)
    state.counters[LOG_LENGTH] = 0

    differs = ids_before != np.where(now >= 0, ids[now], 0)
    announced, stored = log[differs | ((flags & ANNOUNCE > 0) & (now >= 0))], log
    if len(renamed := touched[(stayed > 0) & (new_ids != old_ids)]):
        everyone = members(state, renamed)
        announced, stored = union(announced, everyone), union(stored, everyone)
    # Some record must carry each entity's version to the disk.
    stored = union(stored, clusters["head"][without(touched[alive], now)])
    split_from[~fresh] = 0
    return Outcome(
        stored,
        announced,
        touched[changed],
        fresh[changed],
        split_from[changed],
        retired,
        old_ids[emptied],
        touched[alive & (new_ids != old_ids)],
    )
