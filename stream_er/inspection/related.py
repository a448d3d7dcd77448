"""The other entities that share an entity's household, employer or parent company."""

from collections import defaultdict
from typing import Any

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.inspection import notable, queries
from stream_er.kinds.layout import FAMILY, LEVEL, PARTIAL, SHARED
from stream_er.model.pairs import describe
from stream_er.model.score import FOR
from stream_er.records import Fields, Rows
from stream_er.runtime.kernels import Array
from stream_er.sampler.clusters import members

_MEMBERS_READ, _SEARCHED = 8, 400
_TYING_KINDS = ("address", "phone", "email", "identifier", "organisation")
_GROUP_WEIGHT = 0.3  # an agreement that counts for less against some rival is one that groups have
_TELLING_NATS = 2.0


def related(engine: Engine, slot: int, limit: int) -> list[dict[str, Any]]:
    """Those that share most come first."""
    state, tying = engine.sampler.state, _tying_attributes(engine)
    ours = members(state, np.array([slot]), _MEMBERS_READ)
    a, b = _sharers(engine, ours, tying)
    elsewhere = state.nodes["cluster"][b] != slot
    pairs = describe(engine.held.corpus, engine.model, a[elsewhere], b[elsewhere])
    nats = np.where(pairs.features[:, :, LEVEL] >= PARTIAL, pairs.features[:, :, SHARED], 0)
    ties = nats[:, tying].max(axis=1, initial=0) > _TELLING_NATS
    shown = [*tying, FAMILY]  # a family name ties nobody, but tells a household from a house
    total, entities = nats[:, shown].sum(axis=1), engine.entity_ids(pairs.b)
    order = np.lexsort((entities, -total))
    order = order[ties[order]]
    best = order[np.sort(np.unique(entities[order], return_index=True)[1])[:limit]]
    theirs = pairs.b[best].astype(np.int32)
    columns = (
        notable.briefs(engine, engine.sampler.state.nodes["cluster"][theirs]),
        engine.records.keys(theirs),
        _by_attribute(engine, theirs),
        nats[best],
    )
    return [
        {"entity": brief["id"], "title": brief["title"], "size": brief["size"], "record": key}
        | {"shared": {n: v for k in shown if row[k] > 0 for n, v in values.get(k, {}).items()}}
        for brief, key, values, row in zip(*columns, strict=True)
    ]


def _tying_attributes(engine: Engine) -> list[int]:
    """Places, contacts, codes and firms, and any text that the model finds groups to share."""
    model = engine.model
    counts_for = model.rivals[:, :, FOR].min(axis=0)
    return [
        k
        for k, (_, kind) in enumerate(engine.held.plan.attributes)
        if kind in _TYING_KINDS
        or (kind == "text" and counts_for[model.channels[k]] < _GROUP_WEIGHT)
    ]


def _by_attribute(engine: Engine, numbers: Array) -> list[dict[int, Fields]]:
    found: list[dict[int, Fields]] = []
    for source, fields in zip(
        engine.records.source_names(numbers), engine.records.fields(numbers), strict=True
    ):
        found.append(defaultdict(dict))
        for name, value in fields.items():
            found[-1][engine.held.plan.feeds.get((source, name), -1)][name] = value
    return found


def _sharers(engine: Engine, ours: Array, tying: list[int]) -> tuple[Array, Array]:
    """Our records, each with others that may share a value.

    Each value is sought alone, since a record's closest candidates would crowd its colleagues out.
    """
    pairs, sought = [np.zeros((2, 0), np.int32)], []
    for number, by_attribute in zip(ours.tolist(), _by_attribute(engine, ours), strict=True):
        for fields in (by_attribute[k] for k in tying if k in by_attribute):
            if fields in sought:
                continue
            sought.append(fields)
            shape = queries.shape_of_search(engine.catalog, fields)
            query = queries.enter(engine, shape, Rows.of("", [("", fields)]).data, 1)
            realms = engine.held.corpus.records["realm"]
            realms[query] = realms[number]
            engine.weigh(query)
            near = engine.sampler.candidates(
                engine.held, engine.model, query, _SEARCHED, -np.inf, thorough=True
            )
            found = near.records[near.records >= 0]
            pairs.append(np.stack([np.full_like(found, number), found]))
    a, b = np.concatenate(pairs, axis=1)
    return a, b
