"""Chunks of one source to the packed rows that the resolver takes, less the rows it must not."""

from collections.abc import Callable, Collection
from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stream_er.config import IdFields, Settings
from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.ingest.chunk import Chunk, Problem
from stream_er.ingest.events import DELETED_FIELD
from stream_er.ingest.ids import TO_ESCAPE, find_id_fields, has_own_id, id_names, only_identifying
from stream_er.ingest.names import find_field
from stream_er.ingest.seen_ids import SeenIds
from stream_er.ingest.time_column import TimeColumn
from stream_er.records import CELL, ITEM, ROW
from stream_er.runtime import arrays


class Packed(NamedTuple):
    source: str
    fields: tuple[str, ...]
    ids: pa.Array
    rows: pa.Array  # each as `records` lays it out
    times: NDArray[np.float64] | None

    def part(self, start: int, stop: int) -> "Packed":
        times = None if self.times is None else self.times[start:stop]
        return self._replace(ids=self.ids[start:stop], rows=self.rows[start:stop], times=times)


class Packer:
    """`allow_updates` lets a later row replace an earlier one of the same id."""

    def __init__(self, source: str, settings: Settings, allow_updates: bool = False) -> None:
        self._source, self._settings = source, settings.for_source(source)
        self._seen = None if allow_updates else SeenIds()
        self._times = TimeColumn(settings.day_first)
        self._count = 0
        self._settled = False
        self.id_fields: list[str] = []  # none where ids are row numbers
        self.time_field: str | None = None

    def pack(
        self, chunk: Chunk, unit: str = "row", id_field: str | None = None
    ) -> tuple[Packed, list[Problem]]:
        """`unit` is what the chunk's places count. `id_field` overrules the settings."""
        chunk = _with_deletes(chunk)
        if len(chunk) and not self._settled:
            self._settle_id(id_field or self._settings.id, chunk)
        parts = {name: _column(chunk, name) for name in self.id_fields}
        ids = _join_ids([*parts.values()]) if parts else self._row_numbers(chunk)
        left_out = only_identifying(parts)
        cells = {name: column for name, column in chunk.columns.items() if name not in left_out}
        rows = _join(ids, list(cells.values()), chunk.deletes)
        causes: dict[int, str] = {}

        def refuse(mask: NDArray[np.bool_], cause: Callable[[int], str]) -> None:
            for row in np.flatnonzero(mask).tolist():
                causes.setdefault(row, cause(row))

        refuse(arrays.lengths(rows) > limits.MAX_RECORD_BYTES, lambda _: limits.TOO_LARGE)
        for name, part in parts.items():
            causes = _unusable(name, part) | causes
        if parts and self._seen and chunk.deletes is None:
            first = self._seen.add(ids, chunk.places)
            refuse(
                first != chunk.places,
                lambda row: _repeated(ids[row].as_py(), f"{unit} {first[row]}"),
            )
        if not parts and chunk.deletes is not None:
            raise InputError("change events need an id field. Name it with --id")
        times, unreadable = self._read_times(chunk)
        causes = unreadable | causes
        if causes:
            good = np.ones(len(chunk), bool)
            good[list(causes)] = False
            ids, rows = (array.filter(arrays.from_numpy(good)) for array in (ids, rows))
            times = None if times is None else times[good]
        refused = [Problem(int(chunk.places[row]), cause) for row, cause in causes.items()]
        return Packed(self._source, tuple(cells), ids, rows, times), sorted(
            chunk.problems + refused
        )

    def _settle_id(self, wanted: IdFields | None, chunk: Chunk) -> None:
        self._settled = True
        found = find_id_fields(wanted, chunk.columns, of_event=chunk.deletes is not None)
        if wanted and None in found:
            is_own = has_own_id(self._settings, self._source)
            option = f"sources.{self._source}.id" if is_own else "--id"
            absent = id_names(wanted)[found.index(None)]
            raise InputError(no_such_field(option, absent, chunk.columns))
        self.id_fields = [name for name in found if name]

    def _row_numbers(self, chunk: Chunk) -> pa.Array:
        # A row that could not be read keeps its number, so that the others keep theirs.
        unread = np.array([problem.place for problem in chunk.problems], np.int64)
        numbers = self._count + 1 + np.arange(len(chunk)) + np.searchsorted(unread, chunk.places)
        self._count += len(chunk) + len(unread)
        return arrays.from_numpy(numbers).cast(pa.string()).view(pa.binary())

    def _read_times(self, chunk: Chunk) -> tuple[NDArray[np.float64] | None, dict[int, str]]:
        name = find_field(self._settings.time, chunk.columns) if self._settings.time else None
        if name is None or not len(chunk):
            return None, {}
        self.time_field = name
        times, causes = self._times.parse(chunk.columns[name])
        if chunk.deletes is not None:
            causes = {row: cause for row, cause in causes.items() if not chunk.deletes[row]}
        return times, causes


def no_such_field(option: str, wanted: str, names: Collection[str]) -> str:
    close = get_close_matches(wanted, names, 1)
    advice = f"Did you mean {close[0]!r}?" if close else f"There are: {', '.join(list(names)[:20])}"
    return f"there is no field {wanted!r}, which {option} names. {advice}"


def _with_deletes(chunk: Chunk) -> Chunk:
    """A table with this column holds flattened change events."""
    if DELETED_FIELD not in chunk.columns:
        return chunk
    columns = {**chunk.columns}
    flags = pc.ascii_lower(columns.pop(DELETED_FIELD).view(pa.string()))
    deletes = pc.equal(flags, arrays.constant("true"))
    return replace(chunk, columns=columns, deletes=arrays.to_numpy(deletes))


def _column(chunk: Chunk, name: str) -> pa.Array:
    return chunk.columns[name] if name in chunk.columns else arrays.from_bytes([b""] * len(chunk))


def _join_ids(parts: list[pa.Array]) -> pa.Array:
    """`ids.join_id`, for columns."""
    escaped = [pc.replace_substring_regex(part, TO_ESCAPE, r"\\\0") for part in parts[:-1]]
    if not escaped:
        return parts[0]
    return pc.binary_join_element_wise(*escaped, parts[-1], arrays.constant(b":"))


def _unusable(name: str, part: pa.Array) -> dict[int, str]:
    """The cause, for each row in which this part of the id is no single value."""
    blank = arrays.lengths(pc.ascii_trim_whitespace(part.view(pa.string()))) == 0
    causes = dict.fromkeys(
        np.flatnonzero(blank).tolist(), f"the id field {name!r} is missing or empty"
    )
    if ITEM in bytes(arrays.layout(part)[0]):
        lists = [row for row, cell in enumerate(part.to_pylist()) if ITEM in cell]
        causes |= dict.fromkeys(lists, f"the id field {name!r} holds several values")
    return causes


def _join(ids: pa.Array, cells: list[pa.Array], deletes: NDArray[np.bool_] | None) -> pa.Array:
    end, nothing = arrays.constant(ROW), arrays.constant(b"")
    # A row with no cell at all would be a delete.
    *others, last = cells or [nothing]
    closed = pc.binary_join_element_wise(last, end, nothing)
    rows = pc.binary_join_element_wise(ids, *others, closed, arrays.constant(CELL))
    if deletes is None:
        return rows
    return pc.if_else(
        arrays.from_numpy(deletes), pc.binary_join_element_wise(ids, end, nothing), rows
    )


def _repeated(record_id: bytes, first_place: str) -> str:
    return (
        f"the id {record_id.decode(errors='replace')[:80]!r} is also that of {first_place}. "
        "Name a unique field with --id, or several with sources.NAME.id, "
        "or let later rows replace earlier ones with --updates"
    )
