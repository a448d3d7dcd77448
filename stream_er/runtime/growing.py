"""Arrays that grow with the state, and are never in memory twice while they do."""

import mmap
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from stream_er.runtime.kernels import Array

_PIECE_BYTES = 1 << 23
_OWN_PAGES_FROM_BYTES = 1 << 21
_HUGE_PAGES_FROM_BYTES = 1 << 24  # in a smaller array, the unused part of the last would show
_FREE_ROOM_BYTES = 1 << 30


def zeros(size: int, dtype: np.dtype[Any]) -> Array:
    """A large array gets pages of its own, which `drained` can give back."""
    if size * dtype.itemsize < _OWN_PAGES_FROM_BYTES or not hasattr(mmap, "MADV_HUGEPAGE"):
        return np.zeros(size, dtype)
    pages = mmap.mmap(-1, size * dtype.itemsize, access=mmap.ACCESS_COPY)
    if len(pages) >= _HUGE_PAGES_FROM_BYTES:
        with suppress(OSError):  # a kernel without huge pages
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.ndarray(size, dtype, pages)


def drained(array: Array) -> Iterator[slice]:
    """The array piece by piece. The values of a piece are gone once the next is asked for."""
    step = _PIECE_BYTES // array.itemsize // mmap.PAGESIZE * mmap.PAGESIZE
    for start in range(0, len(array), step):
        yield slice(start, min(start + step, len(array)))
        if isinstance(array.base, mmap.mmap):
            array.base.madvise(mmap.MADV_DONTNEED, start * array.itemsize, step * array.itemsize)


def resized(array: Array, size: int) -> Array:
    """A longer array in place of this one."""
    longer = zeros(size, array.dtype)
    for piece in drained(array):
        longer[piece].view(np.uint8)[:] = array[piece].view(np.uint8)
    return longer


def grown(array: Array, size: int) -> Array:
    """The array itself if it has room for `size` items, else a longer one in its place."""
    if size <= len(array):
        return array
    # Untouched zero pages cost no memory, so room is free until it is used.
    room = min(4 * size, size + max(size // 2, _FREE_ROOM_BYTES // array.itemsize))
    return resized(array, int(room))


def appended(array: Array, used: int, more: Array) -> Array:
    """The array, or a longer one in its place, with `more` after its first `used` items.

    It is for small arrays, whose room lies in the heap and so is not free.
    """
    if (size := used + len(more)) > len(array):
        array = resized(array, size + size // 8)
    array[used : used + len(more)].view(np.uint8)[:] = more.view(np.uint8)
    return array
