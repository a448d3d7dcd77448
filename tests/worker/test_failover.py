"""Standbys, restarts and each way that a commit can fail."""

import shutil

import pytest
from confluent_kafka import KafkaError, KafkaException
from rig.changes import make_changes
from rig.processes import until

from stream_er.config import Settings
from stream_er.errors import StateError
from stream_er.state.store import Store
from stream_er.worker import resources
from stream_er.worker.checkpoint import BINDING_KEY
from stream_er.worker.cluster import Cluster
from stream_er.worker.errors import UnavailableError
from stream_er.worker.options import WorkerOptions
from stream_er.worker.transactions import Transactions

CHANGES = make_changes(400, seed=3)


def assert_resolved_once(stream, people, *runs):
    stream.wait_until_resolved()
    for running in runs:
        running.stop()
    assert stream.audit().keys() == {f"{people}/{record_id}" for record_id in CHANGES.records}


def test_a_second_worker_waits_and_then_takes_over(stream, people, start):
    first = start("a").ready()
    second = start("b").ready()
    stream.send(people, CHANGES.messages[:200])
    stream.wait_until_resolved()
    assert first.worker.owns(0)
    until(lambda: second.worker.owner_urls() == {0: first.worker.url}, "the owner's URL")
    with pytest.raises(UnavailableError), second.worker.reading(0):
        pass

    first.stop()
    stream.send(people, CHANGES.messages[200:])
    assert_resolved_once(stream, people, second)


def test_an_empty_disk_is_rebuilt_to_the_same_state(stream, people, start, tmp_path):
    stream.send(people, CHANGES.messages)
    assert_resolved_once(stream, people, start("a", Settings(batch_size=100)))
    start("b", memory_limit_mib=1).stalled()  # so that it restores, and then changes nothing
    rebuilt = start("c", memory_limit_mib=1)
    rebuilt.until(lambda: rebuilt.worker.readiness()["ready"], "the rebuild")
    rebuilt.stop()

    def entries(folder):
        store = Store(tmp_path / folder)
        found = {key: value for key, value in store.scan() if key != BINDING_KEY}
        store.close()
        return found

    assert entries("c") == entries("a")


@pytest.mark.parametrize(
    "step", ["_send_changelog", "_send_checkpoint", "_commit_in_kafka", "_write_to_disk"]
)
def test_a_commit_that_fails_before_a_step_counts_once(stream, people, start, monkeypatch, step):
    real, calls = getattr(Transactions, step), []

    def fail_the_second_time(self, *arguments):
        calls.append(step)
        if len(calls) == 2:
            self._producer.flush()
            if step == "_commit_in_kafka":
                raise SystemError  # as a fenced producer can
            raise KafkaException(KafkaError(KafkaError._TRANSPORT))
        return real(self, *arguments)

    monkeypatch.setattr(Transactions, step, fail_the_second_time)
    stream.send(people, [("bad", b"{"), *CHANGES.messages])
    running = start(settings=Settings(batch_size=100))
    assert_resolved_once(stream, people, running)
    assert len(calls) > 2
    assert len(stream.dead_letters()) == 1


def test_a_commit_that_times_out_is_never_resumed(stream, people, start, monkeypatch):
    """A resumed commit can report success though the broker has not heard of it."""
    make_producer, late = Cluster.producer, []

    class LateOnce:
        def __init__(self, *arguments, **settings):
            self.producer, self.commits = make_producer(*arguments, **settings), 0

        def __getattr__(self, name):
            return getattr(self.producer, name)

        def commit_transaction(self, timeout):
            self.commits += 1
            if self.commits == 2 and not late:
                late.append(self)
                raise KafkaException(KafkaError(KafkaError._TIMED_OUT, retriable=True))
            self.producer.commit_transaction(timeout)

    stream.send(people, CHANGES.messages)
    monkeypatch.setattr(Cluster, "producer", lambda *a, **settings: LateOnce(*a, **settings))
    assert_resolved_once(stream, people, start(settings=Settings(batch_size=100)))
    assert late[0].commits == 2


def test_a_disk_that_refuses_a_write_ends_the_worker_and_loses_nothing(
    stream, people, start, monkeypatch
):
    def full(*_):
        raise StateError("cannot write: No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Transactions, "_write_to_disk", full)
        stream.send(people, CHANGES.messages)
        assert "No space left" in start(settings=Settings(batch_size=100)).failure()
    assert_resolved_once(stream, people, start())


@pytest.mark.parametrize(
    ("limit", "reason"),
    [({"memory_limit_mib": 1}, "memory limit"), ({"min_free_disk_mib": 1 << 40}, "MiB free")],
)
def test_a_limit_stops_consumption_with_its_reason(stream, people, start, limit, reason):
    stream.send(people, CHANGES.messages)
    limited = start(**limit)
    assert reason in limited.stalled()
    assert not limited.worker.readiness()["ready"]
    limited.stop()
    assert stream.assignments() == {}
    assert_resolved_once(stream, people, start())


@pytest.mark.parametrize(("written", "is_limit"), [("1000000\n", True), ("max\n", False)])
def test_the_memory_limit_follows_the_containers(tmp_path, monkeypatch, written, is_limit):
    (tmp_path / "memory.max").write_text(written)
    monkeypatch.setattr(resources, "CONTAINER_LIMIT_FILES", [tmp_path / "memory.max"])
    limit = resources.memory_limit_bytes(WorkerOptions(brokers="", state=tmp_path))
    assert limit == 900_000 if is_limit else limit > 1 << 28


def test_an_old_copy_of_the_folder_catches_up(stream, people, start, tmp_path):
    for part in (CHANGES.messages[:100], CHANGES.messages[100:300]):
        running = start("a")
        stream.send(people, part)
        stream.wait_until_resolved()
        running.stop()
        if not (tmp_path / "copy").exists():
            shutil.copytree(tmp_path / "a", tmp_path / "copy")
    stream.send(people, CHANGES.messages[300:])
    assert_resolved_once(stream, people, start("copy"))
