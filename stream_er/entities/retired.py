"""Ids that a merge has retired. Each leads to its survivor, unless an undo brings it back."""

import numpy as np

from stream_er.entities.identity import Claim, Outcome
from stream_er.runtime.kernels import Array
from stream_er.sampler.clusters import Clustering
from stream_er.sampler.regroup import commonest_cluster
from stream_er.state.store import Store

RETIRED_PREFIX = b"retired/"  # ID -> its survivor, and then its last version
# Ids and versions in the order that they retired, in pages. A key ends in its page's first place.
_QUEUE_PREFIX = b"retired-queue/"
_QUEUE_ENDS_KEY = b"retired-queue"
_PAGE_IDS = 4096
_LEAST_REMEMBERED, _REMEMBERED_FOR_A_RECORD = 100_000, 2


class RetiredIds:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._wanted: dict[int, Array] = {}
        self._first, self._end = store.get_json(_QUEUE_ENDS_KEY, (0, 0))
        self._added = 0  # by the last batch

    def survivor(self, entity_id: int) -> int:
        while entry := self._entry(entity_id):
            entity_id = entry[0]
        return entity_id

    def want_back(self, entity_id: int, numbers: Array) -> None:
        """When this batch ends, the entity of most of these records is to have this id."""
        self._wanted[entity_id] = numbers

    def claims(self, state: Clustering) -> list[Claim]:
        """One for each cluster, that of the most records."""
        wanted = sorted(self._wanted.items(), key=lambda item: len(item[1]))
        by_slot = {commonest_cluster(state, numbers): one for one, numbers in wanted}
        return [
            Claim(slot, one, entry[-1] if (entry := self._entry(one)) else None)
            for slot, one in by_slot.items()
        ]

    def save(self, outcome: Outcome, ids: Array) -> None:
        """`ids` are those that clusters have newly taken."""
        for revived in self._wanted.keys() & ids.tolist() if self._wanted else ():
            self._store.put(_key(revived), None)
        self._wanted = {}
        for retired, version, survivor in outcome.retired.tolist():
            self._store.put(_key(retired), b"%d %d" % (survivor, version))
        self._added = len(outcome.retired)
        for start in range(0, self._added, _PAGE_IDS):
            page = outcome.retired[start : start + _PAGE_IDS, :2].astype("<i8")
            self._store.put(_page_key(self._end), page.tobytes())
            self._end += len(page)

    def forget_oldest(self, records: int) -> list[int]:
        """Call after `save`. Without it, an endless stream of merges would fill the disk."""
        kept = max(_LEAST_REMEMBERED, _REMEMBERED_FOR_A_RECORD * records)
        until, forgotten = min(self._end - kept, self._first + 2 * self._added), []
        while self._first < until:
            key = _page_key(self._first)
            page = np.frombuffer(self._store.get(key) or b"", "<i8").reshape(-1, 2)
            if self._first + len(page) > self._end - kept or not len(page):
                break
            # An undo may have brought an id back, and it may have retired again since.
            forgotten += [
                one for one, version in page.tolist() if self._entry(one)[1:] == [version]
            ]
            self._store.put(key, None)
            self._first += len(page)
        for one in forgotten:
            self._store.put(_key(one), None)
        if self._added:
            self._store.put_json(_QUEUE_ENDS_KEY, (self._first, self._end))
        return forgotten

    def _entry(self, entity_id: int) -> list[int]:
        return [*map(int, (self._store.get(_key(entity_id)) or b"").split())]


def _page_key(place: int) -> bytes:
    return _QUEUE_PREFIX + place.to_bytes(8, "big")


def _key(entity_id: int) -> bytes:
    return b"%s%d" % (RETIRED_PREFIX, entity_id)
