"""The steps that teach the model: from the rows, from the entities' sizes and from judgements."""

from typing import NamedTuple

import numpy as np

from stream_er.config import Curves
from stream_er.engine.parts import Engine
from stream_er.model.pairs import describe
from stream_er.model.training_set import TrainingSet
from stream_er.operators.copies import sizes_without_copies
from stream_er.operators.examples import generate, sample_of
from stream_er.operators.histories import curves_from_histories
from stream_er.operators.witnesses import hear
from stream_er.runtime.kernels import Array
from stream_er.runtime.number_sets import union
from stream_er.sampler.clusters import members
from stream_er.sampler.compression import MAX_PINNED

_MOST_JUDGED = 5000


def _plain_records(engine: Engine) -> Array:
    """Mentions have odds of their own, and teach nothing about records."""
    numbers = engine.records.numbers()
    return numbers[engine.held.corpus.records["mention"][numbers] == 0]


class Lesson(NamedTuple):
    """All that an estimation reads, so that it can go on beside the stream."""

    sample: Array
    pairs: TrainingSet
    histories: dict[str, Curves]


def _has_witnesses(engine: Engine) -> bool:
    names = engine.catalog.numbers
    return len(names) > 1 and not all(map(engine.settings.is_duplicate_free, names))


def gather_lesson(engine: Engine) -> Lesson | None:
    """None if there is nothing to learn."""
    numbers, held, settings = _plain_records(engine), engine.held, engine.settings
    if len(numbers) < 2 or not settings.ftrl.learn:
        return None
    random = np.random.default_rng(settings.seed & 0xFFFFFFFF)
    learned = engine.learner.learned
    sample = sample_of(held.corpus.records, numbers, learned.grouped, random)
    lists = left_out = np.array([*map(settings.is_duplicate_free, engine.catalog.numbers)])
    if _has_witnesses(engine):
        testimony = hear(held, engine.sampler, engine.model, sample)
        lists = lists | testimony.lists
        left_out = lists | testimony.catalogues
    pairs = generate(
        held,
        engine.sampler,
        engine.model,
        numbers,
        sample,
        lists,
        left_out,
        learned.without_copies,
        random,
    )
    if pairs is None:
        return None
    histories = curves_from_histories(engine.records, held.plan, settings.decay.histories)
    return Lesson(sample, pairs, histories)


def take_up_estimate(engine: Engine, lesson: Lesson, placed: bool) -> None:
    """Add what the state shows to the learner's new estimate, and put that in use."""
    engine.update_model()
    if _has_witnesses(engine):
        sample = lesson.sample[engine.records.live[lesson.sample]]
        testimony = hear(engine.held, engine.sampler, engine.model, sample)
        engine.learner.follow_witnesses(testimony, [*engine.catalog.numbers])
        engine.update_model()
    if placed:
        learn_from_sizes(engine)
    learn_from_judgements(engine, *engine.judgements.lessons(_MOST_JUDGED), again=True)


def learn_from_rows(engine: Engine, placed: bool) -> None:
    """Estimate the model anew. Unless the records are `placed`, their entities say nothing yet."""
    if lesson := gather_lesson(engine):
        engine.learner.estimate(lesson.pairs, lesson.histories, engine.threads, rough=not placed)
        take_up_estimate(engine, lesson, placed)


def learn_from_sizes(engine: Engine) -> None:
    numbers = _plain_records(engine)
    if engine.learner.learned.pair_odds is not None and engine.settings.ftrl.learn:
        corpus, entities = engine.held.corpus, engine.sampler.state.nodes["cluster"]
        if engine.learner.learned.without_copies:
            sizes, sources = sizes_without_copies(corpus, numbers, entities[numbers])
        else:
            sizes, sources = engine.sampler.sizes(numbers), corpus.records["source"][numbers]
        copies = 1 - len(sizes) / max(len(numbers), 1)
        engine.learner.follow_sizes(sizes, sources, [*engine.catalog.numbers], copies)
        engine.update_model()


def learn_from_judgements(
    engine: Engine, a: Array, b: Array, same: Array, again: bool = False
) -> None:
    if not (len(same) and engine.settings.ftrl.learn):
        return
    # A pair that loses to a better partner is no sign that pairs like it are seldom matches.
    free = _are_free_to_join(engine, a, b)
    a, b, same = a[free], b[free], same[free]
    slots = engine.sampler.state.nodes["cluster"]
    others = [engine.sampler.sizes(one) - 1 - (slots[a] == slots[b]) for one in (a, b)]
    prior = engine.model.later_link * np.count_nonzero(others, axis=0)
    # A large entity is joined through its nearest member, so any one of its pairs may be weak.
    prior = prior + np.log1p(np.maximum(*others))
    pairs = describe(engine.held.corpus, engine.model, a, b)
    engine.learner.learn_judgements(pairs, prior, same, again)
    engine.update_model()


def _are_free_to_join(engine: Engine, a: Array, b: Array) -> Array:
    """Whether neither has, in its entity, a third record of the other's duplicate-free source."""
    records, slots = engine.held.corpus.records, engine.sampler.state.nodes["cluster"]
    fellows = members(engine.sampler.state, union(slots[a], slots[b]), MAX_PINNED)
    fellows = fellows[records["exclusive"][fellows] > 0]
    taken = slots[fellows].astype(np.int64) << 16 | records["source"][fellows]
    rivalled = [
        np.isin(slots[one].astype(np.int64) << 16 | records["source"][other], taken)
        for one, other in ((a, b), (b, a))
    ]
    return np.asarray((slots[a] == slots[b]) | ~np.any(rivalled, axis=0))
