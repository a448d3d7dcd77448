"""An open-addressing table from a 32-bit hash to a pointer and a count."""

import numpy as np

from stream_er.runtime.growing import drained, zeros
from stream_er.runtime.kernels import Array, claim, inlined, inner, kernel, wide
from stream_er.runtime.threads import Threads

UNCOUNTED_ENTRY = np.dtype([("key", "u4"), ("head", "i4")])
ENTRY = np.dtype([*UNCOUNTED_ENTRY.descr, ("count", "i4")])
MAX_LOAD = 0.8
_GROWTH = 1.35


@inner
def home(table: Array, key: int) -> int:
    # Slots follow the order of the keys, so that growing the table is one sequential pass.
    return (key * len(table)) >> 32


@inner
def probe(table: Array, key: int) -> int:
    """The slot of the key, or the empty slot where it belongs."""
    slot = home(table, key)
    while table[slot].key != key and table[slot].key != 0:
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


@inlined
def free_slot(keys: Array, slot: int, key: int) -> int:
    """Give a new key the first empty slot from this one on. `keys` is the table's column.

    Which slot a key gets may depend on other threads, so nothing may read a table in its order.
    """
    while keys[slot] or not claim(keys, slot, key):
        slot = slot + 1 if slot + 1 < len(keys) else 0
    return slot


@kernel
def _copy_entries(entries: Array, table: Array, keys: Array) -> None:
    for entry in entries:
        if entry.key:
            table[free_slot(keys, home(table, wide(entry.key)), entry.key)] = entry


def table_of(entries: Array, size: int, threads: Threads | None = None) -> Array:
    table = zeros(size, entries.dtype)

    def copy(some: Array) -> None:
        _copy_entries(some, table, table["key"])

    for piece in drained(entries):
        some = entries[piece]
        if threads:
            threads.each(copy, [some[part] for part in threads.parts(len(some), 1 << 16)])
        else:
            copy(some)
    return table


def with_room(table: Array, keys: int, expected: int = 0, threads: Threads | None = None) -> Array:
    """The table itself if it can hold so many keys, else one in its place with room for more."""
    if keys <= MAX_LOAD * len(table):
        return table
    return table_of(table, int(max(_GROWTH * keys, keys + expected) / MAX_LOAD), threads)
