"""The changelog holds all of a store, whatever the size of its values and after compaction."""

import random
from contextlib import closing

import pytest
from confluent_kafka import KafkaException
from rig.processes import until

from stream_er.state.store import FORMAT_KEY
from stream_er.worker import topics
from stream_er.worker.changelog import PART_BYTES
from stream_er.worker.checkpoint import BINDING_KEY, Checkpoint
from stream_er.worker.errors import RefusalError
from stream_er.worker.mirror import Mirror
from stream_er.worker.reading import read_all
from stream_er.worker.transactions import Output, Transactions


@pytest.fixture
def mirror(stream, tmp_path):
    """Opens a folder, caught up with a changelog that is compacted eagerly."""
    eager = {"segment.ms": "100", "min.cleanable.dirty.ratio": "0.001"}
    wanted = topics.Wanted(stream.topics.changelog, 1, {"cleanup.policy": "compact", **eager})
    topics.create(stream.cluster, [wanted])
    opened = []

    def mirror(folder):
        opened.append(Mirror(stream.cluster, (stream.topics.changelog, 0), tmp_path / folder))
        opened[-1].catch_up(lambda remaining: None, fenced=True)
        return opened[-1]

    yield mirror
    for each in opened:
        each.stop_reading()


@pytest.fixture
def commit(stream, mirror):
    owner = mirror("owner")
    with closing(Transactions(stream.cluster, owner, "unused", lambda error: None)) as transactions:

        def commit(writes):
            owner.store.pending.update(writes)
            transactions.commit(Output(), Checkpoint(None), owner.store.commit)
            return entries(owner)

        yield commit


def entries(mirror):
    return {key: value for key, value in mirror.store.scan() if key != BINDING_KEY}


def test_values_of_any_size_grow_shrink_and_go(mirror, commit):
    rng = random.Random(0)
    follower = mirror("follower")
    sizes = [None, 0, 10, PART_BYTES, PART_BYTES + 1, 2 * PART_BYTES, 3 * PART_BYTES + 5]
    for _ in range(12):
        writes = {key: rng.choice(sizes) for key in rng.sample([b"a", b"b", b"c"], 2)}
        expected = commit({k: None if n is None else rng.randbytes(n) for k, n in writes.items()})
        follower.catch_up(lambda remaining: None, fenced=True)
        assert entries(follower) == expected
    assert entries(mirror("rebuilt")) == expected


def test_compaction_takes_deleted_values_and_leaves_the_rest(stream, mirror, commit):
    kept = random.Random(0).randbytes(2 * PART_BYTES)
    commit({b"small": b"secret", b"large": b"secret" * PART_BYTES, b"kept": kept})
    commit({b"small": None, b"large": b"short"})

    def compacted():
        commit({})  # a new segment lets the cleaner have the last one
        messages = read_all(stream.cluster, stream.topics.changelog)
        return not any(b"secret" in (message.value() or b"") for message in messages)

    until(compacted, "compaction")
    expected = commit({})
    assert entries(mirror("rebuilt")) == expected
    assert expected[b"kept"] == kept


def test_a_folder_that_may_have_missed_tombstones_is_rebuilt(mirror, commit):
    commit({b"a": b"1"})
    old = mirror("old")
    old.store.put(b"whose-tombstone-has-expired", b"1")
    old.binding.synced_at -= 2 * 86_400
    old.binding.save(old.store)
    old.store.commit()
    old.close()
    expected = commit({b"b": b"2"})
    assert entries(mirror("old")) == expected


def test_a_fenced_owner_commits_nothing_and_hears_of_it_as_kafka_trouble(stream, mirror):
    owner = mirror("owner")

    def take_over():
        return Transactions(stream.cluster, owner, "unused", lambda error: None)

    with closing(take_over()) as former, closing(take_over()), pytest.raises(KafkaException):
        owner.store.put(b"late", b"1")
        former.commit(Output(), Checkpoint(None), owner.store.commit)
    assert b"late" not in entries(mirror("rebuilt"))


def test_a_folder_whose_last_commit_was_aborted_after_all_is_rebuilt(stream, mirror, monkeypatch):
    def commit(owner, key):
        with closing(Transactions(stream.cluster, owner, "unused", lambda error: None)) as one:
            owner.store.put(key, b"1")
            one.commit(Output(), Checkpoint(None), owner.store.commit)
        owner.close()

    commit(mirror("owner"), b"kept")
    monkeypatch.setattr(Transactions, "_commit_in_kafka", lambda self: self._producer.flush())
    commit(mirror("owner"), b"lost")
    Transactions(stream.cluster, mirror("other"), "unused", lambda error: None).close()  # fences
    assert entries(mirror("owner")).keys() & {b"kept", b"lost"} == {b"kept"}


def test_a_new_owner_that_is_told_an_early_end_misses_no_commit(
    stream, mirror, commit, monkeypatch
):
    commit({b"first": b"1"})
    commit({b"last": b"2"})
    ask, early = stream.cluster.end_offsets, [{(stream.topics.changelog, 0): 1}]
    monkeypatch.setattr(
        stream.cluster, "end_offsets", lambda *a, **k: early.pop() if early else ask(*a, **k)
    )
    assert entries(mirror("new")).keys() >= {b"first", b"last"}
    assert not early


def test_a_state_of_another_format_is_refused(mirror, commit):
    commit({})
    commit({FORMAT_KEY: b"999"})
    with pytest.raises(RefusalError, match="format 999"):
        mirror("new")


def test_a_changelog_of_another_format_is_refused(stream, mirror):
    stream.send(stream.topics.changelog, [("2:key", b"value")])
    with pytest.raises(RefusalError, match="changelog of a format"):
        mirror("new")
