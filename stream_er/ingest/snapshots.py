"""A file as the whole of its source: the stored records that it lacks, and when they may go."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from stream_er.records import Rows


class Lacking(NamedTuple):
    source: str
    ids: pa.Array
    stored: int  # how many records the source had before the file

    def objection(self, accepted: int, rejected: int) -> str | None:
        """Why the file may not be all of its source, as after an export that failed half-way."""
        if rejected:
            return "some of its rows were rejected"
        if not accepted:
            return "it has no records"
        if 2 * len(self.ids) > self.stored:
            return f"that is most of the {self.stored:,} that its source had"
        return None

    def deletes(self, size: int) -> Iterable[Rows]:
        for start in range(0, len(self.ids), size):
            ids = self.ids[start : start + size].to_pylist()
            yield Rows.of(self.source, [(record_id.decode(), None) for record_id in ids])


class Roll:
    """The ids that a run's files have, for the sources that had records before it."""

    def __init__(self, stored: dict[str, pa.Array]) -> None:
        self._stored = {source: ids for source, ids in stored.items() if len(ids)}
        self._seen: dict[str, list[pa.Array]] = defaultdict(list)

    def see(self, source: str, ids: pa.Array) -> None:
        if source in self._stored:
            self._seen[source].append(ids)

    def lacking(self, source: str) -> Lacking | None:
        if (stored := self._stored.get(source)) is None:
            return None
        seen = pa.chunked_array(self._seen[source], pa.binary()).combine_chunks()
        ids = stored.filter(pc.invert(pc.is_in(stored, seen)))
        return Lacking(source, ids, len(stored)) if len(ids) else None
