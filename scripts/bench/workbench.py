"""What every group needs: generated input, and the cost of a whole process."""

import csv
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

STREAM_ER = (sys.executable, "-m", "stream_er")
TIMED = ("--time", "seen_at")
_BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024

Figures = Iterator[tuple[str, str]]  # the work, and what it took
Row = dict[str, str]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int

    def __str__(self) -> str:
        megabytes = self.peak_bytes / 1e6
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU), {megabytes:,.0f} MB"


def measure(*command: str | Path, **environment: str) -> Cost:
    with tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        try:
            process = subprocess.Popen(
                command, stdout=log, stderr=log, env=os.environ | environment
            )
        except FileNotFoundError as error:
            sys.exit(f"{error.filename} was not found. See --python.")
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{shlex.join(map(str, command))} failed:\n{log.read().decode()[-2000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _BYTES_PER_RSS_UNIT)


@dataclass(frozen=True)
class Workbench:
    tools: Path
    data: Path
    python: list[str]  # the command that runs the tools
    peer: str
    peer_python: list[str]
    records: int
    seed: int
    inputs: Path  # may outlive the run
    scratch: Path

    @property
    def result(self) -> Path:
        return self.scratch / "result.csv"

    def tool(self, name: str, *arguments: str | Path) -> Cost:
        return measure(
            *(self.peer_python if name == self.peer else self.python), self.tools / name, *arguments
        )

    def generated(self, what: str, size_option: str, size: int) -> Path:
        folder = self.inputs / f"{what}-{size}-{self.seed}"
        if not folder.is_dir():
            unfinished = folder.with_suffix(".partial")
            self.tool(f"make_{what}.py", unfinished, f"{size_option}={size}", f"--seed={self.seed}")
            unfinished.rename(folder)
        return folder

    def people(self, records: int) -> Path:
        return self.generated("people", "--records", records) / "people.csv"

    def resolve(self, *arguments: str | Path, **environment: str) -> Cost:
        return measure(*STREAM_ER, "resolve", *arguments, "--out", self.result, **environment)

    def state(self, records: int) -> Path:
        return self.scratch / f"state-{records}"

    def resolve_people(self, records: int) -> Cost:
        """Into a new state, which later groups may use."""
        shutil.rmtree(self.state(records), ignore_errors=True)
        return self.resolve(self.people(records), *TIMED, "--state", self.state(records))

    def warm_up(self) -> None:
        """Compiling happens once, and is no part of any job but the first."""
        self.resolve_people(5000)


def read_rows(path: Path) -> Iterator[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        yield from csv.DictReader(file)


def write_rows(path: Path, rows: Iterable[Row]) -> Path:
    remaining = iter(rows)
    first = next(remaining)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, first, delimiter="\t" if path.suffix == ".tsv" else ",")
        writer.writeheader()
        writer.writerow(first)
        writer.writerows(remaining)
    return path
