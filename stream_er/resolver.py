"""The resolver. `stage` is the life of one batch; the rest feeds it and reads its results."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from stream_er.config import Settings
from stream_er.engine import messages, publishing
from stream_er.engine.feedback import take_feedback
from stream_er.engine.messages import Message
from stream_er.engine.parts import Engine
from stream_er.engine.publishing import AssignmentBlock, Changes, Entity
from stream_er.engine.republishing import Republisher
from stream_er.engine.retention import Retention
from stream_er.engine.revision import Reviser
from stream_er.engine.ruling import enforce_rules, follow_rules
from stream_er.errors import InputError, NotFoundError, StateError, StreamErError
from stream_er.ingest.changes import read_object
from stream_er.ingest.judgements import read_decision
from stream_er.ingest.names import check_source
from stream_er.ingest.unavailable import fill
from stream_er.inspection import decided, explain, lookup, matching, overview, questions, search
from stream_er.inspection.related import related
from stream_er.inspection.similarity import decayed_similarity
from stream_er.model import decay
from stream_er.quality.report import Quality, quality
from stream_er.records import Decision, Feedback, Fields, Judgement, Key, Rows, Undo
from stream_er.runtime.allocator import LARGE_BATCH, give_back
from stream_er.runtime.kernels import Array
from stream_er.runtime.number_sets import union
from stream_er.state.records import Written
from stream_er.state.store import Store

WORKER_KEY = b"worker/owner"
_RECORD_COUNTS = ("added", "replaced", "unchanged", "removed", "missing")
_LEAST_GARBAGE = 100_000  # replaced and removed records, before memory is worth rebuilding


class Resolver:
    """Resolves micro-batches of inserts, updates and deletes into entities. Not thread-safe."""

    def __init__(
        self,
        state: str | Path | Store | None = None,
        settings: Settings | None = None,
        *,
        shard: int = 0,
        worker: bool = False,
    ) -> None:
        """Open or create the state in a folder; without one, the state is temporary."""
        self.store = state if isinstance(state, Store) else Store(state)
        self.settings = settings or Settings()
        self._shard, self._worker = shard, worker
        self._seconds: Counter[str] = Counter()
        self.watched: Sequence[Key] = ()  # records whose entities get each batch's effort first
        self.upcoming: Callable[[], Sequence[Rows]] = tuple  # the next batch, if it is at hand
        self._retention = Retention(self.settings.retention)
        self._load()

    def _load(self) -> None:
        self.engine = Engine(self.store, self.settings, self._shard)
        self._reviser, self._garbage, self._damaged = Reviser(self.engine), 0, False
        self._republisher = Republisher(self.engine)
        if len(self) >= LARGE_BATCH:
            give_back()

    # The life of one batch.

    def stage(self, blocks: Sequence[Rows], judgements: Sequence[Feedback] = ()) -> Changes:
        """Resolve a batch in memory. Its writes wait in `store.pending` until `commit`."""
        with self._batch():
            engine, reviser = self.engine, self._reviser
            with self._timed("store"):  # 1. The rows are numbered and stored.
                blocks = [rows for rows in blocks if rows.data]
                written = [engine.records.write(fill(rows, self.fields_of)) for rows in blocks]
                expired = self._retention.expired(engine.records, sum(map(len, blocks)))
                written += map(engine.records.write, expired)
                edited, removed = _net_changes(written, engine.records.live)
                engine.make_room()
                fellows = engine.sampler.admit(edited, removed)
                if engine.judgements.follow(edited, removed):
                    engine.update_model()
            with self._timed("index"):  # 2. They are encoded, indexed and weighed.
                revising = reviser.is_due(len(edited) + len(removed))
                starts_over = revising and reviser.would_start_over(len(edited))
                self._index(written, edited)
                engine.held.drop_ahead()
                if not starts_over:
                    self._weigh(edited)
                fellows = follow_rules(engine, edited, removed, fellows)
            with self._timed("sample"):  # 3. The sampler places them.
                if starts_over:
                    reviser.start_over()
                else:
                    engine.place(edited, new=not len(fellows))
                    engine.place(fellows)
                if not revising:  # which counts everything again
                    engine.count_new(edited)
                refused, taught = take_feedback(engine, judgements)
            with self._timed("learn"):  # 4. The operators learn, and old decisions are revisited.
                if taught:
                    reviser.note_judgements()
                if self.watched:
                    reviser.attend(np.array([*map(engine.records.find, self.watched)]), edited)
                if revising:
                    reviser.revise(len(edited))
                else:
                    reviser.go_on(len(edited) + len(judgements) * 200)
            engine.encode_ahead(self.upcoming())
            counts = {name: sum(block.counts[name] for block in written) for name in _RECORD_COUNTS}
            self._garbage += counts["replaced"] + counts["removed"]
            return replace(self._finish(counts, refused), expired=expired)

    def _index(self, written: list[Written], edited: Array) -> None:
        engine = self.engine
        examples = [block.examples for block in written]
        if not (
            engine.catalog.due
            and self._reviser.follow_schema(np.concatenate([edited[:0], *examples]))
        ):
            if len(engine.held.plan.steps) < len(engine.catalog.sources):  # one with no fields
                engine.held.plan.update(engine.catalog.sources)
            for block in written:
                engine.encode(block.block)
            engine.held.add_to_index(edited, engine.records.count)

    def _weigh(self, edited: Array) -> None:
        engine = self.engine
        if 4 * len(edited) > len(self):  # so much is new that the old counts say little of it
            engine.recount(unplaced=edited)
        else:
            engine.weigh(edited)

    def _finish(
        self, counts: dict[str, int], refused: list[tuple[Feedback, StreamErError]]
    ) -> Changes:
        with self._timed("entities"):  # 5. Entities get their ids, and the writes are made ready.
            enforce_rules(self.engine)
            self._republisher.mark()
            outcome = self.engine.save()
            self._reviser.save()
        work = self.engine.sampler.take_work()
        counts |= publishing.entity_counts(outcome)
        self.engine.count(work | counts)
        changes = Changes(outcome, counts, refused, {**self._seconds}, work)
        self._seconds = Counter()
        return changes

    def commit(self) -> None:
        """Write the staged batch: all of it or none."""
        self._damaged = True
        self.store.commit()  # 6.
        self._damaged = False

    def apply(self, blocks: Sequence[Rows], judgements: Sequence[Feedback] = ()) -> Changes:
        changes = self.stage(blocks, judgements)
        self.commit()
        return changes

    def reload(self) -> None:
        """Forget the staged batch, and load memory from the disk again."""
        self.store.rollback()
        self.engine.threads.close()
        self._load()

    @property
    def unsettled(self) -> bool:
        """Whether earlier decisions are waiting to be revisited, or entities to be published."""
        return self._reviser.is_busy or self._republisher.is_behind

    @property
    def changes_until_revision(self) -> int:
        return self._reviser.changes_left

    def settle(self) -> Changes:
        """Finish what the batches left for later. Call it when the input has ended."""
        with self._batch():
            with self._timed("learn"):
                self._reviser.settle()
            self._republisher.mark(everything=True)
            changes = self._finish(dict.fromkeys(_RECORD_COUNTS, 0), [])
        self.commit()
        return changes

    def focus(self, keys: Iterable[str]) -> Changes:
        """Sample the entities of these records, each named `SOURCE/ID`, now and harder."""
        numbers = np.array([self._number(key, None)[0] for key in keys], np.int32)
        with self._batch():
            with self._timed("sample"):
                self._reviser.focus(numbers)
            changes = self._finish(dict.fromkeys(_RECORD_COUNTS, 0), [])
        self.commit()
        return changes

    @contextmanager
    def _batch(self) -> Iterator[None]:
        if not self._worker and self.store.get(WORKER_KEY) is not None:
            raise StateError(
                f"{self.store.folder} belongs to a worker, whose changelog would miss this "
                "change. Send it to the worker's topics instead."
            )
        if self._damaged:  # an earlier batch failed part-way, so memory is ahead of the disk
            self.reload()
        elif self._garbage > max(len(self), _LEAST_GARBAGE) and self.engine.is_committed:
            self.engine.threads.close()
            self._load()
        self._damaged = True
        yield
        self._damaged = False

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self._seconds[stage] += time.perf_counter() - began  # type: ignore[assignment]

    # Changes from Python.

    def add(
        self, records: Mapping[str, Any] | Iterable[Mapping[str, Any]], source: str = "default"
    ) -> Changes:
        """Add or replace one record or several, as one batch. Each needs an id field."""
        settings, changes = self.settings.for_source(source), []
        for place, record in enumerate([records] if isinstance(records, Mapping) else records):
            try:
                change = read_object(record, settings.id or "id", settings.time, settings.day_first)
            except InputError as error:
                raise InputError(f"record {place} of this batch: {error}") from None
            changes.append(change)
        pairs = [(str(change.id), change.fields) for change in changes]
        return self.apply(
            [Rows.of(check_source(source), pairs, [change.time for change in changes])]
        )

    def remove(self, source: str, *ids: str) -> Changes:
        return self.apply([Rows.of(check_source(source), [(str(one), None) for one in ids])])

    def feedback(self, a: str, b: str, same: bool | None) -> Changes:
        """Judge two records, each named `SOURCE/ID`. None withdraws the judgement."""
        changes = self.apply([], [Judgement(Key.parse(a), Key.parse(b), same)])
        for _, reason in changes.refused:
            raise InputError(f"the judgement is refused: {reason}")
        return changes

    def join(self, *keys: str, overrule: bool = False) -> str:
        """Make the entities of these records one. Returns the decision's id."""
        return self._decide(read_decision({"join": keys, "overrule": overrule}))

    def split(self, *keys: str, overrule: bool = False) -> str:
        """Take these records out of their entity, as one entity. Returns the decision's id."""
        return self._decide(read_decision({"split": keys, "overrule": overrule}))

    def keep_apart(self, a: str, b: str, *, overrule: bool = False) -> str:
        """Keep the entities of two records apart. Returns the decision's id."""
        return self._decide(read_decision({"apart": (a, b), "overrule": overrule}))

    def undo(self, decision_id: str) -> None:
        self._decide(Undo(decision_id))

    def _decide(self, decision: Decision | Undo) -> str:
        for _, error in self.apply([], [decision]).refused:
            raise error
        return decision.id

    # Reading.

    def __len__(self) -> int:
        return self.engine.records.count

    def _number(self, source: str, record_id: str | None) -> Array:
        key = Key.parse(source) if record_id is None else Key(source, str(record_id))
        if (number := self.engine.records.find(key)) < 0:
            raise NotFoundError(f"there is no record {key}")
        return np.array([number], np.int32)

    def entity_of(self, source: str, record_id: str | None = None) -> str:
        """The id of a record's entity. The record is a source and an id, or `SOURCE/ID`."""
        return str(self.engine.entity_ids(self._number(source, record_id))[0])

    def fields_of(self, source: str, record_id: str) -> Fields | None:
        number = self.engine.records.find(Key(source, record_id))
        return self.engine.records.fields(np.array([number], np.int32))[0] if number >= 0 else None

    def record(self, source: str, record_id: str | None = None) -> dict[str, Any]:
        return explain.record(self.engine, self._number(source, record_id))

    def entity(self, entity_id: str, as_of: float | None = None) -> Entity:
        """An entity with its golden record. A retired id leads to its survivor."""
        slot = lookup.slot_of(self.engine, str(entity_id))
        return next(publishing.entities(self.engine, np.array([slot]), as_of))

    def timeline(self, entity_id: str) -> dict[str, list[dict[str, Any]]]:
        """For each field, the values that an entity has had, oldest first."""
        return publishing.timeline(self.engine, lookup.slot_of(self.engine, str(entity_id)))

    def entities(self, as_of: float | None = None) -> Iterator[Entity]:
        slots = publishing.live_slots(self.engine)
        for start in range(0, len(slots), 5000):
            yield from publishing.entities(self.engine, slots[start : start + 5000], as_of)

    def assignments(self, size: int = 50_000) -> Iterator[AssignmentBlock]:
        numbers = self.engine.records.numbers()
        for start in range(0, len(numbers), size):
            yield publishing.assignment_block(self.engine, numbers[start : start + size])

    def search(
        self, fields: Fields, limit: int = 10, within: str | None = None
    ) -> list[dict[str, Any]]:
        """The entities that a record with these fields could be, best first. Changes nothing."""
        return search.search(self.engine, fields, limit, within)

    def match(
        self, rows: Iterable[Mapping[str, Any]], limit: int = 1, within: str | None = None
    ) -> list[list[dict[str, Any]]]:
        """For each row, the entities that it matches, best first. Changes nothing."""
        return [search.ranked([h], limit) for h in matching.hits(self.engine, rows, limit, within)]

    def explain(self, a: str, b: str) -> dict[str, Any]:
        """Why two records, each named `SOURCE/ID`, are or are not one entity."""
        return explain.pair(self.engine, self._number(a, None), self._number(b, None))

    def questions(self, limit: int = 20) -> list[dict[str, Any]]:
        """The pairs whose judgements would help most."""
        return questions.questions(self.engine, limit)

    def decisions(self, limit: int = 20) -> list[dict[str, Any]]:
        """The decisions and judgements that stand, newest first."""
        return decided.described(self.engine, decided.newest(self.engine, limit)[1])

    def summary(self) -> dict[str, Any]:
        return overview.summary(self.engine) | {"work": dict(self.engine.work)}

    def quality(self) -> Quality:
        """Pairwise precision and recall as estimated without labels, and what looks wrong."""
        return quality(self.engine)

    def related(self, entity_id: str, limit: int = 20) -> list[dict[str, Any]]:
        """Other entities that share its address, employer or the like, with those values."""
        return related(self.engine, lookup.slot_of(self.engine, str(entity_id)), limit)

    def decay_curves(self) -> dict[str, dict[str, list[float]]]:
        """For each attribute that decays: `seconds`, `disagreement` and `agreement`."""
        return decay.points(self.engine.learner.curves)

    def similarity(self, a: str, b: str) -> float:
        """How alike two records are, from 0 to 1, after decay. Rarity plays no part in it."""
        return decayed_similarity(self.engine, self._number(a, None), self._number(b, None))

    def inferred(self) -> Settings:
        """The settings, with all that was inferred written out."""
        return overview.inferred(self.engine)

    # Messages for the output topics. Read them all before the next batch is staged.

    def assignment_messages(self, changes: Changes) -> Iterator[Message]:
        return messages.assignment_messages(self.engine, changes.outcome.announced)

    def entity_messages(self, changes: Changes) -> Iterator[Message]:
        return messages.entity_messages(self.engine, changes.outcome)

    def snapshot(self) -> Iterator[Changes]:
        """The whole state as changes."""
        return publishing.snapshot(self.engine, 5000)

    def close(self) -> None:
        self.engine.threads.close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _net_changes(written: list[Written], live: Array) -> tuple[Array, Array]:
    """The records that the blocks leave with new values, and those that they leave deleted."""
    touched = [part for block in written for part in (block.block.numbers, block.removed)]
    numbers = union(np.zeros(0, np.int32), *touched)
    numbers = numbers[numbers >= 0]
    return numbers[live[numbers]], numbers[~live[numbers]]


def warm_up() -> None:
    """Compile or load every kernel now, so that no later batch stops for it."""
    with Resolver() as resolver:
        resolver.add([{"id": str(n), "name": "Ada Example", "title": "a note"} for n in range(2)])
        resolver.feedback("default/0", "default/1", same=True)
        resolver.undo(resolver.split("default/0", overrule=True))
        resolver.engine.sampler.compile(resolver.engine.held, resolver.engine.model)
        resolver.engine.count_new(resolver.engine.records.numbers())
        resolver.engine.tallies.largest_untallied = 0
        list(resolver.entity_messages(resolver.remove("default", "1")))
