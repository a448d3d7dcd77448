"""Brokers and workers as child processes."""

import json
import os
import random
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from prometheus_client.parser import text_string_to_metric_families

KAFKA_SCRIPT = Path(__file__).parents[1] / "kafka.sh"
STREAM_ER = (sys.executable, "-m", "stream_er")
PATIENCE_S = 180

T = TypeVar("T")


def until(look: Callable[[], T], what: str, patience_s: float = PATIENCE_S) -> T:
    """The first answer that is true."""
    deadline = time.monotonic() + patience_s
    while not (answer := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {patience_s} s for {what}")
        time.sleep(0.05)
    return answer


def free_port() -> int:
    # Below the ports of outgoing connections, so that it is still free after a restart.
    while True:
        with socket.socket() as probe:
            port = random.SystemRandom().randrange(10_000, 20_000)
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port


class Broker:
    def __init__(self, folder: Path, **environment: str) -> None:
        self._environment = {**os.environ, "KAFKA_DIR": str(folder), **environment}
        self.address = ""

    def __enter__(self) -> "Broker":
        self.start()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._run("stop" if failure else "wipe")  # its topics may show what went wrong

    def start(self) -> None:
        self.address = self._run("start").split()[-1]

    def stop(self) -> None:
        self._run("stop")

    def kill(self) -> None:
        self._run("kill")

    def _run(self, verb: str) -> str:
        return subprocess.check_output([KAFKA_SCRIPT, verb], env=self._environment, text=True)


class Brokers:
    """One cluster. Node 1 is `nodes[0]`."""

    def __init__(self, folder: Path, count: int) -> None:
        ports: set[int] = set()
        while len(ports) < 2 * count:
            ports.add(free_port())
        own = [*map(str, ports)]
        quorum = " ".join(own[count:])
        self.nodes = [
            Broker(folder / str(n), KAFKA_NODE=str(n), KAFKA_PORT=port, KAFKA_QUORUM=quorum)
            for n, port in enumerate(own[:count], 1)
        ]

    @property
    def address(self) -> str:
        return ",".join(node.address for node in self.nodes)

    def __enter__(self) -> "Brokers":
        try:
            with ThreadPoolExecutor(len(self.nodes)) as pool:  # none starts without a quorum
                list(pool.map(Broker.start, self.nodes))
        except BaseException as failure:
            self.__exit__(failure)
            raise
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        for node in self.nodes:
            node.kill()  # the last would wait for a quorum to hand over to
            node.__exit__(failure)


class WorkerProcess:
    def __init__(
        self, state: Path, arguments: Sequence[str], program: Sequence[str] = STREAM_ER
    ) -> None:
        self.state = state
        self.port = free_port()
        self.log_file = state.with_suffix(".log")
        self._command = [*program, "worker", f"--state={state}", f"--port={self.port}", *arguments]
        self.start()

    def start(self) -> None:
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log)

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(PATIENCE_S)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def get(self, route: str) -> str:
        """The body whatever the status, or nothing if the worker does not answer yet."""
        if not self.alive:
            raise RuntimeError(f"the worker ended:\n{self.log_file.read_text()[-2000:]}")
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{route}", timeout=5) as reply:
                return reply.read().decode()
        except urllib.error.HTTPError as reply:
            return reply.read().decode()
        except OSError:
            return ""

    def readiness(self) -> dict[str, Any]:
        return json.loads(self.get("/readyz") or '{"ready": false, "shards": {}}')

    def wait_until_ready(self) -> "WorkerProcess":
        until(lambda: self.readiness()["ready"], f"{self.state.name} to be ready")
        return self

    def owned(self) -> set[str]:
        return {name for name, s in self.readiness()["shards"].items() if s["role"] == "owner"}

    def shards(self) -> set[str]:
        """What it owns, less the router, which goes with shard 0."""
        return self.owned() - {"router"}

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the samples that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics"))
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )
