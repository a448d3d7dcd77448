"""A document, and the checks that it passes on the way in."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from stream_er.config import Settings
from stream_er.errors import InputError, SettingsError
from stream_er.ingest.events import unwrap
from stream_er.ingest.ids import id_names
from stream_er.ingest.limits import MAX_RECORD_BYTES
from stream_er.ingest.names import find_field
from stream_er.ingest.objects import as_text, parse_json
from stream_er.ingest.times import parse_time

MAX_DOCUMENT_BYTES = MAX_RECORD_BYTES
MAX_MENTIONS = 20_000
MAX_MENTION_LENGTH = 1000
MAX_ID_LENGTH = 1000  # each mention repeats it

TOO_LARGE = f"the document is larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MiB. Split it"
TOO_MANY_MENTIONS = f"the document has more mentions than the limit of {MAX_MENTIONS:,}. Split it"

Span = tuple[int, int]  # in code points; the end is not included


class Document(NamedTuple):
    id: str
    text: str | None  # None deletes the document
    time: float = math.nan  # epoch seconds
    spans: list[Span] | None = None  # in order; None if the mentions are still to be found


def parse_document(data: bytes, settings: Settings, default_id: str | None = None) -> Document:
    """`read_document` for the bytes of one JSON object."""
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(TOO_LARGE)
    return read_document(parse_json(data), settings, default_id)


def read_document(value: Any, settings: Settings, default_id: str | None = None) -> Document:
    """Check an object with `id`, `text` and perhaps `time` and `mentions`, or a change event."""
    if not isinstance(value, dict | Mapping):
        raise InputError('a document must be an object, as in {"id": "d1", "text": "Ada wrote."}')
    row, deleted = (value, None) if "text" in value else unwrap(value)
    names = id_field(settings), "text", settings.time or "time", "mentions", "deleted"
    if not row.keys() <= set(names):
        row = {name: row.get(find_field(name, [*map(str, row)]) or name) for name in names}
    given_id, text, seen, mentions, flag = map(row.get, names)
    document_id = _id(default_id if given_id is None else given_id, names[0])
    if deleted or (flag is not None and _is_set(flag)):
        return Document(document_id, None)
    if not isinstance(text, str):
        raise InputError(
            "the field 'text' is missing or is not text. To delete the document, "
            'send "deleted": true'
        )
    if len(text) > MAX_DOCUMENT_BYTES or not text.isascii():
        _check_text(text)
    time = math.nan if seen is None else parse_time(as_text(seen), settings.day_first)
    return Document(document_id, text, time, None if mentions is None else _spans(mentions, text))


def id_field(settings: Settings) -> str:
    name, *others = id_names(settings.id) or ("id",)
    if others:
        raise SettingsError("a document's id is one field, and the settings name several")
    return name


def _id(value: Any, name: str) -> str:
    if isinstance(value, dict | list):
        raise InputError(f"the id field {name!r} holds several values")
    text = value if isinstance(value, str) else as_text(value)
    if not text:
        raise InputError(f"the id field {name!r} is missing or empty. --id names another field")
    if len(text) > MAX_ID_LENGTH:
        raise InputError(f"the id is longer than the limit of {MAX_ID_LENGTH:,} characters")
    if not text.isascii():
        _check_text(text)
    return text


def _is_set(flag: Any) -> bool:
    word = as_text(flag).strip().lower()
    if word not in ("true", "1", "false", "0", ""):
        raise InputError(f"the field 'deleted' must be true or false, not {word[:40]!r}")
    return word in ("true", "1")


def _check_text(text: str) -> None:
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise InputError("the text or the id is not valid Unicode") from None
    if size > MAX_DOCUMENT_BYTES:
        raise InputError(TOO_LARGE)


def _spans(mentions: Any, text: str) -> list[Span]:
    if not isinstance(mentions, list | tuple):
        raise InputError('\'mentions\' must be a list, as in [{"start": 0, "end": 3}]')
    if len(mentions) > MAX_MENTIONS:
        raise InputError(TOO_MANY_MENTIONS)
    spans: list[Span] = []
    for mention in mentions:
        try:
            start, end = mention["start"], mention["end"]
            if type(start) is not int or type(end) is not int:
                start, end = (int(as_text(n).removesuffix(".0")) for n in (start, end))
        except (TypeError, LookupError, ValueError):
            raise InputError(
                f"mention {len(spans) + 1} needs a 'start' and an 'end' that are whole numbers"
            ) from None
        if start < 0 or end > len(text):
            raise InputError(
                f"the span {start}-{end} is outside the text, which has {len(text):,} characters. "
                "Offsets count code points from 0"
            )
        if end <= start or text[start:end].isspace():
            raise InputError(f"the span {start}-{end} is empty")
        if end - start > MAX_MENTION_LENGTH:
            raise InputError(
                f"the span {start}-{end} is longer than the limit of "
                f"{MAX_MENTION_LENGTH:,} characters"
            )
        spans.append((start, end))
    return spans if len(spans) < 2 else sorted(set(spans))
