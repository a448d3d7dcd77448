"""Looking again: as the stream grows, count and learn anew, and revisit earlier decisions.

A revision is due when a fixed share of the state has changed, so its cost for each record is
constant. What a batch cannot afford to revisit waits in a backlog.
"""

import hashlib

import msgspec
import numpy as np

from stream_er.engine.parts import Engine
from stream_er.operators.decay_learning import learn_decay
from stream_er.operators.examples import generate
from stream_er.operators.training import train
from stream_er.records import Fields
from stream_er.runtime.kernels import Array
from stream_er.runtime.number_sets import union, without
from stream_er.sampler.clusters import SETTLED, members
from stream_er.sampler.schedule import STEPS
from stream_er.schema.align import Match

REVISION_KEY = b"revision"
SMALL_STATE = 60_000  # records; up to this, a revision revisits them all
_TINY_STATE = 20_000  # up to this, one more round of that costs little
SAMPLE_ROWS = 300
_DOUBTFUL = 0.9
_LEAST_REVISITS = 500  # that any batch may spend
_STILL_MOVING = 0.003  # the share of records that must move for another round to be worth it
_MATCHES_FOR_SCHEMA = 100
_FOCUSED_MEMBERS, _ATTENDED_MEMBERS = 1000, 64  # when asked, and in each batch


class Progress(msgspec.Struct):
    size: int = 0  # of the state at the last revision
    changes: int = 0  # since then
    backlog_from: int | None = None  # the record number that revisits have reached
    guessed: int = 0  # the size at the last cold start
    namesakes: float = 0.0  # for each full name, when the entities were last taken apart
    settings: str = ""  # a digest of the settings that decide how records match


class Reviser:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._stored = engine, engine.store.get(REVISION_KEY) or b"{}"
        self._progress = progress = msgspec.json.decode(self._stored, type=Progress)
        self.backlog = np.zeros(0, np.int32)
        if progress.backlog_from is not None:
            self.backlog = self._worth_revisiting(self.backlog)
            self.backlog = self.backlog[self.backlog >= progress.backlog_from]
        settings = hashlib.sha256(engine.settings.of_matching()).hexdigest()[:16]
        if progress.settings != settings and engine.records.count:
            engine.catalog.reconsider()
            self.backlog = engine.records.numbers()
        progress.settings = settings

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

        if engine.catalog.infer(sample_of, self._matches(numbers) if with_matches else []):
            engine.encode_all(records.blocks())
            self.backlog = numbers
            return True
        engine.held.plan.update(engine.catalog.sources)
        engine.learner.follow(engine.held.plan)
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
        """Note a batch's changes, and say whether a revision is to follow."""
        self._progress.changes += changes
        share = 0.25 if self._progress.size < SMALL_STATE else 1.0
        return self._progress.changes > share * self._progress.size

    @property
    def is_behind(self) -> bool:
        """Whether a revision at the end of a stream would be worth its cost."""
        size, changes = self._progress.size, self._progress.changes
        share = 0.0 if size < _TINY_STATE else 0.05 if size < SMALL_STATE else 0.6
        return changes > share * size

    @property
    def guess_will_do(self) -> bool:
        """Whether this batch ends by revisiting every record that is not placed beyond doubt."""
        progress = self._progress
        return progress.changes > progress.size and self._engine.records.count <= SMALL_STATE

    def revise(self, budget: int) -> None:
        """Learn and revisit; again while records keep moving, if the budget covers it."""
        engine, progress = self._engine, self._progress
        cold = progress.changes > progress.size and progress.size < SMALL_STATE
        if cold:
            progress.guessed = engine.records.count
        elif self._rests_on_names(1.2 if budget >= engine.records.count else 1.5):
            cold, budget = True, engine.records.count
            self._guess_again()
        if len(engine.catalog.sources) > 1 and progress.size < SMALL_STATE:
            self.follow_schema(self.backlog[:0], with_matches=True)
        # A larger batch teaches more in each round, and a third would cost more than it finds.
        rounds = 1 if not cold else 3 if engine.records.count < _TINY_STATE else 2
        for round_number in range(rounds):
            fell = engine.recount()
            self._learn()
            entities = engine.sampler.entities
            if self._names_have_cheapened():
                engine.sampler.part(engine.records.numbers())
                budget = max(budget, engine.records.count)  # none may be published alone
            again = self._worth_revisiting(fell, thorough=not cold)
            self.backlog = union(self.backlog, again)
            engine.sampler.unsettle()
            self.revisit(budget)
            moved = abs(engine.sampler.entities - entities) / max(engine.records.count, 1)
            if len(self.backlog) or (round_number > 0 and moved < _STILL_MOVING):
                break
        progress.size, progress.changes = engine.records.count, 0

    def _rests_on_names(self, growth: float) -> bool:
        """Whether names hold most entities together, and the state has grown since it was cold.

        A stream meets each name's first bearer alone, and would take all later ones for that one.
        """
        progress, learned = self._progress, self._engine.learner.learned
        grown = growth * progress.guessed <= self._engine.records.count <= SMALL_STATE
        return grown and (learned.by_name_alone > 0.5 or progress.namesakes > 0)

    def _guess_again(self) -> None:
        """Place every record as if all had come in one batch."""
        engine, numbers = self._engine, self._engine.records.numbers()
        self._progress.guessed, self._progress.namesakes = len(numbers), 0.0
        engine.sampler.part(numbers)
        if engine.settings.ftrl.learn:
            engine.learner.unlearn()
        engine.recount(unplaced=numbers)
        engine.place(numbers, new=True, steps=0)

    def _names_have_cheapened(self) -> bool:
        """Whether namesakes have proved so common that entities built on names alone must go."""
        progress, namesakes = self._progress, self._engine.rarity.namesakes
        if namesakes < 2 * progress.namesakes + 1 or self._engine.records.count > SMALL_STATE:
            return False
        progress.namesakes = namesakes
        return True

    def _learn(self) -> None:
        engine = self._engine
        numbers = engine.records.numbers()
        if len(numbers) < 2:
            return
        # Mentions have odds of their own, and teach nothing about records.
        plain = numbers[engine.held.corpus.records["mention"][numbers] == 0]
        random = np.random.default_rng([engine.settings.seed & 0xFFFFFFFF, len(numbers)])
        made = generate(engine, plain if len(plain) else numbers, random)
        if engine.settings.ftrl.learn and len(plain):
            train(engine, made, random)
        learn_decay(engine, made, random)
        engine.learner.keep()
        engine.update_model()

    def _worth_revisiting(self, fell: Array, thorough: bool = True) -> Array:
        numbers, state = self._engine.records.numbers(), self._engine.sampler.state
        if len(numbers) <= SMALL_STATE:
            unsettled = state.nodes["flags"][numbers] & SETTLED == 0
            return numbers[thorough | unsettled | (self._engine.sampler.sizes(numbers) == 1)]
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
