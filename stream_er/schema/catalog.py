"""The sources, their fields, and the attribute that each field feeds. Stored with every batch."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import cast

import msgspec
import numpy as np

from stream_er.config import FieldSettings, KindName, Settings
from stream_er.errors import InputError
from stream_er.extensions import in_built_in_terms
from stream_er.ingest.names import find_field
from stream_er.records import CELL, MENTION_FIELDS, ROW, Fields, Rows, Value
from stream_er.runtime.kernels import Array
from stream_er.schema.align import Column, Match, align
from stream_er.schema.headers import is_anonymous
from stream_er.schema.kinds import (
    has_decimal_comma,
    infer_kind,
    shows_day_first,
    texts,
)
from stream_er.schema.surroundings import settle_kinds
from stream_er.state.store import Store

CATALOG_KEY = b"catalog"
MAX_SOURCES = 1 << 16
ENOUGH_VALUES = 2048  # a field's kind is reconsidered as its values double, up to this many

POOLED = frozenset(
    ("person", "given", "middle", "family", "address", "locality", "postcode", "phone", "email")
) | {"latitude", "longitude", "ignore"}
# Where the fields of one label disagree, the first of these serves them all.
_GENERAL_FIRST: tuple[KindName, ...] = (
    "long-text",
    "organisation",
    "text",
    "set",
    "birth-date",
    "date",
    "identifier",
    "number",
    "gender",
    "category",
)
_MENTION_KINDS: dict[str, KindName] = dict.fromkeys(MENTION_FIELDS, "long-text")
_MENTION_KINDS |= {"mention": "text", "fullest": "text", "others": "set", "document": "ignore"}


class Field(msgspec.Struct):
    name: str
    kind: KindName = "text"
    label: str = ""
    european: bool = False  # the day comes first, or the decimal mark is a comma
    seen: int = 0  # values so far, counted until there are enough
    judged_on: int = -1  # how many had been seen when the kind was inferred
    of_mention: bool = False  # then its kind and label are fixed


class Source(msgspec.Struct):
    name: str
    fields: list[Field] = []

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    @property
    def holds_mentions(self) -> bool:
        return any(field.of_mention for field in self.fields)


class Catalog:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._given = {name: in_built_in_terms(name, one) for name, one in settings.fields.items()}
        self._stored = store.get(CATALOG_KEY) or b"[]"
        self.sources = msgspec.json.decode(self._stored, type=list[Source])
        self.numbers = {source.name: number for number, source in enumerate(self.sources)}

    def admit(self, rows: Rows) -> tuple[int, bytes]:
        """Register what is new. Returns the source's number and the rows in its field order."""
        if rows.source not in self.numbers:
            if len(self.sources) == MAX_SOURCES:
                raise InputError(f"a state holds at most {MAX_SOURCES} sources")
            self.numbers[rows.source] = len(self.sources)
            self.sources.append(Source(rows.source))
        number = self.numbers[rows.source]
        source = self.sources[number]
        places = {name: place for place, name in enumerate(source.names)}
        mentions = not places and set(rows.fields) == set(MENTION_FIELDS)
        for name in rows.fields:
            if name not in places:
                places[name] = len(places)
                source.fields.append(Field(name, of_mention=mentions))
        order = [places[name] for name in rows.fields]
        return number, rows.data if order == [*range(len(order))] else _reordered(rows.data, order)

    def count_values(self, source: int, filled: Array) -> None:
        for field, count in zip(self.sources[source].fields, filled.tolist(), strict=True):
            if field.judged_on < ENOUGH_VALUES:
                field.seen += count

    @property
    def due(self) -> bool:
        """Whether some field has shown enough new values to be judged again."""
        return any(
            field.judged_on < ENOUGH_VALUES and field.seen > 2 * field.judged_on
            for source in self.sources
            for field in source.fields
        )

    def infer(self, samples: Mapping[int, Sequence[Fields]], matches: Sequence[Match]) -> bool:
        """Decide kinds and labels. Returns whether records encoded earlier are now out of date."""
        columns, before = [], self._decisions()
        for number, source in enumerate(self.sources):
            if source.holds_mentions:
                for field in source.fields:
                    field.kind = _MENTION_KINDS.get(field.name, "ignore")
                continue
            shown = {}
            for field in source.fields:
                values = [row[field.name] for row in samples[number] if field.name in row]
                left_out = field.kind == "ignore" and bool(self._settings.only)
                if (field.judged_on < ENOUGH_VALUES or left_out) and (
                    values or field.judged_on < 0
                ):
                    self._judge(field, values)
                shown[field.name] = texts(values)
            kinds = settle_kinds(
                {field.name: field.kind for field in source.fields}, samples[number]
            )
            for field in source.fields:
                field.kind = kinds[field.name]
            columns += [Column(source.name, f.name, f.kind, shown[f.name]) for f in source.fields]
        labels = align(columns, matches)
        for source in self.sources:
            for field in source.fields:
                field.label = labels.get((source.name, field.name), field.name)
                field.judged_on = field.seen
        self._apply_settings()
        self._harmonise()
        self._apply_settings()
        self._keep_only_wanted()
        after = self._decisions()
        return any(after[key] != decision for key, decision in before.items())

    def _judge(self, field: Field, values: list[Value]) -> None:
        field.kind = infer_kind(field.name, values)
        if field.kind in ("date", "birth-date"):
            shown = shows_day_first(values)
            field.european = bool(self._settings.day_first if shown is None else shown)
        else:
            field.european = has_decimal_comma(values)

    def _decisions(self) -> dict[tuple[str, str], tuple[str, str, bool]]:
        return {
            (source.name, field.name): (field.kind, field.label, field.european)
            for source in self.sources
            for field in source.fields
            if field.judged_on > 0
        }

    def settings_of(self, source: str, field: str) -> FieldSettings:
        given = self._given
        return given.get(f"{source}/{field}") or given.get(field) or FieldSettings()

    def _apply_settings(self) -> None:
        for source in self.sources:
            time = self._settings.for_source(source.name).time
            time = time and find_field(time, source.names)
            for field in source.fields:
                given = self.settings_of(source.name, field.name)
                kind = cast(KindName | None, given.kind)
                field.kind = "ignore" if field.name == time else kind or field.kind
                field.label = given.label or field.label

    def named(self, wanted: str) -> list[tuple[Source, Field]]:
        """The fields that a setting means: SOURCE/FIELD, or all with that name or its label."""
        every = [(source, field) for source in self.sources for field in source.fields]
        source, _, name = wanted.partition("/")
        if exact := [(s, f) for s, f in every if s.name == source and find_field(name, [f.name])]:
            return exact
        labels = {f.label for _, f in every if find_field(wanted, [f.name, f.label])}
        return [(s, f) for s, f in every if f.label in labels]

    def _keep_only_wanted(self) -> None:
        wanted = {id(field) for name in self._settings.only for _, field in self.named(name)}
        for source in self.sources if self._settings.only else ():
            time = self._settings.for_source(source.name).time
            for field in source.fields:
                if id(field) not in wanted:
                    field.kind = field.kind if field.of_mention else "ignore"
                elif field.kind == "ignore" and not (time and find_field(time, [field.name])):
                    given = self.settings_of(source.name, field.name)
                    field.kind = "ignore" if given.kind else "identifier"

    def _harmonise(self) -> None:
        """Give the fields of one label kinds that can be compared."""
        labelled: dict[str, list[Field]] = defaultdict(list)
        for source in self.sources:
            for field in source.fields:
                if field.kind != "ignore" and not field.of_mention:
                    labelled[field.label].append(field)
        for fields in labelled.values():
            known = [f for f in fields if f.seen and not is_anonymous(f.name)] or fields
            leader = max(
                known,
                key=lambda field: (
                    field.kind in POOLED - {"person", "given", "middle", "family"},
                    field.seen,
                ),
            )
            kinds = {field.kind for field in known} - POOLED
            kind = leader.kind if leader.kind in POOLED else min(kinds, key=_GENERAL_FIRST.index)
            for field in fields:
                if field.kind not in POOLED or (field.kind == "person" and kind not in POOLED):
                    field.kind = kind

    def reconsider(self) -> None:
        """Have every field judged again, as when the settings have changed."""
        for source in self.sources:
            for field in source.fields:
                field.judged_on = min(field.judged_on, 1)

    def save(self) -> None:
        encoded = msgspec.json.encode(self.sources)
        if encoded != self._stored:
            self._store.put(CATALOG_KEY, encoded)
            self._stored = encoded


def _reordered(data: bytes, order: list[int]) -> bytes:
    taken = np.zeros(max(order) + 2, int) - 1
    taken[0], taken[np.add(order, 1)] = 0, np.arange(1, len(order) + 1)
    places, rows = taken.tolist(), []
    for row in data.split(ROW)[:-1]:
        cells = [*row.split(CELL), b""]
        rows.append(CELL.join([cells[place] for place in places]) if len(cells) > 2 else row)
    return ROW.join([*rows, b""])
