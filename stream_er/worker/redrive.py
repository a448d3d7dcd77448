"""Sends dead letters through again, each once.

They go to the worker's records or documents topic. The user's own has other readers too.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import closing, suppress
from typing import Any, NamedTuple

from confluent_kafka import TopicPartition

from stream_er.errors import InputError
from stream_er.ingest.objects import flatten, parse_json, take_id, unwrap
from stream_er.worker.cluster import REQUEST_TIMEOUT_S, Cluster, Partition
from stream_er.worker.dead_letters import DOCUMENT_HEADER, OMITTED_HEADER, Origin
from stream_er.worker.messages import id_of_place, read_judgement
from stream_er.worker.reading import partitions_of, read
from stream_er.worker.topics import Topics

_COMMIT_TIMEOUT_S = 60


class Outcome(NamedTuple):
    sent: int
    superseded: int  # a later message changed the same record, and must not be undone
    too_large: int


def redrive(cluster: Cluster, topics: Topics, id_field: str | None) -> Outcome:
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
            current = _Subjects(topics, id_field, compacted).current(cluster, origins, existing)
            of_documents = {
                origin.topic
                for origin, letter in zip(origins, whole, strict=True)
                if DOCUMENT_HEADER in dict(letter.headers())
            }
            producer.begin_transaction()
            for origin in current:
                inlet = topics.documents if origin.topic in of_documents else topics.records
                topic = origin.topic if origin.topic in topics else inlet
                _send(producer, topic, origin, origin.topic in compacted)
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


def _send(producer: Any, topic: str, origin: Origin, compacted: bool) -> None:
    headers = dict(origin.address)
    if topic != origin.topic:
        place_id = id_of_place(origin.partition, origin.offset, origin.key, origin.value, compacted)
        headers = {"source": origin.topic.encode(), "fallback-id": place_id.encode()}
    producer.produce(
        topic, origin.value, origin.key, headers=headers, timestamp=max(0, origin.timestamp_ms)
    )


class _Subjects(NamedTuple):
    """Tells which record or pair a message is about, as far as it can be read."""

    topics: Topics
    id_field: str | None
    compacted: Collection[str]

    def current(
        self, cluster: Cluster, origins: Sequence[Origin], existing: Collection[str]
    ) -> list[Origin]:
        """Those that no later message of their partition has replaced."""
        first: dict[Partition, int] = {}
        for origin in origins:
            if origin.topic in existing:
                place = origin.topic, origin.partition
                first[place] = min(origin.offset, first.get(place, origin.offset))
        subjects = [{*self._of(origin), _key_subject(origin)} for origin in origins]
        latest = {subject: -1 for each in subjects for subject in each}
        starts = {p: max(start, first[p]) for p, start in cluster.start_offsets(first).items()}
        for messages in read(cluster, starts, cluster.end_offsets(first)):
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
        if origin.key and (origin.value is None or origin.topic in self.compacted):
            subjects.append(_key_subject(origin))
        with suppress(InputError):
            if origin.topic == self.topics.feedback:
                subjects.append((*place, frozenset(read_judgement(origin.value)[:2])))
            elif origin.topic == self.topics.records and "id" in origin.address:
                subjects.append((*place, "id", origin.address["id"]))
            elif record_id := self._id_in(origin.value or b""):
                subjects.append((*place, "id", record_id.encode()))
        return subjects

    def _id_in(self, value: bytes) -> str | None:
        return take_id(flatten(unwrap(parse_json(value))[0]), self.id_field)


def _key_subject(origin: Origin) -> tuple[Any, ...]:
    return origin.topic, origin.partition, origin.address.get("source"), "key", origin.key
