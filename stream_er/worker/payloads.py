"""The bytes of keys and values to objects: JSON, or whatever a Schema Registry describes."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from stream_er.config import Settings
from stream_er.errors import InputError, SettingsError
from stream_er.ingest import limits
from stream_er.ingest.objects import parse_record
from stream_er.ingest.row_keys import RowKey, key_of, parse_key
from stream_er.worker.client_settings import settings_from_environment
from stream_er.worker.errors import UnavailableError
from stream_er.worker.resources import Stall

if TYPE_CHECKING:
    from stream_er.worker.registry.schemas import Decoder

ENVIRONMENT_PREFIX = "STREAM_ER_SCHEMA_REGISTRY_"
KEY_STARTS = frozenset(b"\0{S")  # the first bytes of the keys that may be more than text
_FRAME_BYTES = 5
# Schema ids begin at 1, so a small number that is sent as a key is no frame.
_FIRST_FRAME, _PAST_FRAMES = b"\0\0\0\0\1", b"\1"
_NO_REGISTRY = (
    "the message is in Confluent's framing, as Avro, Protobuf or JSON Schema. "
    "Start the worker with --schema-registry URL, and then run `stream-er redrive`"
)


def is_framed(data: bytes) -> bool:
    return _FIRST_FRAME <= data < _PAST_FRAMES and len(data) >= _FRAME_BYTES


class Payloads:
    def __init__(self, settings: Settings) -> None:
        self._schemas = None
        self._decoders: dict[bytes, Decoder] = {}  # by frame
        self._unusable: dict[bytes, str] = {}  # why, until the next batch asks again
        given = {**settings.schema_registry, **settings_from_environment(ENVIRONMENT_PREFIX)}
        if "url" in given:
            from stream_er.worker.registry.schemas import Schemas  # slow to import

            self._schemas = Schemas(given)
        elif settings.schema_registry:
            raise SettingsError("the schema_registry settings need --schema-registry URL")

    def fetch_schemas(self, messages: Iterable[Any]) -> Stall | None:
        """Call it before a batch, so that a registry's outage cannot strike half-way through."""
        if self._schemas is None:
            return None
        self._unusable.clear()
        frames = {(data or b"")[:_FRAME_BYTES] for m in messages for data in (m.key(), m.value())}
        try:
            for frame in filter(is_framed, frames):
                with suppress(InputError):
                    self._decoder(frame)
        except UnavailableError as error:
            return Stall("registry", str(error))
        return None

    def value(self, data: bytes) -> Any:
        return self._decode(data)[0] if is_framed(data) else parse_record(data)

    def key(self, data: bytes | None) -> RowKey | None:
        """None for plain text, and for bytes that only look like a frame."""
        if not data or len(data) > limits.MAX_RECORD_BYTES:
            return None
        if data[0]:
            return parse_key(data)
        with suppress(InputError):
            return key_of(*self._decode(data)) if is_framed(data) else None
        return None

    def _decode(self, data: bytes) -> tuple[Any, str]:
        frame = data[:_FRAME_BYTES]
        decode, connect_name = self._decoders.get(frame) or self._decoder(frame)
        if len(data) > limits.MAX_RECORD_BYTES:
            raise InputError(limits.TOO_LARGE)
        try:
            return decode(data[_FRAME_BYTES:]), connect_name
        except Exception as error:  # each library has errors of its own
            raise InputError(f"the message does not fit {_named(frame)}: {error!r}") from None

    def _decoder(self, frame: bytes) -> "Decoder":
        if self._schemas is None:
            raise InputError(_NO_REGISTRY)
        if frame not in self._decoders and frame not in self._unusable:
            try:
                self._decoders[frame] = self._schemas.decoder(int.from_bytes(frame))
            except InputError as error:
                self._unusable[frame] = f"the message needs {_named(frame)}, and {error}"
        if frame in self._unusable:
            raise InputError(self._unusable[frame])
        return self._decoders[frame]


def _named(frame: bytes) -> str:
    return f"the schema {int.from_bytes(frame)}"
