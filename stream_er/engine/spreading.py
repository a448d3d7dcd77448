"""A revision in small steps, between which the stream goes on.

Each step yields what it has cost, in records read. Steps are dealt out to batches by that count
and never by the clock, so the same batches give the same entities. Nothing of it is stored before
the last step, so after a crash the revision is simply due again.
"""

from collections.abc import Generator
from copy import copy
from functools import partial

import numpy as np

from stream_er.engine.learning import gather_lesson, take_up_estimate
from stream_er.engine.parts import Engine
from stream_er.kinds.layout import MAX_ATTRIBUTES
from stream_er.operators import frequencies
from stream_er.runtime.kernels import Array
from stream_er.runtime.threads import Threads

STEP_RECORDS = 16_384  # what the smallest batch spends
_LONG_STEP_RECORDS = 8 * STEP_RECORDS  # one that goes through the whole state quickly
_REST_OF_BATCH = 1 << 40
_STEPS_FOR_ESTIMATION = 40  # by when it has usually ended, so that no batch waits for it

Steps = Generator[int, None, Array]


def revision_steps(engine: Engine, budget: float) -> Steps:
    """Count, weigh and learn anew. Returns the records whose weights fell much.

    `budget` is what the first batch can spend.
    """
    if 2 * engine.records.count <= budget:
        fell, threads = engine.recount(), engine.threads
    else:
        yield from _count(engine)
        fell = yield from _weigh(engine)
        threads = Threads(1)  # small batches are waited for, so they keep the other cores
    yield from _learn(engine, threads)
    return fell[engine.records.live[fell]]


def _count(engine: Engine) -> Generator[int, None, None]:
    """The counts in use stay as they are until the new ones are whole."""
    while True:
        table, scale = engine.held.index.table, engine.rarity
        order, groups = engine.by_entity()
        # What later batches add is kept. Reversed, it has the type that the kernel is compiled for.
        changes, held, start = np.empty(len(table), np.int32)[::-1], np.zeros(MAX_ATTRIBUTES), 0
        np.negative(table["count"], out=changes)
        yield _LONG_STEP_RECORDS
        # If the table has grown or has been counted meanwhile, the work begins again.
        while engine.held.index.table is table and engine.rarity is scale:
            corpus, index = engine.held.corpus, engine.held.index
            if start == len(order):
                table["count"] += changes
                engine.take_tally(frequencies.tally_of(corpus, index, order, groups, held))
                yield _LONG_STEP_RECORDS
                return
            last = groups[min(start + STEP_RECORDS, len(order)) - 1]
            some = slice(start, start := int(groups.searchsorted(last, "right")))
            held += frequencies.count_groups(
                corpus, index, changes, order[some], groups[some], engine.threads
            )
            yield STEP_RECORDS


def _weigh(engine: Engine) -> Steps:
    numbers = engine.records.numbers()
    fell = [numbers[:0]]
    for start in range(0, len(numbers), STEP_RECORDS):
        some = numbers[start : start + STEP_RECORDS]
        some = some[engine.records.live[some]]
        fell.append(some[engine.weigh(some)])
        yield STEP_RECORDS
    return np.concatenate(fell)


def _learn(engine: Engine, threads: Threads) -> Generator[int, None, None]:
    """The estimation reads nothing but its sample, so it goes on beside the next batches."""
    learner, lesson = copy(engine.learner), gather_lesson(engine)
    if lesson is None:
        return
    estimation = engine.threads.aside(
        partial(learner.estimate, lesson.pairs, lesson.histories, threads, rough=False)
    )
    yield _REST_OF_BATCH
    for _ in range(_STEPS_FOR_ESTIMATION):
        yield STEP_RECORDS
    estimation.result()
    learner.follow(engine.held.plan.attributes)  # a new field may have come meanwhile
    engine.learner = learner
    take_up_estimate(engine, lesson, placed=True)
    yield _LONG_STEP_RECORDS
