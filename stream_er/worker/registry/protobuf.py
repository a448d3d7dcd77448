"""Protobuf. A registry gives a schema as `.proto` text, or as a descriptor in base64."""

import subprocess
import sys
import tempfile
from base64 import b64decode
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, time
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import confluent_kafka.schema_registry.protobuf  # noqa: F401  (loads the well-known types)
from confluent_kafka.schema_registry.serde import SchemaId
from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from stream_er.ingest.logical_types import UTC_EPOCH, after, decimal_of, single_precision
from stream_er.worker.registry.schemas import Decoder

_ROOT = "stream-er-schema.proto"
_FRAME = bytes(5)
_WELL_KNOWN: dict[str, Callable[[Any], Any]] = {
    "google.protobuf.Timestamp": lambda m: after(UTC_EPOCH, 10**9, m.ToNanoseconds()),
    "google.protobuf.Duration": lambda m: m.ToJsonString(),
    "google.protobuf.Struct": json_format.MessageToDict,
    "google.protobuf.Value": json_format.MessageToDict,
    "google.protobuf.ListValue": json_format.MessageToDict,
    "google.type.Date": lambda m: (
        date(m.year, m.month, m.day) if m.year and m.day else m.year or None
    ),
    "google.type.TimeOfDay": lambda m: time(m.hours % 24, m.minutes, m.seconds, m.nanos // 1000),
    "confluent.type.Decimal": lambda m: decimal_of(m.scale, m.value),
}


def decoder(text: str, references: Mapping[str, str]) -> Decoder:
    files: dict[str, Any] = {}  # each follows those that it imports
    for name, one in {**references, _ROOT: text}.items():
        if not _add_built_in(name, files):
            files[name] = _descriptor(name, one, files)
    pool = descriptor_pool.DescriptorPool()
    for file in files.values():
        pool.Add(file)

    @cache
    def class_at(*indexes: int) -> Any:
        names, siblings = [files[_ROOT].package], files[_ROOT].message_type
        for index in indexes:
            names.append(siblings[index].name)
            siblings = siblings[index].nested_type
        return message_factory.GetMessageClass(
            pool.FindMessageTypeByName(".".join(names).lstrip("."))
        )

    def decode(data: bytes) -> Any:
        if data[:1] == b"\0":  # the schema's first message
            return _plain(class_at(0).FromString(data[1:]))
        frame = SchemaId("PROTOBUF")
        rest = frame.from_bytes(BytesIO(_FRAME + data)).read()
        return _plain(class_at(*frame.message_indexes or ()).FromString(rest))

    return Decoder(decode)


def _descriptor(name: str, text: str, files: dict[str, Any]) -> Any:
    """Adds to `files` the built-in ones that it imports."""
    if ";" in text or "{" in text:
        for quoted in text.replace("'", '"').split('"'):
            if quoted.endswith(".proto"):
                _add_built_in(quoted, files)
        file = _compile(text, files)
    else:
        file = FileDescriptorProto.FromString(b64decode(text))
        for imported in file.dependency:
            _add_built_in(imported, files)
    file.name = name
    return file


def _add_built_in(name: str, files: dict[str, Any]) -> bool:
    if name not in files and name.startswith(("google/", "confluent/")):
        with suppress(KeyError):
            found = descriptor_pool.Default().FindFileByName(name)
            for imported in found.dependencies:
                _add_built_in(imported.name, files)
            files[name] = FileDescriptorProto.FromString(found.serialized_pb)
    return name in files


def _compile(text: str, files: Mapping[str, Any]) -> Any:
    with tempfile.TemporaryDirectory(prefix="stream-er-") as folder:
        Path(folder, _ROOT).write_text(text, encoding="utf-8")
        Path(folder, "in").write_bytes(FileDescriptorSet(file=files.values()).SerializeToString())
        options = ["-I.", "--descriptor_set_in=in", "--descriptor_set_out=out", _ROOT]
        command = [sys.executable, "-m", "grpc_tools.protoc", *options]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise ValueError(done.stderr.strip())
        return FileDescriptorSet.FromString(Path(folder, "out").read_bytes()).file[0]


def _plain(message: Any) -> Any:
    kind = message.DESCRIPTOR
    if kind.full_name in _WELL_KNOWN:
        return _WELL_KNOWN[kind.full_name](message)
    row: dict[str, Any] = {}
    for name, optional, convert in _readers(kind):
        if optional and not message.HasField(name):
            row[name] = None
        else:
            row[name] = convert(getattr(message, name)) if convert else getattr(message, name)
    return row["value"] if kind.file.name == "google/protobuf/wrappers.proto" else row


@cache
def _readers(kind: Any) -> list[tuple[str, bool, Callable[[Any], Any] | None]]:
    return [(field.name, field.has_presence, _converter(field)) for field in kind.fields]


def _converter(field: Any) -> Callable[[Any], Any] | None:
    if field.message_type and field.message_type.GetOptions().map_entry:
        inner = _of_one(field.message_type.fields_by_name["value"]) or (lambda value: value)
        return lambda entries: {str(key): inner(entries[key]) for key in sorted(entries)}
    convert = _of_one(field)
    if field.is_repeated:
        return (lambda items: [*map(convert, items)]) if convert else list
    return convert


def _of_one(field: Any) -> Callable[[Any], Any] | None:
    if field.message_type:
        return _plain
    if field.enum_type:
        names = {value.number: value.name for value in field.enum_type.values}
        return lambda number: names.get(number, number)
    return single_precision if field.type == FieldDescriptor.TYPE_FLOAT else None
