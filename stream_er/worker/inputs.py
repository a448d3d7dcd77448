"""An owner's input: every partition of its topics, read from the offsets in its checkpoint."""

import logging
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicPartition

from stream_er.runtime.allocator import LARGE_BATCH
from stream_er.worker import lost_writes, reading
from stream_er.worker.checkpoint import Progress
from stream_er.worker.cluster import Cluster, Partition
from stream_er.worker.errors import RefusalError
from stream_er.worker.extracted import size_of
from stream_er.worker.missed_deletes import DeleteWatch
from stream_er.worker.reading import next_offsets
from stream_er.worker.topics import Topics

_IDLE_WAIT_S, _BACKLOG_WAIT_S = 0.1, 0.5
_REFRESH_EVERY_S = 2.0
_MOST_IN_ONE_CALL = 1_000_000  # the client's limit

log = logging.getLogger(__name__)


class Inputs:
    def __init__(
        self,
        cluster: Cluster,
        group: str,
        topics: Mapping[str, int | None],
        progress: dict[str, Progress],
        *,
        own: Topics,
        skip_expired: bool,
    ) -> None:
        """`topics` names one partition of a topic, or with None all. `progress` is updated."""
        self.compacted: set[str] = set()
        self.moved = False  # whether `progress` has changed since the last commit
        self._cluster, self._group = cluster, group
        self._deletes = DeleteWatch(cluster, accept_loss=skip_expired)
        self._silent: dict[tuple[Partition, int], int] = {}
        self._had_room = False  # whether a fetch since the last refresh could have brought more
        self._topics = topics
        self._progress = progress
        self._feedback_topic, self._mentions_topic = own.feedback, own.mentions
        self._skip_expired = skip_expired
        self._ends: dict[Partition, int] = {}  # of the assigned partitions
        self._committed: list[TopicPartition] = []
        self._missing: set[str] = set()
        self._held: deque[tuple[dict[Partition, int], list[Any]]] = deque()
        self._surplus: list[Any] = []
        self._refreshed_at = -_REFRESH_EVERY_S

    @cached_property
    def _consumer(self) -> Any:
        """Made after the check for lost writes has closed its own, since clients are limited."""
        return self._cluster.consumer(self._group, {"session.timeout.ms": 6000})  # bounds `close`

    def poll(self, most: int, *, wait: bool = True) -> list[Any]:
        """Whatever has arrived, so a batch is small when the load is light and grows with it."""
        events = self._surplus or self._fetch(most, wait)
        if self._mentions_topic in self._topics:
            sizes = (size_of(e) if e.topic() == self._mentions_topic else 1 for e in events)
            count = max(1, bisect_right(list(accumulate(sizes)), most))
            events, self._surplus = events[:count], events[count:]
        if feedback := [event for event in events if event.topic() == self._feedback_topic]:
            events = [event for event in events if event.topic() != self._feedback_topic]
            self._hold(feedback)
        messages = self._advance(events)
        while self._held and all(self._offset(p) >= end for p, end in self._held[0][0].items()):
            messages += self._advance(self._held.popleft()[1])
        return messages

    def note_commit(self) -> None:
        """Call when the checkpoint has been committed."""
        self.moved = False
        self._committed = [TopicPartition(*p, self._offset(p)) for p in self._ends]
        self._report()

    def lag(self) -> dict[str, int]:
        lag = dict.fromkeys(self._topics, 0)
        for partition, end in self._ends.items():
            lag[partition[0]] += max(0, end - self._offset(partition))
        return lag

    def refresh_is_due(self) -> bool:
        return time.monotonic() - self._refreshed_at >= _REFRESH_EVERY_S

    def refresh(self) -> None:
        """Take up new topics and partitions, and learn where each ends."""
        facts = self._cluster.describe(self._topics)
        for topic in self._topics.keys() - facts.keys() - self._missing:
            log.warning("waiting for an input topic that does not exist", extra={"topic": topic})
        self._missing = self._topics.keys() - facts.keys()
        partitions: list[Partition] = []
        for topic, (topic_id, count) in facts.items():
            self._check_identity(topic, topic_id)
            only = self._topics[topic]
            partitions += [(topic, n) for n in (range(count) if only is None else [only])]
        asked_at, ends = time.time(), self._cluster.end_offsets(partitions)
        if new := [partition for partition in partitions if partition not in self._ends]:
            self._assign(new)
            self.moved = True  # so that what expires from here on is noticed, and is reported
        self._ends |= ends
        offsets = self._offsets()
        self._note_silence(offsets)
        self.moved |= bool(self._deletes.note_ends(ends, asked_at, offsets))
        for (topic, number), read_at in self._deletes.read_at.items():
            self._progress[topic].read_at[number] = read_at
        self._refreshed_at = time.monotonic()
        self._report()  # again, in case the last report was lost

    def close(self) -> None:
        if "_consumer" in vars(self):
            self._consumer.close()

    def _fetch(self, most: int, wait: bool) -> list[Any]:
        for (partition, _), refreshes in self._silent.items():
            if refreshes * _REFRESH_EVERY_S > reading.LONGEST_SILENCE_S:
                raise reading.silence(partition)
        events = self._consumer.consume(min(most, 1), _IDLE_WAIT_S if wait else 0)
        if events and most > 1:
            # A backlog starts with a whole batch, since a small one would only add revisions.
            wait_s = _BACKLOG_WAIT_S if sum(self.lag().values()) >= max(most, LARGE_BATCH) else 0
            events += self._consumer.consume(min(most - 1, _MOST_IN_ONE_CALL), wait_s)
        self._had_room |= len(events) < most
        return events

    def _report(self) -> None:
        """Copy the offsets to the consumer group, only for the tools that watch lag."""
        if self._committed:
            self._consumer.commit(offsets=self._committed, asynchronous=True)

    def _check_identity(self, topic: str, topic_id: str) -> None:
        if self._progress.setdefault(topic, Progress(topic_id, {})).topic_id == topic_id:
            return
        if not self._skip_expired or (topic, 0) in self._ends:
            raise RefusalError(
                f"the topic {topic} was deleted and made again, so its stored offsets mean "
                "nothing. Start with --skip-expired to read the new one from its beginning."
            )
        self._progress[topic] = Progress(topic_id, {})

    def _assign(self, partitions: list[Partition]) -> None:
        starts = self._cluster.start_offsets(partitions)
        self.compacted |= set(filter(self._cluster.is_compacted, {t for t, _ in partitions}))
        self._go_back_where_writes_were_lost(partitions)
        for partition, start in starts.items():
            stored = self._progress[partition[0]].offsets.get(partition[1])
            if stored is None:
                self._move({partition: start})
            elif stored < start:
                self._skip_to(partition, start)
        self._deletes.follow({p: self._read_at(p) for p in partitions if p[0] in self.compacted})
        self._consumer.incremental_assign([TopicPartition(*p, self._offset(p)) for p in starts])

    def _go_back_where_writes_were_lost(self, partitions: list[Partition]) -> None:
        stored = {
            (topic, number): (progress.offsets[number], progress.last_read.get(number))
            for topic, number in partitions
            if number in (progress := self._progress[topic]).offsets
        }
        offsets = lost_writes.offsets_after_loss(
            self._cluster, self._group, stored, accept_loss=self._skip_expired
        )
        for topic, number in offsets:
            self._progress[topic].last_read.pop(number, None)
        self._move(offsets)

    def _skip_to(self, partition: Partition, start: int) -> None:
        (topic, number), stored = partition, self._offset(partition)
        if not self._skip_expired:
            raise RefusalError(
                f"{topic} partition {number} no longer holds offset {stored}, the next to resolve: "
                "messages expired unread. Send them again if you can, then start with "
                "--skip-expired to go on from the oldest one left."
            )
        place = {"topic": topic, "partition": number, "from": stored, "to": start}
        log.warning("skipping expired messages", extra=place)
        self._move({partition: start})

    def _read_at(self, partition: Partition) -> float | None:
        progress, number = self._progress[partition[0]], partition[1]
        return progress.read_at.get(number) if number in progress.last_read else None

    def _note_silence(self, offsets: dict[Partition, int]) -> None:
        """Count the refreshes through which a partition had messages, and the client gave none."""
        if self._had_room and not self._surplus:
            waiting = self._feedback_topic if self._held else None
            behind = [(p, offsets[p]) for p, end in self._ends.items() if offsets[p] < end]
            self._silent = {at: self._silent.get(at, 0) + 1 for at in behind if at[0][0] != waiting}
        self._had_room = False

    def _hold(self, feedback: list[Any]) -> None:
        """A judgement waits for the records sent before it, which it may name."""
        records = [p for p in self._ends if p[0] != self._feedback_topic]
        only_ends = all(event.error() for event in feedback)
        self._held.append(({} if only_ends else self._cluster.end_offsets(records), feedback))

    def _advance(self, events: list[Any]) -> list[Any]:
        messages = [event for event in events if event.error() is None]
        ends = [event for event in events if event.error()] if len(messages) < len(events) else []
        for event in ends:
            # An offset out of range is raised too. `_assign` then finds out why.
            if event.error().code() != KafkaError._PARTITION_EOF:
                raise KafkaException(event.error())
        if self.compacted and events:
            self._deletes.check(events, self._offsets())
        lasts = {(message.topic(), message.partition()): message for message in messages}
        for (topic, number), message in lasts.items():
            self._progress[topic].last_read[number] = lost_writes.last_read(message)
        for offsets in next_offsets([*lasts.values()]), next_offsets(ends):
            self._move({p: offset for p, offset in offsets.items() if offset > self._offset(p)})
        return messages

    def _move(self, offsets: dict[Partition, int]) -> None:
        self.moved |= bool(offsets)
        for (topic, number), offset in offsets.items():
            self._progress[topic].offsets[number] = offset

    def _offset(self, partition: Partition) -> int:
        return self._progress[partition[0]].offsets[partition[1]]

    def _offsets(self) -> dict[Partition, int]:
        return {partition: self._offset(partition) for partition in self._ends}
