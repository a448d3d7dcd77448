"""Keeping glibc's allocator from holding memory that is free. Elsewhere nothing is done."""

import ctypes
from contextlib import suppress

LARGE_BATCH = 10_000  # records, after which there is much to give back
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def share_heaps() -> None:
    """Otherwise each thread has a heap of its own, as large as its largest batch needed."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def map_large_blocks() -> None:
    """In the heap, the arrays of one batch would leave holes that those of the next do not fit."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 2 << 20)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 32 << 20)  # which would now stay at 128 kB


def give_back() -> None:
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
