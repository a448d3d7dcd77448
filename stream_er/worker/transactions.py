"""The commit of one batch: one Kafka transaction, then one RocksDB write."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec
from confluent_kafka import KafkaError, KafkaException

from stream_er.state.store import FORMAT_KEY
from stream_er.worker import changelog
from stream_er.worker.checkpoint import CHECKPOINT_KEY, Checkpoint
from stream_er.worker.cluster import REQUEST_TIMEOUT_S, Cluster, Partition
from stream_er.worker.dead_letters import DeadLetter
from stream_er.worker.errors import producing
from stream_er.worker.mirror import Mirror

BY_KEY = -1  # in place of a partition
_ATTEMPT_S = 2.0
# A transactional call is made once. librdkafka offers to resume one that timed out, but can then
# take one phase's answer for the next's, and report a commit that the broker never received.
_ONLY_ATTEMPT_S = 15.0


@dataclass
class Output:
    """What a batch publishes besides its changelog entries, and what the metrics need of it.

    The messages may be made only as they are sent, and so can be read only once.
    """

    messages: list[tuple[Partition, Iterable[tuple[bytes | None, bytes | None]]]] = field(
        default_factory=list
    )
    dead_letters: list[DeadLetter] = field(default_factory=list)
    unmatched_deletes: int = 0
    timestamps_ms: list[int] = field(default_factory=list)  # of the input that it answers


class Transactions:
    """Making one fences the partition's last owner, and aborts what it left open."""

    @producing()
    def __init__(
        self,
        cluster: Cluster,
        mirror: Mirror,
        dead_letters_topic: str,
        on_delay: Callable[[KafkaException], None],
    ) -> None:
        self._mirror = mirror
        self._dead_letters_topic = dead_letters_topic
        self._on_delay = on_delay
        topic, partition = mirror.changelog
        self._producer = cluster.producer(
            **{
                "transactional.id": f"{topic}.{partition}",
                # A batch is bounded, and all of it is in memory already.
                "queue.buffering.max.messages": 0,
                "queue.buffering.max.kbytes": 2**31 - 1,
            }
        )
        # With no connection yet, the client would wait up to a second to look for its coordinator.
        # It closes its first connection as soon as that has named the brokers.
        for _ in range(2):
            self._producer.list_topics(topic, REQUEST_TIMEOUT_S)
        self._producer.init_transactions(_ONLY_ATTEMPT_S)

    @producing()
    def commit(self, output: Output, checkpoint: Checkpoint, write: Callable[[], None]) -> None:
        """Commit the output and the store's pending writes. `write` commits the store.

        A crash before step 3 ends leaves nothing visible, and the next owner reads the same
        input. A crash after it leaves the disk behind, and the changelog brings it up again.
        """
        self._producer.begin_transaction()
        # 1. The changelog and the outputs. The client packs the first while it is given the rest.
        self._send_changelog()
        self._send_output(output)
        # 2. The input offsets, as the last changelog entry. The client's own call for this,
        #    send_offsets_to_transaction, can hang for ever once a broker has restarted.
        receipts = self._send_checkpoint(checkpoint)
        # 3. The moment at which the batch counts.
        self._commit_in_kafka()
        # 4. One RocksDB write, with the changelog position.
        self._write_to_disk(receipts[0].offset() + 1, write)

    def close(self) -> None:
        # An open transaction would hold up every reader of the outputs until it timed out.
        with suppress(KafkaException), producing():
            self._producer.abort_transaction(_ATTEMPT_S)
        with suppress(KafkaException), producing():
            self._producer.purge(blocking=False)
            self._producer.poll(0)
        del self._producer  # or it would open its transaction when a broker returns

    def _send_output(self, output: Output) -> None:
        for partition, pairs in output.messages:
            self._send(partition, pairs)
        for letter in output.dead_letters:
            key, value, headers = letter.message()
            self._producer.produce(self._dead_letters_topic, value, key, headers=headers)

    def _send_changelog(self) -> None:
        store = self._mirror.store
        if store.get(CHECKPOINT_KEY) is None:
            store.put(FORMAT_KEY, store.get(FORMAT_KEY))
        self._send(self._mirror.changelog, changelog.encode(store, store.pending))

    def _send_checkpoint(self, checkpoint: Checkpoint) -> list[Any]:
        store, (topic, partition) = self._mirror.store, self._mirror.changelog
        store.put(CHECKPOINT_KEY, msgspec.json.encode(checkpoint))
        receipts: list[Any] = []
        self._producer.produce(
            topic,
            store.get(CHECKPOINT_KEY),
            changelog.WHOLE + CHECKPOINT_KEY,
            partition,
            on_delivery=lambda _error, message: receipts.append(message),
        )
        return receipts

    def _commit_in_kafka(self) -> None:
        """After an error the outcome is unknown, and only the changelog can tell."""
        while self._producer.flush(_ATTEMPT_S):
            self._on_delay(KafkaException(KafkaError(KafkaError._TIMED_OUT)))
        self._producer.commit_transaction(_ONLY_ATTEMPT_S)

    def _write_to_disk(self, position: int, write: Callable[[], None]) -> None:
        binding = self._mirror.binding
        binding.position, binding.synced_at, binding.unconfirmed = position, time.time(), True
        binding.save(self._mirror.store)
        write()

    def _send(self, to: Partition, pairs: Iterable[tuple[bytes | None, bytes | None]]) -> None:
        produce, (topic, partition) = self._producer.produce, to
        for key, value in pairs:
            produce(topic, value, key, partition)
