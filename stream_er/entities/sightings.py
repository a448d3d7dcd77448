"""The values that the records of some entities hold, as spans of their stored rows."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from stream_er.records import CELL, ITEM, ROW, Value
from stream_er.runtime import arrays
from stream_er.runtime.kernels import Array, inner, kernel
from stream_er.runtime.threads import Threads
from stream_er.state.records import RecordTable
from stream_er.words import word_set

SIGHTING = np.dtype([("member", "i4"), ("label", "i4"), ("start", "i8"), ("end", "i8")])
_CELL, _ITEM, _ROW = CELL[0], ITEM[0], ROW[0]


class Sightings(NamedTuple):
    """In each entity oldest first, and records with no time before the others."""

    data: Array
    found: Array
    ends: Array  # of each entity's, in `found`
    numbers: Array  # the record of each member
    sources: Array
    dated: Array  # for each entity, whether any member has a time

    def value(self, start: int, end: int) -> Value:
        items = [item.decode() for item in self.data[start:end].tobytes().split(ITEM)]
        return items if len(items) > 1 else items[0]

    def where(self, kept: Array) -> "Sightings":
        ends = np.concatenate([[0], np.cumsum(kept)])[self.ends]
        return self._replace(found=self.found.compress(kept), ends=ends)


class Labelling(NamedTuple):
    starts: Array  # of each source's fields, in `labels`
    labels: Array
    itemised: Array  # for each label, whether each item of a list is a sighting of its own


class Members(NamedTuple):
    """The records of some entities."""

    rows: pa.Array
    numbers: Array
    sources: Array
    times: Array
    groups: Array  # it rises, and says which of the entities has each record
    entities: int

    def part(self, entities: slice) -> "Members":
        first, end, _ = entities.indices(self.entities)
        own = slice(*self.groups.searchsorted([first, end]))
        columns = self.rows[own], self.numbers[own], self.sources[own], self.times[own]
        return Members(*columns, self.groups[own] - first, end - first)


def read_members(
    records: RecordTable, numbers: Array, groups: Array, count: int, threads: Threads | None = None
) -> Members:
    rows, sources = records.packed(numbers, threads), records.directory.sources(numbers)
    return Members(rows, numbers, sources, records.times[numbers], groups, count)


def sightings(members: Members, by: Labelling) -> Sightings:
    rows, numbers, sources, times, groups, count = members
    undated = np.isnan(times)
    times = np.where(undated, -np.inf, times)
    if ((times[1:] < times[:-1]) & (groups[1:] == groups[:-1])).any():
        order = np.lexsort((times, groups))
        rows, numbers, sources = rows.take(arrays.from_numpy(order)), numbers[order], sources[order]
    data = np.frombuffer(arrays.layout(rows.dictionary_decode())[0].toreadonly(), np.uint8)
    found = np.empty(np.count_nonzero(data > _ROW), SIGHTING)
    found = found[: _scan(data, sources, by, _fillers(), found)]
    ends = groups.searchsorted(np.arange(count), "right").astype(np.int32)
    dated = np.bincount(groups[~undated], minlength=count) > 0
    return Sightings(data, found, found["member"].searchsorted(ends), numbers, sources, dated)


@cache
def _fillers() -> Array:
    """By length and first byte, the words that stand for no value, padded with zeros."""
    words = [word.encode() for word in {"n/a", "n.a.", "-", *word_set("nothing")}]
    longest = max(map(len, words))
    alike = [[w for w in words if (len(w), w[0]) == (len(word), word[0])] for word in sorted(words)]
    table = np.zeros((longest + 1, 256, max(map(len, alike)) + 1, longest), np.uint8)
    for group in alike:
        for k, word in enumerate(group):
            table[len(word), word[0], k, : len(word)] = [*word]
    return table


@inner
def _lower(byte: int) -> int:
    return byte + 32 * (65 <= byte <= 90)


@inner
def _is_filler(fillers: Array, data: Array, start: int, end: int) -> bool:
    while start < end and data[start] <= 32:
        start += 1
    while start < end and data[end - 1] <= 32:
        end -= 1
    length = end - start
    if length == 0 or length >= len(fillers):
        return length == 0
    first, k = _lower(data[start]), 0
    while fillers[length, first, k, 0]:
        i = 1
        while i < length and fillers[length, first, k, i] == _lower(data[start + i]):
            i += 1
        if i == length:
            return True
        k += 1
    return False


@kernel
def _scan(data: Array, sources: Array, by: Labelling, fillers: Array, found: Array) -> int:
    count = at = 0
    for member in range(len(sources)):
        field = by.starts[sources[member]] - 1
        while data[at] < _ROW:  # the id
            at += 1
        while data[at] != _ROW:
            field += data[at] == _CELL
            start = at = at + 1
            if data[at] == _ROW:  # a record with only an id has one empty cell, and no field
                break
            label = by.labels[field]
            while data[at] < _ROW or (data[at] == _ITEM and not by.itemised[label]):
                at += 1
            if not _is_filler(fillers, data, start, at):
                one = found[count]
                one.member, one.label, one.start, one.end = member, label, start, at
                count += 1
        at += 1
    return count
