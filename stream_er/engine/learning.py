"""The steps that teach the model: from the rows, from the entities' sizes and from judgements."""

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.model.pairs import describe
from stream_er.operators.examples import generate
from stream_er.operators.histories import curves_from_histories
from stream_er.runtime.kernels import Array

_MOST_JUDGED = 5000


def _plain_records(engine: Engine) -> Array:
    """Mentions have odds of their own, and teach nothing about records."""
    numbers = engine.records.numbers()
    return numbers[engine.held.corpus.records["mention"][numbers] == 0]


def learn_from_rows(engine: Engine, placed: bool) -> None:
    """Estimate the model anew. Unless the records are `placed`, their entities say nothing yet."""
    numbers, held, settings = _plain_records(engine), engine.held, engine.settings
    if len(numbers) < 2 or not settings.ftrl.learn:
        return
    if (pairs := generate(held, engine.sampler, engine.model, numbers, settings.seed)) is None:
        return
    names = [*engine.catalog.numbers]
    counts = np.bincount(held.corpus.records["source"][numbers], minlength=len(names))
    histories = curves_from_histories(engine.records, held.plan, settings.decay.histories)
    records = dict(zip(names, counts.tolist(), strict=True))
    engine.learner.estimate(pairs, records, histories, engine.threads, rough=not placed)
    if placed:
        learn_from_sizes(engine)
    engine.update_model()
    learn_from_judgements(engine, *engine.judgements.lessons(_MOST_JUDGED), again=True)


def learn_from_sizes(engine: Engine) -> None:
    numbers = _plain_records(engine)
    if engine.learner.learned.pair_odds is not None and engine.settings.ftrl.learn:
        sources = engine.held.corpus.records["source"][numbers]
        engine.learner.follow_sizes(
            engine.sampler.sizes(numbers), sources, [*engine.catalog.numbers]
        )
        engine.update_model()


def learn_from_judgements(
    engine: Engine, a: Array, b: Array, same: Array, again: bool = False
) -> None:
    if len(same) and engine.settings.ftrl.learn:
        engine.learner.learn_judgements(
            describe(engine.held.corpus, engine.model, a, b), same, again
        )
        engine.update_model()
