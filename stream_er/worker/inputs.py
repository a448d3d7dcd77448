"""An owner's input: every partition of its topics, read from the offsets in its checkpoint."""

import logging
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicPartition

from stream_er.worker.checkpoint import Progress
from stream_er.worker.cluster import Cluster, Partition
from stream_er.worker.errors import RefusalError
from stream_er.worker.extracted import size_of
from stream_er.worker.reading import next_offsets
from stream_er.worker.topics import Topics

_IDLE_WAIT_S = 0.1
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
        self._cluster = cluster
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
        self._consumer = cluster.consumer(group, {"session.timeout.ms": 6000})  # bounds `close`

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
        ends = self._cluster.end_offsets(partitions)
        if new := [partition for partition in partitions if partition not in self._ends]:
            self._assign(new)
            self.moved = True  # so that what expires from here on is noticed, and is reported
        self._ends |= ends
        self._refreshed_at = time.monotonic()
        self._report()  # again, in case the last report was lost

    def close(self) -> None:
        self._consumer.close()

    def _fetch(self, most: int, wait: bool) -> list[Any]:
        events = self._consumer.consume(min(most, 1), _IDLE_WAIT_S if wait else 0)
        if events and most > 1:
            events += self._consumer.consume(min(most - 1, _MOST_IN_ONE_CALL), 0)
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
        for partition, start in starts.items():
            stored = self._progress[partition[0]].offsets.get(partition[1])
            if stored is not None and stored >= start:
                continue
            if stored is not None:
                if not self._skip_expired:
                    raise self._expired(partition)
                skipped = {"topic": partition[0], "partition": partition[1], "from": stored}
                log.warning("skipping expired messages", extra={**skipped, "to": start})
            self._move({partition: start})
        self._consumer.incremental_assign([TopicPartition(*p, self._offset(p)) for p in starts])

    def _hold(self, feedback: list[Any]) -> None:
        """A judgement waits for the records sent before it, which it may name."""
        records = [p for p in self._ends if p[0] != self._feedback_topic]
        only_ends = all(event.error() for event in feedback)
        self._held.append(({} if only_ends else self._cluster.end_offsets(records), feedback))

    def _advance(self, events: list[Any]) -> list[Any]:
        messages = [event for event in events if event.error() is None]
        for event in events if len(messages) < len(events) else ():
            if (error := event.error()) is None or error.code() == KafkaError._PARTITION_EOF:
                continue
            if error.code() == KafkaError._AUTO_OFFSET_RESET:
                raise self._expired((event.topic(), event.partition()))
            raise KafkaException(error)
        offsets = next_offsets(events)
        self._move({p: offset for p, offset in offsets.items() if offset > self._offset(p)})
        return messages

    def _move(self, offsets: dict[Partition, int]) -> None:
        self.moved |= bool(offsets)
        for (topic, number), offset in offsets.items():
            self._progress[topic].offsets[number] = offset

    def _offset(self, partition: Partition) -> int:
        return self._progress[partition[0]].offsets[partition[1]]

    def _expired(self, partition: Partition) -> RefusalError:
        return RefusalError(
            f"{partition[0]} partition {partition[1]} no longer holds offset "
            f"{self._offset(partition)}, the next to resolve: messages expired unread. Send them "
            "again if you can, then start with --skip-expired to go on from the oldest one left."
        )
