"""Input messages to changes and judgements. What cannot be read becomes a dead letter."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import msgspec

from stream_er.config import Settings
from stream_er.documents.watching import WATCH_SOURCE
from stream_er.errors import InputError, StreamErError
from stream_er.ingest.names import check_source
from stream_er.ingest.objects import parse_json, unwrap
from stream_er.records import Judgement, Key
from stream_er.state.store import Store
from stream_er.worker.dead_letters import ADDRESS_HEADERS, MAX_ID_BYTES, DeadLetter, Origin
from stream_er.worker.keys import Keys
from stream_er.worker.layout import Layout
from stream_er.worker.options import WorkerOptions
from stream_er.worker.topics import Topics

FIELDS_TABLE = b"worker/fields/"  # SOURCE -> every field name that it has had
MAX_SOURCES = 10_000
_MAX_ID_CHARACTERS = MAX_ID_BYTES // 4

# The record's id, its cells (None deletes it), its time, and the message that brought it.
Arrival = tuple[str, bytes | None, float, Any]


class Feedback(msgspec.Struct):
    a: str
    b: str
    same: bool | None


@dataclass
class Batch:
    arrivals: dict[str, list[Arrival]] = field(default_factory=lambda: defaultdict(list))
    judgements: list[tuple[Any, Origin]] = field(default_factory=list)
    dead_letters: list[DeadLetter] = field(default_factory=list)
    unmatched_deletes: int = 0


class MessageReader:
    def __init__(
        self, store: Store, settings: Settings, topics: Topics, options: WorkerOptions
    ) -> None:
        self.keys = Keys(store)
        self._store = store
        self._settings = settings
        self._topics = topics
        self._options = options
        self._layouts: dict[str, Layout] = {}
        for key, names in store.scan(FIELDS_TABLE):
            self._add_layout(key[len(FIELDS_TABLE) :].decode(), msgspec.json.decode(names))

    def layout(self, source: str) -> Layout:
        if source not in self._layouts:
            if source in self._options.documents_topics or source == WATCH_SOURCE:
                raise InputError(f"the source {source!r} holds documents, and takes no records")
            if len(self._layouts) >= MAX_SOURCES:
                raise InputError(f"there are {MAX_SOURCES:,} sources already, which is the limit")
            self._store.put_json(FIELDS_TABLE + source.encode(), [])
            self._add_layout(source, [])
        return self._layouts[source]

    def read(self, messages: Sequence[Any], compacted: Collection[str]) -> Batch:
        batch = Batch()
        for message in messages:
            topic = message.topic()
            try:
                if topic == self._topics.feedback:
                    batch.judgements.append((read_judgement(message.value()), Origin.of(message)))
                elif topic == self._topics.records:
                    self._add(batch, message, *address_of(message))
                else:
                    self._add(batch, message, topic, compacted=topic in compacted)
            except StreamErError as error:
                batch.dead_letters.append(DeadLetter(Origin.of(message), str(error)))
        return batch

    def _add(
        self,
        batch: Batch,
        message: Any,
        source: str,
        given_id: str | None = None,
        fallback_id: str | None = None,
        *,
        compacted: bool = False,
    ) -> None:
        key, value = check_key(message.key()), message.value()
        layout = self.layout(source)
        record_id, cells, time = (None, None, math.nan) if value is None else layout.read(value)
        record_id = given_id or record_id
        if cells is None:
            record_id = self.keys.deleted_id(source, key, record_id)
            if record_id is None:
                batch.unmatched_deletes += 1
                return
        elif record_id is None:
            place = message.partition(), message.offset()
            record_id = fallback_id or id_of_place(*place, key, value, compacted)
        if len(record_id) > _MAX_ID_CHARACTERS:
            raise InputError(f"the id is longer than {_MAX_ID_CHARACTERS} characters")
        if cells is not None:
            if self._options.kafka_time and math.isnan(time):
                time = kafka_time(message)
            self.keys.note(source, key, record_id)
        batch.arrivals[source].append((record_id, cells, time, message))

    def _add_layout(self, source: str, names: list[str]) -> None:
        save = partial(self._store.put_json, FIELDS_TABLE + source.encode())
        self._layouts[source] = Layout(names, self._settings, save)


def check_key(key: bytes | None) -> bytes | None:
    if key is not None and len(key) > MAX_ID_BYTES:
        raise InputError(f"the message's key is longer than {MAX_ID_BYTES} bytes")
    return key


def kafka_time(message: Any) -> float:
    timestamp_ms = message.timestamp()[1]
    return timestamp_ms / 1000 if timestamp_ms > 0 else math.nan


def id_of_place(
    partition: int, offset: int, key: bytes | None, value: bytes | None, compacted: bool
) -> str:
    """The id of a record that holds none. A change event's key is its row's primary key."""
    if not key or not (compacted or _is_change_event(value or b"")):
        return f"{partition}-{offset}"
    try:
        return key.decode()
    except UnicodeDecodeError:
        return f"0x{key.hex()}"


def _is_change_event(value: bytes) -> bool:
    try:
        return b'"op"' in value and unwrap(parse_json(value))[1] is not None
    except InputError:
        return False


def read_judgement(value: bytes | None) -> Judgement:
    try:
        feedback = msgspec.json.decode(value or b"", type=Feedback)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f'feedback must be {{"a": "SOURCE/ID", "b": "SOURCE/ID", "same": true}}: {error}'
        ) from None
    a, b = Key.parse(feedback.a), Key.parse(feedback.b)
    if not all((*a, *b)) or len(value or b"") > 16 * MAX_ID_BYTES:
        raise InputError("feedback must name each record as SOURCE/ID")
    return Judgement(a, b, feedback.same)


def address_of(message: Any) -> tuple[str, str | None, str]:
    """The source, id and fallback id that a message of an own topic has in its headers."""
    headers = dict(message.headers() or ())
    source, given_id, fallback_id = (_header(headers, name) for name in ADDRESS_HEADERS)
    if not source:
        raise InputError("a message of this topic needs a header named 'source'")
    # The topic's name keeps this id apart from those that the source's own topic gives.
    place = f"{message.topic()}-{message.partition()}-{message.offset()}"
    return check_source(source), given_id or None, fallback_id or place


def _header(headers: dict[str, bytes | None], name: str) -> str:
    value = headers.get(name) or b""
    if len(value) > MAX_ID_BYTES:
        raise InputError(f"the header {name!r} is longer than {MAX_ID_BYTES} bytes")
    try:
        return value.decode()
    except UnicodeDecodeError:
        raise InputError(f"the header {name!r} is not UTF-8") from None
