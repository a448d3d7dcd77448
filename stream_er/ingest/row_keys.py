"""A message's key as the primary key of a row, whatever schema and converter it was sent with."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from stream_er.errors import InputError
from stream_er.ingest.ids import join_id
from stream_er.ingest.logical_types import is_enveloped, payload_of
from stream_er.ingest.mongodb import parse_extended
from stream_er.ingest.objects import as_text, flatten, parse_json

_STRING_CONVERTER = b"Struct{"  # as in Struct{tenant=a,id=1}


class RowKey(NamedTuple):
    id: str
    fields: dict[str, str]  # none if the key is a single value
    schema_name: str | None = None  # None if it came with no schema

    @property
    def is_debeziums(self) -> bool:
        return (self.schema_name or "").endswith(".Key")


def parse_key(data: bytes) -> RowKey | None:
    """None for a key that is plain text or bytes."""
    if not data.startswith((b"{", _STRING_CONVERTER)):
        return None
    with suppress(InputError, UnicodeDecodeError):
        if data.startswith(b"{"):
            return key_of(parse_json(data))
        if data.endswith(b"}"):
            _, *parts = re.split(r"[{,](\w+)=", data[:-1].decode())
            return key_of(dict(zip(parts[::2], parts[1::2], strict=True)))
    return None


def text_of_key(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return f"0x{data.hex()}"


def key_of(value: Any, schema_name: str | None = None) -> RowKey | None:
    if is_enveloped(value):
        schema = value["schema"]
        schema_name = str(schema.get("name", "")) if isinstance(schema, dict) else ""
        value = payload_of(value)
    if not isinstance(value, dict):
        text = _text(value)
        return RowKey(text, {}, schema_name) if text else None
    if len(value) == 1 and isinstance(sent := value.get("id"), str) and sent[:1] in ("{", '"'):
        with suppress(InputError):  # MongoDB's connector sends `_id` as JSON inside text
            value = {"id": parse_extended(sent)}
    fields = {name: _text(part) for name, part in value.items()}
    return (
        RowKey(join_id([*fields.values()]), fields, schema_name) if any(fields.values()) else None
    )


def _text(part: Any) -> str:
    if isinstance(part, dict | list):
        leaves = flatten({"": part}).values()
        items = [item for leaf in leaves for item in ([leaf] if isinstance(leaf, str) else leaf)]
        return join_id(items) if items else ""
    text = as_text(part)
    # The id must not change when its column gains a scale.
    return text.rstrip("0").rstrip(".") if isinstance(part, Decimal) and "." in text else text
