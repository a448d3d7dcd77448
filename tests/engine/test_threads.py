"""Two threads give what one gives."""

import random

import numpy as np
import pytest
from engine_helpers import groups, resolver_with
from file_helpers import made_up_people, made_up_word

from stream_er.match import working_set
from stream_er.runtime import threads
from stream_er.sampler import schedule
from stream_er.sampler.clusters import CLUSTERS_USED


def resolved(rows):
    with resolver_with(rows) as resolver:
        resolver.remove("default", *(row["id"] for row in rows[::3]))
        state, table = resolver.engine.sampler.state, resolver.engine.held.index.table
        sizes = state.clusters["size"][: state.counters[CLUSTERS_USED]]
        assert np.count_nonzero(sizes) == resolver.engine.sampler.entities
        assert sizes.sum() == len(resolver)
        return groups(resolver), table["count"].sum()


@pytest.mark.parametrize("seed", range(3))
def test_the_entities_and_counts_do_not_depend_on_the_threads(seed, monkeypatch):
    chance, people = random.Random(seed), made_up_people(400, seed)
    often = [chance.choice(people[:3]) | {"id": f"again{k}"} for k in range(400)]
    rows = chance.sample(people + often, 1200)
    shared = resolved(rows)
    monkeypatch.setattr(threads, "_SHARED_FROM", 1 << 30)
    monkeypatch.setattr(schedule, "_TWO_LANES_FROM", 1 << 30)
    monkeypatch.setattr(working_set, "_SHARED_FROM_BYTES", 1 << 30)
    assert resolved(rows) == shared


def people_whose_fields_share_words():
    """One word may be a given name, a family name, and stand in any text column."""
    chance, rows = random.Random(0), []
    words = [made_up_word(chance) for _ in range(500)]
    lengths = {"first_name": 1, "last_name": 1, "employer": 2, "job": 2, "notes": 5}
    for _ in range(700):
        person = {name: " ".join(chance.sample(words, n)) for name, n in lengths.items()}
        for _ in range(chance.randint(1, 3)):
            row = {name: value for name, value in person.items() if chance.random() < 0.8}
            rows.append(row | {chance.choice([*lengths]): chance.choice(words)})
    chance.shuffle(rows)
    return [row | {"id": str(k)} for k, row in enumerate(rows)]


def published(rows):
    with resolver_with(rows[:1000]) as resolver:
        resolver.add(rows[1000:])
        resolver.settle()
        (block,) = resolver.assignments()
        assert len(np.unique(block.confidence)) > 20  # or a small difference would not show
        return block.entity.tobytes(), block.confidence.tobytes(), [*resolver.entities()]


def test_the_same_bytes_come_out_whichever_thread_runs_first(monkeypatch):
    rows = people_whose_fields_share_words()
    side_by_side = published(rows)
    for order in (0, 1), (1, 0):
        shares = []

        def in_turn(_, run, order=order, shares=shares):
            results = {thread: run(thread) for thread in order}
            shares.append(run)
            return [results[0], results[1]]

        monkeypatch.setattr(threads.Threads, "both", in_turn)
        assert published(rows) == side_by_side
        assert shares


def test_an_error_waits_for_the_other_thread():
    ended, pair = [], threads.Threads()

    def run(thread):
        if thread == 0:
            raise KeyboardInterrupt
        ended.append(sum(range(1_000_000)))

    with pytest.raises(KeyboardInterrupt):
        pair.both(run)
    assert ended
