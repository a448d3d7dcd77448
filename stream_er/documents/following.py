"""Notices which records have come and gone, so that an index over them needs no table of its own.

What is derived from the records cannot disagree with them after a crash or an aborted batch.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stream_er.runtime.growing import grown
from stream_er.runtime.kernels import Array

if TYPE_CHECKING:
    from stream_er.engine.parts import Engine


class News(NamedTuple):
    restarted: bool  # the state was loaded again, and the earlier numbers mean nothing
    gone: Array
    come: Array


class Follower:
    def __init__(self, edits: bool = False) -> None:
        """With `edits`, a record whose values have changed is both gone and come."""
        self._edits = edits
        self._records: object = None
        self._seen: Array = np.zeros(0, bool)

    def news(self, engine: "Engine") -> News:
        now: Array = engine.records.live[: engine.records.directory.size]
        if self._edits:
            digests = grown(engine.held.corpus.records, len(now))["digest"][: len(now)]
            now = np.where(now, digests | 1, 0)
        restarted, self._records = engine.records is not self._records, engine.records
        self._seen = grown(now[:0] if restarted else self._seen, len(now))
        changed = np.flatnonzero(self._seen[: len(now)] != now).astype(np.int32)
        news = News(restarted, changed[self._seen[changed] > 0], changed[now[changed] > 0])
        self._seen[changed] = now[changed]
        return news


def mentions_among(engine: "Engine", numbers: Array) -> Array:
    sources = enumerate(engine.catalog.sources)
    wanted = [number for number, source in sources if source.holds_mentions]
    return numbers[np.isin(engine.records.directory.sources(numbers), wanted)]
