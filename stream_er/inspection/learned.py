"""What the model has learned: how much each attribute counts, and which values are filler."""

from typing import Any

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.inspection import lookup
from stream_er.kinds.layout import ALIKE, CLOSE, FILLER
from stream_er.model.pairs import describe
from stream_er.runtime.kernels import Array, Row

_PAIRS_SAMPLED = 2000


def weights(engine: Engine) -> list[dict[str, Any]]:
    """Each attribute's weights, and what it adds or takes in a sample of matched pairs."""
    state, plan, numbers = engine.sampler.state, engine.held.plan, engine.records.numbers()
    numbers = numbers[:: len(numbers) // (4 * _PAIRS_SAMPLED) + 1]
    heads = state.clusters["head"][state.nodes["cluster"][numbers]]
    matched = np.flatnonzero(heads != numbers)
    matched = matched[:: len(matched) // _PAIRS_SAMPLED + 1]
    evidence = describe(engine.held.corpus, engine.model, numbers[matched], heads[matched]).evidence
    found = []
    for attribute, row in enumerate(engine.model.tables.levels.tolist()):
        seen = evidence[:, attribute][~np.isnan(evidence[:, attribute])]
        if len(seen) or attribute in plan.feeds.values():
            found.append(
                {
                    "name": plan.attributes[attribute].name,
                    "weights": {
                        "shared": 1.0,
                        "near": round(row[CLOSE], 3),
                        "different": round(
                            float(np.log(engine.learner.learned.miss[attribute])), 3
                        ),
                        "clash": round(row[ALIKE], 3),
                    },
                    "pairs": len(seen),
                    "agreeing": int((seen > 0).sum()),
                    "agreement": _mean(seen[seen > 0]),
                    "disagreement": _mean(seen[seen < 0]),
                }
            )
    return found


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
