"""Which entities a few fields could belong to."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.errors import InputError
from stream_er.ingest.objects import flatten
from stream_er.inspection import lookup, notable, one_source, queries
from stream_er.records import Fields, Rows
from stream_er.runtime.kernels import Array

_SEARCHED = 400  # candidates, at most two of an entity: as many as the index can give
_MOST_REALMS = 1000


class Hits(NamedTuple):
    """One shard's best entities, before their scores become probabilities."""

    matches: list[dict[str, Any]]
    mass: float | None  # the logarithm of the summed odds of all that it found, listed or not


def search(
    engine: Engine, query: Mapping[str, Any], limit: int, within: str | None = None
) -> list[dict[str, Any]]:
    return ranked([hits(engine, query, limit, within)], limit)


def ranked(shards: Sequence[Hits], limit: int) -> list[dict[str, Any]]:
    """At most one entity is the one sought, so the probabilities add up to less than 1."""
    total = np.logaddexp.reduce([0.0, *(hit.mass for hit in shards if hit.mass is not None)])
    matches = sorted((m for hit in shards for m in hit.matches), key=lambda m: -m["score"])
    return [m | {"probability": round(math.exp(m["score"] - total), 6)} for m in matches[:limit]]


def hits(engine: Engine, query: Mapping[str, Any], limit: int, within: str | None = None) -> Hits:
    fields = flatten(query)
    if not fields:
        raise InputError("a search needs at least one field with a value")
    one_source.check_source(engine, within)
    if not engine.records.count:
        return Hits([], None)
    records, odds = _candidates(engine, fields, within)
    best = np.sort(np.unique(engine.entity_ids(records), return_index=True)[1])
    listed = records[best[:limit]]
    entities = notable.briefs(engine, engine.sampler.state.nodes["cluster"][listed])
    columns = lookup.records(engine, listed), odds[best].tolist(), entities
    matches = [
        {
            "entity": record["entity"],
            "score": score,
            "size": entity["size"],
            "title": entity["title"],
            "record": f"{record['source']}/{record['id']}",
            "fields": record["fields"],
        }
        for record, score, entity in zip(*columns, strict=False)
    ]
    return Hits(matches, float(np.logaddexp.reduce(odds[best])) if len(best) else None)


def _candidates(engine: Engine, fields: Fields, within: str | None) -> tuple[Array, Array]:
    """The records that fit and their log-odds, best first."""
    shape = queries.shape_of_search(engine.catalog, fields)
    number = queries.enter(engine, shape, Rows.of("", [("", fields)]).data, 1)
    # A searcher expects the entity to be there, so the prior is that of a likely duplicate.
    model = engine.model._replace(priors=np.array([-engine.model.unique_nats], np.float32))
    found, held = [], one_source.working_set(engine, within)
    for realm in _realms(engine, number):
        engine.held.corpus.records["realm"][number] = realm
        engine.weigh(number)
        found.append(
            engine.sampler.candidates(held, model, number, _SEARCHED, -np.inf, thorough=True)
        )
    records = np.concatenate([near.records[0] for near in found])
    odds = np.concatenate([near.odds[0] for near in found])[records >= 0].astype(float)
    order = np.argsort(-odds, kind="stable")
    return records[records >= 0][order], odds[order]


def _realms(engine: Engine, query: Array) -> Array:
    """Where a field keeps records apart, a query without it looks among each of its values."""
    realms, field = engine.held.corpus.records["realm"], engine.settings.separate_by
    if field is None or realms[query]:
        return realms[query]
    held = np.unique(realms[engine.records.numbers()])
    if len(held) > _MOST_REALMS:
        raise InputError(f"{field!r} has over {_MOST_REALMS} values, so a search must give one")
    return held
