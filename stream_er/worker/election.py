"""Who owns each shard. A consumer group over a topic with one partition a shard decides."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import uuid4

from confluent_kafka import KafkaError, KafkaException, TopicPartition

from stream_er.worker.client_settings import GROUP_DEFAULTS
from stream_er.worker.cluster import Cluster
from stream_er.worker.errors import RefusalError
from stream_er.worker.reading import read_all

_DEFAULTS = {**GROUP_DEFAULTS, "fetch.wait.max.ms": 5000}  # the topic is all but empty
_COORDINATOR_WAIT_S = 2.0

log = logging.getLogger(__name__)

Listener = Callable[[list[int]], None]


class Election:
    def __init__(
        self, cluster: Cluster, topic: str, instance: str, gain: Listener, lose: Listener
    ) -> None:
        """A worker that comes back soon as the same `instance` keeps its shards."""
        self.joined = False
        self._cluster = cluster
        self._topic = topic
        self._instance = instance
        self._gain, self._lose = gain, lose
        self._seats: set[int] = set()
        self._consumer: Any = None

    def join(self) -> None:
        def on_assign(_consumer: Any, partitions: list[TopicPartition]) -> None:
            self._gain([p.partition for p in partitions])
            self._seats |= {p.partition for p in partitions}
            self.joined = True

        def on_revoke(_consumer: Any, partitions: list[TopicPartition]) -> None:
            self._give_up({p.partition for p in partitions})

        fixed = {"auto.offset.reset": "latest"}
        if self._cluster.has_classic_groups:  # in the others, such a member cannot leave at once
            fixed["group.instance.id"] = self._instance
        self._consumer = self._cluster.consumer(self._topic, _DEFAULTS, **fixed)
        # A new cluster sets its groups up when first asked. A join that comes too early is tried
        # again only after 3 s, and this question far sooner.
        with suppress(KafkaException):
            self._consumer.committed([TopicPartition(self._topic, 0)], _COORDINATOR_WAIT_S)
        self._consumer.subscribe([self._topic], on_assign, on_revoke, on_revoke)

    def poll(self) -> None:
        """Calls `gain` and `lose`. The client sends heartbeats from a thread of its own."""
        event = self._consumer.poll(0.1)
        if not (self.joined or self._cluster.has_classic_groups):
            # The newer protocol does not call `on_assign` for a member that gets nothing.
            self.joined = bool(self._consumer.memberid())
        error = event.error() if event is not None else None
        if error is None or error.code() == KafkaError._PARTITION_EOF:
            return
        if error.code() == KafkaError.INVALID_SESSION_TIMEOUT:
            raise RefusalError(f"cannot stay in the group {self._topic}: {error.str()}")
        log.warning("trouble in the election", extra={"reason": error.str()})
        if error.fatal() or error.code() == KafkaError._FATAL:
            # A restarted broker can remember this instance's last life, and fence this one.
            # Another name also keeps two workers that share one from fencing each other in turn.
            self.joined, self._instance = False, uuid4().hex
            self._give_up(self._seats)
            self.leave()
            self.join()

    def leave(self) -> None:
        if self._consumer is None:
            return
        with suppress(KafkaException):  # a fenced client refuses
            # Closing alone would keep the shards for this instance until its session timed out.
            self._consumer.unsubscribe()
            self._consumer.poll(0.2)
        self._consumer.close()
        self._consumer = None

    def _give_up(self, seats: set[int]) -> None:
        self._lose(sorted(seats))
        self._seats = self._seats - seats


def owner_urls(cluster: Cluster, topic: str) -> dict[int, str]:
    """By shard, the URL that its latest owner announced."""
    # Not asked of the group: describing one while its broker restarts can abort the client.
    return {message.partition(): message.value().decode() for message in read_all(cluster, topic)}
