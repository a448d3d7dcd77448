"""Change events through one shard, with no broker: ids, keys, and states of version 0.1.0."""

import json
from contextlib import closing
from itertools import count
from types import SimpleNamespace

import pytest

from stream_er.config import Settings, SourceSettings
from stream_er.ingest.unavailable import UNAVAILABLE
from stream_er.output.metrics import EngineMetrics
from stream_er.records import Judgement, Key, Rows
from stream_er.resolver import Resolver
from stream_er.state.store import Store
from stream_er.worker.keys import Keys
from stream_er.worker.messages import FIELDS_TABLE
from stream_er.worker.options import WorkerOptions
from stream_er.worker.shard import Shard
from stream_er.worker.topics import Topics

ADA, ALAN = {"name": "Ada Lovelace"}, {"name": "Alan Turing"}
OFFSETS = count()


def as_bytes(value):
    return value if value is None or isinstance(value, bytes) else json.dumps(value).encode()


def message(key, value, headers=None):
    parts = {"key": as_bytes(key), "value": as_bytes(value), "headers": headers, "topic": "t"}
    parts |= {"partition": 0, "offset": next(OFFSETS), "timestamp": (0, 0)}
    return SimpleNamespace(**{name: lambda part=part: part for name, part in parts.items()})


def keyed(kind="int32", **fields):
    schema = [{"type": kind, "field": name} for name in fields]
    return {"schema": {"type": "struct", "fields": schema, "name": "t.Key"}, "payload": fields}


def event(operation, row=None):
    return {"op": operation, "before": None, "after": row, "source": {}}


@pytest.fixture
def open_shard(tmp_path):
    """Opens the shard, again if it is open, and gives a function that runs one batch."""
    opened = []

    def open_shard(settings=None):
        while opened:
            opened.pop().close()
        options = WorkerOptions(brokers="", state=tmp_path, topics=("t",))
        place = Store(tmp_path), settings or Settings(), options, Topics.under("p")
        shard = Shard(0, *place, EngineMetrics())
        opened.append(resolver := shard.resolver)

        def send(*messages):
            assert shard.process([message(*one) for one in messages], ()).dead_letters == []
            shard.commit()
            keys = [key for entity in resolver.entities() for key in entity["members"]]
            return {key[2:]: resolver.fields_of("t", key[2:]) for key in keys}

        send.resolver = resolver
        return send

    yield open_shard
    opened.pop().close()


@pytest.fixture
def stored_by_0_1_0(tmp_path):
    """Writes what that version did for each (key, id, fields)."""

    def store_them(*rows, same=()):
        with closing(Resolver(tmp_path)) as resolver:
            keys, names = Keys(resolver.store), {}
            for key, record_id, fields in rows:
                keys.note("t", as_bytes(key), record_id)
                names |= fields
            resolver.store.put_json(FIELDS_TABLE + b"t", [*names])
            judgements = [Judgement(Key("t", same[0]), Key("t", same[1]), True)] if same else []
            resolver.apply([Rows.of("t", [row[1:] for row in rows])], judgements)

    return store_them


@pytest.mark.parametrize(
    "key",
    [
        lambda tenant, number: keyed(tenant=tenant, id=number),
        lambda tenant, number: {"tenant": tenant, "id": number},
        lambda tenant, number: f"Struct{{tenant={tenant},id={number}}}".encode(),
    ],
)
@pytest.mark.parametrize("form", ["whole", "flattened", "rewritten"])
def test_a_row_is_known_by_its_keys_values(open_shard, key, form):
    def row(tenant, fields, deleted=False):
        values = {"tenant": tenant, "id": 1, **fields}
        if form == "whole":
            return key(tenant, 1), event("d") if deleted else event("u", values)
        if form == "rewritten":
            return key(tenant, 1), {**values, "__deleted": str(deleted).lower()}
        return key(tenant, 1), None if deleted else values

    send = open_shard()
    assert send(row("a", ADA), row("b", ADA), row("b", ALAN)) == {
        "a:1": {"tenant": "a", **ADA},
        "b:1": {"tenant": "b", **ALAN},
    }
    assert send(row("a", ADA, deleted=True)).keys() == {"b:1"}


def test_the_key_beats_id_and_a_sources_own_id_beats_the_key(open_shard):
    orders = [(keyed(no=n), event("c", {"no": n, "customer_id": 7, "ref": f"r{n}"})) for n in "12"]
    send = open_shard(Settings(id="customer_id"))
    assert send(*orders).keys() == {"1", "2"}
    assert send((keyed(no="1"), None), (keyed(no="2"), event("d"))) == {}
    send = open_shard(Settings(id="no", sources={"t": SourceSettings(id=("customer_id", "ref"))}))
    assert send(*orders).keys() == {"7:r1", "7:r2"}
    assert send((keyed("int64", no="1"), event("d"))).keys() == {"7:r2"}
    assert send((keyed(no="2"), event("u", {"customer_id": 8, "ref": "r2"}))).keys() == {"8:r2"}


def test_a_key_that_only_chooses_the_partition_is_no_id(open_shard):
    orders = [({"customer": 7}, {"id": n, "customer": 7}) for n in (1, 2)]
    assert open_shard()(*orders).keys() == {"1", "2"}


def test_mongodb_deletes_by_the_key_alone(open_shard):
    oid = {"$oid": "596e275826f08b2730779e1f"}
    key, document = keyed("string", id=json.dumps(oid)), json.dumps({"_id": oid, **ADA})
    send = open_shard()
    assert send((key, event("c", document))) == {oid["$oid"]: ADA}
    assert send((key, event("d"))) == {}


@pytest.mark.parametrize("apart", [False, True])
def test_a_changed_key_keeps_the_unavailable_values(open_shard, apart):
    send = open_shard()
    send((keyed(no=1), event("c", {"no": 1, "notes": "long"})))
    delete = keyed(no=1), event("d"), [("__debezium.newkey", b'{"no":2}')]
    row = {"no": 2, "notes": UNAVAILABLE}
    insert = keyed(no=2), event("c", row), [("__debezium.oldkey", b'{"no":1}')]
    found = send(delete) or send(insert) if apart else send(delete, insert)
    assert found == {"2": {"notes": "long"}}


def test_a_record_stored_under_its_keys_json_keeps_its_id(open_shard, stored_by_0_1_0):
    old = {n: json.dumps(keyed(no=n)) for n in (1, 2, 3)}
    twice = json.dumps(keyed("int64", no=3))  # its column's type had changed
    rows = [(one.encode(), one, ALAN) for one in (*old.values(), twice)]
    stored_by_0_1_0(*rows, same=(old[1], old[2]))
    open_shard()()
    send = open_shard()
    updates = [(keyed("int64", no=n), event("u", {"no": n, **ADA})) for n in (1, 3, 4)]
    assert send(*updates) == {old[1]: ADA, old[2]: ALAN, old[3]: ADA, "4": ADA}
    assert send.resolver.entity_of("t", old[1]) == send.resolver.entity_of("t", old[2])
    deletes = (keyed("int64", no=1), event("d")), (keyed(no=2), None), (keyed(no=3), event("d"))
    assert send(*deletes).keys() == {"4"}


def test_tenants_that_overwrote_each_other_come_apart(open_shard, stored_by_0_1_0):
    stored_by_0_1_0(*[(keyed(tenant=t, id=1), "1", {"tenant": t, **ADA}) for t in "ab"])
    send = open_shard()

    def update(tenant):
        return keyed(tenant=tenant, id=1), event("u", {"tenant": tenant, "id": 1, **ALAN})

    assert send(update("a")) == {"1": {"tenant": "b", **ADA}, "a:1": {"tenant": "a", **ALAN}}
    assert send((keyed(tenant="a", id=1), event("d"))).keys() == {"1"}
    assert send(update("b")) == {"1": {"tenant": "b", **ALAN}}
    assert send((keyed(tenant="b", id=1), None)) == {}


def test_a_former_id_that_another_row_could_get_is_given_up(open_shard, stored_by_0_1_0):
    stored_by_0_1_0((keyed(no=1), "2", {"no": "1"}), (keyed(no=3), "9", {"no": "3"}))
    updates = [(keyed(no=n), event("u", {"no": n, "id": f"of {n}"})) for n in (2, 1, 3)]
    assert open_shard()(*updates) == {n: {"id": f"of {n}"} for n in "123"}


def test_a_plain_record_of_0_1_0_is_deleted_by_its_key(open_shard, stored_by_0_1_0):
    stored_by_0_1_0(({"k": 1}, "x", ADA), ({"k": 2}, "y", ADA))
    send = open_shard()
    assert send(({"k": 1}, None), ({"k": 2}, {"id": "z", **ALAN})).keys() == {"y", "z"}
    assert send(({"k": 2}, None)).keys() == {"y"}
