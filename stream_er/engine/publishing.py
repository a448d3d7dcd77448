"""What readers get: assignments, entities, and the messages for the two output topics."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import orjson

from stream_er.engine.parts import Engine
from stream_er.entities.golden import Survivor
from stream_er.entities.golden_json import golden_json
from stream_er.entities.history import spans
from stream_er.entities.identity import Outcome
from stream_er.entities.sightings import Labelling, Sightings, sightings
from stream_er.entities.tallies import narrowed
from stream_er.errors import StreamErError
from stream_er.records import ROW, Feedback, Fields, Rows, Value
from stream_er.runtime.kernels import Array
from stream_er.runtime.number_sets import among, union
from stream_er.sampler.clusters import CLUSTERS_USED, members

MAX_LISTED_MEMBERS = 1000
_EVERYONE = 1 << 30
# Messages are written a column at a time, which takes a quarter of the time of a dict for each.
_ASSIGNMENT = b'{"source":"%b","id":"%b","entity":"%d","confidence":%b}'
_ENTITY = b'{"id":"%d","version":%d,"size":%d,"members":["%b"],"fields":%b%b}'
_CHANGES = b',"change":"updated"', b',"change":"created"'
_TO_ESCAPE = re.compile(rb'[\x00-\x1f"\\]')
_CONFIDENCE_STEPS = 10_000

Message = tuple[bytes, bytes | None]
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


def _escaped(text: bytes) -> bytes:
    """For a JSON string."""
    return _TO_ESCAPE.sub(lambda found: orjson.dumps(found[0].decode())[1:-1], text)


def _names(engine: Engine, numbers: Array, for_json: bool) -> tuple[list[bytes], list[bytes]]:
    """Each record's source and id."""
    directory, spell = engine.records.directory, _escaped if for_json else bytes
    sources = directory.sources(numbers).tolist()
    names = {source: spell(engine.catalog.sources[source].name.encode()) for source in {*sources}}
    return [*map(names.__getitem__, sources)], spell(directory.id_rows(numbers)).split(ROW)[:-1]


def _keys(engine: Engine, numbers: Array, for_json: bool) -> Iterator[bytes]:
    return map(b"/".join, zip(*_names(engine, numbers, for_json), strict=True))


@cache
def _confidences() -> list[bytes]:
    return orjson.dumps([k / _CONFIDENCE_STEPS for k in range(_CONFIDENCE_STEPS + 1)])[1:-1].split(
        b","
    )


def assignment_messages(engine: Engine, numbers: Array) -> list[Message]:
    ids, confidences = engine.entity_ids(numbers), engine.sampler.state.nodes["confidence"][numbers]
    steps = np.rint(confidences.astype(float).clip(0, 1) * _CONFIDENCE_STEPS).astype(int).tolist()
    columns = *_names(engine, numbers, True), ids.tolist(), map(_confidences().__getitem__, steps)
    values: list[bytes | None] = [*map(_ASSIGNMENT.__mod__, zip(*columns, strict=True))]
    for deleted in np.flatnonzero(ids == 0).tolist():
        values[deleted] = None
    return [*zip(_keys(engine, numbers, False), values, strict=True)]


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


def _sorted_members(engine: Engine, slots: Array, limit: int) -> tuple[Array, Array]:
    """At most so many records of each cluster, by number, and the place of each one's cluster."""
    state = engine.sampler.state
    places = np.repeat(np.arange(len(slots)), np.minimum(state.clusters["size"][slots], limit))
    return np.sort(places << 32 | members(state, slots, limit)).astype(np.int32), places


def _sightings(
    engine: Engine, slots: Array, by: Labelling, as_of: float | None = None
) -> Sightings:
    numbers, places = _sorted_members(engine, slots, _EVERYONE)
    if as_of is not None:
        known = ~(engine.records.times[numbers] > as_of)
        numbers, places = numbers[known], places[known]
    return sightings(engine.records, numbers, places, len(slots), by)


def _survivors(engine: Engine, slots: Array, as_of: float | None) -> tuple[Survivor, Sightings]:
    survivor = engine.survivor
    large = engine.sampler.state.clusters["size"][slots] > engine.tallies.largest_untallied
    if as_of is None and large.any():
        return survivor, survivor.choose(_contenders(engine, slots, large, survivor))
    return survivor, survivor.choose(_sightings(engine, slots, survivor.labelling, as_of))


def _contenders(engine: Engine, slots: Array, large: Array, survivor: Survivor) -> Sightings:
    """Every sighting of the small entities, and of the large ones those that can win."""
    state, finalists = engine.sampler.state, []
    numbers, places = _sorted_members(engine, slots[~large], _EVERYONE)
    pairs = [np.flatnonzero(~large)[places] << 32 | numbers]
    for place in np.flatnonzero(large).tolist():
        everyone = partial(members, state, slots[place : place + 1])
        finalists.append(
            engine.tallies.finalists(int(slots[place]), survivor, state.nodes["cluster"], everyone)
        )
        pairs.append(place << 32 | finalists[-1] >> 32)
        if survivor.listed.any():  # every value of a reference record can win
            held = everyone().astype(np.int64)
            listed = held[survivor.listed[engine.records.directory.sources(held)]]
            finalists[-1] = finalists[-1][~np.isin(finalists[-1] >> 32, listed)]
            pairs.append(place << 32 | listed)
    both = union(*pairs)
    numbers, places = both.astype(np.int32), both >> 32
    seen = sightings(engine.records, numbers, places, len(slots), survivor.labelling)
    return narrowed(seen, np.concatenate(finalists))


def _described(
    engine: Engine, slots: Array, goldens: list[bytes], more: list[bytes]
) -> Iterator[bytes]:
    """Each entity as JSON. `more` has the text of its further properties."""
    clusters = engine.sampler.state.clusters[slots]
    keys = _keys(engine, _sorted_members(engine, slots, MAX_LISTED_MEMBERS)[0], True)
    counts = np.minimum(clusters["size"], MAX_LISTED_MEMBERS).tolist()
    listed = map(b'","'.join, map(partial(islice, keys), counts))
    columns = (clusters[name].tolist() for name in ("id", "version", "size"))
    return map(_ENTITY.__mod__, zip(*columns, listed, goldens, more, strict=True))


def entities(engine: Engine, slots: Array, as_of: float | None = None) -> Iterator[Entity]:
    """With `sources`: the key of the record that each golden value comes from."""
    survivor, chosen = _survivors(engine, slots, as_of)
    keys, itemised = engine.records.keys(chosen.numbers), survivor.labelling.itemised.tolist()
    origins = iter(chosen.found[["label", "member"]].tolist())
    texts = _described(engine, slots, golden_json(survivor, chosen), [b""] * len(slots))
    described = map(orjson.loads, texts)
    for entity, count in zip(described, np.diff(chosen.ends, prepend=0).tolist(), strict=True):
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
    seen = _sightings(engine, np.array([slot]), whole)
    times = engine.records.times[seen.numbers].tolist()
    values: dict[str, list[tuple[float, Value]]] = {}
    for member, label, start, end in seen.found.tolist():
        sighting = times[member], seen.value(start, end)
        values.setdefault(survivor.labels[label], []).append(sighting)
    fields = (field for source in engine.catalog.sources for field in source.fields)
    compared = {field.label for field in fields if field.kind != "ignore"}
    return {label: spans(each) for label, each in values.items() if label in compared}


def entity_messages(engine: Engine, outcome: Outcome) -> list[Message]:
    ids = engine.sampler.state.clusters["id"][outcome.slots]
    changes = [*map(_CHANGES.__getitem__, outcome.fresh.tolist())]
    for place in np.flatnonzero(outcome.split_from).tolist():
        changes[place] = b',"change":"split","split_from":"%d"' % outcome.split_from[place]
    absorbed: dict[int, list[str]] = {}
    ends: list[Message] = []
    for retired, version, survivor in outcome.retired.tolist():
        absorbed.setdefault(survivor, []).append(str(retired))
        event = {"id": str(retired), "version": version, "change": "merged"}
        ends.append((b"%d" % retired, orjson.dumps(event | {"merged_into": str(survivor)})))
    for place in np.flatnonzero(among(ids, outcome.retired[:, 2])).tolist():
        changes[place] += b',"merged_from":' + orjson.dumps(absorbed[int(ids[place])])
    ends += [(b"%d" % gone, None) for gone in [*outcome.deleted.tolist(), *outcome.forgotten]]
    goldens = golden_json(*_survivors(engine, outcome.slots, None))
    events = _described(engine, outcome.slots, goldens, changes)
    return [*zip(map(b"%d".__mod__, ids.tolist()), events, strict=True), *ends]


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
