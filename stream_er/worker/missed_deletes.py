"""Whether compaction may have removed a delete before it was read.

A compacted topic keeps a null value for `delete.retention.ms`, and its start offset does not move
when one goes. All that shows is a gap in the offsets. That is harmless unless the reader has been
behind for longer than the retention.
"""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stream_er.worker.cluster import Cluster, Partition
from stream_er.worker.errors import RefusalError

# A running worker is always a moment behind, and every transaction leaves a gap.
_LEAST_RETENTION_WHILE_RUNNING_S = 60.0
_LEAST_STEP_S = 5.0

log = logging.getLogger(__name__)


@dataclass
class _Watched:
    retention_s: float
    read_at: float  # all that was written before this time has been read
    end: int  # the partition's end at `end_at`; reaching it moves `read_at` on
    end_at: float
    backlog_end: int  # of what was written while no worker read

    def is_in_doubt(self, offset: int, now: float) -> bool:
        behind_s = now - (self.read_at if offset < self.end else self.end_at)
        least_s = 0 if offset < self.backlog_end else _LEAST_RETENTION_WHILE_RUNNING_S
        return behind_s > max(self.retention_s, least_s)


class DeleteWatch:
    """Times are in epoch seconds. The reader stores `read_at` with its offsets."""

    def __init__(self, cluster: Cluster, *, accept_loss: bool) -> None:
        self.read_at: dict[Partition, float] = {}  # moves in steps, so an idle reader seldom writes
        self._cluster, self._accept_loss = cluster, accept_loss
        self._watched: dict[Partition, _Watched] = {}

    def follow(self, read_at: Mapping[Partition, float | None]) -> None:
        """Watch those that are compacted. None: nothing has been read that could be deleted."""
        topics = filter(self._cluster.is_compacted, {topic for topic, _ in read_at})
        retentions_s = {topic: self._cluster.tombstone_seconds(topic) for topic in topics}
        compacted = [partition for partition in read_at if partition[0] in retentions_s]
        now = time.time()
        for partition, end in self._cluster.end_offsets(compacted).items():
            retention_s = retentions_s[partition[0]]
            self.read_at[partition] = since = read_at[partition] or now
            backlog_end = end if read_at[partition] else 0
            self._watched[partition] = _Watched(retention_s, since, end, now, backlog_end)

    def note_ends(
        self, ends: Mapping[Partition, int], asked_at: float, offsets: Mapping[Partition, int]
    ) -> list[Partition]:
        """Returns the partitions whose `read_at` has moved."""
        moved = []
        for partition in self._watched.keys() & ends.keys() & offsets.keys():
            one = self._watched[partition]
            if offsets[partition] >= one.end:
                caught_up = offsets[partition] >= ends[partition]
                one.read_at = asked_at if caught_up else one.end_at
                one.end, one.end_at = ends[partition], asked_at
            if one.read_at - self.read_at[partition] > max(one.retention_s / 100, _LEAST_STEP_S):
                self.read_at[partition] = one.read_at
                moved.append(partition)
        return moved

    def check(self, events: list[Any], offsets: Mapping[Partition, int]) -> None:
        """`offsets` are the next to read before these events, which are messages and ends."""
        now = time.time()
        late = {
            partition: offsets[partition]
            for partition, one in self._watched.items()
            if now - one.read_at > one.retention_s and partition in offsets
        }
        for event in events if late else ():
            if (partition := (event.topic(), event.partition())) in late:
                offset, one = late[partition], self._watched[partition]
                if event.offset() > offset and one.is_in_doubt(offset, now):
                    self._refuse(partition, offset)
                    one.read_at = one.end_at = self.read_at[partition] = now
                    one.backlog_end = 0
                late[partition] = event.offset() + (not event.error())

    def _refuse(self, partition: Partition, offset: int) -> None:
        topic, number = partition
        if not self._accept_loss:
            raise RefusalError(
                f"{topic} partition {number} went unread for longer than its delete.retention.ms, "
                f"and offset {offset} is gone, so deletes may have expired unread. Start with "
                "--skip-expired and send the deletes of that time again, or resolve the topic "
                "anew under another --name."
            )
        place = {"topic": topic, "partition": number, "from": offset}
        log.warning("going on although deletes may have expired", extra=place)
