"""What the engine makes of a field's values: which are equal, and which are missing."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.match.working_set import WorkingSet
from stream_er.records import CELL, ITEM, ROW
from stream_er.runtime.kernels import Array

MISSING = -1
_CELLS_SEARCHED = 1_000_000
_LONGEST_PLACEHOLDER = 40  # bytes


def cells_of(engine: Engine, numbers: Array) -> list[tuple[bytes, ...]]:
    """Records of one source, by column. Last columns that none of them has may be left out."""
    rows = (row.split(CELL) for row in engine.records.rows(numbers))
    return [*zip_longest(*rows, fillvalue=b"")][1:]


def digests(engine: Engine, source: int, column: int, cells: Sequence[bytes]) -> Array:
    """Each cell, read alone by its field's reader: equal for equal values, or else MISSING."""
    scratch, count = WorkingSet(engine.held.plan, engine.threads), len(cells)
    before = CELL * (column + 1)
    data = b"".join([before + cell + ROW for cell in cells])
    scratch.encode(source, data, np.arange(count, dtype=np.int32), np.zeros(count))
    records = scratch.corpus.records[:count]
    return np.where(records["count"] > 0, records["digest"].astype(np.int64), MISSING)


def placeholders(engine: Engine, limit: int) -> list[dict[str, Any]]:
    """The values that are read as missing, commonest first. A large state's are estimated."""
    numbers, sources = engine.records.numbers(), engine.catalog.sources
    width = max([1, *(len(source.fields) for source in sources)])
    if not (exact := len(numbers) * width <= _CELLS_SEARCHED):
        chance = np.random.default_rng(0)
        numbers = np.sort(chance.choice(numbers, _CELLS_SEARCHED // width, replace=False))
    origins = engine.records.directory.sources(numbers)
    found: Counter[tuple[str, bytes]] = Counter()
    for source in np.unique(origins).tolist():
        for column, cells in enumerate(cells_of(engine, numbers[origins == source])):
            field = sources[source].fields[column] if any(cells) else None
            if field is None or field.kind == "ignore" or field.of_mention:
                continue
            counts = Counter(cells)
            short = [cell for cell in counts if cell.strip() and len(cell) <= _LONGEST_PLACEHOLDER]
            for k in np.flatnonzero(digests(engine, source, column, short) == MISSING).tolist():
                found[field.name, short[k]] += counts[short[k]]
    return [
        {
            "field": name,
            "value": cell.replace(ITEM, b"; ").decode(),
            "records": round(count * engine.records.count / len(numbers)),
            "exact": exact,
        }
        for (name, cell), count in found.most_common(limit)
    ]
