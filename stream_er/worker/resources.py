"""Disk and memory: the worker stops consuming before either runs out."""

import gc
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import psutil

from stream_er.ingest.times import parse_time
from stream_er.runtime.allocator import give_back
from stream_er.worker.options import WorkerOptions

MIB = 1 << 20
CONTAINER_LIMIT_FILES = (  # of cgroups v2 and v1
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)

StallReason = Literal["kafka", "registry", "disk", "memory", "shards"]


class Stall(NamedTuple):
    reason: StallReason
    detail: str


def memory_limit_bytes(options: WorkerOptions) -> int:
    if options.memory_limit_mib:
        return options.memory_limit_mib * MIB
    limits = [psutil.virtual_memory().total]
    for file in CONTAINER_LIMIT_FILES:
        with suppress(OSError, ValueError):  # no such file, or "max"
            limits.append(int(file.read_text()))
    return int(min(limits) * 0.9)


def calm_the_collector() -> None:
    """A batch makes many objects and next to no cycles, and numba's objects live for ever."""
    gc.unfreeze()
    gc.collect()  # or a Kafka client that is already garbage would be kept, with its threads
    gc.freeze()
    gc.set_threshold(200_000)


def free_what_batches_left() -> None:
    """One small object keeps a megabyte of Python's memory, so caches and free lists go too."""
    parse_time.cache_clear()
    gc.collect()
    give_back()


def short_of_disk(options: WorkerOptions) -> Stall | None:
    if shutil.disk_usage(options.state).free >= options.min_free_disk_mib * MIB:
        return None
    detail = f"the disk of {options.state} has under {options.min_free_disk_mib} MiB free"
    return Stall("disk", f"{detail}. Free some, and the worker goes on.")


def short_of_memory(limit_bytes: int) -> Stall | None:
    if psutil.Process().memory_info().rss <= limit_bytes:
        return None
    detail = f"the worker has reached its memory limit of {limit_bytes // MIB} MiB"
    return Stall("memory", f"{detail}. Restart it with a higher --memory-limit, or add workers.")
