"""One object, a record or a change event, to the change that it makes."""

import math
from typing import Any, NamedTuple

from stream_er.config import IdFields
from stream_er.errors import InputError
from stream_er.ingest.events import unwrap
from stream_er.ingest.ids import (
    MONGODB_ID,
    find_id_fields,
    id_names,
    only_identifying,
    refuse_object_id,
    take_id,
)
from stream_er.ingest.names import find_field, find_id_field
from stream_er.ingest.objects import flatten
from stream_er.ingest.row_keys import RowKey
from stream_er.ingest.times import parse_time
from stream_er.records import Fields


class Change(NamedTuple):
    id: str | None  # None if the object has none: the caller knows what stands in
    fields: Fields | None  # None deletes the record
    time: float  # epoch seconds; NaN if unknown


def read_object(
    value: Any,
    id_fields: IdFields | None = None,
    time_field: str | None = None,
    day_first: bool | None = None,
) -> Change:
    """Flatten an object, and take its id out of its fields."""
    return read_keyed(value, None, id_fields, time_field, day_first)[0]


def read_keyed(
    value: Any,
    key: RowKey | None,
    id_fields: IdFields | None,
    time_field: str | None,
    day_first: bool | None,
) -> tuple[Change, bool]:
    """The change that a message makes, and whether its id is that of its key."""
    row, deleted = unwrap(value)
    fields = flatten(row)
    record_id: str | None
    by_key = key is not None and _is_primary(key, fields, id_fields, deleted is not None)
    if key and by_key:
        record_id = key.id
        held = {name: key.fields[name] for name in only_identifying(key.fields)}
        for name, part in (held | {MONGODB_ID: key.id}).items():
            if fields.get(name) == part:
                del fields[name]
    else:
        record_id = take_id(fields, id_fields, of_event=deleted is not None)
        if record_id is None:
            refuse_object_id(id_fields, fields.keys() - row.keys())
    if deleted:
        return Change(record_id, None, math.nan), by_key
    if id_fields and record_id is None:
        absent = next(name for name in id_names(id_fields) if not find_id_field(name, fields))
        raise InputError(f"the id field {absent!r} is missing or empty")
    seen = fields.get(find_field(time_field, fields) or "", "") if time_field else ""
    if not isinstance(seen, str):
        raise InputError(f"the time field {time_field!r} holds several values")
    return Change(record_id, fields, parse_time(seen, day_first) if seen else math.nan), by_key


def _is_primary(key: RowKey, fields: Fields, id_fields: IdFields | None, is_event: bool) -> bool:
    """Whether the key identifies the row. An ordinary message's may only choose its partition."""
    if key.fields and (is_event or key.is_debeziums):
        return True
    own = find_id_fields(id_fields, fields)
    if not key.fields:
        return is_event and None in own
    # A flattened event with no schema shows only by a key that its row repeats.
    is_repeated = key.fields.items() <= fields.items()
    return is_repeated and (None in own or (not id_fields and own[0] in key.fields))
