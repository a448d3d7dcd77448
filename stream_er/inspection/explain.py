"""Why two records are, or are not, one entity."""

import math
from typing import Any

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.inspection import lookup, naming
from stream_er.inspection.links import Links, links_among
from stream_er.inspection.obstacle import obstacle
from stream_er.kinds.layout import MENTION_ATTRIBUTES, SHARED
from stream_er.model import score
from stream_er.model.pairs import Pairs, describe
from stream_er.runtime.kernels import Array
from stream_er.sampler.clusters import members

_MEMBERS_EXAMINED = 24  # of each entity, in looking for what joins or parts the two records
_NEGLIGIBLE_NATS = 1e-3

REASONS = {
    "matched": "They are one entity, and their own evidence says so.",
    "linked-through-others": "They are one entity through other records, not on their own.",
    "judged": "A decision or a judgement settles this pair.",
    "ruled": "A rule settles this pair: they have {}.",
    "never-candidates": "They are apart: they share no value rare enough to be compared.",
    "too-weak": "They are apart: they were compared, and the evidence is too weak.",
    "in-conflict": "They are apart: they have much in common, but {}.",
    "different-shards": "They are apart: they are in different shards, and never meet.",
}


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-min(max(log_odds, -40), 40)))


def record(engine: Engine, number: Array) -> dict[str, Any]:
    return lookup.records(engine, number)[0]


def pair(engine: Engine, a: Array, b: Array) -> dict[str, Any]:
    """The `weight` of the terms in `evidence`, in nats, adds up to `score`."""
    both = np.concatenate([a, b])
    scored = describe(engine.held.corpus, engine.model, a, b)
    shown = lookup.for_display(engine, both)
    terms = [
        {"name": "prior", "kind": "prior", "weight": _prior(engine)},
        *_field_terms(engine, scored),
        *_adjustments(engine, scored),
    ]
    total, same = sum(term["weight"] for term in terms), shown[0]["entity"] == shown[1]["entity"]
    reason = _reason(engine, both, same, total, scored.vectors[0])
    answer = verdict(shown[0], shown[1], reason) | {
        "score": total,
        "probability": probability(total),
        "judgement": engine.judgements.of(*both.tolist()),
        "evidence": terms,
    }
    if reason == "linked-through-others":
        answer["path"] = _around(engine, both).path(0, 1)
    elif reason == "in-conflict" and total > 0:
        answer["conflict"] = _worst_between(engine, _around(engine, both))
    cause = _rule_between(engine, both) if reason == "ruled" else obstacle(answer)
    return answer | {"summary": REASONS[reason].format(cause)}


def _rule_between(engine: Engine, both: Array) -> str | None:
    rule = engine.rules.between(*both.tolist())
    return f"{'the same' if rule.unites else 'a different'} {rule.name}" if rule else None


def verdict(a: dict[str, Any], b: dict[str, Any], reason: str) -> dict[str, Any]:
    """An explanation with no evidence, which is all there is for records of two shards."""
    return {
        "a": a,
        "b": b,
        "same": a["entity"] == b["entity"],
        "reason": reason,
        "summary": REASONS[reason],
        "score": None,
        "probability": 0.0,
        "judgement": None,
        "evidence": [],
        "path": [],
        "conflict": None,
    }


def _prior(engine: Engine) -> float:
    """The log-odds of two records before any evidence: against a rival with no bias of its own."""
    return float(engine.model.priors[0]) - engine.learner.learned.rivals[0].bias


def _field_terms(engine: Engine, scored: Pairs) -> list[dict[str, Any]]:
    terms, model = [], engine.model
    undecayed = model._replace(tables=engine.learner.learned.tables({}))
    without_decay = describe(engine.held.corpus, undecayed, scored.a, scored.b).evidence[0]
    filled = naming.filled_columns(engine, np.concatenate([scored.a, scored.b]))
    for attribute in np.flatnonzero(~np.isnan(scored.evidence[0])).tolist():
        features, weight = scored.features[0, attribute], float(scored.evidence[0, attribute])
        timeless = (
            float(without_decay[attribute])
            if scored.gaps[0] and attribute not in MENTION_ATTRIBUTES
            else weight
        )
        terms.append(
            {
                **naming.named(engine, attribute, filled),
                "kind": "field",
                "weight": weight,
                "rarity": round(float(features[SHARED]), 3),
                "decay": round(weight - timeless, 3) + 0.0,
                "values": [lookup.compared(engine, one, attribute) for one in (scored.a, scored.b)],
            }
        )
    return terms


def _adjustments(engine: Engine, scored: Pairs) -> list[dict[str, Any]]:
    vector, against, a, b = scored.vectors[0], scored.against[0], int(scored.a[0]), int(scored.b[0])
    records, rival = (
        engine.held.corpus.records[[a, b]],
        engine.learner.learned.rivals[against.argmin()],
    )
    time = float(engine.model.continuity[scored.gaps[0]])
    plain = _prior(engine) + np.nansum(scored.evidence[0]) + time
    # The channels of a mention and a record are not kept.
    strongest = vector[score.LEAST_LINK] if len(set(records["mention"])) > 1 else against.min()
    link = max(strongest, vector[score.LEAST_LINK])
    doubt = (
        "fields that repeat each other" if rival.name == "strangers" else f"could be {rival.name}"
    )
    constraint = "same source" if engine.judgements.of(a, b) is None else "judgement"
    if len(set(engine.held.corpus.records["realm"][[a, b]])) > 1:
        constraint = f"different {engine.settings.separate_by}"
    rule = engine.rules.between(a, b) if constraint == "same source" else None
    by_rule = 0.0 if rule is None else score.RULED_NATS if rule.unites else -score.FORBIDDEN_NATS
    adjustments = (
        ("continuity in time", "time", time),
        (doubt, "rival", strongest - plain),
        ("identical records", "rule", link - strongest),
        ("same source", "constraint", vector[score.LINK] - link),
        (f"rule: {_rule_between(engine, np.array([a, b]))}", "constraint", by_rule),
        (constraint, "constraint", vector[score.FORCE] - by_rule),
    )
    return [
        {"name": name, "kind": kind, "weight": float(weight)}
        for name, kind, weight in adjustments
        if abs(weight) > _NEGLIGIBLE_NATS
    ]


def _reason(engine: Engine, both: Array, same: bool, total: float, vector: Array) -> str:
    if engine.judgements.of(*both.tolist()) is not None:
        return "judged"
    if rule := engine.rules.between(*both.tolist()):
        if rule.unites == same:
            return "ruled"
        return "linked-through-others" if same else "in-conflict"
    if same:
        return "matched" if total > 0 or both[0] == both[1] else "linked-through-others"
    if total < 0 < vector[score.LINK] - vector[score.CONFLICT]:
        return "in-conflict"
    width = engine.settings.index.candidates
    near = engine.sampler.candidates(engine.held, engine.model, both, width, -np.inf).records
    entities = np.where(near >= 0, engine.entity_ids(near), 0)
    if not (entities == engine.entity_ids(both)[::-1, None]).any():
        return "never-candidates"
    return "too-weak" if total <= 0 else "in-conflict"


def _around(engine: Engine, both: Array) -> Links:
    """The links among the two records, which come first, and the others of their entities."""
    state = engine.sampler.state
    fellows = members(state, np.unique(state.nodes["cluster"][both]), _MEMBERS_EXAMINED)
    return links_among(engine, np.concatenate([both, np.setdiff1d(fellows, both)]))


def _worst_between(engine: Engine, links: Links) -> dict[str, Any] | None:
    """The pair, one record from each entity, that speaks most against joining them."""
    entities = engine.entity_ids(links.numbers)
    across = np.outer(entities == entities[0], entities != entities[0])
    scores = np.where(across, links.scores, np.inf)
    one, other = divmod(int(scores.argmin()), len(scores))
    return links.link(one, other) if scores[one, other] < 0 else None
