"""Values that a change event leaves out because they did not change, such as PostgreSQL's TOAST."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from hashlib import md5
from typing import Any
from uuid import UUID

from stream_er.records import CELL, ITEM, ROW, Fields, Rows, unpack

UNAVAILABLE = "__debezium_unavailable_value"
MARK = UNAVAILABLE.encode()
# How columns of other types than text say it.
_SPELLINGS = (
    MARK,
    [MARK],
    b64encode(MARK).decode(),
    [*MARK],
    [str(UUID(bytes=md5(MARK, usedforsecurity=False).digest(), version=3))],
    {UNAVAILABLE: UNAVAILABLE},
    f'{{"{UNAVAILABLE}":"{UNAVAILABLE}"}}',
)

Stored = Callable[[str, str], Fields | None]  # the fields of a source's record, if there is one


def in_one_spelling(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: UNAVAILABLE if value in _SPELLINGS else value for name, value in row.items()}


def taken_from(cells: bytes, record_id: str) -> bytes:
    """Cells whose unavailable values are those of another record: the row under its former key."""
    marked = MARK + ITEM + record_id.encode()
    return CELL.join([marked if cell == MARK else cell for cell in cells.split(CELL)])


def fill(block: Rows, stored: Stored) -> Rows:
    """Give each unavailable value the record's last one, from this block or else from the state."""
    if MARK not in block.data:
        return block
    names = dict.fromkeys(block.fields)
    rows, latest = block.data.split(ROW)[:-1], dict[bytes, bytes]()

    def last_version(record_id: str) -> Fields:
        row = latest.get(record_id.encode())
        return unpack(row, [*names])[1] if row else stored(block.source, record_id) or {}

    for place, row in enumerate(rows):
        if MARK in row and CELL in row:
            record_id, fields = unpack(row, block.fields)
            fields = _filled(record_id, fields, last_version)
            names.update(dict.fromkeys(fields))
            whole = {name: fields.get(name, "") for name in names}
            row = rows[place] = Rows.of(block.source, [(record_id, whole)]).data[:-1]
        if CELL in row:
            latest[row[: row.index(CELL)]] = row
    padded = [row + CELL * (len(names) - row.count(CELL)) if CELL in row else row for row in rows]
    return replace(block, fields=tuple(names), data=ROW.join([*padded, b""]))


def last_fields(blocks: Iterable[Rows], source: str, record_id: str, stored: Stored) -> Fields:
    """The fields that a record will have once these blocks are stored."""
    fields, start = stored(source, record_id) or {}, record_id.encode() + CELL
    for block in blocks:
        for row in block.data.split(ROW) if block.source == source and start in block.data else ():
            if row.startswith(start):
                last = {record_id: fields}
                fields = _filled(record_id, unpack(row, block.fields)[1], last.get)
    return fields


def _filled(record_id: str, fields: Fields, last_version: Callable[[str], Fields | None]) -> Fields:
    filled: Fields = {}
    for name, value in fields.items():
        first, *former = [value] if isinstance(value, str) else value
        if first != UNAVAILABLE:
            filled[name] = value
            continue
        last = last_version(former[0] if former else record_id) or {}
        filled |= {path: last[path] for path in last if f"{path}.".startswith(f"{name}.")}
    return filled
