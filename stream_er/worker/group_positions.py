"""A consumer group's offsets, committed with what it takes to notice that input was lost."""

import time
from typing import Any

import msgspec
from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from stream_er.worker.checkpoint import LastRead
from stream_er.worker.cluster import Cluster, Partition
from stream_er.worker.lost_writes import last_read, offsets_after_loss
from stream_er.worker.missed_deletes import DeleteWatch
from stream_er.worker.reading import next_offsets

_ASK_ENDS_EVERY_S = 2.0


class _Metadata(msgspec.Struct, omit_defaults=True):
    last_read: LastRead | None = None
    read_at: float | None = None


class GroupPositions:
    def __init__(self, cluster: Cluster, group: str, *, accept_loss: bool) -> None:
        self._cluster, self._group, self._accept_loss = cluster, group, accept_loss
        self._deletes = DeleteWatch(cluster, accept_loss=accept_loss)
        self._offsets: dict[Partition, int] = {}  # the next to fetch
        self._lasts: dict[Partition, LastRead | None] = {}
        self._asked_at = 0.0

    def resume(self, committed: list[TopicPartition]) -> list[TopicPartition]:
        """Where to begin in newly assigned partitions."""
        noted = {(p.topic, p.partition): _decoded(p) for p in committed}
        offsets = {(p.topic, p.partition): p.offset for p in committed if p.offset >= 0}
        stored = {p: (offset, noted[p].last_read) for p, offset in offsets.items()}
        moved = offsets_after_loss(
            self._cluster, self._group, stored, accept_loss=self._accept_loss
        )
        self._offsets |= offsets | moved
        self._lasts |= {p: None if p in moved else one.last_read for p, one in noted.items()}
        self._deletes.follow(
            {p: one.read_at if one.last_read else None for p, one in noted.items()}
        )
        return [TopicPartition(*p, self._offsets.get(p, OFFSET_BEGINNING)) for p in noted]

    def give_up(self, partitions: list[TopicPartition]) -> None:
        for partition in partitions:
            self._offsets.pop((partition.topic, partition.partition), None)

    def advance(self, events: list[Any]) -> list[TopicPartition]:
        """What to commit once these messages are dealt with. There can be some with no events."""
        idle = {partition: self._offsets[partition] for partition in self._note_ends()}
        self._deletes.check(events, self._offsets)
        messages = {(e.topic(), e.partition()): e for e in events if not e.error()}
        self._lasts |= {partition: last_read(one) for partition, one in messages.items()}
        moved = idle | next_offsets(events)
        self._offsets |= moved
        return [TopicPartition(*p, offset, self._encoded(p)) for p, offset in moved.items()]

    def _note_ends(self) -> list[Partition]:
        watched = self._deletes.read_at.keys() & self._offsets.keys()
        if not watched or time.time() - self._asked_at < _ASK_ENDS_EVERY_S:
            return []
        self._asked_at = time.time()
        ends = self._cluster.end_offsets(watched)
        return self._deletes.note_ends(ends, self._asked_at, self._offsets)

    def _encoded(self, partition: Partition) -> str:
        metadata = _Metadata(self._lasts.get(partition), self._deletes.read_at.get(partition))
        return msgspec.json.encode(metadata).decode()


def _decoded(committed: TopicPartition) -> _Metadata:
    try:
        return msgspec.json.decode(committed.metadata or "{}", type=_Metadata)
    except ValueError:  # another tool has reset the group
        return _Metadata()
