"""Why two records are, or are not, one entity."""

import math
from typing import Any

import numpy as np

from stream_er.engine import Engine
from stream_er.kernels import Array
from stream_er.match.layout import SHARED
from stream_er.operators.priors import RIVAL_NAMES
from stream_er.sampler import score
from stream_er.sampler.clusters import UNDECIDED
from stream_er.sampler.describe import describe
from stream_er.sampler.schedule import PLAUSIBLE_NATS, SHORTLIST


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-min(max(log_odds, -40), 40)))


def record(engine: Engine, number: Array) -> dict[str, Any]:
    records, node = engine.records, engine.sampler.state.nodes[number[0]]
    time = float(records.times[number[0]])
    found = {
        "source": records.source_names(number)[0],
        "id": records.directory.ids(number)[0],
        "entity": str(engine.entity_ids(number)[0]),
        "confidence": round(float(node["confidence"]), 4),
        "time": None if math.isnan(time) else time,
        "fields": records.fields(number)[0],
        "possible_matches": [],
    }
    if node["flags"] & UNDECIDED:
        near = engine.sampler.candidates(
            engine.held, engine.model, number, SHORTLIST, PLAUSIBLE_NATS
        )
        rivals = engine.entity_ids(near.records[(near.records >= 0) & (near.odds > 0)])
        found["possible_matches"] = [str(entity) for entity in dict.fromkeys(rivals.tolist())]
    return found


def pair(engine: Engine, a: Array, b: Array) -> dict[str, Any]:
    """The `weight` of the terms in `evidence`, in nats, adds up to `score`."""
    model, scored = engine.model, describe(engine.held.corpus, engine.model, a, b)
    vector, records = scored.vectors[0], [record(engine, a), record(engine, b)]
    terms = [{"name": "prior", "kind": "prior", "weight": float(model.priors[0])}]
    for attribute in np.flatnonzero(~np.isnan(scored.evidence[0])).tolist():
        features, weight = scored.features[0, attribute], float(scored.evidence[0, attribute])
        terms.append(
            {
                "name": engine.held.plan.attributes[attribute].name,
                "kind": "field",
                "weight": weight,
                "rarity": float(features[SHARED]),
                "decay": weight - float(features @ model.weights[attribute]),
                "values": [_values(engine, one, attribute) for one in records],
            }
        )
    channels = vector[: score.CHANNELS]
    known = np.where(channels > score.UNKNOWN, channels, 0)
    against = model.priors + np.clip(known, model.rivals[:, 0], model.rivals[:, 1]).sum(axis=1)
    verdict = engine.judgements.of(int(a[0]), int(b[0]))
    adjustments = (
        ("continuity in time", "time", vector[score.TIME]),
        (f"could be {RIVAL_NAMES[against.argmin()]}", "rival", against.min() - against[0]),
        ("identical records", "rule", vector[score.LINK] - against.min()),
        ("same source" if verdict is None else "judgement", "constraint", vector[score.FORCE]),
    )
    terms += [
        {"name": n, "kind": k, "weight": float(w)} for n, k, w in adjustments if abs(w) > 1e-3
    ]
    total, same = (
        sum(term["weight"] for term in terms),
        records[0]["entity"] == records[1]["entity"],
    )  # type: ignore[misc]
    return {
        "a": records[0],
        "b": records[1],
        "same": same,
        "reason": _reason(engine, a, b, same, total, vector),
        "score": total,
        "probability": probability(total),
        "judgement": verdict,
        "evidence": terms,
    }


def _values(engine: Engine, record: dict[str, Any], attribute: int) -> dict[str, Any]:
    plan = engine.held.plan
    return {
        name: value
        for name, value in record["fields"].items()
        if plan.draws_on(attribute, record["source"], name)
    }


def _reason(engine: Engine, a: Array, b: Array, same: bool, total: float, vector: Array) -> str:
    if engine.judgements.of(int(a[0]), int(b[0])) is not None:
        return "judged"
    if same:
        return "matched" if total > 0 else "linked-through-others"
    if vector[score.FORCE] < 0 < vector[score.LINK] or total < 0 < vector[score.LINK]:
        return "in-conflict"
    both, width = np.concatenate([a, b]), engine.settings.index.candidates
    near = engine.sampler.candidates(engine.held, engine.model, both, width, -np.inf).records
    entities = np.where(near >= 0, engine.entity_ids(near), 0)
    if not (entities == engine.entity_ids(both)[::-1, None]).any():
        return "never-candidates"
    return "too-weak" if total <= 0 else "in-conflict"
