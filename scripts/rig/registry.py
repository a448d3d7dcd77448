"""A real Schema Registry on loopback: Apicurio's, in memory, through its Confluent API."""

import os
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rig.processes import free_port, until

VERSION = "2.3.1.Final"
_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "stream-er")


@contextmanager
def running_registry(log_file: Path) -> Iterator[str]:
    """Gives its URL."""
    port = free_port()
    options = ["-Xmx400m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    options += ["-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={port}"]
    with log_file.open("w") as log:
        process = subprocess.Popen(["java", *options, "-jar", _jar()], stdout=log, stderr=log)
    try:
        until(lambda: "started in" in log_file.read_text(), f"the registry; see {log_file}")
        yield f"http://127.0.0.1:{port}/apis/ccompat/v6"
    finally:
        process.kill()
        process.wait()


def _jar() -> Path:
    folder = _CACHE / f"apicurio-{VERSION}"
    if not folder.exists():
        _CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_CACHE) as work:
            artifact = f"-Dartifact=io.apicurio:apicurio-registry-app:{VERSION}:tar.gz:all"
            fetch = ["mvn", "-q", "-B", "dependency:copy", artifact, "-DoutputDirectory=."]
            subprocess.run(fetch, cwd=work, check=True)
            with tarfile.open(next(Path(work).glob("*.tar.gz"))) as archive:
                archive.extractall(Path(work, "app"), filter="data")
            Path(work, "app").rename(folder)  # only a whole download gets the final name
    return next(folder.glob("*-runner.jar"))
