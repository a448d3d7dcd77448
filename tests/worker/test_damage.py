"""A worker rebuilds a damaged folder, unless that may be the only copy."""

import os
import shutil

import pytest
from rig.changes import make_changes
from state_helpers import damaged_copies, flip

from stream_er import Resolver
from stream_er.errors import DamagedStateError
from stream_er.worker.errors import UnavailableError

CHANGES = make_changes(300, seed=5, churn=0)
PLACES = int(os.environ.get("STREAM_ER_DAMAGED_PLACES", 12))  # each starts a worker


def stored(running):
    def look():
        try:
            with running.worker.reading(0) as resolver:
                return {key: e["id"] for e in resolver.entities() for key in e["members"]}
        except UnavailableError:
            return None

    return running.until(look, "the worker to own the shard")


def test_a_changed_byte_gives_a_rebuild_or_the_whole_state(stream, people, start, tmp_path, caplog):
    for part in (CHANGES.messages[:200], CHANGES.messages[200:]):
        running = start("a")
        stream.send(people, part)
        stream.wait_until_resolved()
        whole = stored(running)
        with running.worker.reading(0):  # as a crash leaves it, with some only in the log
            shutil.rmtree(tmp_path / "crashed", ignore_errors=True)
            shutil.copytree(tmp_path / "a", tmp_path / "crashed")
        running.stop()
    assert len(whole) == 300
    for copy in damaged_copies(tmp_path / "crashed", tmp_path, PLACES):
        running = start(copy.name)
        assert stored(running).keys() == whole.keys()
        running.stop()
    assert sum("it is damaged" in getattr(one, "reason", "") for one in caplog.records) > PLACES / 4
    assert stream.audit().keys() == whole.keys()


def test_damage_that_a_reader_meets_rebuilds_the_folder(stream, people, start, caplog):
    stream.send(people, CHANGES.messages[:5])
    running = start()
    stream.wait_until_resolved()
    with pytest.raises(UnavailableError, match="rebuilt"), running.worker.reading(0):
        raise DamagedStateError("a", "a block's checksum is wrong")
    running.until(lambda: "the folder is rebuilt" in caplog.text, "the rebuild")
    assert len(stored(running)) == 5


def test_a_damaged_state_from_files_is_refused_and_kept(stream, people, start, tmp_path):
    with Resolver(tmp_path / "seed") as resolver:
        resolver.add([record for _, record in CHANGES.messages], people)
    (table,) = (tmp_path / "seed").glob("*/*.sst")
    flip(table, table.stat().st_size // 2)
    assert "is damaged" in start("seed").failure()
    flip(table, table.stat().st_size // 2)
    assert len(stored(start("seed"))) == 300
