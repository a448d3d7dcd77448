"""Measuring the optimizer's cost constants on this machine, with one large made-up entity."""

import random
import time
from collections.abc import Callable
from datetime import date, timedelta
from string import ascii_lowercase

import numpy as np

from stream_er.kinds.layout import Corpus
from stream_er.resolver import Resolver
from stream_er.runtime.kernels import Array, kernel, wide
from stream_er.sampler.clusters import Clustering, unfold
from stream_er.sampler.compression import fold_arrival
from stream_er.sampler.fit import Stopping
from stream_er.sampler.scorer import EARLY_STOP, FULL, WORK

_MEMBERS = 4000
_PROBES = 48


@kernel
def _refold(corpus: Corpus, state: Clustering, numbers: Array, work: Array) -> None:
    for k in range(len(numbers)):
        number = wide(numbers[k])
        under = wide(state.nodes[number].under)
        unfold(state, number)
        fold_arrival(corpus, state, number, under, work)


def _least_seconds(run: Callable[[], object]) -> float:
    spent = []
    for _ in range(5):
        began = time.process_time()
        run()
        spent.append(time.process_time() - began)
    return min(spent)


def _strangers(count: int) -> list[dict[str, str]]:
    chance = random.Random(0)

    def word() -> str:
        return "".join(chance.choices(ascii_lowercase, k=7))

    return [
        {
            "id": f"stranger-{n}",
            "name": f"{word()} {word()}",
            "email": f"{word()}@example.com",
            "born": str(date(1930, 1, 1) + timedelta(chance.randrange(25_000))),
            "address": f"{n} {word()} Road",
        }
        for n in range(count)
    ]


def calibrate() -> dict[str, float]:
    """What a drawn member and a fold cost, in comparisons."""
    person = {"name": "Ada Example", "email": "ada@example.com", "born": "1970-03-14"}
    with Resolver() as resolver:
        members = [person | {"id": str(n), "address": f"{n} Sample Road"} for n in range(_MEMBERS)]
        # A value that every record holds is no evidence, so the entity needs strangers around it.
        resolver.add(members + _strangers(_MEMBERS))
        engine, sampler = resolver.engine, resolver.engine.sampler
        numbers = engine.records.numbers()
        folded = numbers[sampler.state.nodes["under"][numbers] != numbers]

        def score_all(plan: int) -> float:
            policy = sampler.optimizer.policy
            sampler.optimizer.policy = policy._replace(plan=plan, stopping=Stopping(0.0, 1.0))
            seconds = _least_seconds(
                lambda: sampler.outlooks(engine.held, engine.model, folded[:_PROBES])
            )
            return seconds / (_PROBES * _MEMBERS)

        comparison, draw = score_all(FULL), score_all(EARLY_STOP)
        work = np.zeros(len(WORK), np.int64)
        fold = _least_seconds(lambda: _refold(engine.held.corpus, sampler.state, folded, work))
    return {
        "draw_cost": round(draw / comparison, 2),
        "fold_cost": round(fold / len(folded) / comparison, 2),
    }
