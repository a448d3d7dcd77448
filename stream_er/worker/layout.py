"""One source's field names, and its messages as the packed cells that the resolver takes."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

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
from stream_er.records import CELL, ITEM, ROW, Fields, Rows, count_byte
from stream_er.runtime.kernels import Array

MAX_NAMES_BYTES = 100_000
# Further room for ordinary records. A routed message must hold all the names and one record.
_RESERVED_NAMES_BYTES, _FEW_NAMES_BYTES = 40_000, 5000
# Joining text and encoding it once is faster than encoding each cell. JSON cannot hold these.
_ESCAPING = "surrogateescape"
_CELL, _ITEM = CELL.decode(errors=_ESCAPING), ITEM.decode(errors=_ESCAPING)
# Faster still are separators in ASCII. JSON can hold those, but hardly ever does.
_ASCII_CELL, _ASCII_ROW = "\x1f", "\x1e"
_FROM_ASCII = bytes.maketrans((_ASCII_CELL + _ASCII_ROW).encode(), CELL + ROW)

# A record's id if it has one, its cells (None for a delete), its time, and whether the id is the
# message's key.
Reading = tuple[str | None, bytes | None, float, bool]


class Columns(NamedTuple):
    """Of several records."""

    ids: Sequence[str]  # empty for a record that has none
    cells: list[bytes]
    times: list[float]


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

    def read_flat(self, values: Sequence[bytes]) -> Columns | None:
        """Read JSON a column at a time. None unless each is a good, flat object of known fields."""
        if self._flat is None or not self.names or max(map(len, values)) > MAX_NAMES_BYTES:
            return None
        decoder, time_place = self._flat
        try:
            rows = map(astuple, map(decoder.decode, values))
            columns = [*map(_as_texts, zip(*rows, strict=True))]
            seen = columns[time_place] if time_place else [""] * len(values)
            times = {text: parse_time(text, self._settings.day_first) for text in {*seen}}
        except (ValueError, RecursionError):
            return None
        if self._settings.id and not all(columns[0]):
            return None
        text = _ASCII_ROW.join(map(_ASCII_CELL.join, zip(*columns[1:], strict=True)))
        data = text.encode().translate(_FROM_ASCII)
        cells = data.split(ROW)
        if (len(cells), count_byte(data, CELL)) != (len(values), len(values) * (len(columns) - 2)):
            return None
        return Columns(columns[0], cells, [*map(times.__getitem__, seen)])

    def rows(self, source: str, readings: Sequence[Any]) -> Rows:
        """Each reading begins with an id, cells and a time."""
        rows = [one[0].encode() + (b"" if one[1] is None else CELL + one[1]) for one in readings]
        times = np.array([one[2] for one in readings], np.float64)
        return self._block(source, ROW.join([*rows, b""]), times)

    def joined(self, pieces: Sequence[Rows]) -> Rows:
        """Several results of `rows` as one."""
        if len(pieces) == 1 and len(pieces[0].fields) == len(self.names):
            return pieces[0]
        times = [np.full(len(one), np.nan) if one.times is None else one.times for one in pieces]
        data = b"".join([one.data for one in pieces])
        return self._block(pieces[0].source, data, np.concatenate(times))

    def _block(self, source: str, data: bytes, times: Array) -> Rows:
        width = len(self.names)
        if count_byte(data, CELL) < width * len(times):  # some are deletes, or lack the last names
            rows = data.split(ROW)
            data = ROW.join([r + CELL * (width - n) if (n := r.count(CELL)) else r for r in rows])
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
            flat = decoder.decode(value) if is_json else msgspec.convert(value, decoder.type)
            cells = _as_texts(astuple(flat))
        except (ValueError, RecursionError):
            return None
        record_id = cells[0]
        if not record_id and self._settings.id:
            return None
        seen = cells[time_place] if time_place else ""
        time = parse_time(seen, self._settings.day_first) if seen else math.nan
        return record_id or None, _CELL.join(cells[1:]).encode("utf-8", _ESCAPING), time, False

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
            flat = msgspec.defstruct(
                "Flat", fields, rename=rename, forbid_unknown_fields=True, gc=False
            )
        except ValueError:  # a name with a quote or a control character
            return None
        return msgspec.json.Decoder(flat, float_hook=str), max(times, default=0)


def _as_texts(cells: tuple[Any, ...]) -> tuple[str, ...]:
    """Raises ValueError if one is a list or an object."""
    try:
        "".join(cells)  # the quickest way to see that all are text
    except TypeError:
        if any(issubclass(kind, list | dict) for kind in {*map(type, cells)}):
            raise ValueError("the object is not flat") from None
        return tuple([c if type(c) is str else "" if c is None else as_text(c) for c in cells])
    return cells
