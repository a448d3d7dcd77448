"""Runs the sampler over the records that a batch touched, and over those they disturb."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from stream_er.config import Settings
from stream_er.kernels import Array
from stream_er.match.candidates import effort_for, new_ballot
from stream_er.match.compare import new_comparison
from stream_er.match.working_set import WorkingSet
from stream_er.sampler.clusters import (
    ANNOUNCE,
    BRIDGE,
    EDITED,
    ENTITIES,
    JUDGED,
    LOG_LENGTH,
    QUEUED,
    members,
    new_clustering,
    set_apart,
)
from stream_er.sampler.neighbourhood import COMPARISONS, new_workspace
from stream_er.sampler.placement import Pass, Shortlist, place, shortlist
from stream_er.sampler.score import Model

SHORTLIST = 6
PLAUSIBLE_NATS = -5.0
_CHUNK = 2048
_ROUNDS = 3
_SHARED_FROM = 64  # records; fewer are not worth waking another thread
_REMOVALS_PER_REOPENING = 32
_REOPENED_WHOLE = 200


class Sampler:
    def __init__(self, settings: Settings) -> None:
        self.state = new_clustering()
        self.space = new_workspace()
        self._settings = settings
        self._spaces = [(new_ballot(), new_comparison()) for _ in range(2)]
        self._helper = ThreadPoolExecutor(1)
        self._epoch = 0

    @property
    def entities(self) -> int:
        return int(self.state.counters[ENTITIES])

    def sizes(self, numbers: Array) -> Array:
        """The size of each record's entity."""
        return self.state.clusters["size"][self.state.nodes["cluster"][numbers]].astype(np.int64)

    def close(self) -> None:
        self._helper.shutdown()

    def next_epoch(self) -> int:
        self._epoch += 1
        return self._epoch

    def admit(self, edited: Array, removed: Array) -> Array:
        """Start changed records alone and take removed ones out.

        Returns their former fellows, who start alone too, since what joined them may be gone. A
        large entity is reopened only when it has lost a bridge or a fair share of its records.
        """
        nodes, clusters = self.state.nodes, self.state.clusters
        leaving = np.concatenate([edited, removed])
        leaving = leaving[nodes["cluster"][leaving] >= 0]
        fellows = leaving[:0]
        if len(leaving):
            slots = nodes["cluster"][leaving]
            weights = np.where(nodes["flags"][leaving] & BRIDGE, clusters["size"][slots], 1)
            np.add.at(clusters["removals"], slots, weights)
            slots = np.unique(slots)
            slots = slots[
                clusters["removals"][slots] >= clusters["size"][slots] / _REMOVALS_PER_REOPENING
            ]
            clusters["removals"][slots] = 0
            fellows = np.setdiff1d(members(self.state, slots), leaving)
        set_apart(self.state, removed, False)
        set_apart(self.state, edited, True)
        set_apart(self.state, fellows[::-1].copy(), True)
        nodes["flags"][edited] |= ANNOUNCE | EDITED
        return fellows

    def reopen(self, numbers: Array) -> Array:
        """Start these records alone, and the others of their entities too, where those are small."""
        nodes, clusters = self.state.nodes, self.state.clusters
        slots = np.unique(nodes["cluster"][numbers])
        small = slots[clusters["size"][slots] <= _REOPENED_WHOLE]
        fellows = np.setdiff1d(members(self.state, small), numbers)
        set_apart(self.state, numbers, True)
        set_apart(self.state, fellows[::-1].copy(), True)
        return np.concatenate([numbers, fellows, numbers])

    def candidates(
        self,
        held: WorkingSet,
        model: Model,
        numbers: Array,
        width: int,
        least: float,
        *,
        new: bool = False,
        thorough: bool = False,
    ) -> Shortlist:
        """Each record's best candidates, found on two threads."""
        records = np.empty((len(numbers), width), np.int32)
        odds, nodes = np.empty(records.shape, np.float32), self.state.nodes
        effort = effort_for(self.entities, self._settings.index.candidates, new)
        if thorough:  # a query has few keys, and they may be common ones
            effort = effort._replace(postings=1000, per_key=1 << 20, candidates=width)

        def run(thread: int, rows: slice) -> int:
            out, space = Shortlist(records[rows], odds[rows], least), self._spaces[thread]
            return shortlist(
                held.corpus, held.index, model, nodes, numbers[rows], effort, space, out
            )

        half = len(numbers) // 2 if len(numbers) >= _SHARED_FROM else 0
        other = self._helper.submit(run, 1, slice(half)) if half else None
        comparisons = run(0, slice(half, None))
        self.space.work[COMPARISONS] += comparisons + (other.result() if other else 0)
        return Shortlist(records, odds, least)

    def place(
        self,
        held: WorkingSet,
        model: Model,
        numbers: Array,
        partners: Callable[[int], list[int]],
        new: bool = False,
    ) -> None:
        """Place the records in order. `partners` gives those judged to be the same as one."""
        nodes, epoch = self.state.nodes, self.next_epoch()
        for rounds_left in reversed(range(_ROUNDS)):
            schedule = Pass(epoch, self._settings.seed & 0xFFFFFFFF, True, rounds_left > 0)
            for start in range(0, len(numbers), _CHUNK):
                chunk = numbers[start : start + _CHUNK]
                found = self.candidates(
                    held, model, chunk, SHORTLIST, PLAUSIBLE_NATS, new=new
                ).records
                for row in np.flatnonzero(nodes["flags"][chunk] & JUDGED).tolist():
                    found[row] = [*partners(int(chunk[row])), *found[row].tolist()][:SHORTLIST]
                place(held.corpus, model, self.state, self.space, chunk, found, schedule)
            log = self.state.log[: self.state.counters[LOG_LENGTH]]
            numbers, new = np.sort(log[nodes["flags"][log] & QUEUED > 0]), False
            if not len(numbers):
                return
            nodes["flags"][numbers] &= ~QUEUED
