#!/usr/bin/env python3
"""Time `stream-er resolve` beside a peer, as whole processes on the same generated people.

    scripts/benchmark.py TOOLS [--records 1000000] [--seed 1]

TOOLS is a folder with two scripts, which are not part of this project:

    make_people.py OUT --records N --seed S    writes OUT/people.csv and OUT/truth.csv
    splink_people.py PEOPLE.csv RESULT.csv     the peer; --peer names another

They run under --python, which must have their packages. The default, `uv run`, installs them.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

STREAM_ER = [sys.executable, "-m", "stream_er"]
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def measure(*command: str | Path) -> Cost:
    with tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{shlex.join(map(str, command))} failed:\n{log.read().decode()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss * BYTES_PER_RSS_UNIT)


def run_both(options: argparse.Namespace, work: Path) -> dict[str, Cost]:
    python, peer = shlex.split(options.python), options.tools / options.peer
    generate = [*python, options.tools / "make_people.py"]
    programs = {
        "peer": lambda data: [*python, peer, data / "people.csv", data / "peer.csv"],
        "stream-er": lambda data: [
            *(*STREAM_ER, "resolve", data / "people.csv", "--time", "seen_at"),
            *("--state", data / "state", "--out", data / "stream-er.csv"),
        ],
    }
    # Installing and compiling happen once, and are no part of the job: a small run takes them.
    measure(*generate, work / "warm-up", "--records", "5000", "--seed", "0")
    for command in programs.values():
        measure(*command(work / "warm-up"))
    measure(*generate, work, "--records", str(options.records), "--seed", str(options.seed))
    return {name: measure(*command(work)) for name, command in programs.items()}


def report(costs: dict[str, Cost], records: int, work: Path) -> None:
    # Only now, because a child's peak memory starts from the size of its parent.
    from stream_er.evaluation import evaluate, read_clustering

    truth = read_clustering(work / "truth.csv")
    print(f"{records:,} records, {os.cpu_count()} cores")
    print(f"{'':10}{'seconds':>9}{'records/s':>11}{'peak MB':>9}{'B-cubed F1':>12}")
    for name, (seconds, peak) in costs.items():
        f1 = evaluate(truth, read_clustering(work / f"{name}.csv")).b_cubed.f1
        print(f"{name:10}{seconds:9.1f}{records / seconds:11,.0f}{peak / 1e6:9,.0f}{f1:12.4f}")
    peer, ours = costs.values()
    print(
        f"stream-er has {peer.seconds / ours.seconds:.2f} times the peer's speed "
        f"and {ours.peak_bytes / peer.peak_bytes:.2f} times its memory"
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("tools", type=Path)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--peer", default="splink_people.py")
    parser.add_argument("--python", default="uv run --quiet --no-project")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as work:
            report(run_both(options, Path(work)), options.records, Path(work))
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} was not found. See --python.")


if __name__ == "__main__":
    main()
