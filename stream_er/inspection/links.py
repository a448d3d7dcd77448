"""The scores of all pairs among a few records, and the strongest chain through them."""

from typing import Any, NamedTuple

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.model.pairs import describe
from stream_er.model.score import FORCE
from stream_er.runtime.kernels import Array

_TELLING_NATS = 0.5
_ATTRIBUTES_NAMED = 3


class Links(NamedTuple):
    """Records are given by their places in `numbers`."""

    engine: Engine
    numbers: Array
    keys: list[str]
    scores: Array  # record, record
    odds: Array  # the same before any constraint
    evidence: Array  # record, record, attribute

    def link(self, one: int, other: int) -> dict[str, Any]:
        nats, attributes = self.evidence[one, other], self.engine.held.plan.attributes
        judgement = self.engine.judgements.of(*self.numbers[[one, other]].tolist())
        score = (self.scores if judgement is None else self.odds)[one, other]

        def leading(signed: Array) -> list[str]:
            best = np.argsort(-signed, kind="stable")[:_ATTRIBUTES_NAMED]
            return [attributes[k].name for k in best if signed[k] > _TELLING_NATS]

        return {
            "a": self.keys[one],
            "b": self.keys[other],
            "score": round(float(score), 3),
            "judgement": judgement,
            "agree": leading(nats),
            "differ": leading(-nats),
        }

    def tree(self, root: int = 0) -> dict[int, int]:
        """Each record in the order of joining, best link first, and the one that it joins."""
        reach, nearest = self.scores[root].copy(), np.full(len(self.keys), root)
        waiting, joined = np.arange(len(self.keys)) != root, {}
        while waiting.any():
            best = int(np.where(waiting, reach, -np.inf).argmax())
            joined[best], waiting[best] = int(nearest[best]), False
            closer = self.scores[best] > reach
            reach[closer], nearest[closer] = self.scores[best, closer], best
        return joined

    def path(self, start: int, end: int) -> list[dict[str, Any]]:
        """The chain between two records whose weakest link is strongest."""
        toward_end, steps = self.tree(end), []
        while start != end:
            steps.append(self.link(start, toward_end[start]))
            start = toward_end[start]
        return steps


def links_among(engine: Engine, numbers: Array) -> Links:
    count = len(numbers)
    one, other = np.triu_indices(count, 1)
    pairs = describe(engine.held.corpus, engine.model, numbers[one], numbers[other])
    scores, odds = np.zeros((2, count, count))
    evidence = np.zeros((count, count, pairs.evidence.shape[1]), np.float32)
    scores[one, other] = scores[other, one] = pairs.odds + pairs.vectors[:, FORCE]
    odds[one, other] = odds[other, one] = pairs.odds
    evidence[one, other] = evidence[other, one] = np.nan_to_num(pairs.evidence)
    return Links(engine, numbers, engine.records.keys(numbers), scores, odds, evidence)
