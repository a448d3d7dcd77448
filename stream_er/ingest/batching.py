"""Packed rows to batches of one size, read ahead of the resolver."""

import queue
import threading
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TypeVar

import numpy as np

from stream_er.ingest.packing import Packed
from stream_er.records import Rows
from stream_er.runtime import arrays

MAX_BATCH_BYTES = 64 << 20  # very large records make a batch shorter

T = TypeVar("T")


def batches(parts: Iterable[Packed], size: int) -> Iterator[list[Rows]]:
    """Batches end at the same records whatever the format, and may span several sources."""
    held: list[Packed] = []
    room, room_bytes = size, MAX_BATCH_BYTES
    for part in parts:
        ends = arrays.layout(part.rows)[1]
        start = 0
        while start < len(part.rows):
            full_at = int(np.searchsorted(ends, int(ends[start]) + room_bytes))
            stop = min(start + room, len(part.rows), full_at)
            held.append(part.part(start, stop))
            room -= stop - start
            room_bytes -= int(ends[stop] - ends[start])
            start = stop
            if room == 0 or room_bytes <= 0:
                yield _blocks(held)
                held, room, room_bytes = [], size, MAX_BATCH_BYTES
    if held:
        yield _blocks(held)


def _blocks(parts: list[Packed]) -> list[Rows]:
    blocks = []
    for (source, fields), group in groupby(parts, lambda part: (part.source, part.fields)):
        run = list(group)
        data = b"".join([arrays.layout(part.rows)[0] for part in run])
        times = [part.times for part in run if part.times is not None]
        blocks.append(Rows(source, fields, data, np.concatenate(times) if times else None))
    return blocks


class ReadAhead(Iterator[T]):
    """Makes the next item in a thread while the caller works on this one. It starts at once."""

    def __init__(self, items: Iterable[T]) -> None:
        self._ready: queue.Queue[tuple[T] | BaseException] = queue.Queue()
        self._taken = threading.Semaphore(0)
        self._closed = False
        # A daemon, because it may be waiting on a pipe that never ends.
        self._thread = threading.Thread(target=self._fill, args=(items,), daemon=True)
        self._thread.start()

    def __next__(self) -> T:
        item = self._ready.get()
        if isinstance(item, BaseException):
            self._ready.put(item)
            raise item
        self._taken.release()
        return item[0]

    def peek(self) -> T | None:
        """The next item, if it is ready."""
        item = None if self._ready.empty() else self._ready.queue[0]
        return item[0] if isinstance(item, tuple) else None

    def close(self) -> None:
        self._closed = True
        self._taken.release()
        self._thread.join(timeout=1)

    def _fill(self, items: Iterable[T]) -> None:
        try:
            for item in items:
                self._ready.put((item,))
                self._taken.acquire()
                if self._closed:
                    return
            self._ready.put(StopIteration())
        except BaseException as error:
            self._ready.put(error)
