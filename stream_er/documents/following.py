"""Notices which records have come and gone, so that an index over them needs no table of its own.

What is derived from the records cannot disagree with them after a crash or an aborted batch.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stream_er.kernels import Array, grown
from stream_er.records import MENTION_FIELDS

if TYPE_CHECKING:
    from stream_er.engine import Engine


class News(NamedTuple):
    restarted: bool  # the state was loaded again, and the earlier numbers mean nothing
    gone: Array
    come: Array


class Follower:
    def __init__(self) -> None:
        self._records: object = None
        self._seen = np.zeros(0, bool)
        self._stale: list[Array] = []

    def news(self, engine: "Engine") -> News:
        live, restarted = engine.records.live, engine.records is not self._records
        if restarted:
            self._records, self._seen, self._stale = engine.records, np.zeros(0, bool), []
        self._seen = grown(self._seen, len(live))
        changed = np.flatnonzero(self._seen[: len(live)] != live)
        if self._stale:
            changed, self._stale = np.union1d(changed, np.concatenate(self._stale)), []
        changed = changed.astype(np.int32)
        news = News(restarted, changed[self._seen[changed]], changed[live[changed]])
        self._seen[changed] = live[changed]
        return news

    def doubt(self, numbers: Array) -> None:
        """These records are about to be replaced: the next news has them as gone and come."""
        if self._records is not None and len(numbers):
            self._stale.append(numbers)


def mentions_among(engine: "Engine", numbers: Array) -> Array:
    sources = enumerate(engine.catalog.sources)
    wanted = [number for number, source in sources if set(source.names) == set(MENTION_FIELDS)]
    return numbers[np.isin(engine.records.directory.sources(numbers), wanted)]
