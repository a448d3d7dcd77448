"""One Kafka cluster: makes its clients, and answers questions about its topics."""

import gc
import itertools
import logging
import math
import re
import threading
import time
from collections.abc import Iterable
from concurrent import futures
from contextlib import suppress
from typing import Any, NamedTuple

from confluent_kafka import (
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ConfigResource, OffsetSpec  # type: ignore[attr-defined]

from stream_er.errors import SettingsError
from stream_er.worker.client_settings import (
    CONSUMER_DEFAULTS,
    CONSUMER_GUARANTEES,
    PRODUCER_DEFAULTS,
    PRODUCER_GUARANTEES,
    ClientSettings,
    has_classic_groups,
    over_defaults,
    users_settings,
)
from stream_er.worker.errors import explain

REQUEST_TIMEOUT_S = 5.0
# Under the broker's default limit, so that no topic needs a larger one.
MAX_MESSAGE_BYTES = 900_000

Partition = tuple[str, int]

# A process can hold some 1,000 clients, since each takes a key of thread-local storage. A shard
# needs two, and the threads share those that ask about topics.
MOST_SHARDS_IN_A_WORKER = 450
_ADMIN_CLIENTS = 8
_KAFKAS_TOMBSTONE_MS = 86_400_000
# What a partition answers for a moment after it is made or moved.
_NEW_LEADER = (KafkaError.NOT_LEADER_FOR_PARTITION, KafkaError.LEADER_NOT_AVAILABLE)

_client_log = logging.getLogger("librdkafka")
# Every client gets all of the user's settings, and would warn of those meant for the other kind.
# The second is what a new broker answers for a moment.
_HARMLESS = re.compile("CONFWARN|Coordinator load in progress")
_client_log.addFilter(lambda record: not _HARMLESS.search(record.getMessage()))


class TopicFacts(NamedTuple):
    id: str  # a topic that is deleted and made again has another
    partitions: int


class _Consumer(Consumer):
    def close(self) -> None:
        """Closing can wait for a broker that is gone. It then goes on in the background."""
        close = super().close

        def close_quietly() -> None:
            with suppress(KafkaException):  # a fenced client refuses
                close()

        closing = threading.Thread(target=close_quietly, daemon=True)
        closing.start()
        closing.join(REQUEST_TIMEOUT_S)


class Cluster:
    def __init__(self, brokers: str, settings: ClientSettings | None = None) -> None:
        self.brokers = brokers
        self.last_error = ""  # why a connection failed, which a timed-out request does not say
        self._settings = users_settings(settings or {})
        self.has_classic_groups = has_classic_groups(self._settings)
        self._of_thread = threading.local()
        self._turns = itertools.cycle(range(_ADMIN_CLIENTS))
        self._admins: dict[int, AdminClient] = {}
        self._making_admin = threading.Lock()
        self.admin.poll(0)  # a wrong setting shows here, before anything has started

    @property
    def admin(self) -> AdminClient:
        with self._making_admin:
            if not hasattr(self._of_thread, "turn"):
                self._of_thread.turn = next(self._turns)
            if self._of_thread.turn not in self._admins:
                self._admins[self._of_thread.turn] = self._client(AdminClient, {}, {})
            # The thread holds on to it, since another may drop it while a request is under way.
            self._of_thread.admin = self._admins[self._of_thread.turn]
        return self._of_thread.admin

    def consumer(
        self, group: str, defaults: ClientSettings | None = None, **fixed: Any
    ) -> Consumer:
        fixed = {**CONSUMER_GUARANTEES, "group.id": group, **fixed}
        return self._client(_Consumer, {**CONSUMER_DEFAULTS, **(defaults or {})}, fixed)

    def producer(self, **fixed: Any) -> Producer:
        return self._client(Producer, PRODUCER_DEFAULTS, {**PRODUCER_GUARANTEES, **fixed})

    def describe(self, topics: Iterable[str]) -> dict[str, TopicFacts]:
        """The facts of those topics that exist."""
        answers = self.admin.describe_topics(
            TopicCollection(list(topics)), request_timeout=REQUEST_TIMEOUT_S
        )
        facts = {}
        for topic, answer in answers.items():
            try:
                found = self.wait(answer)
                facts[topic] = TopicFacts(str(found.topic_id), len(found.partitions))
            except KafkaException as error:
                if error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                    raise
        return facts

    def partitions(self, topics: Iterable[str]) -> list[Partition]:
        facts = self.describe(topics)
        return [(topic, n) for topic in facts for n in range(facts[topic].partitions)]

    def topic_settings(self, topic: str) -> dict[str, str]:
        """Those that the broker shows. A managed service may leave any out."""
        resource = ConfigResource(ConfigResource.Type.TOPIC, topic)
        answers = self.admin.describe_configs([resource], request_timeout=REQUEST_TIMEOUT_S)
        entries = self.wait(answers[resource]).items()
        return {name: entry.value.lower() for name, entry in entries if entry.value}

    def is_compacted(self, topic: str) -> bool:
        return "compact" in self.topic_settings(topic).get("cleanup.policy", "")

    def tombstone_seconds(self, topic: str) -> float:
        """For how long a compacted topic keeps its deletes."""
        kept_ms = int(self.topic_settings(topic).get("delete.retention.ms", _KAFKAS_TOMBSTONE_MS))
        return math.inf if kept_ms < 0 else kept_ms / 1000

    def start_offsets(self, partitions: Iterable[Partition]) -> dict[Partition, int]:
        return self._offsets(partitions, OffsetSpec.earliest(), IsolationLevel.READ_COMMITTED)

    def end_offsets(
        self, partitions: Iterable[Partition], *, open_transactions: bool = False
    ) -> dict[Partition, int]:
        level = IsolationLevel["READ_UNCOMMITTED" if open_transactions else "READ_COMMITTED"]
        return self._offsets(partitions, OffsetSpec.latest(), level)

    def wait(self, answer: Any) -> Any:
        """The result of one admin request."""
        admin = self._of_thread.admin
        try:
            if not futures.wait([answer], 3 * REQUEST_TIMEOUT_S).done:  # the client lost it
                raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
            return answer.result()
        except KafkaException as error:
            if error.args[0].code() == KafkaError._TIMED_OUT:
                # After a broker's restart, a client can go on asking a broker that is gone.
                if self._admins.get(self._of_thread.turn) is admin:
                    self._admins.pop(self._of_thread.turn, None)
                # Errors hold such clients in cycles, and a process can have only some 1,000.
                gc.collect()
            raise
        finally:
            admin.poll(0)  # delivers the client's errors and log lines

    def why(self, error: KafkaException) -> str:
        timed_out = error.args[0].code() in (KafkaError._TIMED_OUT, KafkaError._TRANSPORT)
        cause = f" ({self.last_error})" if timed_out and self.last_error else ""
        return f"Kafka at {self.brokers}: {explain(error)}{cause}"

    def _offsets(
        self, partitions: Iterable[Partition], which: Any, level: IsolationLevel
    ) -> dict[Partition, int]:
        request = {TopicPartition(*partition): which for partition in partitions}
        deadline = time.monotonic() + REQUEST_TIMEOUT_S
        while request:
            answers = self.admin.list_offsets(
                request, isolation_level=level, request_timeout=REQUEST_TIMEOUT_S
            )
            try:
                found = {(p.topic, p.partition): self.wait(a).offset for p, a in answers.items()}
                if min(found.values()) < 0:  # no answer, which must not pass for an empty log
                    raise KafkaException(KafkaError(KafkaError.LEADER_NOT_AVAILABLE))
                return found
            except KafkaException as error:
                if error.args[0].code() not in _NEW_LEADER or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
        return {}

    def _client(self, kind: Any, defaults: ClientSettings, fixed: ClientSettings) -> Any:
        settings = {
            "client.id": "stream-er",
            "log_level": 4,
            "reconnect.backoff.max.ms": 1000,
            **over_defaults(self._settings, defaults),
            **fixed,
            "bootstrap.servers": self.brokers,
            "logger": _client_log,
            "error_cb": self._remember,
        }
        try:
            return kind(settings)
        except KafkaException as error:
            raise SettingsError(f"a Kafka client setting is wrong: {explain(error)}") from None

    def _remember(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self.last_error = error.str()
