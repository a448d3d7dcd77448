"""Finds the mentions of documents. Every worker does so, for its share of the partitions.

This needs no state and is safe to repeat, so a plain consumer group spreads it. An offset is
committed only once the broker has the document's message, and the shard's owner drops repeats.
"""

import logging
import math
from contextlib import closing, suppress
from queue import SimpleQueue
from typing import Any, NamedTuple

from confluent_kafka import KafkaError, KafkaException, TopicPartition

from stream_er.config import Settings
from stream_er.documents.document import parse_document, read_document
from stream_er.documents.extraction import Finder, extract
from stream_er.documents.mentions import Mentions
from stream_er.errors import InputError, StreamErError
from stream_er.worker import routed
from stream_er.worker.client_settings import GROUP_DEFAULTS
from stream_er.worker.cluster import MAX_MESSAGE_BYTES, REQUEST_TIMEOUT_S
from stream_er.worker.dead_letters import DeadLetter, Origin
from stream_er.worker.errors import RefusalError, producing
from stream_er.worker.extracted import Extracted
from stream_er.worker.group_positions import GroupPositions
from stream_er.worker.messages import address_of, check_key, id_of_place, kafka_time
from stream_er.worker.payloads import Payloads, is_framed
from stream_er.worker.replica import Surroundings

LABEL = "documents"  # in place of a shard, in the metrics
_BATCH_DOCUMENTS = 500
_RETRY_AFTER_S = 2.0
_OFFSET_BITS = 40
# The owner drops an offset below the highest that it has seen, so none may be skipped.
_NO_GAPS = {"enable.gapless.guarantee": True, "message.timeout.ms": 0}

log = logging.getLogger(__name__)


class _Topic(NamedTuple):
    id: str
    compacted: bool


class Batch(NamedTuple):
    documents: list[tuple[Any, _Topic]]
    next_offsets: list[TopicPartition]


class Extractor:
    """`fetch` and `forward` may run at the same time, each in one thread."""

    def __init__(
        self, surroundings: Surroundings, settings: Settings, finder: Finder | None
    ) -> None:
        self._with, self._settings, self._finder = surroundings, settings, finder
        self._payloads = Payloads(settings)  # a wrong setting shows here, before anything starts
        self._topics: dict[str, _Topic] = {}
        self._delivered: SimpleQueue[list[TopicPartition]] = SimpleQueue()
        self._failures: list[KafkaError] = []
        self._consumer: Any = None
        self._producer: Any = None

    def fetch(self) -> Batch | None:
        """The next documents of this worker's partitions, or none after a short wait."""
        try:
            self._consumer = self._consumer or self._subscribe()
            self._acknowledge()
            events = self._consumer.consume(1, 0.1)
            events += self._consumer.consume(_BATCH_DOCUMENTS - 1, 0) if events else []
            self._show_lag()
            return self._batch([event for event in events if self._is_progress(event)])
        except KafkaException as error:
            log.warning("cannot read documents", extra={"detail": self._with.cluster.why(error)})
            self.leave()  # and read again from the committed offsets
            self._with.stopping.wait(_RETRY_AFTER_S)
            return None

    def forward(self, batch: Batch) -> None:
        """Send each document's mentions to the shard's owner, and wait until the broker has all."""
        while stall := self._payloads.fetch_schemas(message for message, _ in batch.documents):
            log.error("stalled", extra={"shard": LABEL, **stall._asdict()})
            if self._with.stopping.wait(_RETRY_AFTER_S):
                break
        if self._with.stopping.is_set():
            return
        self._producer = self._producer or self._with.cluster.producer(
            **_NO_GAPS, **{"queue.buffering.max.kbytes": 2**31 - 1}, on_delivery=self._note
        )
        try:
            with producing():
                for message, topic in batch.documents:
                    mentions, value = self._encode(message, topic)
                    self._producer.produce(self._with.topics.mentions, value, b"%d" % mentions, 0)
                while self._producer.flush(0.5):
                    if self._with.stopping.is_set():
                        return
            for failure in self._failures:
                raise KafkaException(failure)
        except KafkaException as error:
            why = self._with.cluster.why(error)
            raise RefusalError(f"cannot write to {self._with.topics.mentions}: {why}") from None
        self._delivered.put(batch.next_offsets)
        self._with.metrics.messages.labels(LABEL).inc(len(batch.documents))

    def leave(self) -> None:
        if self._consumer is None:
            return
        with suppress(KafkaException), closing(self._consumer):
            self._acknowledge()
        self._consumer = None

    def _subscribe(self) -> Any:
        options, topics = self._with.options, self._with.topics
        defaults = {**GROUP_DEFAULTS, "topic.metadata.refresh.interval.ms": 2000}  # new topics
        reset = {"auto.offset.reset": "earliest"} if options.skip_expired else {}
        consumer = self._with.cluster.consumer(topics.documents, defaults, **reset)
        self._positions = positions = GroupPositions(
            self._with.cluster, topics.documents, accept_loss=options.skip_expired
        )
        inputs = [*options.documents_topics, topics.documents]
        consumer.subscribe(inputs, self._on_assign, lambda _, gone: positions.give_up(gone))
        return consumer

    def _on_assign(self, consumer: Any, partitions: list[TopicPartition]) -> None:
        if not partitions:
            return
        cluster = self._with.cluster
        for name, facts in cluster.describe({p.topic for p in partitions}).items():
            self._topics[name] = _Topic(facts.id, cluster.is_compacted(name))
        known = [p for p in partitions if p.topic in self._topics]
        committed = consumer.committed(known, REQUEST_TIMEOUT_S)
        consumer.incremental_assign(self._positions.resume(committed))

    def _acknowledge(self) -> None:
        while not self._delivered.empty():
            self._consumer.commit(offsets=self._delivered.get(), asynchronous=True)

    def _show_lag(self) -> None:
        lag = dict.fromkeys(self._with.options.documents_topics, 0)
        for at in self._consumer.position(self._consumer.assignment()):
            if at.topic in lag and at.offset >= 0:
                end = self._consumer.get_watermark_offsets(at, cached=True)[1]
                lag[at.topic] += max(0, end - at.offset)
        for topic, messages in lag.items():
            self._with.metrics.lag.labels(LABEL, topic).set(messages)

    def _batch(self, events: list[Any]) -> Batch | None:
        offsets = self._positions.advance(events)
        documents = [(e, self._topics[e.topic()]) for e in events if not e.error()]
        return Batch(documents, offsets) if offsets else None

    def _is_progress(self, event: Any) -> bool:
        if (error := event.error()) is None or error.code() == KafkaError._PARTITION_EOF:
            return True
        if error.code() == KafkaError._AUTO_OFFSET_RESET:
            raise RefusalError(
                f"documents of {event.topic()} partition {event.partition()} expired unread, or "
                "were lost. Send them again if you can, then start with --skip-expired."
            )
        if error.code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
            raise KafkaException(error)
        log.warning("waiting for an input topic", extra={"topic": event.topic()})
        return False

    def _note(self, error: KafkaError | None, _message: Any) -> None:
        if error:
            self._failures.append(error)

    def _encode(self, message: Any, topic: _Topic) -> tuple[int, bytes]:
        """The number of mentions, and the message for the owner."""

        def encode(source: str, key: bytes | None, content: Any) -> bytes:
            # A partition that loses writes uses their offsets again, in a later epoch.
            order = ((message.leader_epoch() or 0) << _OFFSET_BITS) + message.offset()
            place = f"{topic.id}/{message.partition()}", order, message.timestamp()[1]
            return routed.encode(Extracted(*place, source, key, content))

        try:
            source, found = self._read(message, topic)
            value = encode(source, message.key(), found)
            if found and len(value) > MAX_MESSAGE_BYTES:  # then the owner makes the rows
                value = encode(source, message.key(), found._replace(rows=b""))
            if len(value) > MAX_MESSAGE_BYTES:
                raise InputError(f"the document is over {MAX_MESSAGE_BYTES:,} bytes. Split it")
            return max(1, len(found.document.spans or ()) if found else 0), value
        except StreamErError as error:
            letter = DeadLetter(Origin.of(message), str(error), of_document=True)
            return 1, encode("", None, letter.abridged())

    def _read(self, message: Any, topic: _Topic) -> tuple[str, Mentions | None]:
        source, key, value = message.topic(), check_key(message.key()), message.value()
        own_id = id_of_place(message.partition(), message.offset(), key, value, topic.compacted)
        if source == self._with.topics.documents:
            source, _, own_id = address_of(message)
            if source not in self._with.options.documents_topics:
                raise InputError(f"the source {source!r} is no --documents-topic")
        if value is None:
            return source, None
        settings = self._settings.for_source(source)
        if is_framed(value):
            document = read_document(self._payloads.value(value), settings, own_id)
        else:
            document = parse_document(value, settings, own_id)
        if self._with.options.kafka_time and math.isnan(document.time):
            document = document._replace(time=kafka_time(message))
        return source, extract(document, self._finder)
