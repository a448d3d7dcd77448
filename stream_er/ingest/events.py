"""Debezium's change events, whole or flattened, to the rows that they stand for."""

from collections.abc import Mapping
from typing import Any

from stream_er.errors import InputError
from stream_er.ingest.logical_types import is_enveloped, payload_of
from stream_er.ingest.mongodb import parse_extended
from stream_er.ingest.row_keys import key_of
from stream_er.ingest.unavailable import in_one_spelling

DELETED_FIELD = "__deleted"  # of a flattened event

Unwrapped = tuple[Mapping[str, Any], bool | None]


def unwrap(value: Any) -> Unwrapped:
    """The row that an object stands for and, if it is a change event, whether it deletes."""
    if not isinstance(value, dict | Mapping):
        raise InputError('a record must be an object of fields, as in {"name": "Ada"}')
    if len(value) == 2:
        if is_enveloped(value) and isinstance(value["payload"], dict):
            value = payload_of(value)
        elif "key" in value and "value" in value and (saved := _saved_message(**value)):
            return saved
    if DELETED_FIELD in value:
        row = in_one_spelling(value)
        return row, row.pop(DELETED_FIELD) in (True, "true")
    has_image = "op" in value and ("after" in value or "before" in value)
    if not has_image or not isinstance(value.get("source"), dict):
        return value, None
    operation = value["op"]
    if operation not in ("c", "r", "u", "d"):
        raise InputError(f"the change event {operation!r} is not an insert, update or delete")
    deleted = operation == "d"
    image = (value.get("before") or {}) if deleted else value.get("after")
    if isinstance(image, str):  # the MongoDB connector sends its document as JSON text
        image = parse_extended(image)
    if not isinstance(image, dict):
        raise InputError("the change event holds no row. The connector must send whole rows")
    return in_one_spelling(image), deleted


def _saved_message(key: Any, value: Any) -> Unwrapped | None:
    """A change event that was saved with its key, which becomes the field `id`."""
    if not isinstance(key, dict) or not (row_key := key_of(key)):
        return None
    if value is None:
        return {"id": row_key.id}, True
    if not isinstance(value, dict) or "key" in value:
        return None
    row, deleted = unwrap(value)
    if deleted is None and not row_key.is_debeziums:
        return None
    return {**row, "id": row_key.id}, bool(deleted)
