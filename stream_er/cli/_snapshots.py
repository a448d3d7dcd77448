"""`resolve --snapshot`: what becomes of the stored records that the files lack."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from stream_er.ingest.feed import Feed
from stream_er.ingest.files import InputFile
from stream_er.ingest.snapshots import Roll
from stream_er.records import Rows
from stream_er.resolver import Resolver


class Snapshots:
    def __init__(
        self, resolver: Resolver, files: Sequence[InputFile], *, wanted: bool, forced: bool
    ) -> None:
        self.roll = Roll({file.source: _stored_ids(resolver, file.source) for file in files})
        self.refusals: list[str] = []
        self._wanted, self._forced = wanted, forced
        self._batch_size = resolver.settings.batch_size

    def deletes(self, feed: Feed) -> Iterator[Rows]:
        """Call it once the feed has ended."""
        for file in feed.files:
            if not (lacking := self.roll.lacking(file.source)):
                continue
            lacks = f"lacks {len(lacking.ids):,} of the stored records"
            objection = lacking.objection(feed.accepted[file.source], feed.rejected[file.source])
            if not self._wanted:
                file.notes.append(f"it {lacks} of its source. They stay; --snapshot deletes them")
            elif objection and not self._forced:
                self.refusals.append(
                    f"{file} {lacks}, and none was deleted, because {objection}. "
                    "If the file is right, add --force."
                )
            else:
                yield from lacking.deletes(self._batch_size)


def _stored_ids(resolver: Resolver, source: str) -> pa.Array:
    records = resolver.engine.records
    data, offsets = records.directory.packed_ids(records.numbers_of(source))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)
