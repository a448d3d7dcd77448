"""Ids that a merge has retired. Each leads to its survivor, unless an undo brings it back."""

from stream_er.entities.identity import Claim, Outcome
from stream_er.runtime.kernels import Array
from stream_er.sampler.clusters import Clustering
from stream_er.sampler.regroup import commonest_cluster
from stream_er.state.store import Store

RETIRED_PREFIX = b"retired/"  # ID -> its survivor, and then its last version


class RetiredIds:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._wanted: dict[int, Array] = {}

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

    def _entry(self, entity_id: int) -> list[int]:
        return [*map(int, (self._store.get(_key(entity_id)) or b"").split())]


def _key(entity_id: int) -> bytes:
    return b"%s%d" % (RETIRED_PREFIX, entity_id)
