"""Publishing entities again when a field's label or rule changes their golden records."""

from collections import defaultdict

import msgspec
import numpy as np

from stream_er.engine.parts import Engine
from stream_er.entities.golden import own_rules
from stream_er.entities.identity import mark_edited
from stream_er.records import CELL
from stream_er.runtime.kernels import Array

REPUBLISH_KEY = b"republish"
_RECORDS_IN_A_BATCH = 20_000


class Progress(msgspec.Struct, omit_defaults=True):
    rules: str = ""  # the settings that chose the published values; empty for the defaults
    fields: dict[int, list[int]] = {}  # by source, the places of the fields that have changed
    start: int = 0  # the record number to go on from


class Republisher:
    """A large state is gone through over many batches, also across a restart."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._stored = engine, engine.store.get(REPUBLISH_KEY) or b"{}"
        self._progress = progress = msgspec.json.decode(self._stored, type=Progress)
        self._edition, self._rules = (
            engine.catalog.edition,
            own_rules(engine.catalog, engine.settings),
        )
        self._treatments = self._read_treatments(0)
        if progress.rules != (rules := _golden_settings(engine)):
            progress.rules = rules
            self._owe({n: [*range(len(own))] for n, own in enumerate(self._treatments) if own})

    @property
    def is_behind(self) -> bool:
        return bool(self._progress.fields)

    def mark(self, *, everything: bool = False) -> None:
        """Call before the batch gives out ids."""
        catalog = self._engine.catalog
        if (self._edition, len(self._treatments)) != (catalog.edition, len(catalog.sources)):
            self._follow_catalog()
        while self.is_behind:
            self._mark_some()
            if not everything:
                break
        if (encoded := msgspec.json.encode(self._progress)) != self._stored:
            self._engine.store.put(REPUBLISH_KEY, encoded)
            self._stored = encoded

    def _follow_catalog(self) -> None:
        catalog, before = self._engine.catalog, self._treatments
        was = self._edition, self._rules
        self._edition, self._rules = catalog.edition, own_rules(catalog, self._engine.settings)
        start = len(before) if was == (self._edition, self._rules) else 0
        self._treatments = before[:start] + self._read_treatments(start)
        changed = defaultdict(list)
        for source in range(start, len(before)):
            for place, treatment in enumerate(before[source]):
                if self._treatments[source][place] != treatment:
                    changed[source].append(place)
        self._owe(changed)

    def _owe(self, fields: dict[int, list[int]]) -> None:
        progress = self._progress
        for source, places in fields.items():
            progress.fields[source] = sorted({*progress.fields.get(source, ()), *places})
            progress.start = 0

    def _mark_some(self) -> None:
        progress, records = self._progress, self._engine.records
        end = progress.start + _RECORDS_IN_A_BATCH
        numbers = progress.start + np.flatnonzero(records.live[progress.start : end])
        numbers = numbers[np.isin(records.directory.sources(numbers), [*progress.fields])]
        mark_edited(self._engine.sampler.state, numbers[self._have_a_value(numbers)])
        progress.start = end
        if end >= records.directory.size:
            progress.fields, progress.start = {}, 0

    def _have_a_value(self, numbers: Array) -> Array:
        records, found = self._engine.records, []
        sources = records.directory.sources(numbers).tolist()
        for row, source in zip(records.rows(numbers), sources, strict=True):
            cells = row.split(CELL)[1:]
            found.append(any(cells[k] for k in self._progress.fields[source] if k < len(cells)))
        return np.array(found, bool)

    def _read_treatments(self, start: int) -> list[list[tuple[str, str | None]]]:
        """For each source from this one on, each field's label and the rule that the label has."""
        usual = self._engine.settings.golden.survivorship
        return [
            [(field.label, self._rules.get(field.label, usual)) for field in source.fields]
            for source in self._engine.catalog.sources[start:]
        ]


def _golden_settings(engine: Engine) -> str:
    golden, fields = engine.settings.golden, engine.settings.fields
    own = sorted((name, one.survivorship) for name, one in fields.items() if one.survivorship)
    said = golden.survivorship, golden.source_priority, own, *engine.settings.reference
    return msgspec.json.encode(said).decode() if any(said) else ""
