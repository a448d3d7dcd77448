"""Measuring the optimizer's cost constants on this machine, with one large made-up entity."""

import time
from collections.abc import Callable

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


def calibrate() -> dict[str, float]:
    """What a drawn member and a fold cost, in comparisons."""
    person = {"name": "Ada Example", "email": "ada@example.com", "born": "1970-03-14"}
    with Resolver() as resolver:
        resolver.add(
            [person | {"id": str(n), "address": f"{n} Sample Road"} for n in range(_MEMBERS)]
        )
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
