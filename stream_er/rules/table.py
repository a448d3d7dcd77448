"""Each record's value under each rule. All of it is derived from the stored rows."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stream_er.config import Settings
from stream_er.records import CELL, ROW
from stream_er.rules.holders import Holders
from stream_er.rules.values import value_keys
from stream_er.runtime.kernels import Array
from stream_er.runtime.number_sets import union
from stream_er.schema.catalog import Catalog, Field, Source
from stream_er.schema.normalising import normalised
from stream_er.state.records import RecordTable
from stream_er.words import word_set

_READ_AT_ONCE = 1 << 16
_CROWD = 10  # records; a value with fewer holders is never filler
_NAMES_READ = 40
_PERSONAL_KINDS = ("identifier", "phone", "email")
_NAMING_KINDS = (("person", "given", "family"), ("organisation", "text"))


class Reading(NamedTuple):
    """How one field feeds one rule."""

    rule: int
    place: int  # among its source's fields
    kind: str
    day_first: bool


class Rule:
    def __init__(self, name: str, unites: bool) -> None:
        self.name, self.unites = name, unites
        self.keys = np.zeros(0, np.uint64)  # by record, with those of filler
        self.holders = Holders()
        self.may_have_filler = unites  # that many share a country or a gender is no sign of it
        self.distinct = self.held = 0
        self.crowds: dict[int, int] = {}  # the values with many holders, and how many
        self.strangers: dict[int, bool] = {}  # whether a crowd's names are unlike
        self.filler: set[int] = set()

    def holders_of(self, keys: Array | list[int]) -> tuple[Array, Array]:
        return self.holders.of(np.asarray(keys, np.uint64), self.keys)

    def replace(self, numbers: Array, keys: Array) -> None:
        old, touched = self.keys[numbers], keys[:0]
        if self.may_have_filler:
            touched = union(old, keys)
            touched = touched[touched != 0]
        before = np.bincount(self.holders_of(touched)[0], minlength=len(touched))
        self.keys[numbers] = keys
        if not len(touched):
            return
        self.holders.add(numbers, self.keys)
        after = np.bincount(self.holders_of(touched)[0], minlength=len(touched))
        self.distinct += int(np.count_nonzero(after) - np.count_nonzero(before))
        self.held += int(after.sum() - before.sum())
        for key in touched[before >= _CROWD].tolist():
            del self.crowds[key]
            self.strangers.pop(key, None)
        crowded = after >= _CROWD
        self.crowds.update(zip(touched[crowded].tolist(), after[crowded].tolist(), strict=True))

    def suspects(self) -> Iterator[int]:
        """The values with far more holders than the others have."""
        for key, count in self.crowds.items():
            if count > 3 + 3 * (self.held - count) / max(self.distinct - 1, 1):
                yield key


class RuleTable:
    def __init__(self, catalog: Catalog, records: RecordTable, settings: Settings) -> None:
        self._catalog, self._records, self._given = catalog, records, settings.rules
        self.uniting = len(settings.rules.same)  # so many rules, from the first, are of `same`
        self._readings: list[list[Reading]] = []  # by source
        self._field_counts: list[int] = []
        self._start_over()

    def _start_over(self) -> None:
        self.rules = [Rule(name, True) for name in self._given.same]
        self.rules += [Rule(name, False) for name in self._given.different]
        self.values = np.zeros((0, len(self.rules)), np.uint64)  # record, rule; 0 for filler
        self._unchecked: list[Array] = []
        self._is_read = False

    def take_unchecked(self) -> Array:
        """The records for which a rule may have changed since the last call."""
        numbers, self._unchecked = union(np.zeros(0, np.int32), *self._unchecked), []
        return numbers

    def between(self, a: int, b: int) -> Rule | None:
        """The rule that speaks of two records. One that parts them comes first."""
        for place in reversed(range(len(self.rules))):
            rule, (one, other) = self.rules[place], self.values[[a, b], place]
            if one and other and (one == other) == rule.unites:
                return rule
        return None

    def make_room(self, size: int) -> None:
        if size > len(self.values):
            more = size + size // 2 - len(self.values)
            self.values = np.pad(self.values, ((0, more), (0, 0)))
            for rule in self.rules:
                rule.keys = np.pad(rule.keys, (0, more))

    def follow(self, edited: Array, removed: Array, realms: Array) -> Array:
        """Keep up with the records and the schema. Returns those whose value has become filler."""
        if self._follow_schema():
            self._start_over()
        everything, self._is_read = not self._is_read, True
        if everything:
            edited = self._records.numbers()
            for reading in (reading for some in self._readings for reading in some):
                self.rules[reading.rule].may_have_filler |= reading.kind in _PERSONAL_KINDS
        self.make_room(self._records.directory.size + 1)
        numbers = np.concatenate([edited, removed])
        keys = np.pad(self._read(edited, realms), ((0, len(removed)), (0, 0)))
        freed = [self._replace(place, numbers, keys[:, place]) for place in range(len(self.rules))]
        self._unchecked.append(edited)
        return edited[:0] if everything else union(*freed)

    def enter_queries(self, source: Source, data: bytes, numbers: Array, realms: Array) -> None:
        """Give values to rows that are looked up, in space that later records will take over."""
        self.make_room(int(numbers.max()) + 1)
        rule_of = {(field.label, rule) for rule, _, field in self._feeding()}
        readings = [
            Reading(rule, place, field.kind, field.european)
            for place, field in enumerate(source.fields)
            for rule in range(len(self.rules))
            if (field.label, rule) in rule_of
        ]
        keys = self._keys(readings, data, realms[numbers])
        for place, rule in enumerate(self.rules):
            keys[np.isin(keys[:, place], np.array([*rule.filler], np.uint64)), place] = 0
        self.values[numbers] = keys

    def _feeding(self) -> Iterator[tuple[int, Source, Field]]:
        """Entries whose fields have one label, such as `crm/ssn` and `shop/tin`, are one rule."""
        first: dict[tuple[bool, str], int] = {}
        for place, rule in enumerate(self.rules):
            for source, field in self._catalog.named(rule.name):
                yield first.setdefault((rule.unites, field.label), place), source, field

    def _follow_schema(self) -> bool:
        """Returns whether fields that were read before are now to be read otherwise."""
        sources, before = self._catalog.sources, (self._readings, self._field_counts)
        self._readings = [[] for _ in sources]
        self._field_counts = [len(source.fields) for source in sources]
        for rule, source, field in self._feeding():
            reading = Reading(rule, source.fields.index(field), field.kind, field.european)
            self._readings[self._catalog.numbers[source.name]].append(reading)
        newly_personal = any(
            reading.kind in _PERSONAL_KINDS and not self.rules[reading.rule].may_have_filler
            for some in self._readings
            for reading in some
        )
        return newly_personal or any(
            old != [reading for reading in new if reading.place < count]
            for old, count, new in zip(*before, self._readings, strict=False)
        )

    def _read(self, numbers: Array, realms: Array) -> Array:
        keys = np.zeros((len(numbers), len(self.rules)), np.uint64)
        origins = self._records.directory.sources(numbers)
        for source in filter(self._readings.__getitem__, union(origins).tolist()):
            own = np.flatnonzero(origins == source)
            for rows in np.array_split(own, len(own) // _READ_AT_ONCE + 1):
                data = ROW.join([*self._records.rows(numbers[rows]), b""])
                data = normalised(self._catalog, self._catalog.sources[source], data)
                keys[rows] = self._keys(self._readings[source], data, realms[numbers[rows]])
        return keys

    def _keys(self, readings: list[Reading], data: bytes, realms: Array) -> Array:
        """Of several fields of a record that feed one rule, the first with a value counts."""
        rows = data.split(ROW)[:-1]
        keys = np.zeros((len(rows), len(self.rules)), np.uint64)
        for rule, place, kind, day_first in readings:
            padding = CELL * (place + 1)  # a row may lack its last cells
            cells = [(row + padding).split(CELL, place + 2)[place + 1] for row in rows]
            found = value_keys(cells, kind, day_first, rule < self.uniting)
            keys[:, rule] = np.where(keys[:, rule], keys[:, rule], found)
        ties = keys[:, : self.uniting]
        ties ^= (ties != 0) * realms[:, None].astype(np.uint64)  # none reaches into another realm
        return keys

    def _replace(self, place: int, numbers: Array, keys: Array) -> Array:
        rule, column = self.rules[place], self.values[:, place]
        old = rule.keys[numbers]
        rule.replace(numbers, keys)
        before, rule.filler = rule.filler, {k for k in rule.suspects() if self._is_filler(rule, k)}
        column[numbers] = np.where(np.isin(keys, np.array([*rule.filler], np.uint64)), 0, keys)
        freed, bound = (
            rule.holders_of([*s])[1] for s in (rule.filler - before, before - rule.filler)
        )
        column[freed], column[bound] = 0, rule.keys[bound]
        self._unchecked.append(bound)
        if rule.unites:  # a record that has left may have stood between the others
            self._unchecked.append(rule.holders_of(union(old[(old != keys) & (old != 0)]))[1])
        return freed

    def _is_filler(self, rule: Rule, key: int) -> bool:
        """Whether a value's holders are strangers: no word is in half of their names."""
        if key not in rule.strangers:
            holders = rule.holders_of([key])[1]
            names = [
                name for name in self._names(holders[:: len(holders) // _NAMES_READ + 1]) if name
            ]
            commonest = max(Counter(word for name in names for word in name).values(), default=0)
            rule.strangers[key] = 2 * commonest < len(names)
        return rule.strangers[key]

    def _names(self, numbers: Array) -> Iterator[set[str]]:
        common = word_set("designators") | word_set("minor")
        sources = self._records.directory.sources(numbers).tolist()
        naming = {source: self._naming_fields(source) for source in set(sources)}
        for source, values in zip(sources, self._records.fields(numbers), strict=True):
            text = " ".join(str(values.get(name, "")) for name in naming[source])
            yield set(re.findall(r"\w+", text.casefold())) - common

    def _naming_fields(self, source: int) -> list[str]:
        ruled = {reading.place for reading in self._readings[source]}
        fields = [f for k, f in enumerate(self._catalog.sources[source].fields) if k not in ruled]
        people, things = ([f.name for f in fields if f.kind in kinds] for kinds in _NAMING_KINDS)
        return people or things[:1]
