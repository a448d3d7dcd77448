"""A state made from files starts a worker, and a backup comes back as it was."""

import gzip

import pytest
from rig.changes import make_changes

from stream_er import Resolver
from stream_er.errors import StateError
from stream_er.records import Rows
from stream_er.state import backup
from stream_er.state.store import Store
from stream_er.worker.checkpoint import NOT_IN_A_SEED
from stream_er.worker.transactions import Transactions

CHANGES = make_changes(300, seed=6, churn=0)


def make_seed(folder, source):
    records = [(i, {k: v for k, v in r.items() if k != "id"}) for i, r in CHANGES.messages[:200]]
    with Resolver(folder) as resolver:
        resolver.stage([Rows.of(source, records)])
        resolver.commit()


@pytest.mark.parametrize("crash", ["_commit_in_kafka", "_write_to_disk"])
def test_a_seed_is_published_once_through_a_crash_in_every_commit(
    stream, people, start, tmp_path, monkeypatch, crash
):
    make_seed(tmp_path / "seed", people)
    commit, crashed_at = Transactions.commit, set()

    def commit_or_crash(self, output, checkpoint, *others):
        step = repr(checkpoint.seed)
        if step not in crashed_at:
            crashed_at.add(step)
            setattr(self, crash, lambda *_: 1 / 0)
        commit(self, output, checkpoint, *others)

    with monkeypatch.context() as patch:
        patch.setattr(Transactions, "commit", commit_or_crash)
        while not any(" published=True" in step for step in crashed_at):
            assert "division" in start("seed").failure()
    start("seed").ready().stop()
    history = stream.history(stream.topics.assignments)
    assert [len(values) for values in history.values()] == [1] * 200

    rebuilt = start("empty")
    stream.send(people, CHANGES.messages[150:])
    stream.wait_until_resolved()
    rebuilt.stop()
    assert len(stream.audit()) == 300


def test_a_seed_never_overwrites_a_changelog(stream, people, start, tmp_path):
    stream.send(people, CHANGES.messages[:5])
    running = start("a")
    stream.wait_until_resolved()
    running.stop()
    make_seed(tmp_path / "seed", people)
    assert "already holds another" in start("seed").failure()
    with Resolver(tmp_path / "seed") as resolver:  # and the refusal did not claim the folder
        resolver.stage([Rows.of(people, [("r0", None)])])
        resolver.commit()
        assert len(resolver) == 199


def test_a_detached_backup_seeds_another_prefix(stream, people, start, tmp_path):
    stream.send(people, CHANGES.messages)
    running = start("a")
    stream.wait_until_resolved()
    running.stop()
    before = stream.assignments()
    backup.back_up(tmp_path / "a", tmp_path / "backup")
    backup.restore(tmp_path / "backup", tmp_path / "b", without=NOT_IN_A_SEED)

    start("b", topics=(f"{people}-new",), prefix=f"{stream.prefix}x").ready()
    history = stream.history(f"{stream.prefix}x.assignments")
    assert {key: values[-1]["entity"] for key, values in history.items()} == before


def fill(folder, entries):
    store = Store(folder)
    store.pending.update(entries)
    store.commit()
    found = dict(store.scan())
    store.close()
    return found


def test_a_backup_holds_every_store_and_no_deleted_value(tmp_path):
    fill(tmp_path / "a/router", {b"k": b"secret"})
    router = fill(tmp_path / "a/router", {b"k": None, b"j": b""})
    shard = fill(tmp_path / "a/shard-0", {b"large": bytes(20 << 20), b"z": b"1"})
    backup.back_up(tmp_path / "a", tmp_path / "backup")
    backup.restore(tmp_path / "backup", tmp_path / "b")

    assert fill(tmp_path / "b/router", {}) == router
    assert fill(tmp_path / "b/shard-0", {}) == shard
    assert b"secret" not in gzip.decompress((tmp_path / "backup").read_bytes())
    assert (tmp_path / "backup").stat().st_mode & 0o077 == 0


def test_a_restore_refuses_a_used_folder_and_a_damaged_file(tmp_path):
    fill(tmp_path / "a", {b"k": b"v"})
    file = tmp_path / "backup"
    backup.back_up(tmp_path / "a", file)
    with pytest.raises(StateError, match="not empty"):
        backup.restore(file, tmp_path / "a")
    for damaged in (file.read_bytes()[:-5], b"id,name\n", b""):
        file.write_bytes(damaged)
        with pytest.raises(StateError, match="damaged"):
            backup.restore(file, tmp_path / "b")
        assert not any((tmp_path / "b").iterdir())
