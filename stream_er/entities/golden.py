"""The golden record: one value for each field of an entity, chosen by a survivorship rule."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from stream_er.config import Settings, Survivorship
from stream_er.records import Fields, Value
from stream_er.schema.catalog import Catalog
from stream_er.words import word_set


class Member(NamedTuple):
    key: str
    source: str
    time: float
    fields: Fields


Sighting = tuple[Member, Value]


class Survivor:
    """Applies the rules. Fields of different sources that have one label are one field."""

    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self._default = settings.golden.survivorship
        self._rank = {source: k for k, source in enumerate(settings.golden.source_priority)}
        self._labels = {s.name: {f.name: f.label for f in s.fields} for s in catalog.sources}
        self._rules: dict[str, Survivorship] = {
            field.label: rule
            for source in catalog.sources
            for field in source.fields
            if (rule := catalog.settings_of(source.name, field.name).survivorship)
        }
        self._nothing = {"", "n/a", "n.a.", "-", *word_set("nothing")}

    def sightings(self, members: Sequence[Member]) -> dict[str, list[Sighting]]:
        """Each field's values, oldest first. Records with no time come before the others."""
        found: dict[str, list[Sighting]] = {}
        for member in sorted(members, key=lambda m: -math.inf if math.isnan(m.time) else m.time):
            labels = self._labels[member.source]
            for name, value in member.fields.items():
                if not isinstance(value, str) or value.strip().lower() not in self._nothing:
                    found.setdefault(labels[name], []).append((member, value))
        return found

    def merge(self, members: Sequence[Member]) -> tuple[Fields, dict[str, Any]]:
        """The golden record, and the key of the record that each value comes from."""
        dated = any(not math.isnan(member.time) for member in members)
        usual = self._default or ("most-recent" if dated else "most-frequent")
        fields: Fields = {}
        origins: dict[str, Any] = {}
        for label, seen in self.sightings(members).items():
            rule = self._rules.get(label, usual)
            if rule == "all-values":
                holders = {item: member.key for member, value in seen for item in _items(value)}
                fields[label], origins[label] = [*holders], [*holders.values()]
            else:
                member, fields[label] = _choose(seen, rule, self._rank)
                origins[label] = member.key
        return fields, origins


def _items(value: Value) -> list[str]:
    return [value] if isinstance(value, str) else value


def _choose(seen: list[Sighting], rule: Survivorship, rank: Mapping[str, int]) -> Sighting:
    if rule == "most-recent" or len(seen) == 1:
        return seen[-1]
    if rule == "source-priority":
        return min(reversed(seen), key=lambda sighting: rank.get(sighting[0].source, len(rank)))
    counts = Counter(str(value) for _, value in seen)
    # In a tie the longer value, which is more often the full name than the initial.
    return max(seen, key=lambda sighting: (counts[str(sighting[1])], len(sighting[1])))
