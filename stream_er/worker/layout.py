"""One source's field names, and its messages as the packed cells that the resolver takes."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import astuple

from stream_er.config import Settings
from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.ingest.changes import read_keyed
from stream_er.ingest.events import DELETED_FIELD
from stream_er.ingest.ids import has_own_id, id_names
from stream_er.ingest.names import find_id_field, fold_name
from stream_er.ingest.objects import as_text, parse_record
from stream_er.ingest.row_keys import RowKey, text_of_key
from stream_er.ingest.times import parse_time
from stream_er.records import CELL, ITEM, ROW, Fields, Rows

MAX_NAMES_BYTES = 100_000
# Further room for ordinary records. A routed message must hold all the names and one record.
_RESERVED_NAMES_BYTES, _FEW_NAMES_BYTES = 40_000, 5000
# Joining text and encoding it once is faster than encoding each cell. JSON cannot hold these.
_ESCAPING = "surrogateescape"
_CELL, _ITEM = CELL.decode(errors=_ESCAPING), ITEM.decode(errors=_ESCAPING)

# A record's id if it has one, its cells (None for a delete), its time, and whether the id is the
# message's key.
Reading = tuple[str | None, bytes | None, float, bool]


class Layout:
    """Names are only ever added at the end, so cells that were packed earlier stay right."""

    def __init__(
        self,
        source: str,
        names: Sequence[str],
        settings: Settings,
        save: Callable[[list[str]], None],
    ) -> None:
        self.names = dict.fromkeys(names)
        self._settings = settings.for_source(source)
        self._id_names = id_names(self._settings.id) or ("id",)
        self._ignores_keys = has_own_id(settings, source)
        self._save = save

    def read(self, value: Any, key: RowKey | bytes | None = None) -> Reading:
        """`value` is JSON, or an object that was decoded already."""
        if self._ignores_keys:
            key = None
        if isinstance(key, RowKey) and key.fields:
            # Only where the key is the id field and no more can the fast reader be right.
            flat = self._read_flat(value) if (*key.fields,) == self._id_names else None
            return (*flat[:3], True) if flat and flat[0] == key.id else self._read_any(value, key)
        return self._read_flat(value) or self._read_any(value, key)

    def rows(self, source: str, readings: Sequence[Any]) -> Rows:
        """Each reading begins with an id, cells and a time."""
        gaps = len(self.names) - 1
        data = b"".join(
            [
                one[0].encode() + ROW
                if one[1] is None
                else b"".join(
                    (one[0].encode(), CELL, one[1], CELL * (gaps - one[1].count(CELL)), ROW)
                )
                for one in readings
            ]
        )
        times = np.array([one[2] for one in readings], np.float64)
        return Rows(source, tuple(self.names), data, None if np.isnan(times).all() else times)

    def _read_any(self, value: Any, key: RowKey | bytes | None) -> Reading:
        settings = self._settings
        if isinstance(key, bytes):
            key = RowKey(text_of_key(key), {}) if key else None
        (record_id, fields, time), by_key = read_keyed(
            parse_record(value) if isinstance(value, bytes) else value,
            key,
            settings.id,
            settings.time,
            settings.day_first,
        )
        if fields is None:
            return record_id, None, time, by_key
        if not fields.keys() <= self.names.keys():
            self._add_names(fields)
        cells = map(fields.get, self.names, repeat(""))
        text = _CELL.join([cell if isinstance(cell, str) else _ITEM.join(cell) for cell in cells])
        return record_id, text.encode(errors=_ESCAPING), time, by_key

    def _add_names(self, fields: Fields) -> None:
        # A row has a cell for every name, so endless new names would fill the memory.
        new = fields.keys() - self.names.keys()
        if not limits.has_room_for_names(len(self.names), len(new)):
            raise InputError(limits.TOO_MANY_NAMES)
        names = self.names | dict.fromkeys(fields)
        are_few = len("".join(new).encode()) <= _FEW_NAMES_BYTES
        most_bytes = MAX_NAMES_BYTES + are_few * _RESERVED_NAMES_BYTES
        if len("".join(names).encode()) > most_bytes:
            raise InputError(f"its source would have more than {most_bytes:,} bytes of field names")
        self.names = names
        self._save(list(names))
        self.__dict__.pop("_flat", None)

    def _read_flat(self, value: Any) -> Reading | None:
        """The usual message, a flat object of known fields, at a third of the cost."""
        is_json = type(value) is bytes
        if self._flat is None or (is_json and len(value) > MAX_NAMES_BYTES):
            return None
        decoder, time_place = self._flat
        try:
            cells = astuple(
                decoder.decode(value) if is_json else msgspec.convert(value, decoder.type)
            )
        except (ValueError, RecursionError):
            return None
        try:
            text = _CELL.join(cells)
        except TypeError:
            cells = tuple(["" if cell is None else cell for cell in cells])
            if others := [cell for cell in cells if type(cell) is not str]:
                if any(isinstance(cell, list | dict) for cell in others):
                    return None
                cells = tuple([cell if type(cell) is str else as_text(cell) for cell in cells])
            text = _CELL.join(cells)
        record_id = cells[0]
        if not record_id and self._settings.id:
            return None
        seen = cells[time_place] if time_place else ""
        time = parse_time(seen, self._settings.day_first) if seen else math.nan
        return record_id or None, text[len(record_id) + 1 :].encode("utf-8", _ESCAPING), time, False

    @cached_property
    def _flat(self) -> tuple[msgspec.json.Decoder[Any], int] | None:
        """A decoder of the id and every known field, and the time's place among them or 0."""
        id_name, *more_id_names = self._id_names
        names = [id_name, *self.names]
        time = fold_name(self._settings.time) if self._settings.time else None
        times = [place for place, name in enumerate(names) if place and fold_name(name) == time]
        # Change events and rival spellings of a name need the whole reader.
        is_of_events = "op" in names or DELETED_FIELD in names
        if is_of_events or more_id_names or len(times) > 1 or find_id_field(id_name, self.names):
            return None
        rename = {f"f{place}": name for place, name in enumerate(names)}
        try:
            fields = [(attribute, Any, "") for attribute in rename]
            flat = msgspec.defstruct("Flat", fields, rename=rename, forbid_unknown_fields=True)
        except ValueError:  # a name with a quote or a control character
            return None
        return msgspec.json.Decoder(flat, float_hook=str), max(times, default=0)
