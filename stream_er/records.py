"""What the resolver takes in: blocks of packed rows, and users' feedback.

A packed row is its id and then one cell for each field, in UTF-8. The separators are bytes
that UTF-8 never uses, so no value needs escaping and kernels can scan a block as it stands.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

CELL = b"\xff"  # before each cell
ITEM = b"\xfe"  # between the values of a cell that holds a list
ROW = b"\xfd"  # after each row

# A source with exactly these columns holds the mentions of documents.
MENTION_FIELDS = ("mention", "before", "after", "document", "fullest", "others", "topic")

Value = str | list[str]
Fields = dict[str, Value]


class Key(NamedTuple):
    source: str
    id: str

    def __str__(self) -> str:
        return f"{self.source}/{self.id}"

    @classmethod
    def parse(cls, text: str) -> "Key":
        """Read `SOURCE/ID`. An id may hold slashes; a source may not."""
        source, _, record_id = text.partition("/")
        return cls(source, record_id)


class Judgement(NamedTuple):
    a: Key
    b: Key
    same: bool | None  # None withdraws an earlier judgement

    @property
    def records(self) -> tuple[Key, Key]:
        return self.a, self.b

    def __str__(self) -> str:
        return f"the judgement of {self.a} and {self.b}"


class Decision(Struct, frozen=True, tag="decision-1"):
    """A correction of whole entities, which it names by records of theirs."""

    id: str
    action: Literal["join", "split", "apart"]
    records: tuple[Key, ...]
    overrule: bool = False  # whether it may go against earlier decisions


class Undo(Struct, frozen=True, tag="undo-1"):
    id: str  # of a decision


Feedback = Judgement | Decision | Undo
PAIR_ID = "pair-"  # begins the id under which a pair's judgement is listed; its shard follows


@dataclass(frozen=True)
class Rows:
    """Changes to one source, in order. A row that is only an id, with no cell, is a delete."""

    source: str
    fields: tuple[str, ...]
    data: bytes
    times: NDArray[np.float64] | None = None  # epoch seconds for each row; NaN where unknown

    def __len__(self) -> int:
        return count_rows(self.data) if self.times is None else len(self.times)

    @classmethod
    def of(
        cls,
        source: str,
        changes: Iterable[tuple[str, Mapping[str, Value] | None]],
        times: Sequence[float] | None = None,
    ) -> "Rows":
        """Pack (id, fields) pairs. None for the fields deletes the record."""
        changes = list(changes)
        names = tuple({name: None for _, fields in changes if fields for name in fields})
        data = b"".join([_pack(record_id, fields, names) for record_id, fields in changes])
        return cls(source, names, data, None if times is None else np.array(times, np.float64))


def count_byte(data: bytes, byte: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == byte[0]))  # bytes.count is slow


def count_rows(data: bytes) -> int:
    return count_byte(data, ROW)


def _pack(record_id: str, fields: Mapping[str, Value] | None, names: Sequence[str]) -> bytes:
    if fields is None:
        return record_id.encode() + ROW
    cells = [
        value.encode() if isinstance(value, str) else ITEM.join(map(str.encode, value))
        for value in [fields.get(name, "") for name in names]
    ]
    return record_id.encode() + CELL + CELL.join(cells) + ROW


def unpack(row: bytes, names: Sequence[str]) -> tuple[str, Fields]:
    """The id and the non-empty fields of one packed row, given without its terminator."""
    record_id, *cells = row.split(CELL)
    return record_id.decode(), {
        name: [item.decode() for item in cell.split(ITEM)] if ITEM in cell else cell.decode()
        for name, cell in zip(names, cells, strict=False)
        if cell
    }
