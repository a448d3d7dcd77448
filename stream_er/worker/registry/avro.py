"""Avro. fastavro reads Avro's own logical types, and `logical_types` those of Debezium."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

import fastavro
import orjson
from fastavro import _read_py

from stream_er.ingest.logical_types import Schema, converter_of
from stream_er.worker.registry.schemas import Decoder


def decoder(text: str, references: Mapping[str, str]) -> Decoder:
    translation = _Translation({name: orjson.loads(one) for name, one in references.items()})
    whole, connect = translation.of(orjson.loads(text), "")
    parsed, convert = fastavro.parse_schema(whole), converter_of(connect)
    # The compiled reader would overflow the stack on a record that is nested without end.
    read: Any = (_read_py if translation.is_recursive else fastavro).schemaless_reader

    def decode(data: bytes) -> Any:
        stream = BytesIO(data)
        value = read(stream, parsed)
        if stream.tell() != len(data):
            raise ValueError("bytes are left over")
        return convert(value) if convert and value is not None else value

    return Decoder(decode, connect.get("name") or "")


class _Translation:
    """Gives a schema with its references written out, and the same as Kafka Connect's schema."""

    def __init__(self, references: dict[str, Any]) -> None:
        self.is_recursive = False
        self._unused = references | {
            _full_name(one, ""): one for one in references.values() if "name" in one
        }
        self._named: dict[str, Schema | None] = {}  # None while it is being translated

    def of(self, schema: Any, namespace: str) -> tuple[Any, Schema]:
        if isinstance(schema, str):
            return self._of_name(schema, namespace)
        if isinstance(schema, list):
            branches = [self.of(branch, namespace) for branch in schema]
            filled = [connect for avro, connect in branches if avro != "null"]
            return [avro for avro, _ in branches], filled[0] if len(filled) == 1 else {}
        kind = schema["type"]
        connect = {"name": schema.get("connect.name"), "type": kind}
        connect["parameters"] = schema.get("connect.parameters")
        if "logicalType" in schema:
            connect["name"] = None
        if kind in ("record", "enum", "fixed"):
            name = _full_name(schema, namespace)
            self._named[name] = None
            schema = {**schema, "name": name}
            if kind == "record":
                schema, connect = self._of_record(schema, connect, name.rpartition(".")[0])
            self._named[name] = connect
        elif kind in ("array", "map"):
            inside = "items" if kind == "array" else "values"
            inner, connect[inside] = self.of(schema[inside], namespace)
            schema = {**schema, inside: inner}
        return schema, connect

    def _of_record(self, schema: Any, connect: Any, namespace: str) -> tuple[Any, Any]:
        fields = [(field["name"], *self.of(field["type"], namespace)) for field in schema["fields"]]
        # Without defaults, which only a reader of another schema needs, and which are often wrong.
        schema["fields"] = [{"name": name, "type": avro} for name, avro, _ in fields]
        inner = [{**one, "field": name} for name, _, one in fields]
        return schema, {**connect, "type": "struct", "fields": inner}

    def _of_name(self, name: str, namespace: str) -> tuple[Any, Schema]:
        for full in (f"{namespace}.{name}", name):
            if full in self._named:
                self.is_recursive |= self._named[full] is None
                return full, self._named[full] or {}
            if full in self._unused:
                return self.of(self._unused[full], "")
        return name, {"type": name}


def _full_name(schema: Mapping[str, Any], namespace: str) -> str:
    name, namespace = schema["name"], schema.get("namespace", namespace)
    return name if "." in name or not namespace else f"{namespace}.{name}"
