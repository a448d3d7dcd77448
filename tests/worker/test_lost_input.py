"""Kafka can lose input in ways that move no start offset. The worker notices each."""

import os
import re
import threading
import time

import pytest
from confluent_kafka import Consumer
from rig.processes import Broker, WorkerProcess, until
from rig.stream import Stream

from stream_er.worker import cluster, missed_deletes, reading, topics
from stream_er.worker.checkpoint import read_checkpoint
from stream_er.worker.reading import read_all

EAGER = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0.001"}


def messages(*ids):
    return [(str(n), {"id": str(n), "text": f"We met Ada Number{'x' * n}."}) for n in ids]


def add_topic(stream, kind, settings):
    name = f"{stream.prefix}-in"
    topics.create(stream.cluster, [topics.Wanted(name, 1, settings)])
    (stream.inputs if kind == "records" else stream.documents).append(name)
    return name


def published(stream, topic):
    keys = (key.partition("#")[0].partition("/") for key in stream.assignments())
    return {int(record_id) for source, _, record_id in keys if source == topic}


def resolve_all(stream, running):
    stream.wait_until_resolved()
    running.stop()


def compact_away(stream, topic, key):
    def is_gone():
        stream.send(topic, messages(9))  # a new segment lets the cleaner have the last one
        time.sleep(0.2)
        return all(message.key() != key for message in read_all(stream.cluster, topic))

    until(is_gone, "compaction")


def test_a_delete_that_compaction_removed_unread_is_refused(stream, start):
    topic = add_topic(stream, "records", EAGER | {"delete.retention.ms": "200"})
    stream.send(topic, messages(1, 2, 3))
    stream.send(topic, [("3", None)])
    compact_away(stream, topic, b"3")
    resolve_all(stream, start())  # a first reading has nothing to miss
    stream.send(topic, messages(4))
    resolve_all(stream, start())  # nor has one that finds every offset

    stream.send(topic, [("1", None)])
    compact_away(stream, topic, b"1")
    assert "deletes may have expired unread" in start().failure()
    running = start(skip_expired=True)
    stream.send(topic, [("1", None)])
    resolve_all(stream, running)
    assert published(stream, topic) == {2, 4, 9}


def test_so_is_one_of_a_document(stream, spawn):
    topic = add_topic(stream, "documents", EAGER | {"delete.retention.ms": "200"})
    stream.send(topic, messages(1, 2))
    resolve_all(stream, spawn())
    stream.send(topic, [("1", None)])
    compact_away(stream, topic, b"1")
    worker = spawn()
    assert worker.process.wait(60) == 1
    assert "deletes may have expired unread" in worker.log_file.read_text()


def test_an_idle_worker_keeps_noting_that_it_has_read_all(stream, start, monkeypatch):
    monkeypatch.setattr(missed_deletes, "_LEAST_STEP_S", 0.0)
    topic = add_topic(stream, "records", EAGER | {"delete.retention.ms": "1000"})
    stream.send(topic, messages(1))
    start().ready()
    stream.wait_until_resolved()
    idle_from = time.time()

    def read_at():
        *_, checkpoint = read_all(stream.cluster, stream.topics.changelog)
        return read_checkpoint(checkpoint.value()).inputs[topic].read_at[0]

    assert until(lambda: read_at() > idle_from, "a checkpoint with no new input")


@pytest.mark.parametrize("method", ["assign", "incremental_assign"])
def test_a_client_that_stays_silent_is_reported_and_replaced(
    stream, people, start, monkeypatch, method
):
    """The first is how the changelog is read, and the second how the input is."""
    stream.send(people, messages(1))
    resolve_all(stream, start("a"))
    stream.send(people, messages(2))
    with monkeypatch.context() as patch:
        patch.setattr(reading, "LONGEST_SILENCE_S", 1.0)
        patch.setattr(cluster._Consumer, method, lambda self, partitions: None, raising=False)
        running = start("b")
        assert "has messages, and none came" in running.stalled()
    resolve_all(stream, running)
    assert published(stream, people) == {1, 2}


def test_closing_a_client_does_not_wait_for_ever(monkeypatch):
    broker_returns = threading.Event()

    class Stuck(Consumer):
        def close(self):
            broker_returns.wait()
            super().close()

    monkeypatch.setattr(cluster, "REQUEST_TIMEOUT_S", 0.1)
    consumer = type("Both", (cluster._Consumer, Stuck), {})({"group.id": "a"})
    consumer.close()
    assert consumer.assignment() == []  # which a closed client would refuse to say
    broker_returns.set()


class TestAPartitionThatLosesItsNewestWrites:
    @pytest.fixture
    def stream(self, broker, tmp_path):
        with Broker(tmp_path / "kafka") as self.broker:
            yield Stream(self.broker.address, "lossy")

    def test_it_is_refused_and_then_nothing_new_is_skipped(self, stream, spawn, tmp_path):
        names = ["short", "refilled", "texts"]
        for name in names[:2]:
            stream.add_input(name, 1)
        stream.add_documents("texts", 1)
        logs = [tmp_path / f"kafka/data/{name}-0/{0:020}.log" for name in names]
        for name in names:
            stream.send(name, messages(1, 2))
        sizes = [log.stat().st_size for log in logs]
        for name in names:
            stream.send(name, messages(3, 4, 5))
        resolve_all(stream, spawn())
        self.broker.kill()
        for log, size in zip(logs, sizes, strict=True):
            os.truncate(log, size)
        self.broker.start()

        stream = Stream(self.broker.address, "lossy")
        stream.send("short", messages(6))
        for name in names[1:]:
            stream.send(name, messages(6, 7, 8, 9))
        for name, option in zip(names, ["--topic", "--topic", "--documents-topic"], strict=True):
            arguments = [*stream.worker_arguments(), f"{option}={name}"]
            worker = WorkerProcess(tmp_path / "a", arguments)
            try:
                assert worker.process.wait(60) == 1
            finally:
                worker.kill()
            assert re.search(f"{name} partition 0 .*has lost", worker.log_file.read_text())

        spawn("a", "--skip-expired")
        for name, last in zip(names, (6, 9, 9), strict=True):
            until(lambda n=name, last=last: last in published(stream, n), f"the rest of {name}")
            assert published(stream, name) == {*range(1, last + 1)}
