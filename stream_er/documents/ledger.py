"""Which mentions each document has, at 12 bytes a mention."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from stream_er.documents.following import Follower, mentions_among
from stream_er.runtime.kernels import Array

if TYPE_CHECKING:
    from stream_er.engine.parts import Engine

Run = tuple[Array, Array]  # sorted hashes of document ids, and the number of a mention for each

_EMPTY: Run = np.zeros(0, np.int64), np.zeros(0, np.int32)
_STEP = 1 << 18


class Ledger:
    def __init__(self) -> None:
        self._follower = Follower()
        self._old = self._recent = _EMPTY  # two runs, so that a small batch rewrites little

    def mentions_of(self, engine: "Engine", source: str, ids: Collection[str]) -> dict[str, int]:
        """The id and the record number of each mention that these documents have now."""
        self._catch_up(engine)
        wanted = np.sort(_hashes(ids))
        numbers = np.unique(
            np.concatenate([_find(run, wanted) for run in (self._old, self._recent)])
        )
        records = engine.records
        ours = records.directory.sources(numbers) == engine.catalog.numbers.get(source, -1)
        numbers = numbers[ours & records.live[numbers]]
        pairs = zip(records.directory.ids(numbers), numbers.tolist(), strict=True)
        return {key: number for key, number in pairs if key.rpartition("#")[0] in ids}

    def _catch_up(self, engine: "Engine") -> None:
        news = self._follower.news(engine)
        if news.restarted:
            self._old = self._recent = _EMPTY
        come = mentions_among(engine, news.come)
        for start in range(0, len(come), _STEP):
            numbers = come[start : start + _STEP]
            hashes = _hashes([k.rpartition("#")[0] for k in engine.records.directory.ids(numbers)])
            order = np.argsort(hashes)
            self._recent = _merged(self._recent, (hashes[order], numbers[order]))
            if 16 * len(self._recent[0]) > len(self._old[0]):
                self._old, self._recent = _merged(self._old, self._recent), _EMPTY


def _hashes(ids: Collection[str]) -> Array:
    return np.fromiter(map(hash, ids), np.int64, len(ids))


def _merged(run: Run, more: Run) -> Run:
    at = np.searchsorted(run[0], more[0])
    return np.insert(run[0], at, more[0]), np.insert(run[1], at, more[1])


def _find(run: Run, wanted: Array) -> Array:
    hashes, numbers = run
    starts, ends = np.searchsorted(hashes, wanted), np.searchsorted(hashes, wanted, "right")
    found = starts < ends
    parts = [numbers[start:end] for start, end in zip(starts[found], ends[found], strict=True)]
    return np.concatenate([numbers[:0], *parts])
