"""Avro, Protobuf and JSON Schema, with a real registry."""

import json
import threading
from base64 import b64encode
from datetime import date
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from urllib.error import HTTPError
from urllib.request import urlopen
from uuid import uuid4

import fastavro
import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import SerializationContext
from file_helpers import run
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from hypothesis import given
from hypothesis import strategies as st
from rig.changes import make_changes
from rig.registry import running_registry
from rig.stream import Stream, groups

from stream_er.config import Settings
from stream_er.errors import InputError, SettingsError
from stream_er.ingest.changes import read_object
from stream_er.worker.payloads import Payloads
from stream_er.worker.registry import avro, json_schema, protobuf

NAMES = ["id", "first_name", "last_name", "born", "street", "phone", "email", "country"]
ADA = {"id": "1", "first_name": "Ada", "last_name": "Lovelace"}
DRAFT = {"$schema": "http://json-schema.org/draft-07/schema#"}


def record_schema(name, **types):
    fields = [{"name": field, "type": kind} for field, kind in types.items()]
    return {"type": "record", "name": name, "fields": fields}


def optional_texts(names):
    return record_schema("Person", **{name: ["null", "string"] for name in names})


def as_avro(schema, value):
    data = BytesIO()
    fastavro.schemaless_writer(data, schema, value)
    return data.getvalue()


def texts_message(names):
    """A file with one message of these text fields, and the message's class."""
    fields = [{"name": name, "number": n, "type": 9, "label": 1} for n, name in enumerate(names, 1)]
    messages = [{"name": "Person", "field": fields}]
    file = descriptor_pb2.FileDescriptorProto(name="p", syntax="proto3", message_type=messages)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return file, message_factory.GetMessageClass(pool.FindMessageTypeByName("Person"))


class Registry:
    def __init__(self, url):
        self.url, self.client = url, SchemaRegistryClient({"url": url})
        self.settings = Settings(schema_registry={"url": url})

    def frame(self, kind, text, subject=None, references=()):
        schema = Schema(text, kind, [*references])
        return b"\0" + self.client.register_schema(subject or uuid4().hex, schema).to_bytes(4)

    def avro(self, names):
        schema = json.dumps(optional_texts(names))
        naming = {"subject.name.strategy": lambda *_: uuid4().hex}
        write = AvroSerializer(self.client, schema, conf=naming)
        frame = write({}, SerializationContext("topic", "value"))[:5]
        return lambda row: frame + as_avro(json.loads(schema), row)

    def protobuf(self, names):
        fields = "".join(f"string {name} = {n};\n" for n, name in enumerate(names, 1))
        frame = self.frame("PROTOBUF", f'syntax = "proto3";\nmessage Person {{\n{fields}}}')
        message = texts_message(names)[1]
        return lambda row: frame + b"\0" + message(**row).SerializeToString()

    def json_schema(self, names):
        schema = {**DRAFT, "properties": {name: {"type": "string"} for name in names}}
        frame = self.frame("JSON", json.dumps(schema))
        return lambda row: frame + json.dumps(row).encode()


@pytest.fixture(scope="module")
def registry(broker, tmp_path_factory):
    with running_registry(tmp_path_factory.mktemp("registry") / "log") as url:
        yield Registry(url)


@pytest.fixture
def gate(registry):
    """A proxy before the registry, which asks for a login and can be made to fail."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if server.failure == "silence":
                return
            status, body = server.failure or 401, b"{}"
            login = f"Basic {b64encode(b'worker:open-sesame').decode()}"
            if not server.failure and self.headers["Authorization"] == login:
                try:
                    status, body = 200, urlopen(registry.url + self.path).read()
                except HTTPError as reply:
                    status, body = reply.code, reply.read()
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.failure, server.url = None, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_every_format_gives_the_entities_of_json(broker, registry, start):
    changes, results = make_changes(300, seed=3), []
    writers = {
        "json": lambda _names: lambda row: json.dumps(row).encode(),
        "avro": registry.avro,
        "protobuf": registry.protobuf,
        "json-schema": registry.json_schema,
    }
    for name, writer in writers.items():
        stream = Stream(broker.address, f"t{uuid4().hex[:8]}")
        topic = stream.add_input(f"{stream.prefix}-people", 1)
        # Half-way, the schemas of the keys and of the values gain a field.
        keys, values = [writer(["id"]), writer(["id"])], [writer(NAMES), writer([*NAMES, "new"])]
        for half in (0, 1):
            some = changes.messages[150 * half : 150 * half + 150]
            rows = [(key, row and dict.fromkeys(NAMES, "") | row) for key, row in some]
            stream.send(topic, [(keys[half]({"id": k}), r and values[half](r)) for k, r in rows])
        running = start(name, registry.settings, topics=(topic,), prefix=stream.prefix)
        results.append((stream, running))
    found = []
    for stream, running in results:
        stream.wait_until_resolved()
        with running.worker.reading(0) as resolver:
            records = {key.split("/")[1]: resolver.record(key) for key in stream.audit()}
        assert {k: {"id": k, **r["fields"]} for k, r in records.items()} == changes.records
        entities = groups({key: record["entity"] for key, record in records.items()})
        found.append(sorted(map(sorted, entities.values())))
    assert len(found[0]) < 0.8 * len(changes.records)
    assert found[1:] == found[:1] * 3


def test_a_registry_that_fails_is_a_stall(stream, people, start, registry, gate, monkeypatch):
    monkeypatch.setenv("STREAM_ER_SCHEMA_REGISTRY_BASIC_AUTH_USER_INFO", "worker:open-sesame")
    gate.failure = "silence"
    running = start(settings=Settings(schema_registry={"url": gate.url})).ready()
    stream.send(people, [("1", registry.avro(NAMES)(ADA))])
    assert "Schema Registry does not answer" in running.stalled()
    for gate.failure in (503, 401, 404):
        running.until(lambda: str(gate.failure) in running.stalled(), "the stall's reason")
    with running.worker.reading(0) as resolver:  # it still answers
        assert len(resolver) == 0
    gate.failure = None
    stream.wait_until_resolved()
    running.ready()
    assert (stream.assignments().keys(), stream.dead_letters()) == ({f"{people}/1"}, [])


def test_framed_messages_wait_as_dead_letters_for_the_option(stream, start, spawn, registry):
    people = stream.add_input(f"{stream.prefix}-people", 1)
    key, value = registry.avro(["id"]), registry.avro(NAMES)
    stream.send(people, [(key({"id": n}), value({**ADA, "id": n})) for n in "12"])
    without = start()
    stream.wait_until_resolved()
    without.stop()
    assert ["--schema-registry" in one["reason"] for one in stream.dead_letters()] == [True, True]

    stream.send(people, [(key({"id": "2"}), value({"id": "2", "first_name": "Newer"}))])
    option = f"--schema-registry={registry.url}"
    spawn("a", option)
    done = run("redrive", f"--brokers={stream.cluster.brokers}", f"--name={stream.prefix}", option)
    assert "Sent 1 again. Left out 1 " in done.stderr
    stream.wait_until_resolved()
    assert stream.assignments().keys() == {f"{people}/1", f"{people}/2"}


def test_what_no_schema_explains_is_an_error_of_that_message(registry):
    payloads, good = Payloads(registry.settings), registry.avro(NAMES)(ADA)
    for data, cause in [
        (b"\0\0\1\0\0abc", "needs the schema 65536, and the registry does not have it"),
        (good[:-3], "does not fit the schema"),
        (good + b"more", "left over"),
        (registry.protobuf(NAMES)(ADA)[:5] + b"\2\x7e", "does not fit the schema"),
    ]:
        with pytest.raises(InputError, match=cause):
            payloads.value(data)
    assert [payloads.key(number.to_bytes(8)) for number in (5, 1 << 40)] == [None, None]
    with pytest.raises(SettingsError, match="schema_registry"):
        Payloads(Settings(schema_registry={"url": registry.url, "no.such": "setting"}))

    @given(st.binary(max_size=30))
    def any_bytes_give_a_record_or_a_reason(tail):
        try:
            assert isinstance(payloads.value(good[:5] + tail), dict)
        except InputError as error:
            assert "does not fit" in str(error)

    any_bytes_give_a_record_or_a_reason()


def test_a_schema_may_refer_to_others(registry):
    subject, place = uuid4().hex, record_schema("geo.Place", city="string")
    registry.frame("AVRO", json.dumps(place), subject)
    schema = record_schema("Person", home="geo.Place", work=["null", "geo.Place"])
    reference = SchemaReference("geo.Place", subject, 1)
    frame = registry.frame("AVRO", json.dumps(schema), references=[reference])
    value = Payloads(registry.settings).value(frame + b"\x08York\x02\x08Hull")
    assert value == {"home": {"city": "York"}, "work": {"city": "Hull"}}


def test_debeziums_avro_has_its_logical_types_decoded():
    def named(kind, name, **more):
        return ["null", {"type": kind, "connect.name": name, **more}]

    decimal = {"logicalType": "decimal", "precision": 10, "scale": 2}
    row = record_schema(
        "crm.Value",
        id="int",
        born=named("int", "io.debezium.time.Date"),
        since=named("int", "org.apache.kafka.connect.data.Date", logicalType="date"),
        credit=named("bytes", "org.apache.kafka.connect.data.Decimal", **decimal),
        height="float",
    )
    source = record_schema("Source", table="string")
    schema = record_schema(
        "crm.Envelope", before=["null", row], after=["null", "Value"], source=source, op="string"
    )
    after = {"id": 1, "born": 5186, "since": date(2020, 1, 2), "credit": Decimal("1500.50")}
    event = {"after": {**after, "height": 1.7}, "source": {"table": "t"}, "op": "c"}
    decoded = avro.decoder(json.dumps(schema), {}).decode(as_avro(schema, event))
    fields = {"born": "1984-03-14", "since": "2020-01-02", "credit": "1500.50", "height": "1.7"}
    assert read_object(decoded)[:2] == ("1", fields)


def test_avro_that_nests_without_end_does_not_crash_the_process():
    decode = avro.decoder(json.dumps(record_schema("Node", next=["null", "Node"])), {}).decode
    assert decode(b"\2\0") == {"next": {"next": None}}
    with pytest.raises(RecursionError):
        decode(b"\2" * 900_000)


def test_json_schema_has_connects_logical_types_decoded():
    born = {"oneOf": [{"type": "null"}, {"type": "integer", "title": "io.debezium.time.Date"}]}
    decoder = json_schema.decoder(json.dumps({"properties": {"born": born}}), {})
    assert decoder.decode(b'{"born": 5186}') == {"born": date(1984, 3, 14)}


def test_protobuf_with_imports_nesting_and_well_known_types():
    text = """syntax = "proto3"; package crm;
        import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
        import "google/type/date.proto"; import "confluent/type/decimal.proto";
        import "place.proto";
        message Other {}
        message Outer { message Person {
          enum Tier { NONE = 0; GOLD = 1; }
          int32 id = 1; google.type.Date born = 2; google.protobuf.Timestamp seen = 3;
          confluent.type.Decimal credit = 4; google.protobuf.StringValue name = 5; Tier tier = 6;
          repeated string tags = 7; Place home = 8; optional int32 age = 9;
          map<string, string> more = 10; } }"""
    place = 'syntax = "proto3"; message Place { string city = 1; }'
    parts = {2: b"\x08\xc0\x0f\x10\3\x18\x0e", 3: b"\x08\x3c", 4: b"\x0a\3\2\x4a\x22\x18\2"}
    parts |= {5: b"\x0a\3Ada", 7: b"x", 8: b"\x0a\4York", 10: b"\x0a\1k\x12\1v"}
    data = b"".join(bytes([number << 3 | 2, len(part)]) + part for number, part in parts.items())
    decoded = protobuf.decoder(text, {"place.proto": place}).decode(b"\4\2\0" + data + b"\x30\1")
    assert read_object(decoded)[:2] == (
        "0",
        {
            "born": "1984-03-14",
            "seen": "1970-01-01T00:01:00+00:00",
            "credit": "1500.50",
            "name": "Ada",
            "tier": "GOLD",
            "tags": "x",
            "home.city": "York",
            "more.k": "v",
        },
    )


def test_protobuf_whose_schema_comes_as_a_descriptor():
    file, message = texts_message(ADA)
    decoder = protobuf.decoder(b64encode(file.SerializeToString()).decode(), {})
    assert decoder.decode(b"\0" + message(**ADA).SerializeToString()) == ADA


def test_documents_may_be_framed_too(stream, spawn, registry):
    news = stream.add_documents(f"{stream.prefix}-news")
    document = {"id": "d", "text": "Yesterday Ada Lovelace wrote."}
    stream.send(news, [("d", registry.avro(document)(document))])
    spawn("a", f"--schema-registry={registry.url}")
    stream.wait_until_resolved()
    assert stream.assignments()
    assert all(key.startswith(f"{news}/d#") for key in stream.assignments())
