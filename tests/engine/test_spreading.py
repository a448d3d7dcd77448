"""A revision that is spread over batches."""

import numpy as np
import pytest
from engine_helpers import groups
from file_helpers import made_up_people

from stream_er import Resolver, Settings
from stream_er.engine import revision, spreading

ROWS = made_up_people(1000, 0)
FIRST, BATCH = 1100, 10


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(revision, "_SPREAD_FROM", 0)
    monkeypatch.setattr(revision, "_READS_FOR_A_CHANGE", 0)
    for module in revision, spreading:
        monkeypatch.setattr(module, "STEP_RECORDS", 300)
    monkeypatch.setattr(spreading, "_STEPS_FOR_ESTIMATION", 2)


def stream_until_revising(resolver):
    """Returns the batches that are left."""
    resolver.add(ROWS[:FIRST])
    batches = (ROWS[start : start + BATCH] for start in range(FIRST, len(ROWS), BATCH))
    while not resolver._reviser._steps:
        resolver.add(next(batches))
    return batches


def counts(resolver):
    table = resolver.engine.held.index.table
    return dict(table[["key", "count"]][table["count"] > 0].tolist())


def test_it_takes_several_batches_and_ends_with_the_counts_and_weights_of_one_step():
    with Resolver() as resolver:
        stream_until_revising(resolver)
        engine, before, batches = resolver.engine, resolver.engine.learner.learned, 0
        while engine.learner.learned is before:
            assert resolver.unsettled
            resolver.apply([])
            batches += 1
            if batches == 12:  # by now it has counted and weighed, and has moved no record
                spread = counts(resolver), engine.held.corpus.tokens["weight"].copy()
                engine.recount()
                assert counts(resolver) == spread[0]
                assert np.array_equal(engine.held.corpus.tokens["weight"], spread[1])
        assert batches > 12
        assert engine.learner.learned.encode() != before.encode()


def streamed(threads):
    with Resolver(None, Settings(threads=threads)) as resolver:
        for number, batch in enumerate(stream_until_revising(resolver)):
            resolver.add([row | {"later": row["id"]} for row in batch] if number > 12 else batch)
            resolver.remove("default", ROWS[number]["id"])
        assert resolver._reviser._progress.size > FIRST
        return [*resolver.store.scan()]


def test_records_may_come_and_go_meanwhile_and_the_bytes_do_not_depend_on_timing():
    assert streamed(1) == streamed(4)


def test_it_begins_again_after_a_restart(tmp_path):
    with Resolver(tmp_path) as resolver:
        stream_until_revising(resolver)
        resolver.apply([])
        before, model = groups(resolver), resolver.engine.learner.learned.encode()
    with Resolver(tmp_path) as resolver:
        assert groups(resolver) == before
        resolver.apply([])
        while resolver.unsettled:
            resolver.apply([])
        assert resolver.engine.learner.learned.encode() != model
        assert resolver._reviser._progress.size == len(resolver)
