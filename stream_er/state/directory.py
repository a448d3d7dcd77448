"""From a record's source and id to its number, and back."""

from typing import NamedTuple

import numpy as np

from stream_er.kinds.lexicon import hash_bytes
from stream_er.records import ROW, count_rows
from stream_er.runtime.growing import grown, zeros
from stream_er.runtime.kernels import Array, inner, kernel, mix, prefetch
from stream_er.runtime.keytable import UNCOUNTED_ENTRY, home, table_of, with_room

NAME = np.dtype([("span", "i8"), ("source", "u2")])  # where the id starts, and below it its length
_LENGTH_BITS = 24  # no record is that long
_LENGTH = (1 << _LENGTH_BITS) - 1
_BYTES_USED, _KEYS_USED, _TAKEN = range(3)
_ROWS_AHEAD = 16


class Keys(NamedTuple):
    table: Array
    names: Array  # for each record number
    ids: Array
    used: Array


class Scan(NamedTuple):
    """What one pass over a block of rows finds."""

    numbers: Array  # -1 for the delete of an unknown record
    deletes: Array
    starts: Array  # of each row in the data, and then the data's end
    filled: Array  # for each field, how many rows have a value
    examples: Array  # for each field, the first rows that have a value


@inner
def _slot_of(keys: Keys, key: int, source: int, data: Array, start: int, end: int) -> int:
    table = keys.table
    slot = home(table, key)
    while table[slot].key:
        if table[slot].key == key:
            name = keys.names[table[slot].head]
            same = name.source == source and name.span & _LENGTH == end - start
            for i in range(end - start if same else 0):
                same &= keys.ids[(name.span >> _LENGTH_BITS) + i] == data[start + i]
            if same:
                break
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


@kernel
def _scan(keys: Keys, source: int, data: Array, spare: Array, ids: Array, out: Scan) -> None:
    """Look up each row's id. A new one that is not a delete takes the next of `spare`.

    `ids` is space for the end and the key of each row's id.
    """
    position = keys.used[_TAKEN] = 0
    for row in range(len(out.numbers)):
        start, end, field = position, -1, -1
        while data[position] != 0xFD:
            if data[position] == 0xFF:
                end, field = position if end < 0 else end, field + 1
                if data[position + 1] < 0xFD and field < len(out.filled):
                    if out.filled[field] < out.examples.shape[1]:
                        out.examples[field, out.filled[field]] = row
                    out.filled[field] += 1
            position += 1
        out.deletes[row], end, position = end < 0, position if end < 0 else end, position + 1
        out.starts[row + 1] = position
        ids[row, 0], ids[row, 1] = end, mix(hash_bytes(data, start, end), source)
    for row in range(len(out.numbers)):
        prefetch(keys.table, home(keys.table, ids[min(row + _ROWS_AHEAD, len(ids) - 1), 1]))
        start, end, key = out.starts[row], ids[row, 0], ids[row, 1]
        entry = keys.table[_slot_of(keys, key, source, data, start, end)]
        if entry.key == 0 and not out.deletes[row]:
            entry.key, entry.head = key, spare[keys.used[_TAKEN]]
            name = keys.names[entry.head]
            name.span, name.source = keys.used[_BYTES_USED] << _LENGTH_BITS | end - start, source
            for i in range(end - start):
                keys.ids[keys.used[_BYTES_USED] + i] = data[start + i]
            keys.used[_BYTES_USED] += end - start
            keys.used[_KEYS_USED] += 1
            keys.used[_TAKEN] += 1
        out.numbers[row] = entry.head if entry.key else -1


@kernel
def _copy_ids(keys: Keys, numbers: Array, out: Array) -> None:
    at = 0
    for number in numbers:
        span = keys.names[number].span
        for i in range(span & _LENGTH):
            out[at + i] = keys.ids[(span >> _LENGTH_BITS) + i]
        at += span & _LENGTH


class Directory:
    """A deleted record keeps its number until the state is next loaded; then the number is free."""

    EXAMPLES = 48

    def __init__(self, size: int = 0, free: Array | None = None) -> None:
        names, ids = zeros(size + 1, NAME), np.zeros(1024, np.uint8)
        # Made as when it grows, so that no later batch waits for that kernel.
        table = table_of(np.zeros(1, UNCOUNTED_ENTRY), 3 * size // 2 + 64)
        self._keys = Keys(table, names, ids, np.zeros(3, np.int64))
        self._free = np.zeros(0, np.int32) if free is None else free
        self.size = size  # one more than the highest number

    def scan(self, source: int, data: bytes, fields: int, numbers: Array | None = None) -> Scan:
        """Number the rows. New records take `numbers` if given, as when a state is loaded."""
        table, names, ids, used = self._keys
        rows = count_rows(data)
        fresh = np.arange(self.size, self.size + rows, dtype=np.int32)
        spare = np.concatenate([self._free[:rows], fresh]) if numbers is None else numbers
        self._keys = Keys(
            with_room(table, used[_KEYS_USED] + rows + 1),
            grown(names, self.size + rows),
            grown(ids, used[_BYTES_USED] + len(data)),
            used,
        )
        found = self._look_up(source, data, rows, fields, spare)
        if numbers is None:
            self.size += max(int(used[_TAKEN]) - len(self._free), 0)
            self._free = self._free[used[_TAKEN] :]
        return found

    def _look_up(self, source: int, data: bytes, rows: int, fields: int, spare: Array) -> Scan:
        examples = np.zeros((fields, self.EXAMPLES), np.int32)
        numbers, deletes, starts = (
            np.zeros(rows, np.int32),
            np.zeros(rows, bool),
            np.zeros(rows + 1, int),
        )
        found = Scan(numbers, deletes, starts, np.zeros(fields, int), examples)
        ids = np.empty((rows, 2), np.int64)
        _scan(self._keys, source, np.frombuffer(data, np.uint8), spare, ids, found)
        return found

    def find(self, source: int, record_id: str) -> int:
        """The record's number, or -1."""
        # A bare id is looked up and never added. What is not Unicode is no record's id.
        bare = record_id.encode(errors="surrogatepass") + ROW
        return int(self._look_up(source, bare, 1, 0, self._free).numbers[0])

    def sources(self, numbers: Array) -> Array:
        return self._keys.names["source"][numbers].astype(np.int32)

    def packed_ids(self, numbers: Array) -> tuple[Array, Array]:
        """The ids end to end, and their offsets."""
        offsets = np.zeros(len(numbers) + 1, np.int32)
        np.cumsum(self._keys.names["span"][numbers] & _LENGTH, out=offsets[1:])
        data = np.zeros(offsets[-1], np.uint8)
        _copy_ids(self._keys, numbers, data)
        return data, offsets

    def id_rows(self, numbers: Array) -> bytes:
        """The ids, each with a row's terminator after it."""
        packed, offsets = self.packed_ids(numbers)
        return np.insert(packed, offsets[1:], ROW[0]).tobytes()

    def ids(self, numbers: Array) -> list[str]:
        return [*map(bytes.decode, self.id_rows(numbers).split(ROW)[:-1])]
