"""Sends dead letters through again, each once.

They go to the worker's records or documents topic. The user's own has other readers too.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from confluent_kafka import TopicPartition

from stream_er.config import Settings
from stream_er.errors import InputError
from stream_er.ingest.changes import read_keyed
from stream_er.ingest.ids import has_own_id
from stream_er.ingest.row_keys import RowKey, text_of_key
from stream_er.worker.cluster import REQUEST_TIMEOUT_S, Cluster, Partition
from stream_er.worker.dead_letters import DOCUMENT_HEADER, OMITTED_HEADER, Origin
from stream_er.worker.messages import id_of_place, read_judgement
from stream_er.worker.payloads import Payloads, is_framed
from stream_er.worker.reading import partitions_of, read
from stream_er.worker.topics import Topics

_COMMIT_TIMEOUT_S = 60


class Outcome(NamedTuple):
    sent: int
    superseded: int  # a later message changed the same record, and must not be undone
    too_large: int


def redrive(cluster: Cluster, topics: Topics, settings: Settings) -> Outcome:
    payloads = Payloads(settings)
    partitions = partitions_of(cluster, topics.dead_letters)
    group = f"{topics.dead_letters}.redrive"
    producer = cluster.producer(**{"transactional.id": group})
    producer.init_transactions(_COMMIT_TIMEOUT_S)  # settles an interrupted run's offsets
    counts = Counter(dict.fromkeys(Outcome._fields, 0))
    with closing(cluster.consumer(group)) as consumer:
        done = consumer.committed([TopicPartition(*p) for p in partitions], REQUEST_TIMEOUT_S)
        oldest = cluster.start_offsets(partitions)
        starts = {p: max(oldest[p], at.offset) for p, at in zip(partitions, done, strict=True)}
        for letters in filter(None, read(cluster, starts, cluster.end_offsets(partitions))):
            whole = [m for m in letters if OMITTED_HEADER not in dict(m.headers() or ())]
            origins = [Origin.of_letter(letter) for letter in whole]
            existing = cluster.describe({topics.records, *(origin.topic for origin in origins)})
            compacted = set(filter(cluster.is_compacted, existing))
            subjects = _Subjects(topics, settings, payloads, compacted)
            current = subjects.current(cluster, origins, existing, group)
            of_documents = {
                origin.topic
                for origin, letter in zip(origins, whole, strict=True)
                if DOCUMENT_HEADER in dict(letter.headers())
            }
            producer.begin_transaction()
            for origin in current:
                inlet = topics.documents if origin.topic in of_documents else topics.records
                topic = origin.topic if origin.topic in topics else inlet
                _send(producer, topic, origin, subjects.fallback_id(origin))
            last = {letter.partition(): letter.offset() for letter in letters}
            producer.send_offsets_to_transaction(
                [TopicPartition(topics.dead_letters, n, offset + 1) for n, offset in last.items()],
                consumer.consumer_group_metadata(),
                _COMMIT_TIMEOUT_S,
            )
            producer.commit_transaction(_COMMIT_TIMEOUT_S)
            counts.update(
                sent=len(current),
                superseded=len(whole) - len(current),
                too_large=len(letters) - len(whole),
            )
    return Outcome(**counts)


def _send(producer: Any, topic: str, origin: Origin, fallback_id: str) -> None:
    headers = dict(origin.address)
    if topic != origin.topic:
        headers = {"source": origin.topic.encode(), "fallback-id": fallback_id.encode()}
    producer.produce(
        topic, origin.value, origin.key, headers=headers, timestamp=max(0, origin.timestamp_ms)
    )


class _Subjects(NamedTuple):
    """Tells which record or pair a message is about, as far as it can be read."""

    topics: Topics
    settings: Settings
    payloads: Payloads
    compacted: Collection[str]

    def current(
        self, cluster: Cluster, origins: Sequence[Origin], existing: Collection[str], group: str
    ) -> list[Origin]:
        """Those that no later message of their partition has replaced."""
        first: dict[Partition, int] = {}
        for origin in origins:
            if origin.topic in existing:
                place = origin.topic, origin.partition
                first[place] = min(origin.offset, first.get(place, origin.offset))
        subjects = [{*self._of(origin), self._key_subject(origin)} for origin in origins]
        latest = {subject: -1 for each in subjects for subject in each}
        starts = {p: max(start, first[p]) for p, start in cluster.start_offsets(first).items()}
        for messages in read(cluster, starts, cluster.end_offsets(first), group):
            for later in map(Origin.of, messages):
                latest.update(dict.fromkeys(latest.keys() & self._of(later), later.offset))
        return [
            origin
            for origin, each in zip(origins, subjects, strict=True)
            if all(latest[subject] <= origin.offset for subject in each)
        ]

    def _of(self, origin: Origin) -> list[tuple[Any, ...]]:
        place = (origin.topic, origin.partition, origin.address.get("source"))
        subjects: list[tuple[Any, ...]] = []
        is_of_key = origin.value is None or origin.topic in self.compacted
        try:
            if origin.topic == self.topics.feedback:
                subjects.append((*place, frozenset(read_judgement(origin.value)[:2])))
            elif origin.topic == self.topics.records and "id" in origin.address:
                subjects.append((*place, "id", origin.address["id"]))
            elif record_id := self._id_in(origin):
                subjects.append((*place, "id", record_id.encode()))
        except InputError:
            # With no registry to read it, only its key can say what it replaces.
            is_of_key |= is_framed(origin.value or b"")
        return [*subjects, self._key_subject(origin)] if origin.key and is_of_key else subjects

    def fallback_id(self, origin: Origin) -> str:
        """The id that the record gets in its own topic, if it holds none."""
        compacted, key = origin.topic in self.compacted, self.payloads.key(origin.key)
        if compacted and key and key.schema_name is not None:
            return key.id
        return id_of_place(origin.partition, origin.offset, origin.key, origin.value, compacted)

    def _id_in(self, origin: Origin) -> str | None:
        source = origin.address.get("source", origin.topic.encode()).decode(errors="replace")
        key = None
        if origin.key and not has_own_id(self.settings, source):
            key = self.payloads.key(origin.key) or RowKey(text_of_key(origin.key), {})
        value = self.payloads.value(origin.value or b"")
        return read_keyed(value, key, self.settings.for_source(source).id, None, None)[0].id

    def _key_subject(self, origin: Origin) -> tuple[Any, ...]:
        key = self.payloads.key(origin.key)
        place = origin.topic, origin.partition, origin.address.get("source")
        return *place, "key", key.id if key else origin.key
