"""Messages that cannot be used, kept with the reason and with where they came from."""

from typing import Any, Literal

import msgspec

from stream_er.errors import InputError
from stream_er.worker.cluster import MAX_MESSAGE_BYTES

# These say which record a message of the records topic is, so they follow it here and back.
ADDRESS_HEADERS = ("source", "id", "fallback-id")
OMITTED_HEADER = "omitted-bytes"
MAX_ID_BYTES = 4096
_LONGEST_REASON = 1000

Cause = Literal["unreadable", "refused"]
Headers = list[tuple[str, Any]]


class Origin(msgspec.Struct, array_like=True):
    topic: str
    partition: int
    offset: int
    timestamp_ms: int
    key: bytes | None
    value: bytes | None
    address: dict[str, bytes]

    @classmethod
    def of(cls, message: Any) -> "Origin":
        address = {
            name: value[: MAX_ID_BYTES + 1]
            for name, value in message.headers() or ()
            if name in ADDRESS_HEADERS and value
        }
        place = (message.topic(), message.partition(), message.offset())
        return cls(*place, message.timestamp()[1], message.key(), message.value(), address)

    @classmethod
    def of_letter(cls, letter: Any) -> "Origin":
        """The message that a dead letter stands for."""
        headers = dict(letter.headers() or ())
        try:
            return msgspec.structs.replace(
                cls.of(letter),
                topic=headers["topic"].decode(),
                partition=int(headers["partition"]),
                offset=int(headers["offset"]),
                timestamp_ms=int(headers["timestamp"]),
            )
        except (KeyError, ValueError):
            raise InputError(
                f"{letter.topic()} offset {letter.offset()} is not a worker's dead letter."
            ) from None


class DeadLetter(msgspec.Struct):
    origin: Origin
    reason: str
    cause: Cause = "unreadable"

    def message(self) -> tuple[bytes | None, bytes | None, Headers]:
        origin = self.origin
        headers: Headers = [
            ("reason", self.reason[:_LONGEST_REASON].encode(errors="replace")),
            ("topic", origin.topic),
            ("partition", str(origin.partition)),
            ("offset", str(origin.offset)),
            ("timestamp", str(origin.timestamp_ms)),
            *origin.address.items(),
        ]
        size = len(origin.key or b"") + len(origin.value or b"")
        if size <= MAX_MESSAGE_BYTES:
            return origin.key, origin.value, headers
        key = origin.key if len(origin.key or b"") <= MAX_MESSAGE_BYTES else None
        return key, None, [*headers, (OMITTED_HEADER, str(size))]
