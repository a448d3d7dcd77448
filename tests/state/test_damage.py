"""A damaged state gives a refusal or the whole result, and a full disk is named."""

import gzip
import random
import shutil
import subprocess
import sys
from contextlib import closing

import msgspec
import pytest
from click.testing import CliRunner
from file_helpers import EXAMPLES, made_up_people, run, save
from state_helpers import damaged_copies, flip

from stream_er import Resolver
from stream_er.cli.main import main
from stream_er.errors import DamagedStateError, StateError
from stream_er.state import backup
from stream_er.state.store import Store


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    """As a killed process leaves it: some records in table files, and some only in the log."""
    folder, people = tmp_path_factory.mktemp("damage"), made_up_people(150)
    for start in (0, 100):
        with Resolver(folder / "open") as resolver:
            resolver.add(people[start : start + 100])
    with Resolver(folder / "open") as resolver:
        for start in range(200, 300, 25):
            resolver.add(people[start : start + 25])
        resolver.settle()
        return shutil.copytree(folder / "open", folder / "state")


def attempt(*arguments):
    """The output, or None if the command refused."""
    result = CliRunner().invoke(main, [*map(str, arguments)], "", catch_exceptions=False)
    assert result.exit_code == 0 or "is damaged" in result.stderr, result.stderr
    return None if result.exit_code else result.stdout


def test_resolve_refuses_or_gives_the_whole_result(state, tmp_path):
    whole = attempt("resolve", "--state", shutil.copytree(state, tmp_path / "whole"))
    assert whole.count("\n") == 301
    results = [attempt("resolve", "--state", copy) for copy in damaged_copies(state, tmp_path, 40)]
    assert set(results) == {None, whole}


def test_backup_refuses_or_is_whole_and_keeps_the_earlier_one(state, tmp_path):
    file, refusals = tmp_path / "backup", 0
    run("backup", file, "--state", state)
    whole = gzip.decompress(file.read_bytes())
    for copy in damaged_copies(state, tmp_path, 40):
        refusals += attempt("backup", file, "--state", copy) is None
        assert gzip.decompress(file.read_bytes()) == whole
    assert refusals > 10


def entries(folder):
    with closing(Store(folder)) as store:
        return dict(store.scan())


def test_no_byte_of_the_manifest_loses_a_commit_in_silence(tmp_path):
    """A changed length there looks like the torn end that a crash leaves."""
    with closing(Store(tmp_path / "open")) as store:
        for key in (b"a", b"b", b"c"):
            store.put(key, b"1")
            store.commit()
            if key != b"c":
                store._db._db.flush()
        state = shutil.copytree(tmp_path / "open", tmp_path / "state")
    (manifest,), whole, causes = state.glob("*/MANIFEST*"), entries(state), set()
    for place in range(manifest.stat().st_size):
        flip(manifest, place)
        try:
            assert entries(state) == whole
        except DamagedStateError as error:
            causes.add(error.cause)
        flip(manifest, place)
    assert "some of the batches written to it are missing" in causes
    assert entries(state) == whole  # no refusal has changed the files


@pytest.mark.parametrize("pattern", ["*.log", "*.sst", "MANIFEST*", "CURRENT"])
@pytest.mark.parametrize("harm", ["deleted", "cut"])
def test_a_file_that_is_lost_or_cut_short_is_noticed(state, tmp_path, pattern, harm):
    copy = shutil.copytree(state, tmp_path / "copy")
    file = max((copy / "rocksdb").glob(pattern))
    file.unlink() if harm == "deleted" else file.write_bytes(file.read_bytes()[:-9])
    try:
        assert entries(copy) == entries(state) and (pattern, harm) == ("MANIFEST*", "cut")
    except DamagedStateError:
        assert attempt("compact", "--state", copy) is None


def test_a_restore_refuses_a_changed_byte_and_a_backup_that_ends_early(state, tmp_path):
    file, whole = tmp_path / "backup", entries(state)
    run("backup", file, "--state", state)
    for place in random.Random(0).sample(range(20, file.stat().st_size), 20):
        flip(file, place)
        assert attempt("restore", file, "--state", tmp_path / "new") is None
        flip(file, place)
    for count in range(0, len(whole), 3):  # as the released version wrote them of damaged states
        short = dict([*whole.items()][:count])
        frame = msgspec.msgpack.encode(backup.Frame("", short))
        file.write_bytes(gzip.compress(backup.MAGIC + len(frame).to_bytes(8, "big") + frame))
        assert attempt("restore", file, "--state", tmp_path / "new") is None
    assert not any((tmp_path / "new").iterdir())


def test_one_process_at_a_time_has_a_folder_even_to_read_it(state):
    with closing(Store(state)), pytest.raises(StateError, match="in use by another process"):
        Store(state)


def test_every_commit_is_synced_before_it_is_acknowledged(tmp_path):
    if not shutil.which("strace"):
        pytest.skip("this test needs strace")
    program = (
        "import os, sys; from stream_er.state.store import Store; store = Store(sys.argv[1])\n"
        "for n in range(3): store.put(b'k', b'%d' % n); store.commit(); os.write(1, b'done')"
    )
    trace = ["strace", "-y", "-e", "trace=write,fsync,fdatasync", "-o", tmp_path / "calls"]
    subprocess.run([*trace, sys.executable, "-c", program, tmp_path / "state"], check=True)
    *commits, _ = (tmp_path / "calls").read_text().split('"done"')
    assert len(commits) == 3
    for calls in commits:
        assert "sync(" in [call for call in calls.splitlines() if ".log>" in call][-1]
    assert f"<{tmp_path}>)" in commits[0]  # the folder's own name


FULL_DISK = """
mount -t tmpfs -o size=2m tmpfs disk
export TMPDIR=$PWD/disk
er() { "$0" -m stream_er "$@" --state disk/state; }
er resolve "$1" --quiet > before.csv
head -c 3000000 /dev/zero > disk/filler 2> /dev/null || true
er resolve people.csv 2> refusal.txt || true
er lookup customers/c01 > lookup.txt
er backup backup
rm disk/filler
er resolve people.csv --quiet > after.csv
"""


def test_a_full_disk_is_named_and_can_be_read(tmp_path):
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*own_mounts, "true"]).returncode:
        pytest.skip("this test needs a mount namespace, for a small disk of its own")
    (tmp_path / "disk").mkdir()
    save(tmp_path / "people.csv", made_up_people(10))
    script = ["bash", "-ec", FULL_DISK, sys.executable, EXAMPLES[0]]
    subprocess.run([*own_mounts, *script], cwd=tmp_path, check=True)
    assert "the disk is full" in (tmp_path / "refusal.txt").read_text()
    assert "Okonedo" in (tmp_path / "lookup.txt").read_text()
    assert (tmp_path / "after.csv").read_text().count("\n") == 1 + 14 + 20
