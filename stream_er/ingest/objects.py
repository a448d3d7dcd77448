"""One nested object, such as a JSON message, to a flat record."""

import math
from collections.abc import Mapping
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import msgspec

from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.records import Fields

BYTE_ORDER_MARK = b"\xef\xbb\xbf"

# Numbers keep their spelling, so no digit of a long id or of 12.50 is lost.
_decode = msgspec.json.Decoder(float_hook=str).decode


def parse_record(data: bytes) -> Any:
    if len(data) > limits.MAX_RECORD_BYTES:
        raise InputError(limits.TOO_LARGE)
    return parse_json(data)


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
        case Decimal():
            return f"{value:f}"
        case bytes():
            return value.hex()
        case _:
            return str(value)
