"""The files in deploy/, as far as they can be checked with no container engine."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest
import yaml
from rig.changes import make_changes
from rig.processes import free_port, until

from stream_er.cli import worker as worker_command

TOP = Path(__file__).parents[2]
PROMETHEUS = TOP / "deploy/prometheus"
COMPOSE = yaml.safe_load((TOP / "docker-compose.yml").read_text())


def test_compose_publishes_ports_on_loopback_and_mounts_files_that_exist():
    services = COMPOSE["services"].values()
    assert all(port.startswith("127.0.0.1:") for s in services for port in s.get("ports", []))
    mounts = [v.split(":")[0] for s in services for v in s.get("volumes", []) if v[0] == "."]
    assert mounts
    assert all((TOP / mount).exists() for mount in mounts)


def test_the_containers_arguments_are_the_workers():
    manifests = yaml.safe_load_all((TOP / "deploy/kubernetes/worker.yaml").read_text())
    stateful_set = next(manifest for manifest in manifests if manifest["kind"] == "StatefulSet")
    pod = stateful_set["spec"]["template"]["spec"]
    for name, *arguments in (
        pod["containers"][0]["args"],
        COMPOSE["services"]["worker"]["command"],
    ):
        assert name == "worker"
        assert worker_command.command.make_context(name, arguments).params["port"] == 8080


def test_workers_reach_each_other_before_they_are_ready():
    service = next(yaml.safe_load_all((TOP / "deploy/kubernetes/worker.yaml").read_text()))
    assert service["spec"]["publishNotReadyAddresses"] is True


@pytest.fixture
def promtool():
    if not (shutil.which("promtool") and shutil.which("prometheus")):
        pytest.skip("this test needs Prometheus")

    def promtool(*arguments, text=""):
        command = ["promtool", *map(str, arguments)]
        result = subprocess.run(command, input=text, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    return promtool


@pytest.fixture
def scrape(promtool, tmp_path):
    """Starts Prometheus on our settings, aimed at a port. Returns a function that queries it."""
    processes = []

    def scrape(target_port):
        folder, address = tmp_path / "prometheus", f"127.0.0.1:{free_port()}"
        shutil.copytree(PROMETHEUS, folder)
        config = folder / "prometheus.yml"
        text = config.read_text().replace("worker:8080", f"127.0.0.1:{target_port}")
        config.write_text(text.replace("scrape_interval: 5s", "scrape_interval: 1s"))
        command = ["prometheus", f"--config.file={config}", f"--web.listen-address={address}"]
        processes.append(subprocess.Popen([*command, f"--storage.tsdb.path={folder / 'data'}"]))

        def query(expression):
            try:
                with urlopen(
                    f"http://{address}/api/v1/query?{urlencode({'query': expression})}"
                ) as r:
                    return json.load(r)["data"]["result"]
            except OSError as error:
                assert getattr(error, "code", 503) == 503, f"{expression}: {error}"
                return []

        return query

    yield scrape
    for process in processes:
        process.kill()
        process.wait()


def test_every_query_has_data_from_a_real_worker(stream, people, spawn, promtool, scrape):
    promtool("check", "config", PROMETHEUS / "prometheus.yml")
    worker = spawn()
    query = scrape(worker.port)
    stream.send(people, [(None, b"bad"), *make_changes(500, seed=8).messages])
    stream.wait_until_resolved()
    until(lambda: query("stream_er_records > 0"), "a scrape")
    promtool("check", "metrics", text=worker.get("/metrics"))

    dashboard = json.loads((TOP / "deploy/grafana/dashboard.json").read_text())
    for target in [target for panel in dashboard["panels"] for target in panel["targets"]]:
        expression = target["expr"].replace("$job", "stream-er").replace("$__rate_interval", "1m")
        until(lambda e=expression: query(e), expression, 30)

    for rule in yaml.safe_load((PROMETHEUS / "alerts.yml").read_text())["groups"][0]["rules"]:
        # With its thresholds passed, each rule must find series, or a name or a label is wrong.
        passed = re.sub(r"([<>]=?) ", r"\1 bool ", rule["expr"]).replace(" unless ", " and ")
        until(lambda e=passed: query(e), rule["alert"], 30)
        if rule["alert"] != "StreamErDeadLetters":
            assert query(rule["expr"]) == [], f"{rule['alert']} fires on a healthy worker"
    assert worker.metric("stream_er_dead_letters_total", cause="unreadable") == 1

    operations = (TOP / "docs/operations.md").read_text()
    names = re.findall(r"^# TYPE (stream_er_\w+)", worker.get("/metrics"), re.MULTILINE)
    assert [name for name in names if name.removeprefix("stream_er_") not in operations] == []
