"""A store's writes as messages of a compacted partition, and back.

A key begins with the format's version. `1:KEY` holds a whole value. A value too large for one
message goes in parts, under `1+`, the part's number, the number of parts, and KEY.
"""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from confluent_kafka import OFFSET_BEGINNING, KafkaError, KafkaException, TopicPartition

from stream_er.state.store import Store
from stream_er.worker import reading
from stream_er.worker.checkpoint import CHECKPOINT_KEY, PARTS_KEY
from stream_er.worker.cluster import MAX_MESSAGE_BYTES, Cluster, Partition
from stream_er.worker.errors import RefusalError

WHOLE, PART = b"1:", b"1+"
PART_BYTES = MAX_MESSAGE_BYTES - 50_000  # leaves room for the key
_PART_NUMBERS = struct.Struct(">II")
_WAIT_S = 0.1

Pair = tuple[bytes, bytes | None]


def encode(store: Store, entries: dict[bytes, bytes | None]) -> list[Pair]:
    """The messages for these writes. May add a write of its own to the store."""
    before = msgspec.msgpack.decode(store.get(PARTS_KEY) or b"\x80", type=dict[bytes, int])
    large = {key: value for key, value in entries.items() if value and len(value) > PART_BYTES}
    after = {key: count for key, count in before.items() if key not in entries}
    after |= {key: -(-len(value) // PART_BYTES) for key, value in large.items()}
    # A large value's own key gets a tombstone, which must come before its parts.
    messages = [(WHOLE + key, None if key in large else value) for key, value in entries.items()]
    for key, count in before.items():
        if after.get(key) != count:
            messages += [(_part_key(key, n, count), None) for n in range(count)]
    for key, value in large.items():
        messages += [
            (_part_key(key, n, after[key]), value[n * PART_BYTES : (n + 1) * PART_BYTES])
            for n in range(after[key])
        ]
    if after != before:
        store.put(PARTS_KEY, msgspec.msgpack.encode(after))
        messages.append((WHOLE + PARTS_KEY, store.get(PARTS_KEY)))
    return messages


def _part_key(key: bytes, number: int, count: int) -> bytes:
    return PART + _PART_NUMBERS.pack(number, count) + key


class Stretch(NamedTuple):
    entries: dict[bytes, bytes | None]
    size_bytes: int
    position: int  # where to go on reading, so that no value is cut
    reached_end: bool


class ChangelogReader:
    def __init__(self, cluster: Cluster, partition: Partition, position: int) -> None:
        self._partition = partition
        self._position = position
        self._parts: list[bytes] = []
        self._parts_of = b""  # the count and key that the parts belong to
        self._consumer = cluster.consumer(partition[0], {"max.partition.fetch.bytes": 8 << 20})
        self._consumer.assign([TopicPartition(*partition, position or OFFSET_BEGINNING)])
        self._events: Iterator[Any] = iter(())
        self._quiet_s = 0.0

    def read(self, end: int) -> Stretch:
        """Some more entries. It stops between two transactions once `end` is reached."""
        entries: dict[bytes, bytes | None] = {}
        size = 0
        for event in self._events:
            if error := event.error():
                self._check(error)
                self._position = event.offset()
                if self._position >= end:
                    return Stretch(entries, size, self._position, True)
                continue
            key, value = event.key() or b"", event.value()
            size += len(key) + len(value or b"")
            if key.startswith(WHOLE):
                key = key[len(WHOLE) :]
            elif joined := self._join(key, value):
                key, value = joined
            else:
                continue
            entries[key] = value
            self._position = event.offset() + 1
            if key == CHECKPOINT_KEY and self._position >= end:
                return Stretch(entries, size, self._position, True)
        waited = self._consumer.consume(1, _WAIT_S)
        self._quiet_s = 0.0 if waited else self._quiet_s + _WAIT_S
        if self._quiet_s > reading.LONGEST_SILENCE_S:
            raise reading.silence(self._partition)
        self._events = iter(waited + self._consumer.consume(20_000, 0))
        return Stretch(entries, size, self._position, False)

    def close(self) -> None:
        self._consumer.close()

    def _join(self, key: bytes, value: bytes | None) -> tuple[bytes, bytes] | None:
        if not key.startswith(PART):
            raise RefusalError(
                f"the topic {self._partition[0]} holds a changelog of a format that this "
                "stream-er does not read. Use the stream-er that wrote it, or another --name."
            )
        number, count = _PART_NUMBERS.unpack_from(key, len(PART))
        parts_of = key[len(PART) + _PART_NUMBERS.size // 2 :]
        if number == 0:
            self._parts, self._parts_of = [], parts_of
        # Compaction can take some parts of an old value. Then a newer value is still to come.
        if value is None or (number, parts_of) != (len(self._parts), self._parts_of):
            return None
        self._parts.append(value)
        if len(self._parts) < count:
            return None
        whole, self._parts = b"".join(self._parts), []
        return key[len(PART) + _PART_NUMBERS.size :], whole

    def _check(self, error: KafkaError) -> None:
        if error.code() == KafkaError._AUTO_OFFSET_RESET:
            raise RefusalError(
                f"the topic {self._partition[0]} has no offset {self._position}, which this state "
                "has read. Kafka has lost messages; `stream-er restore --detach` starts anew."
            )
        if error.code() != KafkaError._PARTITION_EOF:
            raise KafkaException(error)
