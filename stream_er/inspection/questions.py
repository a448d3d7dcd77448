"""The pairs whose judgements would help most: doubtful, and between large entities."""

from typing import Any

import numpy as np

from stream_er.engine import Engine
from stream_er.inspection.explain import probability

_RECORDS_EXAMINED = 5000
_WIDTH = 8
_OVERCONFIDENCE = 2.5  # the model's log-odds are taken this much less seriously


def questions(engine: Engine, limit: int) -> list[dict[str, Any]]:
    numbers, nodes = engine.records.numbers(), engine.sampler.state.nodes
    if len(numbers) > _RECORDS_EXAMINED:
        doubt = np.argpartition(nodes["confidence"][numbers], _RECORDS_EXAMINED)
        numbers = np.sort(numbers[doubt[:_RECORDS_EXAMINED]])
    near = engine.sampler.candidates(engine.held, engine.model, numbers, _WIDTH, -15.0)
    found = near.records >= 0
    a, b, odds = np.repeat(numbers, _WIDTH)[found.ravel()], near.records[found], near.odds[found]
    one, other = nodes["cluster"][a].astype(np.int64), nodes["cluster"][b].astype(np.int64)
    sizes, together = engine.sampler.sizes(a), one == other
    at_stake = np.where(together, sizes - 1, sizes * engine.sampler.sizes(b))
    wrong = 1 / (1 + np.exp(np.clip(np.where(together, odds, -odds) / _OVERCONFIDENCE, -30, 30)))
    # One question for two entities, about their closest records; and one for a record's own.
    topic = np.where(together, -1 - a, np.minimum(one, other) << 32 | np.maximum(one, other))
    order = np.argsort(-odds, kind="stable")
    closest = order[np.unique(topic[order], return_index=True)[1]]
    asked: dict[tuple[int, int], float] = {}
    for k in closest[np.argsort(-(wrong * at_stake)[closest], kind="stable")].tolist():
        if len(asked) >= limit:
            break
        pair = int(min(a[k], b[k])), int(max(a[k], b[k]))
        if engine.judgements.of(*pair) is None:
            asked.setdefault(pair, float(odds[k]))
    keys = engine.records.keys(np.array([*asked], np.int32).ravel())
    return [
        {"a": keys[2 * k], "b": keys[2 * k + 1], "probability": round(probability(log_odds), 4)}
        for k, log_odds in enumerate(asked.values())
    ]
