"""Messages that cannot be used, kept with the reason and with where they came from."""

from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from stream_er.errors import InputError
from stream_er.worker.cluster import MAX_MESSAGE_BYTES

# These say which record a message of the records topic is, so they follow it here and back.
ADDRESS_HEADERS = ("source", "id", "fallback-id")
OMITTED_HEADER = "omitted-bytes"
DOCUMENT_HEADER = "document"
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
            return replace(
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
    of_document: bool = False
    omitted_bytes: int = 0

    def abridged(self) -> "DeadLetter":
        """Small enough for a message."""
        reason = self.reason[:_LONGEST_REASON].encode(errors="replace").decode()
        key, size = self.origin.key, len(self.origin.key or b"") + len(self.origin.value or b"")
        if size <= MAX_MESSAGE_BYTES:
            return replace(self, reason=reason)
        key = key if len(key or b"") <= MAX_MESSAGE_BYTES else None
        origin = replace(self.origin, key=key, value=None)
        return replace(self, origin=origin, reason=reason, omitted_bytes=size)

    def message(self) -> tuple[bytes | None, bytes | None, Headers]:
        letter = self.abridged()
        origin = letter.origin
        headers: Headers = [
            ("reason", letter.reason),
            ("topic", origin.topic),
            ("partition", str(origin.partition)),
            ("offset", str(origin.offset)),
            ("timestamp", str(origin.timestamp_ms)),
            *origin.address.items(),
        ]
        if letter.of_document:
            headers.append((DOCUMENT_HEADER, "true"))
        if letter.omitted_bytes:
            headers.append((OMITTED_HEADER, str(letter.omitted_bytes)))
        return origin.key, origin.value, headers
