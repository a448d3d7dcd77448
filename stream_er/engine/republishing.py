"""Publishing entities again when a field's label or rule changes their golden records."""

from collections import defaultdict

import msgspec
import numpy as np

from stream_er.engine.parts import Engine
from stream_er.entities.golden import Survivor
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
        self._labels, self._treatments = self._read_labels(), self._read_treatments()
        if progress.rules != (rules := _golden_settings(engine)):
            progress.rules = rules
            self._owe({n: [*range(len(labels))] for n, labels in enumerate(self._labels) if labels})

    @property
    def is_behind(self) -> bool:
        return bool(self._progress.fields)

    def mark(self, *, everything: bool = False) -> None:
        """Call before the batch gives out ids."""
        if self._labels != (labels := self._read_labels()):
            before, self._labels, self._treatments = (
                self._treatments,
                labels,
                self._read_treatments(),
            )
            changed = defaultdict(list)
            for (source, place), treatment in before.items():
                if self._treatments[source, place] != treatment:
                    changed[source].append(place)
            self._owe(changed)
        while self.is_behind:
            self._mark_some()
            if not everything:
                break
        if (encoded := msgspec.json.encode(self._progress)) != self._stored:
            self._engine.store.put(REPUBLISH_KEY, encoded)
            self._stored = encoded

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

    def _read_labels(self) -> list[list[str]]:
        return [[field.label for field in source.fields] for source in self._engine.catalog.sources]

    def _read_treatments(self) -> dict[tuple[int, int], tuple[str, int]]:
        """By source and place, each field's label and the rule that the label has."""
        survivor = Survivor(self._engine.catalog, self._engine.settings)
        rules = dict(zip(survivor.labels, survivor.rules.tolist(), strict=True))
        return {
            (source, place): (label, rules[label])
            for source, labels in enumerate(self._read_labels())
            for place, label in enumerate(labels)
        }


def _golden_settings(engine: Engine) -> str:
    golden, fields = engine.settings.golden, engine.settings.fields
    own = sorted((name, one.survivorship) for name, one in fields.items() if one.survivorship)
    said = golden.survivorship, golden.source_priority, own, *engine.settings.reference
    return msgspec.json.encode(said).decode() if any(said) else ""
