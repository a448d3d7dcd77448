"""Keeping glibc's allocator from holding memory that is free. Elsewhere nothing is done."""

import ctypes
from contextlib import suppress

LARGE_BATCH = 10_000  # records, after which there is much to give back
_M_ARENA_MAX = -8


def share_heaps() -> None:
    """Otherwise each thread has a heap of its own, as large as its largest batch needed."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
