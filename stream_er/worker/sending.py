"""Sends a file's records or documents to a topic, one JSON object a message."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import orjson
from confluent_kafka import KafkaError, KafkaException

from stream_er.config import Settings
from stream_er.documents.document import id_field
from stream_er.documents.files import DocumentFile
from stream_er.errors import InputError
from stream_er.ingest.files import InputFile
from stream_er.ingest.ids import with_id
from stream_er.ingest.packing import Packer
from stream_er.records import CELL, unpack
from stream_er.worker import topics
from stream_er.worker.cluster import MAX_MESSAGE_BYTES, Cluster

_EPOCH = datetime.fromtimestamp(0, UTC)

Message = tuple[str | None, bytes | None]


def file_messages(
    file: InputFile, settings: Settings, reject: Callable[[str], None], *, allow_updates: bool
) -> Iterator[Message]:
    """Keyed by id, so that one record's changes keep their order."""
    packer = Packer(file.source, settings, allow_updates)
    id_fields = settings.for_source(file.source).id
    for chunk in file.chunks():
        try:
            packed, problems = packer.pack(chunk, file.unit, file.id_field)
        except InputError as error:
            raise InputError(f"{file}: {error}") from error
        for place, cause in problems:
            reject(f"{file.locate(place)}: {cause}")
        for row in packed.rows.to_pylist():
            record_id, fields = unpack(row[:-1], packed.fields)
            # A row number is no id here: another file's rows would replace these.
            key = record_id if packer.id_fields else None
            value = orjson.dumps(with_id(fields, id_fields, key) if key else fields)
            if len(value) + len(record_id) > MAX_MESSAGE_BYTES:
                reject(f"{file}: the record {record_id[:80]!r} is too large for a message")
            else:
                yield key, value if CELL in row else None


def document_messages(
    file: InputFile, settings: Settings, reject: Callable[[str], None]
) -> Iterator[Message]:
    settings = settings.for_source(file.source)
    file = DocumentFile(file.path, file.source, file.options)
    for place, document in file.documents(settings):
        if isinstance(document, InputError):
            reject(f"{file.where(place)}: {document}")
            continue
        row: dict[str, Any] = {id_field(settings): document.id, "text": document.text}
        if not math.isnan(document.time):
            row[settings.time or "time"] = _EPOCH + timedelta(seconds=document.time)
        if document.spans is not None:
            row["mentions"] = [{"start": start, "end": end} for start, end in document.spans]
        if len(value := orjson.dumps(row)) > MAX_MESSAGE_BYTES:
            reject(f"{file.where(place)}: the document is too large for a message")
        else:
            yield document.id, None if document.text is None else value


def send(
    cluster: Cluster,
    topic: str,
    messages: Iterable[Message],
    *,
    partitions: int,
    rate: float | None = None,
) -> int:
    """Returns how many messages the broker took. Makes the topic if there is none."""
    if not cluster.describe([topics.check_name(topic)]):
        topics.create(cluster, [topics.Wanted(topic, partitions, {})])
    failures: list[KafkaError] = []

    def note(error: KafkaError | None, _message: Any) -> None:
        if error:
            failures.append(error)

    producer = cluster.producer(on_delivery=note)
    count, started_at = 0, time.monotonic()
    for count, (key, value) in enumerate(messages, 1):
        while not _queued(producer, topic, key, value):
            producer.poll(0.1)
        if rate:
            time.sleep(max(0, started_at + count / rate - time.monotonic()))
        if failures:
            break
    producer.flush()
    if failures:
        raise KafkaException(failures[0])
    return count


def _queued(producer: Any, topic: str, key: str | None, value: bytes | None) -> bool:
    try:
        producer.produce(topic, value, key)
    except BufferError:
        return False
    return True
