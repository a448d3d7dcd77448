"""Work on several cores. No result may depend on which thread does what, or on their number."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from itertools import count, pairwise
from pathlib import Path
from typing import Any, Generic, TypeVar

S = TypeVar("S")
T = TypeVar("T")

_QUOTA_FILES = (  # of cgroups v2 and v1
    ["/sys/fs/cgroup/cpu.max"],
    ["/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/sys/fs/cgroup/cpu/cpu.cfs_period_us"],
)
_LEAST_PART = 32  # rows; fewer are not worth waking another thread
_LARGEST_PART = 16_384  # so that a thread which is held up leaves its share to the others


def usable_cores() -> int:
    """Those that the process may run on, or fewer if its container has a quota of time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for files in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such file, or "max"
            quota, period = map(int, " ".join(Path(file).read_text() for file in files).split())
            if quota > 0:
                return min(cores or 1, math.ceil(quota / period))
    return cores or 1


class Job(Generic[T]):
    """Calls that threads take from a common pool."""

    def __init__(self, run: Callable[[Any], T], items: Sequence[Any]) -> None:
        self._run, self._items, self._places = run, items, count()
        self._results: dict[int, T] = {}
        self._is_wanted = True
        self.helpers: list[Future[object]] = []

    def work(self, _thread: int = 0) -> None:
        while self._is_wanted and (place := next(self._places)) < len(self._items):
            self._results[place] = self._run(self._items[place])

    def results(self) -> list[T]:
        """Do what is left, and wait for the helpers."""
        _beside(self.helpers, self.work)
        return [self._results[place] for place in range(len(self._items))]

    def drop(self) -> None:
        """Calls that are under way still go on to their end."""
        self._is_wanted = False


def _beside(helpers: list[Future[object]], own: Callable[[], object]) -> None:
    try:
        own()
    finally:
        # Even after Ctrl-C, nothing may go on writing to the arrays.
        if helpers := [helper for helper in helpers if not helper.cancel()]:
            wait(helpers)
    for helper in helpers:
        helper.result()


class Threads:
    def __init__(self, threads: int | None = None) -> None:
        self.count = threads or usable_cores()
        self._helpers = ThreadPoolExecutor(max(self.count - 1, 1))
        self._background = ThreadPoolExecutor(1)

    def together(self, run: Callable[[int], object], most: int) -> None:
        """Call `run` on at most so many threads, each with its number. This one is number 0.

        The calls must take their work from a common pool, since only the first is sure to be made.
        """
        helpers = [self._helpers.submit(run, k) for k in range(1, min(most, self.count))]
        _beside(helpers, partial(run, 0))

    def each(self, run: Callable[[S], T], items: Sequence[S]) -> list[T]:
        """Call `run` on every item, in whichever order."""
        if len(items) < 2:
            return [*map(run, items)]
        job = Job(run, items)
        self.together(job.work, len(items))
        return job.results()

    def begin(self, run: Callable[[S], T], items: Sequence[S]) -> Job[T]:
        """`each`, which the other threads begin while this one still has other work."""
        job = Job(run, items)
        job.helpers = [self._helpers.submit(job.work) for _ in items[: self.count - 1]]
        return job

    def worth(self, rows: int) -> int:
        """How many threads so many rows can keep busy."""
        return max(min(self.count, rows // _LEAST_PART), 1)

    def parts(self, rows: int, largest: int = _LARGEST_PART) -> list[slice]:
        """So many rows in equal parts, the same number for each thread."""
        if rows < _LEAST_PART:
            return [slice(0, rows)]
        threads = self.worth(rows)
        parts = threads * (rows // (threads * largest) + 1)
        return [slice(*ends) for ends in pairwise(rows * k // parts for k in range(parts + 1))]

    def aside(self, run: Callable[[], T]) -> Future[T]:
        """Begin a job that goes on while the caller does other work."""
        return self._background.submit(run)

    def close(self) -> None:
        self._background.shutdown()
        self._helpers.shutdown()
