"""What the model has learned: how much each field counts, and which values are filler."""

from collections import defaultdict
from typing import Any

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.inspection import lookup, naming, readings
from stream_er.inspection.overview import role_of
from stream_er.kinds.layout import FILLER, LOOSE, MENTION_ATTRIBUTES
from stream_er.model.pairs import Pairs, describe
from stream_er.runtime.kernels import Array, Row

_PAIRS_SAMPLED = 5000
_LEVELS = "loose", "alike", "close", "partial", "equal"  # from LOOSE up


def matched_pairs(engine: Engine) -> Pairs:
    """A sample of the links in a random chain through each entity, so that none is favoured."""
    chance, clusters = np.random.default_rng(0), engine.sampler.state.nodes["cluster"]
    numbers = chance.permutation(engine.records.numbers())
    numbers = numbers[np.argsort(clusters[numbers], kind="stable")]
    links = np.flatnonzero(clusters[numbers[1:]] == clusters[numbers[:-1]])
    links = chance.permutation(links)[:_PAIRS_SAMPLED]
    return describe(engine.held.corpus, engine.model, numbers[links], numbers[links + 1])


def attributes(engine: Engine, matched: Pairs) -> list[dict[str, Any]]:
    """Each attribute's parameters, and what it adds or takes. Most evidence in all comes first."""
    learned, columns, found = engine.learner.learned, naming.columns(engine), []
    fed = {engine.held.plan.feeds[source, f.name] for source, f in columns if f.kind != "ignore"}
    for attribute in np.argsort(-_support(matched).sum(axis=0), kind="stable").tolist():
        seen = matched.evidence[:, attribute][~np.isnan(matched.evidence[:, attribute])]
        if not len(seen) and attribute not in fed:
            continue
        is_estimated = attribute not in MENTION_ATTRIBUTES
        levels = zip(
            _LEVELS, learned.m[attribute, LOOSE:], learned.u[attribute, LOOSE:], strict=True
        )
        found.append(
            naming.named(engine, attribute, columns)
            | {
                "miss": float(learned.miss[attribute]) if is_estimated else None,
                "levels": [
                    {"level": level, "m": float(m), "u": float(u)}
                    for level, m, u in levels
                    if is_estimated
                ],
                "pairs": len(seen),
                "agreeing": int((seen > 0).sum()),
                "agreement": _mean(seen[seen > 0]),
                "disagreement": _mean(seen[seen < 0]),
            }
        )
    return found


def labels(engine: Engine, matched: Pairs) -> list[dict[str, Any]]:
    """The user's fields by label, and how often each is equal. Most evidence in all comes first."""
    values, support = _values_by_label(engine, matched), _support(matched)
    groups: dict[str, list[naming.Column]] = defaultdict(list)
    for source, field in naming.columns(engine):
        if field.kind != "ignore" and not field.of_mention:
            groups[field.label].append((source, field))
    found, evidence = [], {}
    for label, group in groups.items():
        (source, first), (one, other) = group[0], values[label].reshape(2, -1)
        both = (one != readings.MISSING) & (other != readings.MISSING)
        evidence[label] = support[both, engine.held.plan.feeds[source, first.name]].sum()
        found.append(
            {
                "label": label,
                "fields": [*dict.fromkeys(field.name for _, field in group)],
                "kind": first.kind,
                "role": role_of(engine, source, first),
                "pairs": int(both.sum()),
                "equal": int((one == other)[both].sum()),
            }
        )
    return sorted(found, key=lambda one: (-evidence[one["label"]], -one["equal"]))


def _support(matched: Pairs) -> Array:
    return np.fmax(matched.evidence, 0)


def _values_by_label(engine: Engine, matched: Pairs) -> dict[str, Array]:
    """The digests of the pairs' first records, and then those of their second."""
    numbers = np.concatenate([matched.a, matched.b]).astype(np.int32)
    origins = engine.records.directory.sources(numbers)
    values: dict[str, Array] = defaultdict(lambda: np.full(len(numbers), readings.MISSING))
    for source in np.unique(origins).tolist():
        own, fields = np.flatnonzero(origins == source), engine.catalog.sources[source].fields
        columns = zip(fields, readings.cells_of(engine, numbers[own]), strict=False)
        for column, (field, cells) in enumerate(columns):
            if field.kind != "ignore" and not field.of_mention:
                read = readings.digests(engine, source, column, cells)
                values[field.label][own] = np.maximum(values[field.label][own], read)
    return values


def _mean(values: Array) -> float | None:
    return round(float(values.mean()), 3) if len(values) else None


def fillers(engine: Engine, limit: int) -> list[dict[str, Any]]:
    """The values that so many entities share that they count for nothing, commonest first."""
    places, holders = _filler_tokens(engine)
    tokens = engine.held.corpus.tokens[places]
    values = tokens["hash"].astype(np.int64) << 8 | tokens["attribute"]
    _, firsts, which = np.unique(values, return_index=True, return_inverse=True)
    clusters = engine.sampler.state.nodes["cluster"][holders]
    entities = np.bincount(np.unique(which << 32 | clusters) >> 32)
    return [
        {
            "attribute": engine.held.plan.attributes[tokens["attribute"][firsts[k]]].name,
            "value": _written(engine, holders[firsts[k] :][:1], tokens[firsts[k]]),
            "entities": int(entities[k]),
        }
        for k in np.argsort(-entities, kind="stable")[:limit].tolist()
    ]


def _filler_tokens(engine: Engine) -> tuple[Array, Array]:
    """Their places, and their records. Replaced and deleted records leave tokens behind."""
    corpus, numbers = engine.held.corpus, engine.records.numbers()
    places = np.flatnonzero(corpus.tokens["flags"] & FILLER)
    numbers = numbers[corpus.records["count"][numbers] > 0]
    if not (len(places) and len(numbers)):
        return places[:0], numbers[:0]
    numbers = numbers[np.argsort(corpus.records["tokens"][numbers], kind="stable")]
    holders = numbers[np.searchsorted(corpus.records["tokens"][numbers], places, "right") - 1]
    offsets = places - corpus.records["tokens"][holders]
    held = (offsets >= 0) & (offsets < corpus.records["count"][holders])
    return places[held], holders[held]


def _written(engine: Engine, holder: Array, token: Row) -> str:
    """As its record has it, unless that has several values and so only the token is certain."""
    values = lookup.compared(engine, holder, int(token["attribute"]))
    return values[0] if len(values) == 1 else lookup.spelling(engine, holder, token)
