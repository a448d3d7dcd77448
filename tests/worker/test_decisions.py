"""Decisions through the feedback topic, and through a worker's page."""

import pytest
from browsing import browser, button, notice, page, region  # noqa: F401
from playwright.sync_api import expect
from review_cases import PEOPLE
from rig.processes import until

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


def test_a_join_and_a_split_on_the_page_of_two_shards(stream, people, spawn, page):  # noqa: F811
    workers = [spawn(name, "--shards=2", "--shard-key=tenant") for name in "ab"]
    rows = [{**one, "id": t + one["id"], "tenant": t} for t in TENANTS for one in PEOPLE]
    stream.send(people, [(row["id"], row) for row in rows])
    until(lambda: [len(worker.shards()) for worker in workers] == [1, 1], "a shard each")
    for worker in workers:
        worker.wait_until_ready()
    stream.wait_until_resolved()
    before, url = stream.assignments(), f"http://127.0.0.1:{workers[0].port}/#"
    one, other = (f"{people}/{tenant}" for tenant in TENANTS)

    page.goto(f"{url}/pair?a={one}q1&b={other}q1")
    button(page, "They are the same").click()
    expect(notice(page)).to_contain_text("no entity spans shards")
    page.goto(f"{url}/pair?a={one}q1&b={one}m1")
    expect(region(page, "The evidence")).to_be_visible()
    button(page, "They are the same").click()
    expect(notice(page)).to_contain_text("has 5 records")
    page.goto(f"{url}/entity?id={before[f'{other}q1']}")
    page.get_by_label(f"Select {other}q3").check()
    button(page, "Split off").click()
    expect(notice(page)).to_contain_text("Split")
    moved = {key for key, entity in stream.assignments().items() if entity != before[key]}
    assert moved == {f"{one}m1", f"{one}m2", f"{other}q3"}

    page.goto(f"{url}/decisions")
    listed = region(page, "Newest first").get_by_role("listitem")
    expect(listed).to_contain_text(["Split", "Joined"])
    for left in (1, 0):
        listed.last.get_by_role("button", name="Undo").click()
        expect(listed).to_have_count(left)
    assert stream.assignments() == before and stream.dead_letters() == []
