"""MongoDB's Extended JSON, in which Debezium sends documents and their ids."""

from base64 import b64decode
from typing import Any
from uuid import UUID

from stream_er.errors import InputError
from stream_er.ingest.logical_types import EPOCH, after
from stream_er.ingest.objects import parse_json

_AS_WRITTEN = {"$oid", "$numberLong", "$numberInt", "$numberDouble", "$numberDecimal", "$uuid"}
_UUID_SUBTYPE = 4


def parse_extended(text: str) -> Any:
    value = parse_json(text.encode(errors="surrogatepass"))
    try:
        return _plain(value)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"not valid Extended JSON: {error!r}") from None


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    mark = next(iter(value), "")
    if mark in _AS_WRITTEN:
        return value[mark]
    if mark == "$date":
        moment = _plain(value[mark])
        is_number = isinstance(moment, int) or moment.removeprefix("-").isdigit()
        return after(EPOCH, 1000, int(moment)) if is_number else moment
    if mark == "$timestamp":
        return after(EPOCH, 1, value[mark]["t"])
    if mark == "$binary":
        inner = value[mark]
        text, subtype = (inner, value["$type"]) if isinstance(inner, str) else inner.values()
        data = b64decode(text)
        return UUID(bytes=data) if int(subtype, 16) == _UUID_SUBTYPE else data
    return {name: _plain(inner) for name, inner in value.items()}
