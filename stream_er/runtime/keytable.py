"""An open-addressing table from a 32-bit hash to a pointer and a count."""

import numpy as np

from stream_er.runtime.growing import drained, zeros
from stream_er.runtime.kernels import Array, inner, kernel, wide

ENTRY = np.dtype([("key", "u4"), ("head", "i4"), ("count", "i4")])
MAX_LOAD = 0.75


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


@kernel
def _copy_entries(entries: Array, table: Array) -> None:
    for entry in entries:
        if entry.key:
            slot = home(table, wide(entry.key))
            while table[slot].key:
                slot = slot + 1 if slot + 1 < len(table) else 0
            table[slot] = entry


def table_of(entries: Array, size: int) -> Array:
    table = zeros(size, ENTRY)
    for piece in drained(entries):
        _copy_entries(entries[piece], table)
    return table


def with_room(table: Array, keys: int, expected: int = 0) -> Array:
    """The table itself if it can hold so many keys, else one in its place with room for more."""
    if keys <= MAX_LOAD * len(table):
        return table
    return table_of(table, int(max(1.55 * keys, keys + expected) / MAX_LOAD))
