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
from stream_er.ingest.names import find_id_field, fold_name
from stream_er.ingest.objects import as_text, read_message
from stream_er.ingest.times import parse_time
from stream_er.records import CELL, ITEM, ROW, Fields, Rows

MAX_NAMES_BYTES = 100_000
# Joining text and encoding it once is faster than encoding each cell. JSON cannot hold these.
_ESCAPING = "surrogateescape"
_CELL, _ITEM = CELL.decode(errors=_ESCAPING), ITEM.decode(errors=_ESCAPING)

# A record's id if it holds one, its cells (None for a delete), and its time.
Reading = tuple[str | None, bytes | None, float]


class Layout:
    """Names are only ever added at the end, so cells that were packed earlier stay right."""

    def __init__(
        self, names: Sequence[str], settings: Settings, save: Callable[[list[str]], None]
    ) -> None:
        self.names = dict.fromkeys(names)
        self._settings = settings
        self._save = save

    def read(self, value: bytes) -> Reading:
        return self._read_flat(value) or self._read_any(value)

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

    def _read_any(self, value: bytes) -> Reading:
        settings = self._settings
        record_id, fields, time = read_message(
            value, settings.id, settings.time, settings.day_first
        )
        if fields is None:
            return record_id, None, time
        if not fields.keys() <= self.names.keys():
            self._add_names(fields)
        cells = map(fields.get, self.names, repeat(""))
        text = _CELL.join([cell if isinstance(cell, str) else _ITEM.join(cell) for cell in cells])
        return record_id, text.encode(errors=_ESCAPING), time

    def _add_names(self, fields: Fields) -> None:
        # A row has a cell for every name, so endless new names would fill the memory.
        names = self.names | dict.fromkeys(fields)
        if len(names) > limits.MAX_FIELDS or len("".join(names).encode()) > MAX_NAMES_BYTES:
            raise InputError(
                f"its source would have more than {limits.MAX_FIELDS} field names, "
                f"or more than {MAX_NAMES_BYTES:,} bytes of them"
            )
        self.names = names
        self._save(list(names))
        self.__dict__.pop("_flat", None)

    def _read_flat(self, value: bytes) -> Reading | None:
        """The usual message, a flat object of known fields, at a third of the cost."""
        if self._flat is None or len(value) > MAX_NAMES_BYTES:
            return None
        decode, time_place = self._flat
        try:
            cells = astuple(decode(value))
        except (ValueError, RecursionError):
            return None
        try:
            text = _CELL.join(cells)
        except TypeError:
            if any(isinstance(cell, list | dict) for cell in cells):
                return None
            cells = tuple(map(as_text, cells))
            text = _CELL.join(cells)
        record_id = cells[0]
        if not record_id and self._settings.id:
            return None
        seen = cells[time_place] if time_place else ""
        time = parse_time(seen, self._settings.day_first) if seen else math.nan
        return record_id or None, text[len(record_id) + 1 :].encode("utf-8", _ESCAPING), time

    @cached_property
    def _flat(self) -> tuple[Callable[[bytes], Any], int] | None:
        """A decoder of the id and every known field, and the time's place among them or 0."""
        names = [self._settings.id or "id", *self.names]
        time = fold_name(self._settings.time) if self._settings.time else None
        times = [place for place, name in enumerate(names) if place and fold_name(name) == time]
        # Change events and rival spellings of a name need the whole reader.
        if "op" in names or len(times) > 1 or find_id_field(self._settings.id, self.names):
            return None
        rename = {f"f{place}": name for place, name in enumerate(names)}
        try:
            fields = [(attribute, Any, "") for attribute in rename]
            flat = msgspec.defstruct("Flat", fields, rename=rename, forbid_unknown_fields=True)
        except ValueError:  # a name with a quote or a control character
            return None
        return msgspec.json.Decoder(flat, float_hook=str).decode, max(times, default=0)
