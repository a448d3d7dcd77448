"""Looking many rows up at once. Nothing is stored."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.errors import InputError
from stream_er.ingest.names import find_field
from stream_er.ingest.objects import flatten
from stream_er.inspection import one_source, queries
from stream_er.inspection.search import Hits
from stream_er.model.pairs import describe
from stream_er.model.score import FORCE, Model
from stream_er.model.training_set import sigmoid
from stream_er.records import ROW, Rows, unpack
from stream_er.runtime.kernels import Array

MAX_LIMIT = 30
_AT_ONCE = 8192
_LEAST_WIDTH = 8  # candidates; at most two are of one entity
_NEGLIGIBLE_NATS = -10.0
_MOST_PRESENT = 0.99  # the share of rows that may be taken to be in the state
_EVEN_ROWS = 50  # so many rows' worth of belief that half of them are


class Found(NamedTuple):
    """The matches of some rows, by row and then best first. A row may have none."""

    row: Array
    record: Array  # the entity's record that fits best
    score: Array
    mass: Array  # for each row, the logarithm of the summed odds of all its entities

    @property
    def probability(self) -> Array:
        return np.exp(self.score - np.logaddexp(self.mass, 0.0)[self.row])


class Matcher:
    """A source's fields are aligned with the state's once, on its first rows."""

    def __init__(self, engine: Engine, limit: int = 1, within: str | None = None) -> None:
        if not 1 <= limit <= MAX_LIMIT:
            raise InputError(f"the limit must be from 1 to {MAX_LIMIT}, not {limit}")
        one_source.check_source(engine, within)
        self._engine, self._limit, self._within = engine, limit, within
        self._rows, self._present = _EVEN_ROWS, _EVEN_ROWS / 2
        self.shapes: dict[tuple[str, tuple[str, ...]], queries.Shape] = {}

    def find(self, rows: Rows) -> Found:
        packed, parts = rows.data.split(ROW)[:-1], []
        if not (self._engine.records.count and rows.fields):
            none = np.zeros(0, np.int32)
            return Found(none, none, np.zeros(0), np.full(len(packed), -np.inf))
        shape = self._shape(rows, packed)
        for start in range(0, len(packed), _AT_ONCE):
            some = packed[start : start + _AT_ONCE]
            numbers = queries.enter(self._engine, shape, ROW.join([*some, b""]), len(some))
            if rows.times is not None:
                self._engine.held.corpus.records["time"][numbers] = rows.times[start:][: len(some)]
            part = self._best(numbers)
            parts.append(part._replace(row=part.row + start))
        row, record, score, mass = map(np.concatenate, zip(*parts, strict=True))
        prior = self._prior(mass)
        listed = score + prior > self._engine.learner.caution
        return Found(row[listed], record[listed], score[listed] + prior, mass + prior)

    def _prior(self, mass: Array) -> float:
        """The log-odds that a row is in the state at all, by EM over the rows so far.

        Never under even: in screening, the one listed row among millions must still be found.
        """
        self._rows += len(mass)
        prior = present = 0.0
        for _ in range(10):
            present = self._present + float(sigmoid(mass + prior).sum())
            share = min(max(present / self._rows, 0.5), _MOST_PRESENT)
            prior = math.log(share / (1 - share))
        self._present = present
        return prior

    def _shape(self, rows: Rows, packed: list[bytes]) -> queries.Shape:
        if (key := (rows.source, rows.fields)) not in self.shapes:
            spread = packed[:: len(packed) // queries.SAMPLE_ROWS + 1]
            sample = [unpack(row, rows.fields)[1] for row in spread]
            self.shapes[key] = queries.shape_of_table(self._engine, rows, sample)
        names = [n for field in self.shapes[key].source.fields for n in (field.name, field.label)]
        if (realm := self._engine.settings.separate_by) and not find_field(realm, names):
            raise InputError(f"the state's records are separated by {realm!r}, so the rows need it")
        return self.shapes[key]

    def _best(self, numbers: Array) -> Found:
        engine, width = self._engine, max(2 * self._limit, _LEAST_WIDTH)
        engine.weigh(numbers)
        # At even odds that a row is in the state, however few duplicates that has.
        biases = np.array([rival.bias for rival in engine.learner.learned.rivals], np.float32)
        model = engine.model._replace(priors=biases - np.float32(engine.model.unique_nats))
        held = one_source.working_set(engine, self._within)
        least = min(engine.learner.caution, 0.0) + _NEGLIGIBLE_NATS
        near = engine.sampler.candidates(held, model, numbers, width, least, patient=True)
        records, odds = self._with_ruled(model, numbers, near.records, near.odds.astype(float))
        slots = engine.sampler.state.nodes["cluster"][records]
        repeated = np.tril(slots[:, :, None] == slots[:, None, :], -1).any(axis=2)
        odds = np.where((records >= 0) & ~repeated, odds, -np.inf)
        listed = np.isfinite(odds)
        listed &= listed.cumsum(axis=1) <= self._limit
        mass = np.logaddexp.reduce(odds, axis=1)
        return Found(np.nonzero(listed)[0], records[listed], odds[listed], mass)

    def _with_ruled(
        self, model: Model, numbers: Array, records: Array, odds: Array
    ) -> tuple[Array, Array]:
        """Add a holder of each value that a rule joins by, which the index may have passed over."""
        engine = self._engine
        for place, rule in enumerate(engine.rules.rules[: engine.rules.uniting]):
            keys, row_keys = np.unique(engine.rules.values[numbers, place], return_inverse=True)
            which, holders = rule.holders_of(keys)
            if self._within:
                wanted = (
                    engine.records.directory.sources(holders)
                    == engine.catalog.numbers[self._within]
                )
                which, holders = which[wanted], holders[wanted]
            holder, nats = np.full(len(keys), -1, np.int32), np.full(len(numbers), -np.inf)
            holder[which] = holders
            holder = holder[row_keys]
            pairs = describe(engine.held.corpus, model, numbers[holder >= 0], holder[holder >= 0])
            nats[holder >= 0] = pairs.odds + pairs.vectors[:, FORCE]
            records, odds = np.column_stack([records, holder]), np.column_stack([odds, nats])
            order = np.argsort(np.where(records >= 0, -odds, np.inf), axis=1, kind="stable")
            records, odds = (np.take_along_axis(part, order, 1) for part in (records, odds))
        return records, odds


def hits(
    engine: Engine, objects: Iterable[Mapping[str, Any]], limit: int, within: str | None
) -> Iterator[Hits]:
    """For each object, in the form in which the answers of shards are put together."""
    matcher = Matcher(engine, limit, within)
    rows = Rows.of("query", [("", flatten(one)) for one in objects])
    found = matcher.find(rows)
    entities = map(str, engine.entity_ids(found.record).tolist())
    columns = entities, found.score.tolist(), engine.records.keys(found.record)
    matches = [
        dict(zip(("entity", "score", "record"), row, strict=True))
        for row in zip(*columns, strict=True)
    ]
    bounds = found.row.searchsorted(np.arange(len(found.mass) + 1)).tolist()
    for row, mass in enumerate(found.mass.tolist()):
        yield Hits(matches[bounds[row] : bounds[row + 1]], mass if mass > -math.inf else None)
