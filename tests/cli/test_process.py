"""What only a real process shows."""

import os
import pty
import signal
import subprocess
import sys

import pytest
from file_helpers import EXAMPLES, groups, made_up_people, run, save, table, true_groups

PROGRAM = [sys.executable, "-m", "stream_er"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def modules_after(*arguments):
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], *arguments]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in report.splitlines()}


def test_start_up_imports_only_what_it_needs():
    assert not modules_after("--help") & {"numpy", "numba", "pyarrow", "rich", "faust"}
    used = modules_after("resolve", *EXAMPLES)
    assert "pyarrow" in used and not used & {"pandas", "rich", "faust", "pyoxigraph"}


def test_the_same_input_gives_the_same_bytes(tmp_path):
    path = save(tmp_path / "a.csv", made_up_people(300))
    for seed in "12":
        command = [*PROGRAM, "resolve", path, *EXAMPLES, "--out", tmp_path / f"{seed}.csv.gz"]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
    assert (tmp_path / "1.csv.gz").read_bytes() == (tmp_path / "2.csv.gz").read_bytes()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_and_a_rerun_lose_and_double_nothing(tmp_path, how):
    rows = made_up_people(12_000)
    path, out = save(tmp_path / "a.csv", rows), tmp_path / "out.csv"
    options = ["--source", "a", "--state", tmp_path / "state", "--out", out]
    command = [*PROGRAM, "resolve", *options, "--batch-size", "1000"]
    with subprocess.Popen(command, **PIPES) as process:
        # The write returns once the reader wants more than its first block, and the reader
        # keeps only two batches ahead. The input never ends, so the run cannot.
        process.stdin.write(path.read_bytes())
        process.stdin.flush()
        process.send_signal(how)
        process.wait()
        said = process.stderr.read().decode()
    assert process.returncode == (-how if how == signal.SIGKILL else 1), said
    assert "Traceback" not in said and not out.exists()
    survivors = table(run("resolve", "--state", tmp_path / "state", stdin="").stdout)
    assert 0 < len(survivors) < len(rows) and len(survivors) % 1000 == 0
    summary = run("resolve", path, *options).stderr
    assert f"{len(survivors):,} unchanged" in summary
    assert groups(out.read_text()) == true_groups(rows)


def test_a_closed_pipe_ends_the_run_quietly():
    with subprocess.Popen([*PROGRAM, "resolve", "-q", *EXAMPLES], **PIPES) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_a_terminal_gets_a_progress_bar():
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [*PROGRAM, "resolve", *EXAMPLES], stdout=subprocess.PIPE, stderr=theirs, env=environment
    ) as process:
        shown = b""
        while b"entities" not in shown and b"Error" not in shown:
            shown += os.read(ours, 4096)
        assert len(table(process.stdout.read().decode())) == 20
    os.close(ours)
    os.close(theirs)
    assert b"100%" in shown
