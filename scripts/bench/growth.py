"""Streams that could grow faster than their input. Each is timed at two sizes."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from bench.workbench import TIMED, Figures, Row, Workbench, read_rows, write_rows

_FACTOR = 4
_SHARED = {"last_name": "Quill", "street": "12 Heron Walk", "phone": "202 555 0101"}
_SMALL_BATCH = "--batch-size=1000"

Arguments = tuple[str | Path, ...]


def at_two_sizes(bench: Workbench) -> Figures:
    cases: dict[str, Callable[[Iterator[Row], int, Path], Arguments]] = {
        "Identical rows": _identical,
        "One surname, street and phone in 90% of the rows": _common_values,
        "An entity that changes in every batch of 1,000": _restless_entity,
        "Mostly updates": _mostly_updates,
        "Every record deleted again": _deletes,
    }
    people = bench.people(bench.records)
    for name, case in cases.items():
        sizes = bench.records // _FACTOR, bench.records
        few, many = (
            bench.resolve(*case(read_rows(people), size, bench.scratch / "stream"), *TIMED)
            for size in sizes
        )
        ratio = many.seconds / few.seconds
        yield f"{name}, {sizes[1]:,} rows", f"{many}; {ratio:.1f}x the time of {sizes[0]:,}"


def _identical(people: Iterator[Row], size: int, path: Path) -> Arguments:
    first = next(people)
    return (write_rows(path, (first | {"id": str(k)} for k in range(size))),)


def _common_values(people: Iterator[Row], size: int, path: Path) -> Arguments:
    rows = (row | _SHARED if k % 10 else row for k, row in enumerate(islice(people, size)))
    return (write_rows(path, rows),)


def _restless_entity(people: Iterator[Row], size: int, path: Path) -> Arguments:
    """One row in twenty is the same person, each time at another house number."""
    first = next(people)
    rows = (
        row if k % 20 else first | _SHARED | {"street": f"{k} Heron Walk"} | _place(row)
        for k, row in enumerate(islice(people, size))
    )
    return write_rows(path, rows), _SMALL_BATCH


def _place(row: Row) -> Row:
    return {name: row[name] for name in ("id", TIMED[1])}


def _mostly_updates(people: Iterator[Row], size: int, path: Path) -> Arguments:
    """Each record is replaced four times."""
    stored = list(islice(people, size // 5))
    rows = (row | {"email": f"{turn}{row['email']}"} for turn in range(5) for row in stored)
    return write_rows(path, rows), "--updates"


def _deletes(people: Iterator[Row], size: int, path: Path) -> Arguments:
    stored = list(islice(people, size // 2))
    with path.open("w", encoding="utf-8") as file:
        file.writelines(_events("c", "after", stored))
        file.writelines(_events("d", "before", ({"id": row["id"]} for row in stored)))
    return (path,)


def _events(operation: str, image: str, rows: Iterable[Row]) -> Iterator[str]:
    return (f"{json.dumps({'op': operation, image: row, 'source': {}})}\n" for row in rows)
