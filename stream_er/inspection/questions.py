"""The pairs whose judgements would help most: by the pairs of records that are likely wrong.

A question stands for two entities that may be one, or for one entity that may be two.
"""

from typing import Any, NamedTuple

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.inspection.explain import probability
from stream_er.model.pairs import describe
from stream_er.model.training_set import sigmoid
from stream_er.operators.examples import mates
from stream_er.records import Key
from stream_er.runtime.kernels import Array

_RECORDS_EXAMINED = 5000
_LEAST_NATS = -15.0
_OVERCONFIDENCE = 2.5  # the model's log-odds are taken this much less seriously
_SPLIT_SHARE = 0.5  # two records of one entity may be unlike and still be rightly joined


class Doubts(NamedTuple):
    a: Array
    b: Array
    topic: Array
    at_stake: Array  # the wrong pairs to expect because of this record
    fitness: Array  # how well the pair would stand for its topic


def _chance(odds: Array) -> Array:
    return sigmoid(np.clip(odds / _OVERCONFIDENCE, -30, 30))


def _topics(one: Array, other: Array) -> Array:
    """A number for each pair of clusters."""
    return np.minimum(one, other).astype(np.int64) << 32 | np.maximum(one, other)


def _merges(engine: Engine, numbers: Array) -> Doubts:
    sampler, cluster = engine.sampler, engine.sampler.state.nodes["cluster"]
    views = sampler.outlooks(engine.held, engine.model, numbers, _LEAST_NATS).outlooks
    topic = _topics(cluster[numbers], cluster[views["partner"]])
    apart = engine.model.constraints.apart
    decided = _topics(cluster[(apart >> 32) - 1], cluster[(apart & 0xFFFFFFFF) - 1])
    is_open = (views["partner"] >= 0) & ~np.isin(topic, decided)
    numbers, views, topic = numbers[is_open], views[is_open], topic[is_open]
    at_stake = _chance(views["best"]) * sampler.sizes(views["partner"]) / 2
    # A record at the heart of its entity speaks for it. One at the edge may only be misplaced.
    return Doubts(numbers, views["partner"], topic, at_stake, views["own"] + views["best"])


def _splits(engine: Engine, numbers: Array) -> Doubts:
    nodes = engine.sampler.state.nodes
    random = np.random.default_rng(len(engine.judgements.rulings))
    a, b = mates(engine.sampler.state, numbers, random)
    odds, topic = describe(engine.held.corpus, engine.model, a, b).odds, nodes["cluster"][a]
    judged = np.bincount(topic, np.isin(a, np.flatnonzero(engine.model.constraints.groups)))[topic]
    at_stake = _SPLIT_SHARE * _chance(-odds) * (engine.sampler.sizes(a) - 1) / 2 / (1 + judged)
    return Doubts(a, b, -1 - topic, at_stake, -odds)


def questions(engine: Engine, limit: int) -> list[dict[str, Any]]:
    numbers, nodes = engine.records.numbers(), engine.sampler.state.nodes
    if len(numbers) > _RECORDS_EXAMINED:
        doubt = np.argpartition(nodes["confidence"][numbers], _RECORDS_EXAMINED)
        numbers = np.sort(numbers[doubt[:_RECORDS_EXAMINED]])
    both = zip(_merges(engine, numbers), _splits(engine, numbers), strict=True)
    a, b, topic, at_stake, fitness = map(np.concatenate, both)
    order = np.argsort(-fitness, kind="stable")
    _, first, which = np.unique(topic[order], return_index=True, return_inverse=True)
    asked: list[tuple[int, int]] = []
    for k in order[first[np.argsort(-np.bincount(which, at_stake[order]), kind="stable")]]:
        if len(asked) >= limit:
            break
        pair = int(min(a[k], b[k])), int(max(a[k], b[k]))
        if engine.judgements.of(*pair) is None:
            asked.append(pair)
    ends = np.array(asked, np.int32).reshape(-1, 2)
    odds, keys = (
        describe(engine.held.corpus, engine.model, *ends.T).odds,
        engine.records.keys(ends.ravel()),
    )
    return [
        {"a": keys[2 * k], "b": keys[2 * k + 1], "probability": round(probability(log_odds), 4)}
        for k, log_odds in enumerate(odds.tolist())
    ]


def near_misses(engine: Engine) -> dict[tuple[str, str], tuple[tuple[str, str], float]]:
    """For each lone record that nearly joined an entity: its partner there, and the probability."""
    numbers = engine.records.numbers()
    numbers = numbers[engine.sampler.sizes(numbers) == 1]
    views = engine.sampler.outlooks(engine.held, engine.model, numbers).outlooks
    numbers, views = numbers[views["partner"] >= 0], views[views["partner"] >= 0]
    keys, partners = (map(Key.parse, engine.records.keys(n)) for n in (numbers, views["partner"]))
    chances = np.exp(views["best"] - views["log_total"]).tolist()
    return dict(zip(keys, zip(partners, chances, strict=True), strict=True))
