"""Work on two cores. The work is always divided alike, so results never depend on timing."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

S = TypeVar("S")
T = TypeVar("T")

_SHARED_FROM = 64  # rows; fewer are not worth waking another thread


class Threads:
    def __init__(self) -> None:
        self._other = ThreadPoolExecutor(1)

    def both(self, run: Callable[[int], T]) -> list[T]:
        """Call `run` with 0 on this thread and with 1 on the other."""
        other = self._other.submit(run, 1)
        try:
            return [run(0), other.result()]
        finally:
            wait([other])  # even after Ctrl-C, nothing may go on writing to the arrays

    def halves(self, count: int, run: Callable[[int, slice], T]) -> list[T]:
        """Run a kernel over so many rows, half on each thread. It gets the thread and its rows."""
        if count < _SHARED_FROM:
            return [run(0, slice(None))]
        rows = slice(count // 2), slice(count // 2, None)
        return self.both(lambda thread: run(thread, rows[thread]))

    def each(self, run: Callable[[S], T], items: Sequence[S]) -> list[T]:
        """Call `run` on every item, in whichever order."""
        if len(items) < 2:
            return [*map(run, items)]
        shares = self.both(lambda thread: [*map(run, items[thread::2])])
        return [shares[place % 2][place // 2] for place in range(len(items))]

    def close(self) -> None:
        self._other.shutdown()
