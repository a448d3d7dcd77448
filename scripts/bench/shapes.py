"""Tables of other shapes than the people's, and many small sources."""

import random
import time
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path

from bench.workbench import TIMED, Figures, Row, Workbench, read_rows, write_rows
from stream_er import Resolver

_COLUMNS = 50
_ROWS_IN_SOURCE = 6
_SYLLABLES = [c + v + e for c in "bdfgklmnprstvz" for v in "aeiou" for e in ("", "n", "r", "s")]


def against_people(bench: Workbench) -> Figures:
    people = bench.resolve(bench.people(bench.records), *TIMED)
    for name, shape in SHAPES.items():
        cost = bench.resolve(table(bench, shape), *TIMED * (shape is _wide))
        ratio = cost.seconds / people.seconds
        yield f"{bench.records:,} rows of {name}", f"{cost}; {ratio:.1f}x the time of the people"


def table(bench: Workbench, shape: Callable[[Workbench], Iterator[Row]]) -> Path:
    path = bench.inputs / f"{shape.__name__.strip('_')}-{bench.records}-{bench.seed}.csv"
    return (
        path if path.exists() else write_rows(path.with_suffix(".tmp"), shape(bench)).rename(path)
    )


def _words(chance: random.Random, count: int) -> list[str]:
    return ["".join(chance.choices(_SYLLABLES, k=chance.randint(2, 3))) for _ in range(count)]


def _skewed(words: list[str], share: float) -> str:
    """The first words are the commonest, as in a language."""
    return words[int(len(words) ** share) - 1]


def _wide(bench: Workbench) -> Iterator[Row]:
    """The people, with further columns. Half go with the person, and a third of cells are empty."""
    people, chance = bench.people(bench.records), random.Random(bench.seed)
    words = _words(chance, 20_000)
    makers: list[Callable[[float], str]] = [
        lambda share: words[int(8 * share)],
        lambda share: f"{1000 * share:.2f}",
        lambda share: _skewed(words, share),
        lambda share: str(date(2010, 1, 1) + timedelta(int(5000 * share))),
        lambda share: "yes" if share < 0.3 else "no",
    ]
    for row, truth in zip(read_rows(people), read_rows(people.with_name("truth.csv")), strict=True):
        own = random.Random(truth["entity"])
        for k in range(_COLUMNS - len(row)):
            value = makers[k % len(makers)]((own if k % 2 else chance).random())
            row[f"field_{k}"] = value if chance.random() > 1 / 3 else ""
        yield row


def _titles(bench: Workbench) -> Iterator[Row]:
    """A brand, some words, a model number and a size. Shops leave words out and add their own."""
    chance = random.Random(bench.seed)
    brands, words = _words(chance, 2000), _words(chance, 30_000)
    for number in range(bench.records):
        own = random.Random(chance.randrange(bench.records // 2))
        model = f"{own.choice(_SYLLABLES).upper()}-{own.randrange(100, 99_999)}"
        said = [_skewed(words, own.random()) for _ in range(own.randint(4, 8))]
        said += [model, f"{own.choice((8, 16, 32, 64, 250, 500))}{own.choice(('GB', 'ml', 'W'))}"]
        kept = [word for word in said if chance.random() < 0.85]
        added = chance.sample(words[:50], chance.randint(0, 2))
        title = " ".join([_skewed(brands, own.random()).title(), *kept, *added])
        yield {"id": str(number), "title": title}


def _names(bench: Workbench) -> Iterator[Row]:
    for row in read_rows(bench.people(bench.records)):
        yield {"id": row["id"], "name": f"{row['first_name']} {row['last_name']}".strip()}


SHAPES = {f"{_COLUMNS} columns": _wide, "product titles": _titles, "short names": _names}


def many_sources(bench: Workbench) -> Figures:
    rows = [*read_rows(bench.people(10_000))]
    _, few, many = (add_sources(rows, count) for count in (10, 100, 1000))
    yield (
        f"1,000 sources of {_ROWS_IN_SOURCE} records, each with its own field names and call",
        f"{many:.1f} s; {many / few:.1f}x the time of 100",
    )


def add_sources(rows: list[Row], count: int) -> float:
    began = time.perf_counter()
    with Resolver() as resolver:
        for k in range(count):
            own = rows[k * _ROWS_IN_SOURCE : (k + 1) * _ROWS_IN_SOURCE]
            renamed = [{n if n == "id" else f"{n}_{k}": v for n, v in r.items()} for r in own]
            resolver.add(renamed, f"source-{k}")
    return time.perf_counter() - began
