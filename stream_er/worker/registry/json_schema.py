"""JSON Schema. The message is JSON, and its schema only names Kafka Connect's logical types."""

from collections.abc import Mapping
from typing import Any

import orjson

from stream_er.ingest.logical_types import Schema, converter_of
from stream_er.ingest.objects import parse_json
from stream_er.worker.registry.schemas import Decoder


def decoder(text: str, _references: Mapping[str, str]) -> Decoder:
    connect = _as_connect(orjson.loads(text))
    convert = converter_of(connect)
    decode = (lambda data: convert(parse_json(data))) if convert else parse_json
    return Decoder(decode, connect.get("name") or "")


def _as_connect(schema: Any) -> Schema:
    if not isinstance(schema, dict):
        return {}
    filled = [one for one in schema.get("oneOf", ()) if one != {"type": "null"}]
    if len(filled) == 1:
        return _as_connect(filled[0])
    connect = {"name": schema.get("title"), "parameters": schema.get("connect.parameters")}
    if "properties" in schema:
        fields = [{**_as_connect(one), "field": name} for name, one in schema["properties"].items()]
        return {**connect, "type": "struct", "fields": fields}
    if "items" in schema:
        return {**connect, "type": "array", "items": _as_connect(schema["items"])}
    return {**connect, "type": "bytes" if schema.get("connect.type") == "bytes" else None}
