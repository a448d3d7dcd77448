"""One nested object, such as a JSON message, to a flat record."""

import math
from collections.abc import Mapping
from datetime import date, datetime, time
from typing import Any, NamedTuple

import msgspec

from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.ingest.names import find_field, find_id_field
from stream_er.ingest.times import parse_time
from stream_er.records import Fields

BYTE_ORDER_MARK = b"\xef\xbb\xbf"

# Numbers keep their spelling, so no digit of a long id or of 12.50 is lost.
_decode = msgspec.json.Decoder(float_hook=str).decode


class Change(NamedTuple):
    id: str | None  # None if the object has none: the caller knows what stands in
    fields: Fields | None  # None deletes the record
    time: float  # epoch seconds; NaN if unknown


def read_message(
    data: bytes,
    id_field: str | None = None,
    time_field: str | None = None,
    day_first: bool | None = None,
) -> Change:
    """`read_object` for the bytes of one JSON object."""
    if len(data) > limits.MAX_RECORD_BYTES:
        raise InputError(limits.TOO_LARGE)
    return read_object(parse_json(data), id_field, time_field, day_first)


def read_object(
    value: Any,
    id_field: str | None = None,
    time_field: str | None = None,
    day_first: bool | None = None,
) -> Change:
    """Flatten a record or a Debezium change event, and take its id out of its fields."""
    row, deleted = unwrap(value)
    fields = flatten(row)
    record_id = take_id(fields, id_field)
    if deleted:
        return Change(record_id, None, math.nan)
    if id_field and record_id is None:
        raise InputError(f"the id field {id_field!r} is missing or empty")
    seen = fields.get(find_field(time_field, fields) or "", "") if time_field else ""
    if not isinstance(seen, str):
        raise InputError(f"the time field {time_field!r} holds several values")
    return Change(record_id, fields, parse_time(seen, day_first) if seen else math.nan)


def parse_json(data: bytes) -> Any:
    try:
        return _decode(data.removeprefix(BYTE_ORDER_MARK))
    except msgspec.DecodeError as error:
        cause = str(error).removeprefix("JSON is malformed: ")
        raise InputError(f"not valid JSON: {cause}") from None
    except UnicodeDecodeError:
        raise InputError("the text is not UTF-8") from None
    except RecursionError:
        raise InputError(limits.TOO_DEEP) from None


def unwrap(value: Any) -> tuple[Mapping[str, Any], bool | None]:
    """The row that an object stands for and, if it is a Debezium event, whether it deletes."""
    if not isinstance(value, dict | Mapping):
        raise InputError('a record must be an object of fields, as in {"name": "Ada"}')
    if len(value) == 2 and "schema" in value and isinstance(value.get("payload"), dict):
        value = value["payload"]  # Kafka Connect's envelope
    has_image = "op" in value and ("after" in value or "before" in value)
    if not has_image or not isinstance(value.get("source"), dict):
        return value, None
    operation = value["op"]
    if operation not in ("c", "r", "u", "d"):
        raise InputError(f"the change event {operation!r} is not an insert, update or delete")
    deleted = operation == "d"
    row = (value.get("before") or {}) if deleted else value.get("after")
    if isinstance(row, str):  # the MongoDB connector sends its document as JSON text
        row = parse_json(row.encode())
    if not isinstance(row, dict):
        raise InputError("the change event holds no row")
    return row, deleted


def take_id(fields: Fields, id_field: str | None) -> str | None:
    name = find_id_field(id_field, fields)
    if name is None:
        return None
    record_id = fields.pop(name)
    if not isinstance(record_id, str):
        raise InputError(f"the id field {name!r} holds several values")
    return record_id


def flatten(row: Mapping[Any, Any]) -> Fields:
    """Paths are joined with `.`, a list's items share its path, and empty values are left out."""
    fields: Fields = {}
    size = 0
    for name, value in row.items():
        if type(value) is str and type(name) is str and name not in fields:
            if value:
                fields[name] = value
                size += len(name) + len(value)
        elif value is not None:
            size += _add(fields, str(name), value, 1)
    if len(fields) > limits.MAX_FIELDS:
        raise InputError(limits.TOO_WIDE)
    if size > limits.MAX_RECORD_BYTES:
        raise InputError(limits.TOO_LARGE)
    return fields


def _add(fields: Fields, path: str, value: Any, depth: int) -> int:
    """Add the leaves of a value under `path`, and return their size."""
    if isinstance(value, dict | list | tuple | set | frozenset):
        if depth >= limits.MAX_DEPTH:
            raise InputError(limits.TOO_DEEP)
        if len(fields) > limits.MAX_FIELDS:
            raise InputError(limits.TOO_WIDE)
        if isinstance(value, dict):
            return sum(_add(fields, f"{path}.{k}", inner, depth + 1) for k, inner in value.items())
        items = value if isinstance(value, list | tuple) else sorted(value, key=str)
        return sum(_add(fields, path, item, depth + 1) for item in items)
    text = as_text(value)
    if not text:
        return 0
    held = fields.get(path)
    if held is None:
        fields[path] = text
        return len(path) + len(text)
    if isinstance(held, str):
        fields[path] = [held, text]
    else:
        held.append(text)
    return len(text)


def as_text(value: Any) -> str:
    """A value as it would stand in a CSV file."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float():
            # Spreadsheets and data frames hold whole numbers as floats, and gaps as NaN.
            return "" if math.isnan(value) else str(value).removesuffix(".0")
        case datetime() if value.tzinfo is None and value.time() == time():
            return value.date().isoformat()
        case date():
            return value.isoformat()
        case bytes():
            return value.hex()
        case _:
            return str(value)
