"""Input messages to changes and judgements. What cannot be read becomes a dead letter."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, islice
from operator import methodcaller
from typing import Any

import msgspec

from stream_er.config import Settings
from stream_er.documents.watchlist import WATCH_SOURCE
from stream_er.errors import InputError, StreamErError
from stream_er.ingest.events import unwrap
from stream_er.ingest.judgements import ACTIONS, read_decision
from stream_er.ingest.names import check_source
from stream_er.ingest.objects import parse_json
from stream_er.ingest.row_keys import text_of_key
from stream_er.ingest.unavailable import MARK, Stored, taken_from
from stream_er.records import Feedback, Judgement, Key
from stream_er.state.store import Store
from stream_er.worker.dead_letters import ADDRESS_HEADERS, MAX_ID_BYTES, DeadLetter, Origin
from stream_er.worker.former_ids import FormerIds
from stream_er.worker.key_changes import NEW_KEY_HEADER, OLD_KEY_HEADER, key_in
from stream_er.worker.keys import Keys
from stream_er.worker.layout import Layout
from stream_er.worker.options import WorkerOptions
from stream_er.worker.payloads import KEY_STARTS, Payloads
from stream_er.worker.topics import Topics

FIELDS_TABLE = b"worker/fields/"  # SOURCE -> every field name that it has had
MAX_SOURCES = 10_000
_MAX_ID_CHARACTERS = MAX_ID_BYTES // 4
_LEAST_RUN, _LONGEST_RUN = 8, 500  # messages that are read together

# The record's id, its cells (None deletes it), its time, and the message that brought it.
Arrival = tuple[str, bytes | None, float, Any]


class PairMessage(msgspec.Struct):
    a: str
    b: str
    same: bool | None


@dataclass
class Batch:
    arrivals: dict[str, list[Arrival]] = field(default_factory=lambda: defaultdict(list))
    judgements: list[tuple[Feedback, Origin]] = field(default_factory=list)
    dead_letters: list[DeadLetter] = field(default_factory=list)
    unmatched_deletes: int = 0
    # By source, the records that are deleted because their key changed, until the new one comes.
    leaving: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))


class MessageReader:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        topics: Topics,
        options: WorkerOptions,
        ids_of: Callable[[str], Iterable[str]],
        stored: Stored = lambda _source, _id: None,
    ) -> None:
        """`ids_of` gives the ids of a source's stored records."""
        self.keys = Keys(store)
        self.payloads = Payloads(settings)
        self._store = store
        self._settings = settings
        self._topics = topics
        self._options = options
        self._layouts: dict[str, Layout] = {}
        for key, names in store.scan(FIELDS_TABLE):
            self._add_layout(key[len(FIELDS_TABLE) :].decode(), msgspec.json.decode(names))
        self._former = FormerIds(store, self.keys)
        self._former.list_once(self._layouts, ids_of, stored)

    def layout(self, source: str) -> Layout:
        if source not in self._layouts:
            if source in self._options.documents_topics or source == WATCH_SOURCE:
                raise InputError(f"the source {source!r} holds documents, and takes no records")
            if len(self._layouts) >= MAX_SOURCES:
                raise InputError(f"there are {MAX_SOURCES:,} sources already, which is the limit")
            self._store.put_json(FIELDS_TABLE + source.encode(), [])
            self._add_layout(source, [])
        return self._layouts[source]

    def read(
        self, messages: Sequence[Any], compacted: Collection[str], batch: Batch | None = None
    ) -> Batch:
        """Add to the batch, or to a new one."""
        batch = batch or Batch()
        for topic, own in groupby(messages, methodcaller("topic")):
            # A message is false if it has no value, and such a delete is no flat record.
            for _, alike in groupby(own, bool):
                while run := [*islice(alike, _LONGEST_RUN)]:
                    if not self._add_flat(batch, run, topic, topic in compacted):
                        self._add_each(batch, run, topic, topic in compacted)
        return batch

    def _add_flat(self, batch: Batch, run: list[Any], topic: str, compacted: bool) -> bool:
        """Do what `_add_each` does, if all are flat records under plain keys. Says whether so."""
        layout = self._layouts.get(topic)
        if layout is None or len(run) < _LEAST_RUN or topic in self._topics:
            return False
        keys, values = [one.key() for one in run], [one.value() for one in run]
        if None in values or any(
            len(key) > MAX_ID_BYTES or (key[0] in KEY_STARTS and self.payloads.key(key))
            for key in filter(None, keys)
        ):
            return False
        if not (columns := layout.read_flat(values)):
            return False
        ids, cells, times = columns
        if not all(ids):
            ids = [own or _id_by_place(one, compacted) for own, one in zip(ids, run, strict=True)]
        if max(map(len, ids)) > _MAX_ID_CHARACTERS:
            return False
        if self._options.kafka_time:
            times = [*map(_or_kafka_time, times, run)]
        self.keys.note_all(topic, keys, ids)
        batch.arrivals[topic] += zip(ids, cells, times, run, strict=True)
        return True

    def _add_each(self, batch: Batch, run: list[Any], topic: str, compacted: bool) -> None:
        for message in run:
            try:
                if topic == self._topics.feedback:
                    batch.judgements.append((read_feedback(message), Origin.of(message)))
                elif topic == self._topics.records:
                    self._add(batch, message, *address_of(message))
                else:
                    self._add(batch, message, topic, compacted=compacted)
            except StreamErError as error:
                batch.dead_letters.append(DeadLetter(Origin.of(message), str(error)))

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
        sent_key, value = message.key(), message.value()
        row_key = self.payloads.key(sent_key) if sent_key and sent_key[0] in KEY_STARTS else None
        key = check_key(row_key.id.encode() if row_key else sent_key)
        layout = self.layout(source)
        if value is None:
            record_id, cells, time, by_key = None, None, math.nan, True
        else:
            content = value if not value or value[0] else self._decoded(value)
            record_id, cells, time, by_key = layout.read(content, row_key or key)
        if given_id:
            record_id, by_key = given_id, False
        elif record_id is None and cells is not None:
            if compacted and row_key and row_key.schema_name is not None:
                record_id, by_key = row_key.id, True
            else:
                record_id = fallback_id or _id_by_place(message, compacted)
        if record_id and len(record_id) > _MAX_ID_CHARACTERS:
            raise InputError(f"the id is longer than {_MAX_ID_CHARACTERS} characters")
        arrivals, gone = batch.arrivals[source], None
        if row_key and not by_key and cells is not None and row_key.is_debeziums:
            # The row's id is a column outside its key, and an update can change that.
            last_id = self.keys.last_sent(source, row_key.id.encode())
            if last_id not in (None, record_id):
                arrivals.append((str(last_id), None, math.nan, message))
        if row_key and source in self._former.sources:
            kept, gone = self._former.settle(source, row_key, by_key=by_key, deleted=cells is None)
            arrivals += [(former_id, None, math.nan, message) for former_id in gone]
            record_id = kept or record_id
        if cells is None:
            named = None if by_key else record_id
            record_id = self.keys.deleted_id(source, key, named) or record_id
            if record_id is None:
                batch.unmatched_deletes += not gone
                return
            if value is not None and key_in(message, NEW_KEY_HEADER):
                batch.leaving[source].add(record_id)
        else:
            assert record_id is not None
            if self._options.kafka_time:
                time = _or_kafka_time(time, message)
            self.keys.note(source, key, record_id)
            if row_key and MARK in cells and (old_key := key_in(message, OLD_KEY_HEADER)):
                cells = taken_from(cells, old_key.id)
                batch.leaving[source].discard(old_key.id)
        arrivals.append((record_id, cells, time, message))

    def _decoded(self, value: bytes) -> Any:
        content = self.payloads.value(value)
        return None if isinstance(content, bytes) else content  # which is no record, and no JSON

    def _add_layout(self, source: str, names: list[str]) -> None:
        save = partial(self._store.put_json, FIELDS_TABLE + source.encode())
        self._layouts[source] = Layout(source, names, self._settings, save)


def check_key(key: bytes | None) -> bytes | None:
    if key is not None and len(key) > MAX_ID_BYTES:
        raise InputError(f"the message's key is longer than {MAX_ID_BYTES} bytes")
    return key


def kafka_time(message: Any) -> float:
    timestamp_ms = message.timestamp()[1]
    return timestamp_ms / 1000 if timestamp_ms > 0 else math.nan


def _or_kafka_time(time: float, message: Any) -> float:
    return kafka_time(message) if math.isnan(time) else time


def _id_by_place(message: Any, compacted: bool) -> str:
    place = message.partition(), message.offset()
    return id_of_place(*place, message.key(), message.value(), compacted)


def id_of_place(
    partition: int, offset: int, key: bytes | None, value: bytes | None, compacted: bool
) -> str:
    """The id of a record that holds none. A change event's key is its row's primary key."""
    if not key or not (compacted or _is_change_event(value or b"")):
        return f"{partition}-{offset}"
    return text_of_key(key)


def _is_change_event(value: bytes) -> bool:
    try:
        return b'"op"' in value and unwrap(parse_json(value))[1] is not None
    except InputError:
        return False


def read_feedback(message: Any) -> Feedback:
    body = {}
    with suppress(ValueError, RecursionError):  # which is reported as a wrong judgement
        body = msgspec.json.decode(message.value() or b"", type=dict)
    if "same" in body or body.keys().isdisjoint(ACTIONS):
        return read_judgement(message.value())
    return read_decision(
        body, f"{message.timestamp()[1]}.{message.partition()}.{message.offset()}".lstrip("-")
    )


def read_judgement(value: bytes | None) -> Judgement:
    try:
        feedback = msgspec.json.decode(value or b"", type=PairMessage)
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
