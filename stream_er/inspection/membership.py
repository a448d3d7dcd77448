"""Paging through an entity's records."""

from typing import Any

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.ingest.judgements import MAX_NAMED
from stream_er.inspection import lookup
from stream_er.records import Key
from stream_er.runtime.kernels import Array

_READ_AT_ONCE = 10_000


def page(
    engine: Engine, entity_id: str, offset: int, limit: int, words: str, record: str
) -> dict[str, Any]:
    """Of the records that have all these words: the page at `offset`, or that of `record`."""
    everyone = lookup.in_order(engine, lookup.slot_of(engine, entity_id))
    matching = _having(engine, everyone, words) if words.strip() else everyone
    if record and len(at := np.flatnonzero(matching == engine.records.find(Key.parse(record)))):
        offset = int(at[0]) // limit * limit
    return {
        "size": len(everyone),
        "matching": len(matching),
        "keys": engine.records.keys(matching[:MAX_NAMED]) if words.strip() else [],
        "offset": offset,
        "records": numbered(engine, matching[offset : offset + limit], everyone),
    }


def numbered(engine: Engine, numbers: Array, everyone: Array) -> list[dict[str, Any]]:
    """Records for display, each with its place among all of its entity's, from 1."""
    order = np.argsort(everyone)
    places = order[everyone[order].searchsorted(numbers)].tolist()
    shown = zip(lookup.for_display(engine, numbers), places, strict=True)
    return [record | {"place": place + 1} for record, place in shown]


def _having(engine: Engine, numbers: Array, words: str) -> Array:
    wanted, found = words.casefold().split(), []
    for start in range(0, len(numbers), _READ_AT_ONCE):
        some = numbers[start : start + _READ_AT_ONCE]
        for key, row in zip(engine.records.keys(some), engine.records.rows(some), strict=True):
            text = f"{key} {row.decode(errors='replace')}".casefold()
            found.append(all(word in text for word in wanted))
    return numbers[found]
