"""Any number of threads give what one gives."""

import os
import random
import threading

import numpy as np
import pytest
from engine_helpers import groups, resolver_with
from file_helpers import made_up_people, made_up_word

from stream_er import Resolver, Settings
from stream_er.match import encoding, working_set
from stream_er.records import Rows
from stream_er.runtime import threads
from stream_er.sampler import lanes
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
    monkeypatch.setattr(threads, "_LEAST_PART", 1 << 30)
    monkeypatch.setattr(lanes, "_DIVIDED_FROM", 1 << 30)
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


def published(rows, count):
    """All that a run writes to its state, and tells of its entities."""
    with Resolver(None, Settings(threads=count)) as resolver:
        resolver.add(rows[:1000])
        resolver.add(rows[1000:])
        resolver.remove("default", *(row["id"] for row in rows[::5]))
        resolver.settle()
        (block,) = resolver.assignments()
        assert len(np.unique(block.confidence)) > 20  # or a small difference would not show
        assert resolver.engine.threads.count == count
        return [*resolver.store.scan()], [*resolver.entities()]


@pytest.mark.parametrize("count", [2, 4, 8])
def test_the_same_bytes_come_out_on_any_number_of_threads(count):
    rows = people_whose_fields_share_words()
    assert published(rows, count) == published(rows, 1)


def test_the_same_bytes_come_out_whichever_thread_runs_first(monkeypatch):
    rows, shares = people_whose_fields_share_words(), []
    side_by_side = published(rows, 4)

    def last_thread_first(self, run, most):
        shares.append(min(most, self.count))
        run(shares[-1] - 1)

    def last_item_first(_, run, items):
        return [*map(run, items[::-1])][::-1]

    monkeypatch.setattr(threads.Threads, "together", last_thread_first)
    monkeypatch.setattr(threads.Threads, "each", last_item_first)
    assert published(rows, 4) == side_by_side
    assert max(shares) == 4


def test_parts_that_outgrow_their_room_are_encoded_to_the_same_bytes(monkeypatch):
    rows = people_whose_fields_share_words()
    monkeypatch.setattr(working_set, "_SHARED_FROM_BYTES", 1 << 30)
    in_one = published(rows, 4)
    monkeypatch.setattr(working_set, "_SHARED_FROM_BYTES", 1)
    for bytes_for_a_token in (20, 1 << 30):
        monkeypatch.setattr(encoding, "_BYTES_FOR_A_TOKEN", bytes_for_a_token)
        assert published(rows, 4) == in_one


def test_a_lane_that_runs_out_of_clusters_leaves_its_rows_for_afterwards(monkeypatch):
    left, close = [], lanes.Divider.close

    def without_spares(self, state, numbers, found, usual=lanes.Divider.open):
        divided = usual(self, state, numbers, found)
        divided.lanes["most_entities"][::2] = 0
        return divided

    rows = made_up_people(400, 0)
    whole = resolved(rows)
    monkeypatch.setattr(lanes.Divider, "open", without_spares)
    monkeypatch.setattr(lanes.Divider, "close", lambda *all: left.append(close(*all)) or left[-1])
    assert resolved(rows) == whole
    assert any(map(len, left))


@pytest.mark.parametrize(
    ("quota", "count"), [("max 100000", 3), ("-1 100000", 3), ("150000 100000", 2), ("900 100", 3)]
)
def test_the_default_is_the_cores_that_the_process_may_use(quota, count, monkeypatch, tmp_path):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(threads, "_QUOTA_FILES", [[tmp_path / "absent"], [tmp_path / "cpu.max"]])
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 3, 5}, raising=False)
    with Resolver() as resolver:
        assert resolver.engine.threads.count == count
    assert Settings(threads=5).of_matching() == Settings().of_matching()


def test_an_error_waits_for_the_other_threads():
    begun, ended = threading.Event(), []

    def run(thread):
        if thread == 0:
            begun.wait()
            raise KeyboardInterrupt
        begun.set()
        ended.append(sum(range(1_000_000)))

    with pytest.raises(KeyboardInterrupt):
        threads.Threads(2).together(run, 2)
    assert ended


@pytest.mark.parametrize("expected", ["the next batch", "another", "one of an older schema"])
def test_encoding_ahead_changes_no_byte(expected, monkeypatch):
    monkeypatch.setattr(working_set, "_SHARED_FROM_BYTES", 1)
    rows, begun = made_up_people(450, 0), []
    if expected == "one of an older schema":  # the field's kind is judged again as values come
        rows = [
            row | {"later": f"{k}@example.org" if k > 150 else ""} for k, row in enumerate(rows)
        ]
    batches = [
        [Rows.of("s", [(row["id"], row) for row in rows[start : start + 150]])]
        for start in range(0, 450, 150)
    ]

    def stored(guesses):
        with Resolver(None, Settings(threads=4)) as resolver:
            resolver.upcoming = lambda: next(guesses, ())
            for blocks in batches:
                resolver.apply(blocks)
            return [*resolver.store.scan()]

    plain, usual = stored(iter(())), working_set.Encoding
    monkeypatch.setattr(working_set, "Encoding", lambda *job: begun.append(job) or usual(*job))
    assert stored(iter(batches[:2] if expected == "another" else batches[1:])) == plain
    if expected != "one of an older schema":
        assert len(begun) == (5 if expected == "another" else 3)
