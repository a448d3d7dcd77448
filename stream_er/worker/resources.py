"""Disk and memory: the worker stops consuming before either runs out."""

import shutil
from typing import Literal, NamedTuple

import psutil

from stream_er.worker.options import WorkerOptions

MIB = 1 << 20

StallReason = Literal["kafka", "disk", "memory"]


class Stall(NamedTuple):
    reason: StallReason
    detail: str


def memory_limit_bytes(options: WorkerOptions) -> int:
    if options.memory_limit_mib:
        return options.memory_limit_mib * MIB
    return int(psutil.virtual_memory().total * 0.9)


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
