"""From an entity's id to its cluster."""

import numpy as np

from stream_er.runtime.growing import grown
from stream_er.runtime.kernels import Array


class SlotFinder:
    """Ids only rise, so appending the new ones keeps the list sorted."""

    def __init__(self, ids: Array) -> None:
        """`ids` are sorted, and those of clusters 0, 1, 2 and so on."""
        self._ids, self._slots, self._count = (
            ids.copy(),
            np.arange(len(ids), dtype=np.int32),
            len(ids),
        )

    def update(self, ids: Array, slots: Array) -> None:
        """Set the clusters of these ids; -1 for those that are gone."""
        fresh = np.sort(ids[ids > (self._ids[self._count - 1] if self._count else 0)])
        end = self._count + len(fresh)
        self._ids, self._slots = grown(self._ids, end), grown(self._slots, end)
        self._ids[self._count : end], self._count = fresh, end
        self._slots[np.searchsorted(self._ids[:end], ids)] = slots

    def find(self, entity_id: int) -> int:
        place = int(np.searchsorted(self._ids[: self._count], entity_id))
        return (
            int(self._slots[place]) if place < self._count and self._ids[place] == entity_id else -1
        )
