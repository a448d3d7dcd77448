"""Who owns each shard. A consumer group over an empty topic, one partition a shard, decides."""

import logging
from collections.abc import Callable
from typing import Any

from confluent_kafka import KafkaError, TopicPartition

from stream_er.worker.cluster import REQUEST_TIMEOUT_S, Cluster
from stream_er.worker.errors import RefusalError

_DEFAULTS = {
    "session.timeout.ms": 6000,  # the least that a broker allows by default
    "heartbeat.interval.ms": 500,
    "partition.assignment.strategy": "cooperative-sticky",
    "fetch.wait.max.ms": 5000,  # the topic is empty
}

log = logging.getLogger(__name__)


class Election:
    def __init__(self, cluster: Cluster, topic: str, instance: str, url: str) -> None:
        """A worker that comes back soon as the same `instance` keeps its shards."""
        self.joined = False
        self._cluster = cluster
        self._topic = topic
        self._instance = instance
        self._url = url
        self._consumer: Any = None

    def join(self, gain: Callable[[list[int]], None], lose: Callable[[list[int]], None]) -> None:
        def on_assign(_consumer: Any, partitions: list[TopicPartition]) -> None:
            gain([p.partition for p in partitions])
            self.joined = True

        def on_revoke(_consumer: Any, partitions: list[TopicPartition]) -> None:
            lose([p.partition for p in partitions])

        fixed = {
            "group.instance.id": self._instance,
            "client.id": self._url,  # which is how the other workers learn it
            "auto.offset.reset": "latest",
        }
        self._consumer = self._cluster.consumer(self._topic, _DEFAULTS, **fixed)
        self._consumer.subscribe([self._topic], on_assign, on_revoke, on_revoke)

    def poll(self) -> None:
        """Calls `gain` and `lose`. The client sends heartbeats from a thread of its own."""
        event = self._consumer.poll(0.1)
        error = event.error() if event is not None else None
        if error is None or error.code() == KafkaError._PARTITION_EOF:
            return
        if error.fatal() or error.code() in (KafkaError._FATAL, KafkaError.INVALID_SESSION_TIMEOUT):
            raise RefusalError(f"cannot stay in the group {self._topic}: {error.str()}")
        log.warning("trouble in the election", extra={"reason": error.str()})

    def leave(self) -> None:
        if self._consumer is not None:
            # Closing alone would keep the shards for this instance until its session timed out.
            self._consumer.unsubscribe()
            self._consumer.poll(0.2)
            self._consumer.close()

    def owner_urls(self) -> dict[int, str]:
        """By shard, as the broker has it now. Empty while the group rebalances."""
        return {shard: member.client_id for shard, member in self._owners().items()}

    def confirms(self, shard: int) -> bool:
        """A worker that was paused still believes that it is elected, and must not fence."""
        owner = self._owners().get(shard)
        return owner is not None and owner.group_instance_id == self._instance

    def _owners(self) -> dict[int, Any]:
        answers = self._cluster.admin.describe_consumer_groups(
            [self._topic], request_timeout=REQUEST_TIMEOUT_S
        )
        members = self._cluster.wait(answers[self._topic]).members
        return {p.partition: m for m in members for p in m.assignment.topic_partitions}
