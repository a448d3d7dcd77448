"""The ids that a file has used so far, at 12 bytes each."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_er.runtime import arrays

Run = tuple[NDArray[np.uint64], NDArray[Any]]  # sorted hashes, and where each was first seen


class SeenIds:
    """Ids are held as 64-bit hashes. A collision refuses a row aloud; it never overwrites one."""

    def __init__(self) -> None:
        self._runs: list[Run] = []  # each under half the size of the one before, so there are few

    def add(self, ids: pa.Array, places: NDArray[np.int64]) -> NDArray[np.int64]:
        """The place at which each id was first seen, which is its own if it is new."""
        hashes, first, inverse = np.unique(_hash(ids), return_index=True, return_inverse=True)
        earliest, new = places[first], np.ones(len(hashes), bool)
        for held, held_places in self._runs:
            at = np.minimum(np.searchsorted(held, hashes), len(held) - 1)
            found = held[at] == hashes
            earliest[found] = held_places[at[found]]
            new &= ~found
        if new.any():
            self._keep((hashes[new], earliest[new].astype(np.min_scalar_type(earliest.max()))))
        return earliest[inverse]

    def _keep(self, run: Run) -> None:
        while self._runs and len(self._runs[-1][0]) <= 2 * len(run[0]):
            held, held_places = self._runs.pop()
            at = held.searchsorted(run[0])
            held_places = held_places.astype(
                np.promote_types(held_places.dtype, run[1].dtype), copy=False
            )
            run = np.insert(held, at, run[0]), np.insert(held_places, at, run[1])
        self._runs.append(run)


def _hash(ids: pa.Array) -> NDArray[np.uint64]:
    """The sum, over an id's bytes, of SplitMix64 of the byte and its position."""
    data, offsets = arrays.layout(ids)
    positions = np.arange(1, len(data) + 1) - np.repeat(offsets[:-1], np.diff(offsets))
    mixed = (positions << 8 | np.frombuffer(data, np.uint8)).view(np.uint64)
    for factor, shift in (
        (0x9E3779B97F4A7C15, 30),
        (0xBF58476D1CE4E5B9, 27),
        (0x94D049BB133111EB, 31),
    ):
        mixed *= np.uint64(factor)
        mixed ^= mixed >> np.uint64(shift)
    sums = np.zeros(len(mixed) + 1, np.uint64)
    np.cumsum(mixed, out=sums[1:])
    return np.diff(sums[offsets])
