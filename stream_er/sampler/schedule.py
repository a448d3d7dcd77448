"""Runs the sampler over the records that a batch touched, and over those they disturb."""

from typing import NamedTuple

import numpy as np

from stream_er.config import Settings
from stream_er.match.candidates import LEAST_SHARE, Ballot, Effort, effort_for, new_ballot
from stream_er.match.working_set import WorkingSet
from stream_er.model.score import Model
from stream_er.runtime.kernels import Array
from stream_er.runtime.number_sets import union, without
from stream_er.runtime.threads import Threads
from stream_er.sampler.clusters import (
    ANNOUNCE,
    BRIDGE,
    EDITED,
    ENTITIES,
    LOG_LENGTH,
    QUEUED,
    TICK,
    members,
    new_clustering,
    set_apart,
    with_capacity,
)
from stream_er.sampler.lanes import Divider, Lanes, lanes_for, one_lane
from stream_er.sampler.neighbourhood import Workspace, new_workspace
from stream_er.sampler.optimizer import Optimizer
from stream_er.sampler.placement import Pass, place
from stream_er.sampler.scorer import WORK, Scorer, begin_epoch, new_scorer
from stream_er.sampler.survey import Survey, new_survey, survey
from stream_er.state.store import Store

SHORTLIST = 6
_CACHED_PAIRS = 1 << 14
PLAUSIBLE_NATS = -5.0
_CHUNK = 1024  # records surveyed together. With more, bursts of one entity stay in pieces
STEPS = 2  # proposals for each node of a neighbourhood
# Each binding is a schedule: how many rounds, and whether the sampler may move earlier records.
_BINDINGS = {"early": (1, False), "late": (1, True), "adjusted": (3, True)}
_REMOVALS_PER_REOPENING = 32
_REOPENED_WHOLE = 200


class _Scratch(NamedTuple):
    """What one thread works in."""

    ballot: Ballot
    scorer: Scorer
    space: Workspace


class Sampler:
    def __init__(self, store: Store, settings: Settings, threads: Threads) -> None:
        self.state = new_clustering()
        self.optimizer = Optimizer(store, settings.optimizer)
        self._settings, self._threads, self._divider = settings, threads, Divider()
        self._sampled = np.zeros(1 << 16, np.int64)
        self._scratch = [
            _Scratch(new_ballot(), new_scorer(_CACHED_PAIRS), new_workspace(self._sampled))
            for _ in range(threads.count)
        ]
        self._epoch = 0

    @property
    def entities(self) -> int:
        return int(self.state.counters[ENTITIES])

    def sizes(self, numbers: Array) -> Array:
        """The size of each record's entity."""
        return self.state.clusters["size"][self.state.nodes["cluster"][numbers]].astype(np.int64)

    def take_work(self) -> dict[str, int]:
        """The work counted since the last call."""
        work = np.zeros(len(WORK), np.int64)
        for own in self._scratch:
            work += own.scorer.work
            own.scorer.work[:] = 0
        return dict(zip(WORK, work.tolist(), strict=True))

    def unsettle(self) -> None:
        """Have large entities sampled again, though they have not grown."""
        self._sampled[:] = 0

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
            slots = union(slots)
            slots = slots[
                clusters["removals"][slots] >= clusters["size"][slots] / _REMOVALS_PER_REOPENING
            ]
            clusters["removals"][slots] = 0
            fellows = without(members(self.state, slots), leaving)
        set_apart(self.state, removed, False)
        set_apart(self.state, edited, True)
        self.part(fellows)
        nodes["flags"][edited] |= ANNOUNCE | EDITED
        return fellows

    def reopen(self, numbers: Array) -> Array:
        """Start these records alone, and their fellows too where the entity is small."""
        nodes, clusters = self.state.nodes, self.state.clusters
        slots = union(nodes["cluster"][numbers])
        small = slots[clusters["size"][slots] <= _REOPENED_WHOLE]
        fellows = without(members(self.state, small), numbers)
        set_apart(self.state, numbers, True)
        self.part(fellows)
        return np.concatenate([numbers, fellows, numbers])

    def part(self, numbers: Array) -> None:
        """Start these records alone."""
        set_apart(self.state, numbers[::-1].copy(), True)

    def candidates(
        self,
        held: WorkingSet,
        model: Model,
        numbers: Array,
        width: int,
        least: float,
        thorough: bool = False,
        patient: bool = False,
        by_entity: bool = True,
    ) -> Survey:
        """Each record's best candidates."""
        effort = self._effort(held, False)
        if patient:  # a row that is looked up gets no second chance, as a stored record does
            effort = effort._replace(
                postings=max(effort.postings, 200), per_key=max(effort.per_key, 25), least_share=0.2
            )
        if thorough:  # a query has few keys, and they may be common ones
            effort = effort._replace(
                postings=1000, per_key=1 << 20, candidates=width, least_share=0.0
            )
        if not by_entity:  # so that what is found does not depend on the clustering
            effort = effort._replace(per_entity=width, least_share=LEAST_SHARE, candidates=width)
        out = new_survey(len(numbers), width, least, False)
        self._begin_epoch(held, model)
        self._survey(held, model, numbers, effort, out)
        return out

    def outlooks(
        self, held: WorkingSet, model: Model, numbers: Array, least: float = PLAUSIBLE_NATS
    ) -> Survey:
        """How each record stands with its own entity and with its candidates'. Moves nothing."""
        self._begin_epoch(held, model)
        return self._outlooks(held, model, numbers, False, least)

    def _outlooks(
        self,
        held: WorkingSet,
        model: Model,
        numbers: Array,
        new: bool,
        least: float = PLAUSIBLE_NATS,
    ) -> Survey:
        out = new_survey(len(numbers), SHORTLIST, least, True)
        self._survey(held, model, numbers, self._effort(held, new), out)
        return out

    def _effort(self, held: WorkingSet, new: bool) -> Effort:
        return effort_for(self.entities, held.size, self._settings.index.candidates, new)

    def _begin_epoch(self, held: WorkingSet, model: Model) -> None:
        self._epoch += 1
        for own in self._scratch:
            begin_epoch(own.scorer, held.corpus, model)

    def _survey(
        self, held: WorkingSet, model: Model, numbers: Array, effort: Effort, out: Survey
    ) -> None:
        shared = held.corpus, held.index, model, self.state, self.optimizer.policy, numbers, effort
        turns = np.zeros(1, np.int64)

        def run(thread: int) -> None:
            survey(*shared, self._scratch[thread].ballot, self._scratch[thread].scorer, out, turns)

        self._threads.together(run, self._threads.worth(len(numbers)))

    def place(
        self,
        held: WorkingSet,
        model: Model,
        numbers: Array,
        new: bool = False,
        steps: int = STEPS,
    ) -> None:
        """Place the records in order."""
        if not len(numbers):
            return
        nodes, settings = self.state.nodes, self._settings
        rounds, samples = _BINDINGS[settings.decay.binding]
        if not samples:
            in_time = numbers[np.argsort(held.corpus.records["time"][numbers], kind="stable")]
            numbers, new = in_time, new and np.array_equal(in_time, numbers)
        self._begin_epoch(held, model)
        for rounds_left in reversed(range(rounds)):
            seed = settings.seed & 0xFFFFFFFF
            schedule = Pass(self._epoch, seed, steps * samples, rounds_left > 0, not samples)
            for start in range(0, len(numbers), _CHUNK):
                chunk = numbers[start : start + _CHUNK]
                if settings.optimizer.plan == "baseline":
                    self._propose_uniformly(held, model, chunk, schedule)
                    continue
                out = self._outlooks(held, model, chunk, new)
                if not samples:
                    _prefer_earlier(out, chunk, held.corpus.records["time"], self.sizes(chunk) == 1)
                self._apply(held, model, chunk, out, schedule)
            log = self.state.log[: self.state.counters[LOG_LENGTH]]
            numbers, new = np.sort(log[nodes["flags"][log] & QUEUED > 0]), False
            if not len(numbers):
                return
            nodes["flags"][numbers] &= ~QUEUED

    def compile(self, held: WorkingSet, model: Model) -> None:
        """Run the kernels on no records."""
        nothing, self.state = np.zeros(0, np.int32), with_capacity(self.state, 0)
        out = self._outlooks(held, model, nothing, False)
        self._apply(held, model, nothing, out, Pass(0, 0, 0, False))
        lanes = self._divider.open(self.state, nothing, out.records)
        self._divider.close(self.state, lanes, self._sampled)

    def _apply(
        self, held: WorkingSet, model: Model, chunk: Array, out: Survey, schedule: Pass
    ) -> None:
        state, rows = self.state, np.arange(len(chunk))
        state.counters[TICK] += 1

        def place_in(lanes: Lanes) -> None:
            def run(thread: int) -> None:
                _, scorer, space = self._scratch[thread]
                shared = held.corpus, model, state, self.optimizer.policy
                place(*shared, scorer, space, chunk, out, lanes, schedule)

            self._threads.together(run, len(lanes.lanes))

        if lanes_for(len(chunk)) > 1:
            lanes = self._divider.open(state, chunk, out.records)
            place_in(lanes)
            rows = self._divider.close(state, lanes, self._sampled)
        if len(rows) or not len(chunk):
            place_in(one_lane(state, rows, self._sampled))
        self.optimizer.learn(out.lessons)

    def _propose_uniformly(
        self, held: WorkingSet, model: Model, chunk: Array, schedule: Pass
    ) -> None:
        """The baseline: each record is offered entities drawn at random, with no index."""
        random = np.random.default_rng([schedule.seed, schedule.epoch, chunk[0]])
        live = np.flatnonzero(self.state.nodes["cluster"] >= 0)
        for _ in range(self._settings.index.candidates):
            out = new_survey(len(chunk), SHORTLIST, PLAUSIBLE_NATS, True)
            out.records[:, 0] = random.choice(live, len(chunk))
            self._apply(held, model, chunk, out, schedule._replace(steps=0))


def _prefer_earlier(out: Survey, numbers: Array, times: Array, alone: Array) -> None:
    """Early binding joins what exists: a lone record with an earlier match sees no later one."""
    when, own = (np.nan_to_num(times[some], nan=np.inf) for some in (out.records, numbers[:, None]))
    later = (when > own) | ((when == own) & (out.records > numbers[:, None])) | (out.records < 0)
    later &= (~later & (out.odds > 0)).any(axis=1, keepdims=True) & alone[:, None]
    order = np.argsort(later, axis=1, kind="stable")
    out.records[:] = np.take_along_axis(np.where(later, -1, out.records), order, axis=1)
    out.odds[:], out.outlooks["known"] = np.take_along_axis(out.odds, order, axis=1), False
