"""How well a run uses its threads. Evenness is counted, so it needs no further cores."""

import hashlib
import os
from collections.abc import Sequence
from unittest import mock

from bench.whole_runs import small_file
from bench.workbench import TIMED, Figures, Workbench
from stream_er.cli.main import main
from stream_er.runtime.kernels import Array
from stream_er.sampler.clusters import Clustering
from stream_er.sampler.lanes import Divider, Lanes

_COUNTS = 1, 2, 4, 8


def on_any_number(bench: Workbench) -> Figures:
    people, digests = bench.people(bench.records), set()
    for count in _COUNTS:
        cost = bench.resolve(people, *TIMED, f"--threads={count}")
        digests.add(hashlib.sha256(bench.result.read_bytes()).digest())
        yield f"{bench.records:,} people, `--threads {count}`", str(cost)
    yield "Their result files", "are the same" if len(digests) == 1 else "DIFFER"
    yield from _share_on_one_thread(bench)
    yield from _evenness(bench)


def _share_on_one_thread(bench: Workbench) -> Figures:
    """On two cores, whatever time the second lies idle. A wait for the disk counts twice."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    start, whole = bench.resolve(small_file(bench)), bench.resolve_people(bench.records)
    busy_cores = (whole.cpu_seconds - start.cpu_seconds) / (whole.seconds - start.seconds)
    yield "Share of the run, after start-up, that is on one thread", f"{2 - busy_cores:.0%}"


def _evenness(bench: Workbench) -> Figures:
    """Placing is the one stage whose parts the data decides. The others are cut evenly."""
    chunks, close = list[tuple[list[int], int]](), Divider.close

    def counting(divider: Divider, state: Clustering, lanes: Lanes, sampled: Array) -> Array:
        left = close(divider, state, lanes, sampled)
        chunks.append((lanes.lanes["done"].tolist(), len(left)))
        return left

    arguments = [str(bench.people(bench.records)), *TIMED, f"--out={bench.result}", "--quiet"]
    with mock.patch.object(Divider, "close", counting):
        main(["resolve", *arguments], standalone_mode=False)
    total = sum(sum(lanes) + left for lanes, left in chunks)
    for count in _COUNTS[1:]:
        longest = sum(_busiest(lanes, count) + left for lanes, left in chunks)
        yield (
            f"Placing on {count} threads, counted in records",
            f"{total / longest:.2f}x one thread",
        )


def _busiest(lanes: Sequence[int], threads: int) -> int:
    """Each lane goes to the thread that is free first."""
    loads = [0] * threads
    for records in lanes:
        loads[loads.index(min(loads))] += records
    return max(loads)
