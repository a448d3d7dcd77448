"""What joined records agree and differ in, by their spelling alone.

The model plays no part here, nor do the kinds that a user has set: those may be the fault.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from anyascii import anyascii

from stream_er.engine.parts import Engine
from stream_er.errors import InputError
from stream_er.ingest.times import is_date, parse_time
from stream_er.quality.sampling import Sample
from stream_er.records import Value
from stream_er.schema.catalog import Field
from stream_er.schema.kinds import infer_kind
from stream_er.words import nickname_pairs, word_set

PERSONAL_NAMES = ("person", "given", "family")
_NAMES = (*PERSONAL_NAMES, "organisation")
_PAIRS_READ, _VALUES_JUDGED = 150, 60
_UNLIKE, _ALIKE = 0.35, 0.8  # shares of letter pairs in common
_WORD = re.compile(r"[^\W_]+")


class Agreement(NamedTuple):
    """Of one label, the places of pairs."""

    compared: list[int]
    alike: set[int]
    unlike: list[int]


class JoinedPairs:
    def __init__(self, engine: Engine, sample: Sample) -> None:
        self._engine, self._sample = engine, sample
        self.a, self.b = sample.a[:_PAIRS_READ], sample.b[:_PAIRS_READ]
        self.fields = [(s.name, f) for s in engine.catalog.sources for f in s.fields]
        self._apparent: dict[tuple[str, str], str] = {}
        labels = {(source, field.name): field.label for source, field in self.fields}
        self._values = [
            [
                {labels[source, name]: _text(value) for name, value in fields.items()}
                for source, fields in zip(
                    engine.records.source_names(side), engine.records.fields(side), strict=True
                )
            ]
            for side in (self.a, self.b)
        ]

    def apparent_kind(self, source: str, field: Field) -> str:
        """The kind that the field's name and values suggest."""
        if (key := (source, field.name)) not in self._apparent:
            records, numbers = self._engine.records, self._sample.records
            own = numbers[
                records.directory.sources(numbers) == self._engine.catalog.numbers[source]
            ]
            rows = records.fields(own[:: len(own) // _VALUES_JUDGED + 1])
            values = [row[field.name] for row in rows if field.name in row]
            self._apparent[key] = infer_kind(field.name, values) if values else field.kind
        return self._apparent[key]

    @cached_property
    def kinds(self) -> dict[str, str]:
        """By label. Only what was set or left out is judged again."""
        settings, catalog = self._engine.settings, self._engine.catalog
        return {
            field.label: self.apparent_kind(source, field)
            if settings.only or catalog.settings_of(source, field.name).kind
            else field.kind
            for source, field in reversed(self.fields)
            if not field.of_mention
        }

    def values(self, place: int, label: str) -> list[str]:
        return [side[place].get(label, "") for side in self._values]

    def agreement(self, label: str) -> Agreement:
        found, is_name = Agreement([], set(), []), self.kinds[label] in _NAMES
        parts = PERSONAL_NAMES if self.kinds[label] in PERSONAL_NAMES else ("organisation",)
        names = [name for name, kind in self.kinds.items() if kind in parts]
        for place, (ours, theirs) in enumerate(zip(*self._values, strict=True)):
            one, other = _words(ours.get(label, "")), _words(theirs.get(label, ""))
            if not (one and other):
                continue
            found.compared.append(place)
            likeness = _likeness("".join(one), "".join(other))
            if likeness >= _ALIKE or _may_be_one_day(ours[label], theirs[label]):
                found.alike.add(place)
            elif is_name:  # its words may stand in another of the name's fields
                pools = [[w for n in names for w in _words(r.get(n, ""))] for r in (ours, theirs)]
                if _has_stranger(one, pools[1]) and _has_stranger(other, pools[0]):
                    found.unlike.append(place)
            elif likeness < _UNLIKE or (self.kinds[label] == "birth-date" and likeness < 0.5):
                found.unlike.append(place)
        return found


def _text(value: Value) -> str:
    return value if isinstance(value, str) else "; ".join(value)


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    words = _WORD.findall(anyascii(text).lower())
    return () if "".join(words) in word_set("nothing") else tuple(words)


def _likeness(one: str, other: str) -> float:
    if one == other:
        return 1.0
    ours, theirs = ({*pairwise(f" {text} ")} for text in (one, other))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def _may_be_one_day(one: str, other: str) -> bool:
    def readings(text: str) -> Iterator[float]:
        for day_first in (True, False):
            with suppress(InputError):
                yield parse_time(text, day_first) // 86400

    return is_date(one) and is_date(other) and not {*readings(one)}.isdisjoint(readings(other))


def _has_stranger(words: tuple[str, ...], others: list[str]) -> bool:
    """Whether some word of a name is no initial, slip or nickname of any of the others."""
    return any(
        not any(
            word.startswith(other)
            or other.startswith(word)
            or _likeness(word, other) >= _UNLIKE
            or (word, other) in _nicknames()
            for other in others
        )
        for word in words
        if word not in word_set("minor")
    )


@cache
def _nicknames() -> frozenset[tuple[str, str]]:
    return frozenset(pair for a, b in nickname_pairs() for pair in ((a, b), (b, a)))
