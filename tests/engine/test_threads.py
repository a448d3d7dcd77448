"""Two threads give what one gives."""

import random

import numpy as np
import pytest
from engine_helpers import groups, resolver_with
from file_helpers import made_up_people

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


def test_an_error_waits_for_the_other_thread():
    ended, pair = [], threads.Threads()

    def run(thread):
        if thread == 0:
            raise KeyboardInterrupt
        ended.append(sum(range(1_000_000)))

    with pytest.raises(KeyboardInterrupt):
        pair.both(run)
    assert ended
