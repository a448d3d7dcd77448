"""Decisions through the feedback topic."""

import pytest
from review_cases import PEOPLE

from stream_er.worker.router import shard_for

TENANTS = [next(t for t in "abcdefgh" if shard_for(t, 2) == shard) for shard in range(2)]


@pytest.mark.parametrize("sharding", [{}, {"shards": 2, "shard_key": "tenant"}])
def test_decisions_outlive_the_worker_and_its_folder(stream, people, start, sharding):
    def send(*messages):
        stream.send(stream.topics.feedback, [(None, message) for message in messages])
        stream.wait_until_resolved()
        return stream.assignments()

    q1, q2, q3, m1, m2, z1 = (f"{people}/{one}" for one in ("q1", "q2", "q3", "m1", "m2", "z1"))
    worker = start(**sharding).ready()
    stream.send(people, [(one["id"], one | {"tenant": TENANTS[1]}) for one in PEOPLE])
    before = send()
    after = send(
        {"split": [q3], "id": "first"},
        {"join": [q1, m2], "id": "second"},
        {"apart": [z1, q3]},
        {"join": [q3, m1]},
        {"split": [q1, f"{people}/gone"]},
        {"undo": "nothing"},
        {"join": q1},
    )
    assert after[q1] == after[q2] == after[m1] == after[m2] != after[q3]
    reasons = " ".join(letter["reason"] for letter in stream.dead_letters())
    for cause in ("earlier decision", "no record", "no decision nothing", "Expected `array"):
        assert reasons.count(cause) == 1

    worker.stop()
    start("b", **sharding).ready()
    assert send({"undo": "second"}, {"undo": "first"}) == before
    assert len(stream.dead_letters()) == 4
