"""The stored records: their keys in memory, their values on disk."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from stream_er.errors import DamagedStateError
from stream_er.records import CELL, ROW, Fields, Key, Rows, unpack
from stream_er.runtime import arrays
from stream_er.runtime.growing import grown
from stream_er.runtime.kernels import Array
from stream_er.runtime.threads import Threads
from stream_er.schema.catalog import Catalog
from stream_er.state.directory import Directory, Scan
from stream_er.state.pages import read_rows, write_rows
from stream_er.state.store import Store

_LOAD_ROWS = 1 << 16


class Block(NamedTuple):
    """Rows of one source to encode. A negative number marks a row to skip."""

    source: int
    data: bytes
    numbers: Array


class Written(NamedTuple):
    block: Block
    removed: Array
    examples: Array  # records that show each of the block's fields
    counts: dict[str, int]


class RecordTable:
    def __init__(self, store: Store, catalog: Catalog, placements: Array) -> None:
        self._store, self._catalog = store, catalog
        self.live = placements["entity"] != 0
        self.times = placements["time"].copy()
        size = int(np.flatnonzero(self.live).max(initial=-1)) + 1
        self.directory = Directory(size, np.flatnonzero(~self.live[:size]).astype(np.int32))
        self.count = int(self.live.sum())

    def numbers(self) -> Array:
        return np.flatnonzero(self.live).astype(np.int32)

    def numbers_of(self, source: str) -> Array:
        numbers = self.numbers()
        return numbers[self.directory.sources(numbers) == self._catalog.numbers.get(source, -1)]

    def blocks(self, sources: Array | None = None) -> Iterator[Block]:
        """Every stored row. Given each record's source, as on loading, it fills the directory."""
        everything = self.numbers()
        for start in range(0, len(everything), _LOAD_ROWS):
            chunk = everything[start : start + _LOAD_ROWS]
            origins = self.directory.sources(chunk) if sources is None else sources[chunk]
            for source in np.unique(origins).tolist():
                numbers = chunk[origins == source]
                rows = self.packed(numbers).dictionary_decode()
                if (arrays.lengths(rows) == len(ROW)).any():
                    raise DamagedStateError(self._store.folder, "some of its records are missing")
                data = bytes(arrays.layout(rows)[0])
                if sources is not None:
                    self.directory.scan(source, data, 0, numbers)
                yield Block(source, data, numbers)

    def write(self, changes: Rows) -> Written:
        """Store a block. Of several changes to one record the last counts."""
        source, data = self._catalog.admit(changes)
        first_unused = self.directory.size
        found = self.directory.scan(source, data, len(self._catalog.sources[source].fields))
        self._catalog.count_values(source, found.filled)
        self.live = grown(self.live, self.directory.size + 1)
        self.times = grown(self.times, self.directory.size + 1)
        numbers, starts = found.numbers, found.starts
        times = np.full(len(numbers), np.nan) if changes.times is None else changes.times
        counts = numbers >= 0
        if not (numbers[1:] > numbers[:-1]).all():
            last = len(numbers) - 1 - np.unique(numbers[::-1], return_index=True)[1]
            counts &= np.isin(np.arange(len(numbers)), last)
        held = counts & self.live[numbers]
        same = self._unchanged(np.flatnonzero(held & ~found.deletes), found, data, times)
        put, removed = counts & ~found.deletes & ~same, held & found.deletes
        if (changed := put | removed).any():
            ends = np.where(put, starts[1:] - 1, starts[:-1])
            spans = starts[:-1][changed], ends[changed]
            write_rows(self._store, numbers[changed], data, *spans, first_unused)
        self.live[numbers[changed]], self.times[numbers[put]] = put[changed], times[put]
        tally = {
            "added": int((put & ~held).sum()),
            "replaced": int((put & held).sum()),
            "unchanged": int(same.sum()),
            "removed": int(removed.sum()),
            "missing": int((found.deletes & ((numbers < 0) | (counts & ~held))).sum()),
        }
        self.count += tally["added"] - tally["removed"]
        block = Block(source, data, np.where(put, numbers, np.int32(-1)))
        return Written(block, numbers[removed], numbers[found.examples.ravel()], tally)

    def _unchanged(self, places: Array, found: Scan, data: bytes, times: Array) -> Array:
        numbers, same = found.numbers, np.zeros(len(times), bool)
        if len(places):
            starts, ends = found.starts[places].tolist(), (found.starts[places + 1] - 1).tolist()
            rows = zip(starts, ends, self.rows(numbers[places]), strict=True)
            same[places] = [data[a:b].rstrip(CELL) == stored.rstrip(CELL) for a, b, stored in rows]
            before, now = self.times[numbers[places]], times[places]
            same[places] &= (before == now) | (np.isnan(before) & np.isnan(now))
        return same

    def find(self, key: Key) -> int:
        """The record's number, or -1."""
        source = self._catalog.numbers.get(key.source)
        number = -1 if source is None else self.directory.find(source, key.id)
        return number if number >= 0 and self.live[number] else -1

    def holds(self, source: str, ids: list[str]) -> list[bool]:
        if source not in self._catalog.numbers:
            return [False] * len(ids)
        bare = Rows.of(source, [(record_id, None) for record_id in ids]).data  # which add nothing
        numbers = self.directory.scan(self._catalog.numbers[source], bare, 0).numbers
        return ((numbers >= 0) & self.live[numbers]).tolist()

    def source_names(self, numbers: Array) -> list[str]:
        sources = self._catalog.sources
        return [sources[source].name for source in self.directory.sources(numbers).tolist()]

    def keys(self, numbers: Array) -> list[str]:
        """Each record as `SOURCE/ID`."""
        pairs = zip(self.source_names(numbers), self.directory.ids(numbers), strict=True)
        return [f"{source}/{record_id}" for source, record_id in pairs]

    def packed(self, numbers: Array, threads: Threads | None = None) -> pa.Array:
        """Each record's row, with its terminator, in a dictionary array."""
        return read_rows(self._store, numbers, threads)

    def rows(self, numbers: Array) -> list[bytes]:
        return bytes(arrays.layout(self.packed(numbers).dictionary_decode())[0]).split(ROW)[:-1]

    def fields(self, numbers: Array) -> list[Fields]:
        sources = self.directory.sources(numbers).tolist()
        names = {source: self._catalog.sources[source].names for source in set(sources)}
        pairs = zip(self.rows(numbers), sources, strict=True)
        return [unpack(row, names[source])[1] for row, source in pairs]
