"""Which records hold each value, as a few sorted runs that merge as they grow."""

import numpy as np

from stream_er.runtime.kernels import Array
from stream_er.runtime.number_sets import union


class Holders:
    """An entry is never removed. It counts while `current`, a key for each record, agrees."""

    def __init__(self) -> None:
        self._runs: list[tuple[Array, Array]] = []

    def add(self, numbers: Array, current: Array) -> None:
        numbers = numbers[current[numbers] != 0]
        while self._runs and len(self._runs[-1][1]) <= 2 * len(numbers):
            numbers = union(numbers, self._runs.pop()[1])
            numbers = numbers[current[numbers] != 0]
        if len(numbers):
            numbers = numbers[np.argsort(current[numbers])]
            self._runs.append((current[numbers], numbers))

    def of(self, keys: Array, current: Array) -> tuple[Array, Array]:
        """For each holder its key's place and its number, sorted by both."""
        pairs = [np.zeros(0, np.int64)]
        for held, numbers in self._runs:
            starts = held.searchsorted(keys)
            counts = held.searchsorted(keys, "right") - starts
            which = np.repeat(np.arange(len(keys)), counts)
            found = numbers[np.arange(len(which)) + (starts + counts - np.cumsum(counts))[which]]
            pairs.append((which << 32 | found)[current[found] == keys[which]])
        both = union(*pairs)
        return both >> 32, both.astype(np.int32)
