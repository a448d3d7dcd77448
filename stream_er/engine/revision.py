"""Looking again: as the stream grows, count and learn anew, and revisit earlier decisions.

A revision is due when a fixed share of the state has changed, so its cost for each record is
constant. That of a large state is spread over batches, and what a batch cannot afford to revisit
waits in a backlog.
"""

import hashlib
import math

import msgspec
import numpy as np

from stream_er.engine.learning import learn_from_rows, learn_from_sizes
from stream_er.engine.parts import Engine
from stream_er.engine.spreading import STEP_RECORDS, Steps, revision_steps
from stream_er.records import Fields
from stream_er.runtime.kernels import Array
from stream_er.runtime.number_sets import union, without
from stream_er.sampler.clusters import SETTLED, members
from stream_er.sampler.schedule import STEPS
from stream_er.schema.align import Match

REVISION_KEY = b"revision"
REVISITS_AT_ONCE = 60_000  # records: what one revision can afford to place again
SAMPLE_ROWS = 300
_DOUBTFUL = 0.9
_EVERYTHING = 1 << 31
_LEAST_REVISITS = 500  # that any batch may spend
_MATCHES_FOR_SCHEMA = 100
_SETTLED_AT = 250_000  # records
_SPREAD_FROM = 10_000  # records
_READS_FOR_A_CHANGE = 48  # what a batch spends on a revision that is under way
_FOCUSED_MEMBERS, _ATTENDED_MEMBERS = 1000, 64  # when asked, and in each batch


class Progress(msgspec.Struct):
    size: int = 0  # of the state at the last revision
    changes: int = 0  # since then
    backlog_from: int | None = None  # the record number that revisits have reached
    started_at: int = 0  # the size at which the state was last resolved from the start
    since_start: int = 0  # changes since then
    settings: str = ""  # a digest of the settings that decide how records match


class Reviser:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._stored = engine, engine.store.get(REVISION_KEY) or b"{}"
        self._progress = progress = msgspec.json.decode(self._stored, type=Progress)
        self.backlog = np.zeros(0, np.int32)
        self._steps: Steps | None = None  # of a revision that is under way
        self._began_at = 0, 0  # its state's size, and the changes that it answers
        if progress.backlog_from is not None:
            self.backlog = self._worth_revisiting(self.backlog)
            self.backlog = self.backlog[self.backlog >= progress.backlog_from]
        settings = hashlib.sha256(engine.settings.of_matching()).hexdigest()[:16]
        if progress.settings != settings and engine.records.count:
            engine.catalog.reconsider()
            self.backlog = engine.records.numbers()
        if progress.settings != settings or not engine.learner.is_stored:
            self._relearn()
        progress.settings = settings

    def _relearn(self) -> None:
        """The stored model is of other settings, or of the first release, or there is none."""
        engine, progress = self._engine, self._progress
        if not engine.learner.is_stored:
            learn_from_rows(engine, placed=True)
        if progress.settings and engine.learner.learned.pair_odds is not None:
            progress.changes = progress.since_start = engine.records.count

    def follow_schema(self, examples: Array, with_matches: bool = False) -> bool:
        """Infer the schema from samples. Returns whether every record was encoded again."""
        engine, records = self._engine, self._engine.records
        numbers = records.numbers()
        origins, examples = records.directory.sources(numbers), np.intersect1d(examples, numbers)

        def sample_of(source: int) -> list[Fields]:
            own = numbers[origins == source]
            spread = own[np.linspace(0, len(own) - 1, min(len(own), SAMPLE_ROWS)).astype(int)]
            shown = examples[records.directory.sources(examples) == source][:SAMPLE_ROWS]
            return records.fields(union(spread, shown))

        edition, plan = engine.catalog.edition, engine.held.plan
        if engine.catalog.infer(sample_of, self._matches(numbers) if with_matches else []):
            engine.encode_all(records.blocks())
            self.backlog = numbers
            return True
        plan.update(engine.catalog.sources, len(plan.steps) * (engine.catalog.edition == edition))
        engine.learner.follow(plan.attributes)
        engine.update_model()
        return False

    def _matches(self, numbers: Array) -> list[Match]:
        """Some pairs of records of different sources that are one entity."""
        records, state = self._engine.records, self._engine.sampler.state
        heads = state.clusters["head"][state.nodes["cluster"][numbers]]
        across = np.flatnonzero(
            records.directory.sources(numbers) != records.directory.sources(heads)
        )
        across = across[:: len(across) // _MATCHES_FOR_SCHEMA + 1]
        sides = [
            zip(records.source_names(side), records.fields(side), strict=True)
            for side in (numbers[across], heads[across])
        ]
        return list(zip(*sides, strict=True))

    def is_due(self, changes: int) -> bool:
        """Note a batch's changes, and say whether a revision is to follow.

        The larger the state, the less its model moves, so the share that must change grows to all.
        """
        progress = self._progress
        progress.changes, progress.since_start = (
            progress.changes + changes,
            progress.since_start + changes,
        )
        return self.changes_left == 0 and not self._steps

    @property
    def changes_left(self) -> int:
        """Until the next revision. It stays 0 while one is under way."""
        progress = self._progress
        share = min(0.25 + progress.size / (2 * REVISITS_AT_ONCE), 1.0)
        return max(int(share * progress.size) + 1 - progress.changes, 0)

    @property
    def is_busy(self) -> bool:
        """Whether later batches have work to do even if they are empty."""
        return bool(self._steps or len(self.backlog))

    @property
    def is_behind(self) -> bool:
        """Whether a revision at the end of a stream would be worth its cost."""
        progress = self._progress
        changes = progress.since_start if self._is_affordable else progress.changes
        # The model of a large state has settled, so there the end of a stream is no occasion.
        share = max(progress.size / (20 * REVISITS_AT_ONCE), progress.size / _SETTLED_AT - 1)
        return changes > min(share, 1.0) * progress.size

    @property
    def _is_affordable(self) -> bool:
        return self._engine.records.count <= REVISITS_AT_ONCE

    def would_start_over(self, batch: int) -> bool:
        """Whether the revision that is due should forget the entities and resolve all records anew.

        A stream meets each name's first bearer alone, and decides much while it knows little.
        """
        grown = self._progress.since_start > self._progress.started_at
        return grown and self._engine.records.count <= max(REVISITS_AT_ONCE, 1.2 * batch)

    def start_over(self) -> None:
        """Place every record as if all had come in one batch. What survives keeps its id."""
        engine, numbers = self._engine, self._engine.records.numbers()
        self._progress.started_at, self._progress.since_start = len(numbers), 0
        for with_matches in (False, True):
            if with_matches and not self._follow_matches():
                break
            engine.sampler.part(numbers)
            if engine.settings.ftrl.learn:
                engine.learner.unlearn()
            engine.recount(unplaced=numbers)
            learn_from_rows(engine, placed=False)
            engine.place(numbers, new=True, steps=0)
        self.backlog = numbers[:0]

    def _follow_matches(self) -> bool:
        """Align the sources' fields by the records that match. Returns whether that changed any."""
        several = len(self._engine.catalog.sources) > 1
        return several and self.follow_schema(self.backlog[:0], with_matches=True)

    def revise(self, changes: int) -> None:
        """Count and learn anew, and revisit what that may have changed, after so many changes."""
        engine, progress = self._engine, self._progress
        started_over, size = progress.since_start == 0, engine.records.count
        if self._is_affordable and not started_over:
            self._follow_matches()
        is_spread = size > _SPREAD_FROM and not started_over and changes < _EVERYTHING
        reads = _reads_for(changes) if is_spread else math.inf
        self._steps, self._began_at = revision_steps(engine, reads), (size, progress.changes)
        fell = self._take_steps(reads)
        self.revisit(changes if is_spread else max(4 * changes, size * started_over))
        if started_over:  # only now do the entities' sizes say much
            learn_from_sizes(engine)
            self._reconsider(fell, thorough=False)
            self.revisit(max(4 * changes, size))

    def go_on(self, changes: int) -> None:
        """Do the share of the work left over that falls to a batch of so many changes."""
        self._take_steps(_reads_for(changes))
        self.revisit(changes)

    def _take_steps(self, reads: float) -> Array:
        """If that ends the revision, returns the records whose weights fell much."""
        try:
            while self._steps and reads > 0:
                reads -= next(self._steps)
        except StopIteration as ended:
            self._steps, self._progress.size = None, self._began_at[0]
            self._progress.changes -= self._began_at[1]
            self._reconsider(ended.value)
            return np.asarray(ended.value)
        return self.backlog[:0]

    def _reconsider(self, fell: Array, thorough: bool = True) -> None:
        self.backlog = union(self.backlog, self._worth_revisiting(fell, thorough))
        self._engine.sampler.unsettle()

    def settle(self) -> None:
        """Catch up, at the end of a stream. A small state ends as one batch would have left it."""
        while self._steps:
            self.go_on(_EVERYTHING)
        if self.is_behind:
            if self._is_affordable:
                self.start_over()
            self.revise(_EVERYTHING)
        self.revisit(_EVERYTHING)

    def _worth_revisiting(self, fell: Array, thorough: bool = True) -> Array:
        numbers, state = self._engine.records.numbers(), self._engine.sampler.state
        if self._is_affordable:
            unsettled = state.nodes["flags"][numbers] & SETTLED == 0
            return numbers[thorough | unsettled]
        joined = fell[state.clusters["size"][state.nodes["cluster"][fell]] > 1]
        return union(numbers[state.nodes["confidence"][numbers] < _DOUBTFUL], joined)

    def revisit(self, budget: int) -> None:
        if len(self.backlog):
            count = max(budget, _LEAST_REVISITS)
            numbers, self.backlog = self.backlog[:count], self.backlog[count:]
            numbers = numbers[self._engine.records.live[numbers]]
            # An entity's records go together, since they need the same pairs.
            slots = self._engine.sampler.state.nodes["cluster"][numbers]
            self._engine.place(numbers[np.argsort(slots, kind="stable")])

    def note_judgements(self) -> None:
        """Judgements have taught the model, so what it decided before is worth another look."""
        self._progress.changes += 1
        self.backlog = union(self.backlog, self._worth_revisiting(self.backlog[:0]))

    def attend(self, watched: Array, edited: Array) -> None:
        """Focus on those of the watched records whose entities have new evidence."""
        slots, watched = self._engine.sampler.state.nodes["cluster"], watched[watched >= 0]
        if len(touched := watched[np.isin(slots[watched], slots[edited])]):
            self.focus(touched.astype(np.int32), _ATTENDED_MEMBERS)

    def focus(self, numbers: Array, most_members: int = _FOCUSED_MEMBERS) -> None:
        """Revisit these records' entities ahead of the backlog, with more proposals."""
        engine, state = self._engine, self._engine.sampler.state
        fellows = members(state, union(state.nodes["cluster"][numbers]), most_members)
        numbers = union(numbers, fellows)
        self.backlog = without(self.backlog, numbers)
        engine.sampler.unsettle()
        engine.place(numbers, steps=4 * STEPS)

    def save(self) -> None:
        self._progress.backlog_from = int(self.backlog[0]) if len(self.backlog) else None
        encoded = msgspec.json.encode(self._progress)
        if encoded != self._stored and (self._progress.size or self._progress.changes):
            self._engine.store.put(REVISION_KEY, encoded)
            self._stored = encoded


def _reads_for(changes: int) -> int:
    return STEP_RECORDS + _READS_FOR_A_CHANGE * changes
