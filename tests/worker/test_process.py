"""The commands as processes: signals, exit statuses, logs and secrets."""

import json
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from rig.changes import make_changes
from rig.processes import PATIENCE_S, STREAM_ER, until

SCRIPTS = Path(__file__).parents[2] / "scripts"


def run(*arguments):
    command = [*STREAM_ER, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)


def test_send_work_follow_and_back_up_with_a_password_from_the_environment(
    broker, stream, people, spawn, tmp_path, monkeypatch
):
    monkeypatch.setenv("STREAM_ER_KAFKA_SASL_PASSWORD", "open-sesame")
    secured = broker.secured
    file = tmp_path / "people.csv"
    file.write_text(
        "id,name,email\n1,Ada Lovelace,ada@example.com\n2,Ada Lovelace,ada@example.com\n"
        "2,A Repeated Id,\n3,Alan Turing,alan@example.org\n"
    )
    worker = spawn("a", *secured)
    sent = run("send", file, f"--topic={people}", *secured)
    assert sent.returncode == 1
    assert "line 4" in sent.stderr
    stream.send(people, [(None, b"bad \xff")])
    worker.wait_until_ready()
    stream.wait_until_resolved()
    assert json.loads(worker.get("/healthz")) == {"alive": True}
    assert worker.stop() == 0

    def follow(what):
        followed = run("follow", what, "--exit", f"--name={stream.prefix}", *secured)
        return [json.loads(line) for line in followed.stdout.splitlines()]

    members = [sorted(entity.get("members", [])) for entity in follow("entities")]
    assert [f"{people}/1", f"{people}/2"] in members
    assert [letter["value"] for letter in follow("dead-letters")] == ["bad \\xff"]
    assert "Sent 1 again" in run("redrive", f"--name={stream.prefix}", *secured).stderr

    log = worker.log_file.read_text()
    assert "owner" in [json.loads(line).get("role") for line in log.splitlines()]
    assert "open-sesame" not in log
    assert run("compact", f"--state={worker.state}").returncode == 0
    assert run("backup", tmp_path / "backup", f"--state={worker.state}").returncode == 0
    assert run("restore", tmp_path / "backup", f"--state={tmp_path / 'b'}").returncode == 0
    assert not any(b"open-sesame" in f.read_bytes() for f in tmp_path.glob("b/rocksdb/*"))


def test_a_wrong_password_is_named_as_the_cause_and_not_shown(broker, people, spawn, monkeypatch):
    monkeypatch.setenv("STREAM_ER_KAFKA_SASL_PASSWORD", "wrong-sesame")
    worker = spawn("a", *broker.secured)
    until(lambda: "Authentication failed" in worker.get("/readyz"), "the reason")
    assert not worker.readiness()["ready"]
    assert worker.stop() == 0
    assert "wrong-sesame" not in worker.log_file.read_text()


def test_a_write_that_the_system_refuses_ends_the_worker_and_loses_nothing(stream, people, spawn):
    changes = make_changes(5000, seed=7)
    worker = spawn().wait_until_ready()
    resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    stream.send(people, changes.messages)
    assert worker.process.wait(PATIENCE_S) == 1
    last = worker.log_file.read_text().splitlines()[-1]
    assert "cannot write to" in last and str(worker.state) in last
    assert "Traceback" not in worker.log_file.read_text()

    worker.start()
    stream.wait_until_resolved()
    assert worker.stop() == 0
    assert len(stream.audit()) == len(changes.records)


@pytest.mark.longest
def test_one_fault_of_each_kind_changes_nothing(broker):
    # It starts a broker of its own, to restart. A short session makes each takeover brief.
    arguments = ["--changes=8000", "--faults=13", "--set=kafka.session.timeout.ms=3000"]
    result = subprocess.run(
        [sys.executable, SCRIPTS / "faults.py", *arguments], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "nothing lost or doubled" in result.stdout
