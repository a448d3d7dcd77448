"""What every file format is read into: a run of records, as columns of text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.records import ITEM, Fields, Value
from stream_er.runtime import arrays

RECORDS_PER_CHUNK = 10_000


class Problem(NamedTuple):
    place: int
    cause: str


@dataclass
class Chunk:
    columns: dict[str, pa.Array]  # binary, with no nulls; ITEM parts the values of a list
    places: NDArray[np.int64]  # each record's line or row in its file, rising
    problems: list[Problem] = field(default_factory=list)  # the records that could not be read
    # For change events only: whether each record is a delete. Their ids may repeat.
    deletes: NDArray[np.bool_] | None = None

    def __len__(self) -> int:
        return len(self.places)

    def keep(self, wanted: NDArray[np.bool_]) -> "Chunk":
        if wanted.all():
            return self
        mask = arrays.from_numpy(wanted)
        return Chunk(
            {name: column.filter(mask) for name, column in self.columns.items()},
            self.places[wanted],
            self.problems,
            None if self.deletes is None else self.deletes[wanted],
        )

    def texts(self, name: str) -> list[str]:
        """A column's cells, with the values of a list parted by spaces."""
        if name not in self.columns:
            return [""] * len(self)
        return [cell.replace(ITEM, b" ").decode() for cell in self.columns[name].to_pylist()]


class Parsed(NamedTuple):
    place: int
    content: Fields | InputError
    deleted: bool | None = None  # None unless it came as a change event


def chunks_of(records: Iterable[Parsed]) -> Iterator[Chunk]:
    """Gather records that name their own fields. A column stays once it has been seen."""
    names: dict[str, None] = {}
    remaining = iter(records)
    while run := list(islice(remaining, RECORDS_PER_CHUNK)):
        yield gather(run, names)


def gather(records: Iterable[Parsed], names: dict[str, None]) -> Chunk:
    """One chunk. `names` holds the fields seen so far in the file, and gains the new ones."""
    rows, places, events, problems = [], [], [], []
    known = names.keys()
    for place, content, deleted in records:
        if isinstance(content, InputError):
            problems.append(Problem(place, str(content)))
            continue
        if not content.keys() <= known:
            if not limits.has_room_for_names(len(known), len(content.keys() - known)):
                problems.append(Problem(place, limits.TOO_MANY_NAMES))
                continue
            names.update(dict.fromkeys(content))
        rows.append(content)
        places.append(place)
        events.append(deleted)
    columns = {name: column_of([row.get(name, "") for row in rows]) for name in names}
    deletes = np.array(events, bool) if events.count(None) < len(events) else None
    return Chunk(columns, np.array(places, np.int64), problems, deletes)


def column_of(values: Iterable[Value]) -> pa.Array:
    return arrays.from_bytes(
        [v.encode() if isinstance(v, str) else ITEM.join(map(str.encode, v)) for v in values]
    )
