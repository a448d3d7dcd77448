"""Debezium's forms and logical types, and ids of several fields."""

import json
from base64 import b64encode
from decimal import Decimal

import pyarrow as pa
import pytest
from file_helpers import read, run, save, table, write
from hypothesis import given
from hypothesis import strategies as st

import stream_er
from stream_er.config import Settings, SourceSettings
from stream_er.errors import InputError
from stream_er.ingest.changes import read_object
from stream_er.ingest.config_file import load_settings
from stream_er.ingest.files import InputFile
from stream_er.ingest.ids import join_id, take_id, with_id
from stream_er.ingest.row_keys import key_of
from stream_er.ingest.unavailable import UNAVAILABLE
from stream_er.resolver import Resolver
from stream_er.worker.sending import file_messages

CONNECT, TIME = "org.apache.kafka.connect.data.", "io.debezium.time."
DECIMAL = {"type": "bytes", "name": f"{CONNECT}Decimal", "parameters": {"scale": "2"}}


def enveloped(schema, value):
    return {
        "schema": {"type": "struct", "fields": [{**schema, "field": "x"}]},
        "payload": {"x": value},
    }


def event(operation, row):
    return {"op": operation, "before": None, "after": row, "source": {}}


@pytest.mark.parametrize(
    ("schema", "sent", "meant"),
    [
        ({"name": f"{TIME}Date"}, 5186, "1984-03-14"),
        ({"name": f"{CONNECT}Date"}, -3189, "1961-04-09"),
        ({"name": f"{TIME}Date"}, 2**31 - 1, None),
        ({"name": f"{TIME}Timestamp"}, 1710408600000, "2024-03-14T09:30:00"),
        ({"name": f"{TIME}NanoTimestamp"}, 1710408600 * 10**9 + 1000, "2024-03-14T09:30:00.000001"),
        ({"name": f"{CONNECT}Timestamp"}, 1710408600000, "2024-03-14T09:30:00+00:00"),
        ({"name": f"{TIME}Time"}, 34_200_500, "09:30:00.500000"),
        ({"name": f"{TIME}MicroTime"}, -90 * 3600 * 10**6, "-90:00:00"),
        (DECIMAL, "Akoi", "1500.50"),
        (DECIMAL, 1500, "1500"),
        (DECIMAL, "1500.50", "1500.50"),
        (
            {"name": "io.debezium.data.VariableScaleDecimal"},
            {"scale": 9, "value": "/w=="},
            "-0.000000001",
        ),
        ({"name": "io.debezium.data.Bits"}, "BQ==", "101"),
        ({"type": "bytes"}, "/wA=", "ff00"),
        (
            {"type": "array", "items": {"name": f"{TIME}Date"}},
            [0, None, 1],
            ["1970-01-01", "1970-01-02"],
        ),
    ],
)
def test_logical_types(schema, sent, meant):
    assert read_object(enveloped(schema, sent)).fields.get("x") == meant


@given(st.integers(-(10**40), 10**40))
def test_a_decimal_keeps_every_digit(cents):
    sent = b64encode(cents.to_bytes(20, signed=True)).decode()
    assert Decimal(read_object(enveloped(DECIMAL, sent)).fields["x"]) == Decimal(f"{cents}e-2")


def test_a_key_is_the_same_after_its_column_gains_a_scale():
    assert key_of(enveloped(DECIMAL, b64encode((1000).to_bytes(2)).decode())).id == "10"


@given(
    st.sampled_from(
        [DECIMAL, {"type": "struct"}, {"type": "array"}, {"name": f"{TIME}Date"}, {"name": []}]
    ),
    st.recursive(st.none() | st.integers() | st.text(max_size=4), st.lists, max_leaves=3),
)
def test_a_payload_that_does_not_fit_its_schema_is_only_bad_input(schema, value):
    try:
        assert isinstance(read_object(enveloped(schema, value)).fields, dict)
    except InputError as error:
        assert "does not fit its schema" in str(error)


def test_a_mongodb_document(tmp_path):
    document = {
        "_id": {"$oid": "596e275826f08b2730779e1f"},
        "born": {"$date": -275529600000},
        "seen": [{"$date": {"$numberLong": "1000"}}, {"$date": "2024-03-14T09:30:00Z"}],
        "phone": {"$numberLong": "447700900123"},
        "device": {"$binary": "AAAAAAAAAAAAAAAAAAAAAQ==", "$type": "04"},
    }
    path = save(tmp_path / "a.jsonl", [event("c", json.dumps(document))])
    assert read(path).records == {
        "596e275826f08b2730779e1f": {
            "born": "1961-04-09",
            "seen": ["1970-01-01T00:00:01", "2024-03-14T09:30:00Z"],
            "phone": "447700900123",
            "device": "00000000-0000-0000-0000-000000000001",
        }
    }


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
def test_a_file_of_flattened_events(tmp_path, name):
    flags = [("1", "false"), ("2", "false"), ("2", "true")]
    path = save(tmp_path / name, [{"id": n, "name": "Ann", "__deleted": flag} for n, flag in flags])
    assert [row["id"] for row in table(run("resolve", path).stdout)] == ["1"]
    assert read(path).records["1"] == {"name": "Ann"}


def test_a_topic_saved_with_its_keys(tmp_path):
    lines = [{"key": {"no": n}, "value": event("c", {"no": n, "name": "Ann"})} for n in (1, 2)]
    path = save(tmp_path / "a.jsonl", [*lines, {"key": {"no": 1}, "value": None}])
    assert [row["id"] for row in table(run("resolve", path).stdout)] == ["2"]


VALUES = st.sampled_from(["a", "b", UNAVAILABLE, None, {"inner": "c"}])
CHANGES = st.tuples(
    st.sampled_from("12"), st.none() | st.dictionaries(st.sampled_from("xy"), VALUES)
)


def test_an_unavailable_value_keeps_the_last_one():
    sources = iter(range(1000))

    @given(st.lists(st.lists(CHANGES, min_size=1, max_size=4), max_size=3))
    def in_any_batches(batches):
        source, rows = str(next(sources) % 3), {}
        resolver.remove(source, "1", "2")
        for batch in batches:
            events = []
            for key, row in batch:
                if row is None:
                    rows.pop(key, None)
                    events.append({**event("d", None), "before": {"id": key}})
                elif key in rows or UNAVAILABLE not in row.values():
                    last = rows.get(key, {})
                    rows[key] = {n: last.get(n) if v == UNAVAILABLE else v for n, v in row.items()}
                    events.append(event("u", {"id": key, **row}))
            resolver.add(events, source)
        for key in "12":
            meant = read_object(rows[key]).fields if key in rows else None
            assert resolver.fields_of(source, key) == meant

    with Resolver() as resolver:
        in_any_batches()


PARTS = st.lists(st.text("a:\\", min_size=1, max_size=3), min_size=3, max_size=3)


@given(PARTS, PARTS)
def test_ids_of_several_fields_never_collide(tmp_path, one, other):
    names = ("tenant", "id", "line")
    rows = [dict(zip(names, parts, strict=True)) for parts in (one, other)]
    found = read(save(tmp_path / "a.jsonl", rows), Settings(id=names)).records
    assert len(found) == 1 + (one != other)
    assert take_id({**rows[0]}, names) == join_id(one)
    assert with_id(found[join_id(one)], names, join_id(one)) == rows[0]


def test_each_source_has_its_own_id_and_time(tmp_path):
    crm = write(tmp_path / "crm.csv", "customer_id,name,at\n7,Ann Lee,2020\n")
    orders = write(tmp_path / "a.b.csv", "shop,no,customer_id,placed\nx,1,7,2021\ny,1,7,2022\n")
    own = ["sources.a.b.id=shop,no", "sources.a.b.time=placed"]
    options = ["--id=customer_id", "--time=at", *(f"--set={one}" for one in own)]
    result = run("resolve", crm, orders, *options, "--state", tmp_path / "state")
    assert [row["id"] for row in table(result.stdout)] == ["7", "x:1", "y:1"]
    run("resolve", orders, "--state", tmp_path / "state")  # which remembers them
    settings = load_settings(None, own, id="customer_id", time="at")
    with Resolver(tmp_path / "state", settings) as resolver:
        resolver.add({"shop": "z", "no": 1, "placed": "2023"}, "a.b")
        times = [resolver.record(key)["time"] for key in ("crm/7", "a.b/x:1", "a.b/z:1")]
        assert (len(resolver), times) == (4, [1577836800, 1609459200, 1672531200])
    sent = file_messages(InputFile(orders, "a.b"), settings, pytest.fail, allow_updates=False)
    ids = [(key, read_object(json.loads(value), ("shop", "no")).id) for key, value in sent]
    assert ids == [("x:1", "x:1"), ("y:1", "y:1")]


@pytest.mark.parametrize("setting", ["id", "time"])
def test_a_misspelt_field_of_a_source_is_named(tmp_path, setting):
    path = write(tmp_path / "a.csv", "number,name\n1,Ann\n")
    message = run("resolve", path, f"--set=sources.a.{setting}=numbr", status=1).stderr
    assert f"sources.a.{setting} names. Did you mean 'number'?" in message


def test_tables_have_their_own_ids():
    tables = {"a": pa.table({"id": [1, 1], "shop": ["x", "y"]}), "b": pa.table({"id": [1]})}
    found = stream_er.resolve(tables, Settings(sources={"a": SourceSettings(id=("shop", "id"))}))
    assert [len(one) for one in found.values()] == [2, 1]
