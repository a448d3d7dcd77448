"""Three habits of CPython that together would take a quarter of a small run."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")

_FIRST_COLLECTION_AFTER, _COLLECTION_EVERY = 600_000, 50_000  # new objects
_STACK_WORDS = 1 << 15


def collect_seldom() -> None:
    """Imports and rows make many objects and few cycles. A small run ends before any collection."""

    def keep_pace(*_: object) -> None:
        gc.callbacks.remove(keep_pace)
        if gc.get_threshold()[0] == _FIRST_COLLECTION_AFTER:
            gc.set_threshold(_COLLECTION_EVERY)

    gc.set_threshold(_FIRST_COLLECTION_AFTER)
    gc.callbacks.append(keep_pace)


def on_one_stack(run: Callable[[], T]) -> T:
    """Call `run` with room for all its frames in one block.

    CPython keeps frames in blocks of 16 kB, and maps and unmaps one for every call that crosses
    the end of the last. Importing numba can do that 15,000 times. A frame that asks for a large
    stack gets a block of twice its size, and later frames have the rest.
    """

    def large_frame() -> T:
        return run()

    large_frame.__code__ = large_frame.__code__.replace(co_stacksize=_STACK_WORDS)
    return large_frame()


def run_and_exit(program: Callable[[], object]) -> None:
    """After its threads and exit handlers, end the process without taking every module apart."""
    status = None

    def leave() -> None:
        if isinstance(status, int):
            with suppress(OSError, ValueError):  # which the usual way out then reports
                for stream in filter(None, (sys.stdout, sys.stderr)):
                    stream.flush()
                os._exit(status)

    atexit.register(leave)  # the first runs last
    try:
        program()
    except SystemExit as ended:
        status = ended.code
        raise
