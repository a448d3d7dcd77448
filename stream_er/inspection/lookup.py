"""Stored records and entities, in the forms that readers get."""

import math
from typing import Any

import numpy as np

from stream_er.engine import publishing
from stream_er.engine.parts import Engine
from stream_er.errors import NotFoundError
from stream_er.ingest.names import find_field
from stream_er.inspection.titles import Titles
from stream_er.kinds.layout import CODES, DIGITS, SHORT, SUFFIX
from stream_er.runtime.kernels import Array, Row
from stream_er.sampler.clusters import UNDECIDED, members
from stream_er.sampler.schedule import PLAUSIBLE_NATS, SHORTLIST


def records(engine: Engine, numbers: Array) -> list[dict[str, Any]]:
    table, nodes = engine.records, engine.sampler.state.nodes[numbers]
    columns = (
        table.source_names(numbers),
        table.directory.ids(numbers),
        engine.entity_ids(numbers).tolist(),
        nodes["confidence"].tolist(),
        table.times[numbers].tolist(),
        table.fields(numbers),
    )
    found: list[dict[str, Any]] = [
        {
            "source": source,
            "id": record_id,
            "entity": str(entity),
            "confidence": round(confidence, 4),
            "time": None if math.isnan(time) else time,
            "fields": fields,
            "possible_matches": [],
        }
        for source, record_id, entity, confidence, time, fields in zip(*columns, strict=True)
    ]
    for k in np.flatnonzero(nodes["flags"] & UNDECIDED).tolist():
        found[k]["possible_matches"] = _rivals(engine, numbers[k : k + 1])
    return found


def _rivals(engine: Engine, number: Array) -> list[str]:
    near = engine.sampler.candidates(engine.held, engine.model, number, SHORTLIST, PLAUSIBLE_NATS)
    rivals = engine.entity_ids(near.records[(near.records >= 0) & (near.odds > 0)])
    return [str(entity) for entity in dict.fromkeys(rivals.tolist())]


def for_display(engine: Engine, numbers: Array) -> list[dict[str, Any]]:
    """Records with a title each, and with the labels under which their fields line up."""
    found, titles = records(engine, numbers), Titles(engine)
    for record in found:
        source = engine.catalog.sources[engine.catalog.numbers[record["source"]]]
        record["title"] = titles.of(record["fields"])
        timed = engine.settings.for_source(source.name).time
        timed = timed and find_field(timed, record["fields"])
        names = record["fields"].keys() - {timed}
        record["labels"] = {f.name: f.label for f in source.fields if f.name in names}
    return found


def slot_of(engine: Engine, entity_id: str) -> int:
    if (slot := publishing.slot_of(engine, entity_id)) < 0:
        raise NotFoundError(f"there is no entity {entity_id}")
    return slot


def in_order(engine: Engine, slot: int, limit: int = 1 << 31) -> Array:
    """So many of a cluster's records: by time, and else as they were stored."""
    numbers = members(engine.sampler.state, np.array([slot]), limit)
    return numbers[np.lexsort((numbers, engine.records.times[numbers]))]


def compared(engine: Engine, number: Array, attribute: int) -> list[str]:
    """A record's values for an attribute. Name parts are as read, since fields mix them."""
    if attribute <= SUFFIX or attribute == CODES:
        corpus = engine.held.corpus
        record = corpus.records[number[0]]
        tokens = corpus.tokens[record["tokens"] :][: record["count"]]
        is_shown = tokens["attribute"] == attribute
        if attribute == CODES:
            in_titles = corpus.attributes["traits"][tokens["attribute"]] & SHORT > 0
            is_shown = in_titles & (tokens["flags"] & DIGITS > 0)
        return [spelling(engine, number, token) for token in tokens[is_shown]]
    source, plan = engine.records.source_names(number)[0], engine.held.plan
    fields = engine.records.fields(number)[0]
    values = [value for name, value in fields.items() if plan.draws_on(attribute, source, name)]
    return [item for value in values for item in ([value] if isinstance(value, str) else value)]


def spelling(engine: Engine, number: Array, token: Row) -> str:
    start = int(engine.held.corpus.records["text"][number[0]]) + int(token["start"])
    return engine.held.corpus.text[start:][: token["length"]].tobytes().decode(errors="replace")
