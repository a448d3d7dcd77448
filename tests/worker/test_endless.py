"""Under an endless stream, the tables beside the records level off."""

import random
from contextlib import closing

import pytest
from rig.processes import until

from stream_er import Resolver
from stream_er.config import Settings
from stream_er.entities import retired
from stream_er.errors import NotFoundError
from stream_er.state.store import Store
from stream_er.worker import key_sweep
from stream_er.worker.expiries import Expiries
from stream_er.worker.keys import KEYS_TABLE, Keys
from stream_er.worker.routed import Expiry
from stream_er.worker.router import HOMES_TABLE


def count(store, prefix):
    return sum(1 for _ in store.scan(prefix))


def test_the_oldest_retired_ids_are_forgotten(tmp_path, monkeypatch):
    monkeypatch.setattr(retired, "_LEAST_REMEMBERED", 5)
    gone, topic = [], {}
    for _ in range(3):
        with Resolver(tmp_path) as resolver:
            resolver.add([{"id": "a"}, {"id": "b"}])
            for _ in range(6):
                resolver.feedback("default/a", "default/b", same=False)
                changes = resolver.feedback("default/a", "default/b", same=True)
                topic.update(resolver.entity_messages(changes))
                gone += map(str, changes.outcome.retired[:, 0])
    with Resolver(tmp_path) as resolver:
        assert len({*gone}) == 18 and count(resolver.store, b"retired") == 5 + 5 + 1
        assert {resolver.entity(one)["id"] for one in gone[-5:]} == {
            resolver.entity_of("default/a")
        }
        with pytest.raises(NotFoundError):
            resolver.entity(gone[-6])
    assert [one for one in gone if topic[one.encode()]] == gone[-5:]


@pytest.mark.parametrize("keys_for_a_record", [2, 10**9])
def test_a_record_loses_its_earlier_keys_only_if_they_are_many(monkeypatch, keys_for_a_record):
    monkeypatch.setattr(key_sweep, "_SMALL_TABLE", 1000)
    chance, sent, latest = random.Random(0), {}, {}
    with closing(Store()) as store:
        keys = Keys(store)
        sweep = key_sweep.KeySweep(store, lambda _, ids: [True] * len(ids))
        for _ in range(60):
            for record_id in map(str, chance.choices(range(1000), k=500)):
                key = f"{chance.randrange(keys_for_a_record)}-{record_id}".encode()
                keys.note("s", key, record_id)
                sent[key], latest[record_id] = record_id, key
            sweep.step(500)
            store.commit()
        assert all(keys.last_sent("s", key) == record_id for record_id, key in latest.items())
        size = count(store, KEYS_TABLE)
    assert size == len(sent) if keys_for_a_record == 2 else size < 6000 < len(sent) / 4


def test_the_router_keeps_a_record_that_was_sent_again_before_the_answer():
    with closing(Store()) as store:
        expiries = Expiries(store)
        first = expiries.ask(Expiry("s", ["gone", "sent", "twice", "held"], 0), 1)
        expiries.withdraw(b"s/sent")
        expiries.withdraw(b"s/twice")
        expiries.ask(Expiry("s", ["twice"], 0), 2)
        store.commit()
        first.held = ["held"]
        assert Expiries(store).confirmed(first) == [b"s/gone"]


@pytest.mark.parametrize("sharding", [{}, {"shard_key": "country", "shards": 2}], ids=["1", "2"])
def test_keys_and_homes_go_with_the_records_that_expire(
    stream, people, start, tmp_path, monkeypatch, sharding
):
    monkeypatch.setattr(key_sweep, "_LEAST_ENTRIES", 1)
    running = start("a", Settings(time="at", retention=50.0), **sharding)
    for first in range(0, 600, 50):
        numbers = range(first, first + 50)
        records = [{"id": f"r{n}", "at": 1e9 + n, "country": "DEFR"[n % 4]} for n in numbers]
        stream.send(people, [(f"key-{record['id']}", record) for record in records])
        stream.wait_until_resolved()
    stream.send(people, [("key-r599", None)])
    until(lambda: f"{people}/r599" not in stream.assignments(), "the delete")
    stream.wait_until_resolved()
    running.stop()
    live = stream.audit().keys()
    assert 45 < len(live) < 70
    with closing(Store(tmp_path / "a" / ("router" if sharding else ""))) as store:
        keys = Keys(store)
        ids = [key.partition("/")[2] for key in live]
        assert [keys.last_sent(people, f"key-{one}".encode()) for one in ids] == ids
        assert count(store, KEYS_TABLE) < 4 * len(live)
        homes = {key[len(HOMES_TABLE) :].decode() for key, _ in store.scan(HOMES_TABLE)}
        assert homes == (live if sharding else set())


def test_the_keys_of_documents_go_when_they_have_no_mention(stream, spawn, tmp_path):
    news = stream.add_documents(f"{stream.prefix}-news", 1)
    named = {"id": "named", "text": "The notes of Ada Lovelace describe a program."}
    worker = spawn("a")
    for first in (0, 600):
        empty = [(f"key-{n}", {"id": f"d{n}", "text": "none"}) for n in range(first, first + 600)]
        stream.send(news, [("key", named), *empty])
        stream.wait_until_resolved()
    assert worker.stop() == 0
    with closing(Store(tmp_path / "a")) as store:
        assert Keys(store).last_sent(news, b"key") == "named"
        assert count(store, KEYS_TABLE) < 1000
