"""The sources, their fields, and the attribute that each field feeds. Stored with every batch."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import cast

import msgspec
import numpy as np

from stream_er.config import FieldSettings, KindName, Settings
from stream_er.errors import InputError
from stream_er.extensions import in_built_in_terms
from stream_er.ingest.names import find_field
from stream_er.records import CELL, MENTION_FIELDS, ROW, Fields, Rows
from stream_er.runtime.kernels import Array
from stream_er.schema.align import Column, Match, SharedSchema, title_of
from stream_er.schema.headers import is_anonymous
from stream_er.schema.kinds import (
    has_decimal_comma,
    infer_kind,
    is_day_first,
)
from stream_er.schema.respelling import Respelling, respelling_for
from stream_er.schema.samples import Sampler, Samples
from stream_er.schema.surroundings import settle_kinds
from stream_er.state.store import Store

CATALOG_KEY = b"catalog"
MAX_SOURCES = 1 << 16
ENOUGH_VALUES = 2048  # a field's kind is reconsidered as its values double, up to this many
_TELLING_MATCHES = 4  # with fewer, a source is not aligned again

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
    inferred: KindName | None = None  # from its source alone; `kind` also suits the other sources
    of_other_party: bool = False  # such as the recipient of an order, or a ticket's agent
    respelling: Respelling | None = None
    aligned: str | None = None  # the label that alignment gave, which a setting overrules

    @property
    def is_due(self) -> bool:
        """Whether it has shown enough new values to be judged again."""
        return self.judged_on < ENOUGH_VALUES and self.seen > 2 * self.judged_on

    @property
    def stands_aside(self) -> bool:
        return self.inferred == "ignore" or self.of_other_party


class Source(msgspec.Struct):
    name: str
    fields: list[Field] = []
    title: str | None = None  # the field that names its things

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    @property
    def is_due(self) -> bool:
        return any(field.is_due for field in self.fields)

    @property
    def holds_mentions(self) -> bool:
        return bool(self.fields) and self.fields[0].of_mention  # they are its first fields


# By kind, and by whether the field has a name and values: the most values that one field has seen.
_Votes = dict[tuple[KindName, bool], int]


class _Labels:
    """What a further source must know of the earlier ones' labels."""

    def __init__(self) -> None:
        self.aligned: set[str | None] = set()
        self.aside: set[str] = set()
        self.votes: dict[str, _Votes] = defaultdict(dict)


class Catalog:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._given = {name: in_built_in_terms(name, one) for name, one in settings.fields.items()}
        self._stored = store.get(CATALOG_KEY) or b"[]"
        self.sources = msgspec.json.decode(self._stored, type=list[Source])
        self.numbers = {source.name: number for number, source in enumerate(self.sources)}
        self._samples = Samples()
        self._due = {number for number, source in enumerate(self.sources) if source.is_due}
        # The shared schema of the first so many sources, to which a new one has only to be added.
        self._shared, self._sharing = SharedSchema(), 0
        self._labels = _Labels()
        self.edition = 0  # rises whenever a field may have changed, other than in a new source
        self._has_news = False

    def admit(self, rows: Rows) -> tuple[int, bytes]:
        """Register what is new. Returns the source's number and the rows in its field order."""
        if rows.source not in self.numbers:
            if len(self.sources) == MAX_SOURCES:
                raise InputError(f"a state holds at most {MAX_SOURCES} sources")
            self.numbers[rows.source] = len(self.sources)
            self.sources.append(Source(rows.source))
            self._has_news = True
        number = self.numbers[rows.source]
        source = self.sources[number]
        places = {name: place for place, name in enumerate(source.names)}
        mentions = not places and set(rows.fields) == set(MENTION_FIELDS)
        for name in rows.fields:
            if name not in places:
                places[name] = len(places)
                source.fields.append(Field(name, of_mention=mentions))
                self._due.add(number)
        order = [places[name] for name in rows.fields]
        return number, rows.data if order == [*range(len(order))] else _reordered(rows.data, order)

    def count_values(self, source: int, filled: Array) -> None:
        for field, count in zip(self.sources[source].fields, filled.tolist(), strict=True):
            if field.judged_on < ENOUGH_VALUES:
                field.seen += count
                self._has_news |= count > 0
        if self.sources[source].is_due:
            self._due.add(source)

    @property
    def due(self) -> bool:
        return bool(self._due)

    def infer(self, sample_of: Sampler, matches: Sequence[Match]) -> bool:
        """Decide kinds and labels. Returns whether records encoded earlier are now out of date.

        A source is sampled only if it has news, or teaches a label to one that has.
        """
        known, self._has_news = self._sharing, True
        is_added = min(self._due, default=-1) >= known > 0 and not (matches or self._settings.only)
        before = self._decisions(self.sources[known * is_added :])
        self._samples.draw_from(sample_of)
        self._align(matches)
        self._samples.forget()
        self._due.clear()
        # So that a further source costs the same however many there are.
        if is_added and not before and self._decide(self.sources[known:]):
            return False
        before = self._decisions(self.sources[: known * is_added]) | before
        self._labels, self.edition = _Labels(), self.edition + 1
        self._decide(self.sources)
        self._keep_only_wanted()
        after = self._decisions(self.sources)
        return any(after[key] != decision for key, decision in before.items())

    def _decide(self, sources: list[Source]) -> bool:
        """Give these sources' fields labels and kinds. Returns whether the earlier ones' stand."""
        stand = self._label(sources)
        self._apply_settings(sources)
        stand &= self._harmonise(sources)
        self._apply_settings(sources)
        return stand

    def _align(self, matches: Sequence[Match]) -> None:
        counts = Counter(self.numbers[source] for match in matches for source, _ in match)
        stale = self._due | {number for number in counts if counts[number] >= _TELLING_MATCHES}
        if min(stale, default=self._sharing) < self._sharing:
            self._shared, self._sharing = SharedSchema(), 0
        relabelled = False
        for number, source in enumerate(self.sources[self._sharing :], self._sharing):
            if source.holds_mentions:
                for field in source.fields:
                    field.kind = _MENTION_KINDS.get(field.name, "ignore")
                    field.label, field.judged_on = field.name, field.seen
                continue
            if number in self._due or any(field.inferred is None for field in source.fields):
                self._judge(source, self._samples.rows(number))
                stale.add(number)
            own = [field for field in source.fields if not field.stands_aside]
            columns = [
                Column(source.name, f.name, f.inferred or "text", self._samples.of(number, f.name))
                for f in own
            ]
            if relabelled or number in stale:
                source.title = title_of(columns)
                found = self._shared.labels_for(columns, source.title, matches)
                labels = dict(zip((field.name for field in own), found, strict=True))
                for field in source.fields:
                    relabelled |= field.aligned != labels.get(field.name)
                    field.aligned = labels.get(field.name)
            self._shared.add(columns, [field.aligned or "" for field in own], source.title)
        self._sharing = len(self.sources)

    def _judge(self, source: Source, rows: Sequence[Fields]) -> None:
        values = {name: [row[name] for row in rows if name in row] for name in source.names}
        declared = self._declared_kinds(source)
        kinds = {name: declared.get(name) or infer_kind(name, values[name]) for name in values}
        table = settle_kinds(kinds, rows, declared)
        for wanted in self._settings.only:  # even if it copies a field that is left out
            name = find_field(wanted.removeprefix(f"{source.name}/"), source.names)
            if name and table.kinds[name] == "ignore":
                table.kinds[name] = kinds[name]
        for field in source.fields:
            shown = values[field.name]
            has_news = field.judged_on < ENOUGH_VALUES and (shown or field.judged_on < 0)
            is_unseen = not shown and field.judged_on > 0 and field.name not in declared
            if is_unseen and field.kind != "ignore":  # so sparse that this sample lacks it
                field.inferred = field.inferred or field.kind
            elif has_news or field.inferred is None or field.name in declared:
                field.inferred = table.kinds[field.name]
                field.of_other_party = field.name in table.other_parties
                field.respelling = respelling_for(field.inferred, table.values[field.name])
            if has_news and field.inferred in ("date", "birth-date"):
                day_first = is_day_first(shown)
                field.european = bool(self._settings.day_first if day_first is None else day_first)
            elif has_news:
                field.european = has_decimal_comma(shown)
            field.judged_on = field.seen

    def _label(self, sources: list[Source]) -> bool:
        """A field that stands aside shares its label only with its like of the same name."""
        fields = [(s, field) for s in sources if not s.holds_mentions for field in s.fields]
        aligned, taken = {field.aligned for _, field in fields}, self._labels.aligned
        stand = self._labels.aside.isdisjoint(aligned)
        taken |= aligned
        for source, field in fields:
            field.kind = field.inferred or field.kind
            field.label = field.name if field.aligned is None else field.aligned
            while field.aligned is None and field.label in taken:
                field.label = f"{source.name}/{field.label}"
            if field.aligned is None:
                self._labels.aside.add(field.label)
        return stand

    def _decisions(self, sources: list[Source]) -> dict[tuple[str, str], tuple[object, ...]]:
        return {
            (source.name, field.name): (
                *(field.kind, field.label, field.european, field.respelling),
                field.name == source.title,
            )
            for source in sources
            for field in source.fields
            if field.judged_on > 0
        }

    def settings_of(self, source: str, field: str) -> FieldSettings:
        given = self._given
        return given.get(f"{source}/{field}") or given.get(field) or FieldSettings()

    def _declared_kinds(self, source: Source) -> dict[str, KindName]:
        given = {name: self.settings_of(source.name, name).kind for name in source.names}
        time = self._settings.for_source(source.name).time
        if time := time and find_field(time, source.names):
            given[time] = "ignore"
        return {name: cast(KindName, kind) for name, kind in given.items() if kind}

    def _apply_settings(self, sources: list[Source]) -> None:
        settings = self._settings
        for source in sources if settings.fields or settings.time or settings.sources else ():
            declared = self._declared_kinds(source)
            for field in source.fields:
                field.kind = declared.get(field.name, field.kind)
                field.label = self.settings_of(source.name, field.name).label or field.label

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

    def _harmonise(self, sources: list[Source]) -> bool:
        """Give the fields of one label kinds that can be compared."""
        labelled: dict[str, list[Field]] = defaultdict(list)
        for source in sources:
            for field in source.fields:
                if field.kind != "ignore" and not field.of_mention:
                    labelled[field.label].append(field)
        stand = True
        for label, fields in labelled.items():
            votes = self._labels.votes[label]
            earlier = [own for own, _ in votes]
            before = _common_kind(votes) if votes else None
            for field in fields:
                vote = field.kind, bool(field.seen) and not is_anonymous(field.name)
                if field.seen > votes.get(vote, -1):
                    votes.pop(vote, None)  # of two that have seen as much, the earlier leads
                    votes[vote] = field.seen
            kind = _common_kind(votes)
            stand &= all(_suited(own, kind) == _suited(own, before or kind) for own in earlier)
            for field in fields:
                field.kind = _suited(field.kind, kind)
        return stand

    def reconsider(self) -> None:
        """Have every field judged again, as when the settings have changed."""
        for source in self.sources:
            for field in source.fields:
                field.judged_on, field.inferred = min(field.judged_on, 1), None
        self._due, self._sharing = {k for k, one in enumerate(self.sources) if one.is_due}, 0
        self._shared, self._has_news = SharedSchema(), True

    def save(self) -> None:
        if self._has_news and (encoded := msgspec.json.encode(self.sources)) != self._stored:
            self._store.put(CATALOG_KEY, encoded)
            self._stored = encoded
        self._has_news = False


def _common_kind(votes: _Votes) -> KindName:
    known = {vote: seen for vote, seen in votes.items() if vote[1]} or votes
    names = {"person", "given", "middle", "family"}
    leader, _ = max(known, key=lambda vote: (vote[0] in POOLED - names, known[vote]))
    if leader in POOLED:
        return leader
    return min((kind for kind, _ in known if kind not in POOLED), key=_GENERAL_FIRST.index)


def _suited(own: KindName, common: KindName) -> KindName:
    return common if own not in POOLED or (own == "person" and common not in POOLED) else own


def _reordered(data: bytes, order: list[int]) -> bytes:
    taken = np.zeros(max(order) + 2, int) - 1
    taken[0], taken[np.add(order, 1)] = 0, np.arange(1, len(order) + 1)
    places, rows = taken.tolist(), []
    for row in data.split(ROW)[:-1]:
        cells = [*row.split(CELL), b""]
        rows.append(CELL.join([cells[place] for place in places]) if len(cells) > 2 else row)
    return ROW.join([*rows, b""])
