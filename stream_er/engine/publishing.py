"""What readers get: what a batch changed, assignments and entities."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import orjson

from stream_er.engine.goldens import Contenders, all_members
from stream_er.engine.messages import described
from stream_er.engine.parts import Engine
from stream_er.entities.golden_json import golden_json
from stream_er.entities.history import spans
from stream_er.entities.identity import Outcome
from stream_er.entities.sightings import sightings
from stream_er.errors import StreamErError
from stream_er.records import Feedback, Fields, Rows, Value
from stream_er.runtime.kernels import Array
from stream_er.sampler.clusters import CLUSTERS_USED, members

Entity = dict[str, Any]


@dataclass(frozen=True)
class Changes:
    """What one batch did."""

    outcome: Outcome = field(repr=False)
    counts: dict[str, int]
    refused: list[tuple[Feedback, StreamErError]] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict, repr=False)
    work: dict[str, int] = field(default_factory=dict, repr=False)
    expired: list[Rows] = field(default_factory=list, repr=False)  # the deletes of `retention`


class AssignmentBlock(NamedTuple):
    """Records and their entities, in columns."""

    engine: Engine
    numbers: Array
    sources: list[str]
    source: Array  # places in `sources`
    id_data: Array
    id_offsets: Array
    entity: Array
    confidence: Array

    def records(self) -> list[Fields]:
        return self.engine.records.fields(self.numbers)


def assignment_block(engine: Engine, numbers: Array) -> AssignmentBlock:
    directory = engine.records.directory
    return AssignmentBlock(
        engine,
        numbers,
        [*engine.catalog.numbers],
        directory.sources(numbers),
        *directory.packed_ids(numbers),
        engine.entity_ids(numbers),
        engine.sampler.state.nodes["confidence"][numbers],
    )


def live_slots(engine: Engine) -> Array:
    """The clusters in use, in the order of their ids."""
    clusters = engine.sampler.state.clusters[: engine.sampler.state.counters[CLUSTERS_USED]]
    slots = np.flatnonzero(clusters["size"] > 0)
    return slots[np.argsort(clusters["id"][slots])]


def slot_of(engine: Engine, entity_id: str) -> int:
    """The cluster of an entity, or of the one that it was merged into; -1 if there is none."""
    if not (entity_id.isascii() and entity_id.isdigit() and len(entity_id) < 19):
        return -1
    return engine.slots.find(engine.retired.survivor(int(entity_id)))


def entities(engine: Engine, slots: Array, as_of: float | None = None) -> Iterator[Entity]:
    """With `sources`: the key of the record that each golden value comes from."""
    survivor, chosen = engine.survivor, Contenders(engine, slots, as_of).chosen()
    keys, itemised = engine.records.keys(chosen.numbers), survivor.labelling.itemised.tolist()
    origins = iter(chosen.found[["label", "member"]].tolist())
    texts = described(engine, slots, golden_json(survivor, chosen), [b""] * len(slots))
    counts = np.diff(chosen.ends, prepend=0).tolist()
    for entity, count in zip(map(orjson.loads, texts), counts, strict=True):
        sources = entity["sources"] = dict[str, Any]()
        for label, member in islice(origins, count):
            if itemised[label]:
                sources.setdefault(survivor.labels[label], []).append(keys[member])
            else:
                sources[survivor.labels[label]] = keys[member]
        yield entity


def timeline(engine: Engine, slot: int) -> dict[str, list[dict[str, Any]]]:
    survivor = engine.survivor
    whole = survivor.labelling._replace(itemised=np.zeros(len(survivor.labels), bool))
    seen = sightings(all_members(engine, np.array([slot])), whole)
    times = engine.records.times[seen.numbers].tolist()
    values: dict[str, list[tuple[float, Value]]] = {}
    for member, label, start, end in seen.found.tolist():
        sighting = times[member], seen.value(start, end)
        values.setdefault(survivor.labels[label], []).append(sighting)
    fields = (field for source in engine.catalog.sources for field in source.fields)
    compared = {field.label for field in fields if field.kind != "ignore"}
    return {label: spans(each) for label, each in values.items() if label in compared}


def entity_counts(outcome: Outcome) -> dict[str, int]:
    fresh, split = int(outcome.fresh.sum()), int(np.count_nonzero(outcome.split_from))
    return {
        "created": fresh - split,
        "updated": len(outcome.slots) - fresh,
        "merged": len(outcome.retired),
        "split": split,
        "deleted": len(outcome.deleted),
    }


def snapshot(engine: Engine, size: int) -> Iterator[Changes]:
    slots = live_slots(engine)
    for start in range(0, len(slots), size):
        some = slots[start : start + size]
        numbers, none = np.sort(members(engine.sampler.state, some)), np.zeros(len(some), int)
        outcome = Outcome(
            numbers, numbers, some, none == 0, none, np.zeros((0, 3), int), none[:0], some
        )
        yield Changes(outcome, entity_counts(outcome))
