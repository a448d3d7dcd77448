"""What goes in, and what comes out, with one worker."""

import time
from contextlib import closing
from datetime import UTC, datetime

import pytest
from rig.changes import make_changes
from rig.stream import groups

from stream_er.config import Settings
from stream_er.state.store import Store
from stream_er.worker.keys import KEYS_TABLE, Keys
from stream_er.worker.redrive import Outcome, redrive

ADA = {"name": "Ada Lovelace", "email": "ada@example.com", "phone": "020 7946 0018"}
ALAN = {"name": "Alan Turing", "email": "alan@example.org", "phone": "0161 496 0753"}


def test_records_match_across_topics_and_partitions(stream, start):
    changes = make_changes(600, seed=1, churn=0)
    crm, billing = (stream.add_input(f"{stream.prefix}-{name}", 6) for name in ("crm", "billing"))
    stream.send(crm, changes.messages[::2])
    stream.send(billing, changes.messages[1::2])
    running = start().ready()
    stream.wait_until_resolved()
    running.stop()

    found = groups({key.split("/")[1]: entity for key, entity in stream.audit().items()})
    true_groups = groups(changes.truth).values()
    assert sum(len(members) for members in found.values()) == 600
    assert sum(members in true_groups for members in found.values()) > 0.85 * len(true_groups)


def test_ids_come_from_the_record_then_a_compacted_key_then_the_offset(stream, start):
    plain = stream.add_input(f"{stream.prefix}-plain", 1)
    table = stream.add_input(f"{stream.prefix}-table", 1, cleanup_policy="compact")
    stream.send(plain, [("k", {"ID": 7, **ADA}), ("k", ALAN)])
    stream.send(table, [("k", ADA), (b"\xff\x00", ALAN)])
    start()
    stream.wait_until_resolved()
    expected = {f"{plain}/7", f"{plain}/0-1", f"{table}/k", f"{table}/0xff00"}
    assert stream.assignments().keys() == expected


def test_a_null_deletes_the_record_last_sent_under_its_key(stream, people, start):
    first = start().ready()
    stream.send(people, [("k", {"id": "1", **ADA}), ("k", {"id": "2", **ALAN})])
    stream.wait_until_resolved()
    first.stop()

    second = start("empty-disk").ready()
    stream.send(people, [("k", None), ("1", None), (None, None)])
    stream.wait_until_resolved()
    second.stop()
    assert stream.audit().keys() == {f"{people}/1"}
    assert stream.history(stream.topics.assignments)[f"{people}/2"][-1] is None
    registry = second.worker.metrics.registry
    assert registry.get_sample_value("stream_er_unmatched_deletes_total") == 2


def test_a_topic_keyed_by_id_stores_no_keys_until_one_differs(tmp_path):
    with closing(Store(tmp_path)) as store:
        Keys(store).note("people", b"1", "1")
        store.commit()
        assert list(store.scan(KEYS_TABLE)) == []
        keys = Keys(store)
        keys.note("people", b"2", "2")
        keys.note("people", b"2", "3")
        assert [keys.deleted_id("people", key) for key in (b"1", b"2")] == ["1", "3"]


@pytest.mark.parametrize("id_column", ["id", "customer_no"])
def test_debezium_events_insert_update_and_delete(stream, people, start, id_column):
    def event(operation, number, before, after):
        rows = {"before": before, "after": after}
        rows = {name: row and {id_column: number, **row} for name, row in rows.items()}
        payload = {**rows, "source": {"table": "people"}, "op": operation, "ts_ms": 1}
        enveloped = {"schema": {"type": "struct"}, "payload": payload}
        return f'{{"{id_column}":{number}}}', enveloped if number == 1 else payload

    delete = event("d", 2, ALAN, None)
    inserts = [event("r", 1, None, ALAN), event("c", 2, None, ALAN)]
    stream.send(people, [*inserts, event("u", 1, ALAN, ADA), delete, (delete[0], None)])
    running = start().ready()
    stream.wait_until_resolved()
    [key] = stream.assignments()
    with running.worker.reading(0) as resolver:
        assert resolver.record(key)["fields"].items() >= ADA.items()
    assert key == f"{people}/1"
    assert stream.dead_letters() == []


def test_the_records_topic_names_its_source(stream, people, start):
    start().ready()
    for record_id, value in [("x", ADA), ("y", ALAN), ("y", None)]:
        headers = {"source": "desk", "id": record_id}
        stream.send(stream.topics.records, [(None, value)], headers=headers)
    stream.wait_until_resolved()
    assert stream.assignments().keys() == {"desk/x"}


def test_bad_messages_are_set_aside_and_block_nothing(stream, start):
    topic = stream.add_input(f"{stream.prefix}-in", 1, max_message_bytes=str(4 << 20))
    stream.producer = stream.cluster.producer(**{"message.max.bytes": 4 << 20})
    bad = [b"{not json", b"[1]", b"\xff\xfe", b"", b'{"id": "%b"}' % (b"9" * 5000)]
    huge = {"id": "huge", "text": "x" * (2 << 20)}
    stream.send(topic, [("k", value) for value in [*bad, huge, {"id": "good", **ADA}]])
    start().ready()
    stream.send(stream.topics.feedback, [(None, {"a": "x"}), (None, None)])
    stream.send(stream.topics.records, [(None, ADA)])
    stream.wait_until_resolved()

    assert stream.assignments().keys() == {f"{topic}/good"}
    letters = stream.dead_letters()
    ours = [letter for letter in letters if letter["topic"] == topic]
    assert len(letters) == len(ours) + 3
    assert [letter["value"] for letter in ours] == [*bad, None]
    assert [(x["key"], x["partition"], x["offset"]) for x in ours] == [
        (b"k", "0", str(n)) for n in range(6)
    ]
    assert "not valid JSON" in ours[0]["reason"]
    assert "larger than the limit" in ours[-1]["reason"]


def test_an_entity_too_large_for_a_message_is_abridged(stream, people, start):
    start().ready()
    stream.send(people, [(n, {"id": n, f"note{n}": n * 600_000, **ADA}) for n in "12"])
    stream.send(
        stream.topics.feedback, [(None, {"a": f"{people}/1", "b": f"{people}/2", "same": True})]
    )
    stream.wait_until_resolved()
    entity = stream.history(stream.topics.entities)[stream.assignments()[f"{people}/1"]][-1]
    assert (entity["size"], entity["fields"], entity["abridged"]) == (2, {}, True)


def test_a_judgement_waits_for_the_records_sent_before_it(stream, people, start):
    start().ready().stop()
    stream.send(people, make_changes(300, seed=2, churn=0).messages)
    stream.send(people, [("a", {"id": "a", **ADA}), ("b", {"id": "b", **ALAN})])
    same = {"a": f"{people}/a", "b": f"{people}/b", "same": True}
    stream.send(stream.topics.feedback, [(None, same), (None, {**same, "b": f"{people}/nobody"})])
    start(settings=Settings(batch_size=20))
    stream.wait_until_resolved()

    entity_of = stream.assignments()
    assert entity_of[f"{people}/a"] == entity_of[f"{people}/b"]
    assert [(x["topic"], x["offset"]) for x in stream.dead_letters()] == [
        (stream.topics.feedback, "1")
    ]


def test_redrive_sends_each_letter_once_and_undoes_nothing_newer(stream, start):
    topic = stream.add_input(f"{stream.prefix}-in", 1)
    odd = {"seen": "01/02/2024"}
    stream.send(
        topic,
        [
            ("1", {"id": "1", **ADA, **odd}),
            (None, {**ADA, **odd}),
            (None, {"id": "updated", **ADA, **odd}),
            ("deleted", {"id": "deleted", **ADA, **odd}),
            (None, {"id": "updated", **ALAN}),
            ("deleted", None),
        ],
    )
    strict = start(settings=Settings(time="seen"))
    stream.wait_until_resolved()
    strict.stop()
    assert len(stream.dead_letters()) == 4

    start(settings=Settings(time="seen", day_first=True))
    assert redrive(stream.cluster, stream.topics, Settings()) == Outcome(2, 2, 0)
    assert redrive(stream.cluster, stream.topics, Settings()) == Outcome(0, 0, 0)
    stream.wait_until_resolved()
    entity_of = stream.assignments()
    assert entity_of.keys() == {f"{topic}/1", f"{topic}/0-1", f"{topic}/updated"}
    assert entity_of[f"{topic}/1"] != entity_of[f"{topic}/updated"]


def test_a_topic_that_appears_later_is_read_from_its_beginning(stream, start):
    late = f"{stream.prefix}-late"
    start(topics=(late,)).ready()
    stream.add_input(late)
    stream.send(late, [("1", {"id": "1", **ADA})])
    stream.wait_until_resolved()
    assert stream.assignments().keys() == {f"{late}/1"}


def test_aborted_input_is_never_resolved(stream, people, start):
    producer = stream.cluster.producer(**{"transactional.id": f"{stream.prefix}-upstream"})
    producer.init_transactions()
    for record_id, end in [("1", producer.commit_transaction), ("2", producer.abort_transaction)]:
        producer.begin_transaction()
        producer.produce(people, b'{"id": "%b", "name": "Ada"}' % record_id.encode())
        producer.flush()
        end()
    start()
    stream.wait_until_resolved()
    assert stream.assignments().keys() == {f"{people}/1"}


@pytest.mark.parametrize("shard_key", [None, "country"])
def test_the_kafka_timestamp_dates_a_record_that_has_no_time(stream, people, start, shard_key):
    sent_at, seen_at = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (2020, 2015))
    running = start("a", Settings(time="seen"), kafka_time=True, shard_key=shard_key).ready()
    records = [("1", {"id": "1", **ADA}), ("2", {"id": "2", "seen": "2015", **ALAN})]
    stream.send(people, records, timestamp=int(sent_at * 1000))
    stream.wait_until_resolved()
    with running.worker.reading(0) as resolver:
        assert [resolver.record(people, n)["time"] for n in "12"] == [sent_at, seen_at]


def test_what_retention_forgets_leaves_the_topics(stream, people, start):
    start(settings=Settings(retention=86_400), kafka_time=True).ready()
    messages = make_changes(40, seed=9, churn=0).messages
    for day, some in [(1, messages[:20]), (3, messages[20:])]:
        stream.send(people, some, timestamp=int(time.time() - (3 - day) * 86_400) * 1000)
        stream.wait_until_resolved()
    assert stream.audit().keys() == {f"{people}/{record_id}" for record_id, _ in messages[20:]}
