"""A record's id: the value of one field, or the values of several joined with `:`."""

import re
from collections.abc import Collection, Sequence

from stream_er.config import IdFields, Settings
from stream_er.errors import InputError
from stream_er.ingest.names import find_id_field, fold_name
from stream_er.records import Fields

MONGODB_ID = "_id"
# In every part but the last, or ("a:b", "c") and ("a", "b:c") would be one record.
TO_ESCAPE = r"[\\:]"
_escape = re.compile(TO_ESCAPE).sub
_FIRST_PART = re.compile(r"((?:\\.|[^\\:])*):")


def id_names(wanted: IdFields | None) -> tuple[str, ...]:
    return (wanted,) if isinstance(wanted, str) else tuple(wanted or ())


def has_own_id(settings: Settings, source: str) -> bool:
    """Whether `sources.NAME.id` names it, which beats both `id` and a message's key."""
    return source in settings.sources and bool(settings.sources[source].id)


def find_id_fields(
    wanted: IdFields | None, names: Collection[str], *, of_event: bool = False
) -> list[str | None]:
    """The field for each part of the id, or None where there is no such field."""
    if wanted:
        return [find_id_field(name, names) for name in id_names(wanted)]
    by_default = MONGODB_ID if of_event and MONGODB_ID in names else None
    return [find_id_field(None, names) or by_default]


def only_identifying(id_fields: Collection[str]) -> list[str]:
    """Those that leave the record's fields. One part of several, such as a tenant, is data too."""
    return [name for name in id_fields if len(id_fields) == 1 or fold_name(name) == "id"]


def join_id(parts: Sequence[str]) -> str:
    if len(parts) == 1:
        return parts[0]
    return ":".join([*(_escape(r"\\\g<0>", part) for part in parts[:-1]), parts[-1]])


def take_id(fields: Fields, wanted: IdFields | None, *, of_event: bool = False) -> str | None:
    """Take the id out of a record's fields. None if any part is missing."""
    names = find_id_fields(wanted, fields, of_event=of_event)
    parts = {}
    for name in names:
        if name is None:
            return None
        part = fields[name]
        if not isinstance(part, str):
            raise InputError(f"the id field {name!r} holds several values")
        parts[name] = part
    for name in only_identifying(parts):
        del fields[name]
    return join_id([*parts.values()])


def with_id(fields: Fields, wanted: IdFields | None, record_id: str) -> Fields:
    """The record from which `take_id` would take this id."""
    names, parts = id_names(wanted) or ("id",), list[str]()
    while len(parts) < len(names) - 1 and (part := _FIRST_PART.match(record_id)):
        parts.append(re.sub(r"\\(.)", r"\1", part[1]))
        record_id = record_id[part.end() :]
    named = zip(names, [*parts, record_id], strict=False)
    taken = only_identifying(names)
    return {name: part for name, part in named if name in taken} | fields


def refuse_object_id(wanted: IdFields | None, names: Collection[str]) -> None:
    """Call when a flattened object has no id. Another must not stand in for one that it holds."""
    for name in id_names(wanted) or ("id",):
        if parts := [one for one in names if fold_name(one).startswith(f"{fold_name(name)}.")]:
            raise InputError(
                f"the id field {name!r} holds an object. Name its part with --id, as in "
                f"{min(parts)!r}, or several parts with sources.NAME.id"
            )
