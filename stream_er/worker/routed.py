"""What the router sends to the shards. Records travel packed, so they are parsed only once."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from stream_er.records import Feedback, Fields, Rows
from stream_er.worker.dead_letters import Origin
from stream_er.worker.errors import RefusalError

MAX_BLOCK_ROWS = 500
MAX_EXPIRY_IDS = 100  # so many of the longest fit in a message twice


class Block(msgspec.Struct, tag="block-1"):
    source: str
    fields: tuple[str, ...]
    data: bytes
    times: list[float] | None
    timestamps_ms: list[int]

    def rows(self) -> Rows:
        times = None if self.times is None else np.array(self.times, np.float64)
        return Rows(self.source, self.fields, self.data, times)


class Departure(msgspec.Struct, tag="departure-1"):
    """The shard deletes these records, and sends this message back to say that it has."""

    source: str
    ids: list[str]
    # Not None for one record that moves with unavailable values. The answer has its last fields.
    fields: Fields | None = None


class Expiry(msgspec.Struct, tag="expiry-1"):
    """A shard has deleted these by `retention`. The router then asks if that still holds."""

    source: str
    ids: list[str]
    shard: int
    question: int | None = None
    held: list[str] = []  # in the answer


class Verdict(msgspec.Struct, tag="verdict-1"):
    judgement: Feedback
    origin: Origin


Routed = Block | Departure | Expiry | Verdict
encode = msgspec.msgpack.Encoder().encode
_decoder: msgspec.msgpack.Decoder[Routed] = msgspec.msgpack.Decoder(Routed)


def decode(message: Any, decoder: msgspec.msgpack.Decoder[Any] = _decoder) -> Any:
    """A message of a topic that only workers write to."""
    try:
        return decoder.decode(message.value() or b"")
    except ValueError:
        raise RefusalError(
            f"the topic {message.topic()} holds a message that this stream-er did not write. "
            "Use the stream-er that wrote it, or another --name."
        ) from None


def slices(items: Sequence[object], most: int) -> Iterator[slice]:
    return (slice(start, start + most) for start in range(0, len(items), most))
