"""The messages of the two output topics. They are written a column at a time.

They are made a part at a time as they are asked for, so that Kafka can take one part meanwhile.
"""

import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import chain

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from stream_er.engine.goldens import Contenders, sorted_members
from stream_er.engine.parts import Engine
from stream_er.entities.golden_json import golden_json
from stream_er.entities.identity import Outcome
from stream_er.records import ROW
from stream_er.runtime import arrays
from stream_er.runtime.kernels import Array
from stream_er.runtime.number_sets import among

MAX_LISTED_MEMBERS = 1000
_ENTITY = b'{"id":"%d","version":%d,"size":%d,"members":["%b"],"fields":%b%b}'
_CHANGES = b',"change":"updated"', b',"change":"created"'
_TO_ESCAPE = re.compile(rb'[\x00-\x1f"\\]')
_PLAIN = _TO_ESCAPE.sub(b"", bytes(range(256)))
_CONFIDENCE_STEPS = 10_000
_ASSIGNMENTS_AT_ONCE, _ENTITIES_AT_ONCE = 8192, 2048
_PARTS_FOR_A_THREAD = 2

Message = tuple[bytes, bytes | None]


def assignment_messages(engine: Engine, numbers: Array) -> Iterator[Message]:
    parts = (numbers[part] for part in _parts(len(numbers), _ASSIGNMENTS_AT_ONCE))
    return chain.from_iterable(map(partial(_assignments, engine), parts))


def _parts(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


def _assignments(engine: Engine, numbers: Array) -> list[Message]:
    ids, confidences = engine.entity_ids(numbers), engine.sampler.state.nodes["confidence"][numbers]
    steps = np.rint(confidences.astype(float).clip(0, 1) * _CONFIDENCE_STEPS).astype(int)
    source, record_id = _names(engine, numbers)
    values: list[bytes | None] = [
        *_lines(
            *(b'{"source":"', _for_json(source), b'","id":"', _for_json(record_id)),
            *(b'","entity":"', arrays.from_numpy(ids).cast(pa.large_string())),
            *(b'","confidence":', _confidences().take(arrays.from_numpy(steps)), b"}"),
        )
    ]
    for deleted in np.flatnonzero(ids == 0).tolist():
        values[deleted] = None
    return [*zip(_lines(source, b"/", record_id), values, strict=True)]


def entity_messages(engine: Engine, outcome: Outcome) -> Iterator[Message]:
    """The rows are read at once. For a vast entity that could outlast a Kafka transaction."""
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
    contenders = Contenders(engine, outcome.slots)

    def events_of(part: slice) -> list[Message]:
        goldens = golden_json(contenders.survivor, contenders.chosen(part))
        events = described(engine, outcome.slots[part], goldens, changes[part])
        return [*zip(map(b"%d".__mod__, ids[part].tolist()), events, strict=True)]

    parts = _parts(len(ids), _ENTITIES_AT_ONCE)
    rounds = _parts(len(parts), _PARTS_FOR_A_THREAD * engine.threads.count)
    made = (events for one in rounds for events in engine.threads.each(events_of, parts[one]))
    return chain(chain.from_iterable(made), ends)


def described(
    engine: Engine, slots: Array, goldens: list[bytes], more: list[bytes]
) -> Iterator[bytes]:
    """Each entity as JSON. `more` has the text of its further properties."""
    clusters = engine.sampler.state.clusters.take(slots)
    numbers, places = sorted_members(engine, slots, MAX_LISTED_MEMBERS)
    source, record_id = map(_for_json, _names(engine, numbers))
    starts = arrays.from_numpy(places.searchsorted(np.arange(len(slots) + 1)))
    keys = pa.LargeListArray.from_arrays(starts, _joined(source, b"/", record_id))
    listed = _lines(pc.binary_join(keys, _constant(b'","')))
    columns = (clusters[name].tolist() for name in ("id", "version", "size"))
    return map(_ENTITY.__mod__, zip(*columns, listed, goldens, more, strict=True))


def _names(engine: Engine, numbers: Array) -> tuple[pa.Array, pa.Array]:
    """Each record's source and id."""
    directory = engine.records.directory
    sources = directory.sources(numbers)
    used = np.flatnonzero(np.bincount(sources))
    names = arrays.from_texts([engine.catalog.sources[source].name for source in used.tolist()])
    return (
        names.cast(pa.large_binary()).take(arrays.from_numpy(used.searchsorted(sources))),
        arrays.from_layout(*directory.packed_ids(numbers)),
    )


def _for_json(texts: pa.Array) -> pa.Array:
    if not bytes(arrays.layout(texts)[0]).translate(None, _PLAIN):
        return texts
    escaped = [
        _TO_ESCAPE.sub(lambda found: orjson.dumps(found[0].decode())[1:-1], text)
        for text in _lines(texts)
    ]
    return arrays.from_bytes(escaped).cast(pa.large_binary())


@cache
def _confidences() -> pa.Array:
    shares = [k / _CONFIDENCE_STEPS for k in range(_CONFIDENCE_STEPS + 1)]
    return arrays.from_bytes(orjson.dumps(shares)[1:-1].split(b",")).cast(pa.large_binary())


@cache
def _constant(text: bytes) -> pa.Scalar:
    return arrays.from_bytes([text]).cast(pa.large_binary())[0]


def _joined(*columns: pa.Array | bytes) -> pa.Array:
    parts = [
        _constant(one) if isinstance(one, bytes) else one.view(pa.large_binary()) for one in columns
    ]
    return pc.binary_join_element_wise(*parts, _constant(b""))


def _lines(*columns: pa.Array | bytes) -> list[bytes]:
    """The columns of each row, end to end."""
    return bytes(arrays.layout(_joined(*columns, ROW))[0]).split(ROW)[:-1]
