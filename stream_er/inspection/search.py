"""Which entities a few fields could belong to."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from stream_er.engine import Engine
from stream_er.errors import InputError
from stream_er.ingest.names import find_field
from stream_er.ingest.objects import flatten
from stream_er.match.plan import Plan
from stream_er.records import Fields, Rows
from stream_er.schema.catalog import POOLED, Field, Source
from stream_er.schema.kinds import infer_kind

_SEARCHED = 64  # candidates


def search(engine: Engine, query: Mapping[str, Any], limit: int) -> list[dict[str, Any]]:
    """A searcher expects the entity to be there, so the prior is that of a likely duplicate."""
    fields = flatten(query)
    if not fields:
        raise InputError("a search needs at least one field with a value")
    if not engine.records.count:
        return []
    number = np.array([engine.records.directory.size], np.int32)
    steps = _steps(engine.held.plan, engine.catalog.sources, fields)
    data = Rows.of("", [("", fields)]).data
    engine.held.encode_query(len(engine.catalog.sources), steps, data, number)
    engine.weigh(number)
    model = engine.model._replace(priors=np.array([-engine.model.unique_nats], np.float32))
    near = engine.sampler.candidates(engine.held, model, number, _SEARCHED, -np.inf, thorough=True)
    found = near.records[0] >= 0
    records, odds = near.records[0, found], near.odds[0, found].astype(float)
    entities, best = np.unique(engine.entity_ids(records), return_index=True)
    chances = np.exp(odds[best] - np.logaddexp.reduce([0.0, *odds[best]]))
    keys, sizes = engine.records.keys(records[best]), engine.sampler.sizes(records[best])
    return [
        {
            "entity": str(entities[k]),
            "probability": round(float(chances[k]), 6),
            "size": int(sizes[k]),
            "record": keys[k],
        }
        for k in np.argsort(best)[:limit].tolist()
    ]


def _steps(plan: Plan, sources: list[Source], fields: Fields) -> Any:
    """A query may use any source's field names, or plain ones such as `name` and `address`."""
    known = {
        name: f for source in sources[::-1] for f in source.fields for name in (f.label, f.name)
    }
    query = []
    for name, value in fields.items():
        if own := find_field(name, known):
            query.append(known[own])
            continue
        kind = infer_kind(name, [value])
        if kind == "text" and name.casefold() == "name":
            kind = "person"
        if kind not in POOLED:
            alike = [field for field in known.values() if field.kind == kind]
            if not alike:
                names = ", ".join(sorted(known)[:30])
                raise InputError(f"no source has a field {name!r}; the fields are {names}")
        query.append(Field(name, kind) if kind in POOLED else alike[0])
    return plan.steps_for(Source("", query))
