"""A few words that tell a person which record, or golden record, this is."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.records import Value

_NAME_PARTS = ("given", "middle", "family")
_NAMING_KINDS = ("organisation", "text")  # of what is not a person
_NAMING_HEADERS = ("name", "title")
_LONGEST_TITLE = 120
_ENTITIES_SAMPLED = 200
_NEARLY_AS_VARIED = 0.75


class Titles:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._fields = {
            name: field
            for source in engine.catalog.sources
            for field in source.fields
            for name in (field.label, field.name)
        }

    def of(self, fields: Mapping[str, Value]) -> str:
        firsts = {name: v if isinstance(v, str) else v[0] for name, v in fields.items() if v}
        known = {name: self._fields[name] for name in firsts if name in self._fields}
        by_kind = {field.kind: firsts[name] for name, field in reversed(known.items())}
        naming = [name for kind in _NAMING_KINDS for name in known if known[name].kind == kind]
        naming.sort(key=lambda name: name.casefold() not in _NAMING_HEADERS)
        best = (
            firsts.get("mention")
            or by_kind.get("person")
            or " ".join(by_kind[kind] for kind in _NAME_PARTS if kind in by_kind)
            or (firsts[self._most_telling(naming)] if naming else next(iter(firsts.values()), ""))
        )
        return best[:_LONGEST_TITLE]

    def _most_telling(self, names: list[str]) -> str:
        """The first that tells entities apart about as well as any. A product's maker does not."""
        if len(names) == 1:
            return names[0]
        variety = [self._variety.get(self._fields[name].label, 0.0) for name in names]
        enough = _NEARLY_AS_VARIED * max(variety)
        return next(name for name, share in zip(names, variety, strict=True) if share >= enough)

    @cached_property
    def _variety(self) -> dict[str, float]:
        """For each label, the share of distinct values among some entities that have it."""
        engine, values = self._engine, defaultdict(list)
        numbers = engine.records.numbers()
        numbers = numbers[:: len(numbers) // _ENTITIES_SAMPLED + 1]
        numbers = numbers[np.unique(engine.entity_ids(numbers), return_index=True)[1]]
        for fields in engine.records.fields(numbers):
            for name, value in fields.items():
                values[self._fields[name].label].append(str(value).casefold())
        # One more, so that a field which hardly any record has does not pass for varied.
        return {label: len({*each}) / (len(each) + 1) for label, each in values.items()}
