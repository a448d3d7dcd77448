"""Kinds that a field's name and values leave open, and the fields around it settle.

No word list covers every language, but a table of people has a shape that most share.
"""

import re
from collections.abc import Collection, Sequence

import numpy as np

from stream_er.config import KindName
from stream_er.kinds.items import are_lists
from stream_er.records import Fields
from stream_er.schema.headers import hints_of, role_of
from stream_er.schema.kinds import spans_generations
from stream_er.schema.parties import set_other_parties_aside
from stream_er.schema.people import find_aliases, find_names
from stream_er.schema.places import find_address_parts, find_coordinates, find_streets
from stream_er.schema.table import CONTACT, LEAST_VALUES, NAMES, Table

_LONGEST_TITLE = 30  # words
_COPIED = 0.98  # the share of rows in which a copy equals its original
_TIME_OF_DAY = re.compile(r"\d:\d\d(:\d\d)?")


def settle_kinds(
    kinds: dict[str, KindName], rows: Sequence[Fields], declared: Collection[str] = ()
) -> Table:
    """`kinds` has one source's fields, and `rows` a sample. The `declared` keep their kinds."""
    table = Table(kinds, rows, declared)
    _ignore_copies(table)
    find_streets(table)
    find_coordinates(table)
    find_names(table)
    find_address_parts(table)
    set_other_parties_aside(table)
    find_aliases(table)
    _find_lists(table)
    _find_birth(table)
    _ignore_stamps(table)
    _find_text(table)
    return table


def _ignore_copies(table: Table) -> None:
    """A column that stands twice is evidence once. The one with the clearest header stays."""
    fields = [field for field in table.fields if table.kinds[field] != "ignore"]
    fields.sort(key=lambda f: (f not in table.declared, not any(hints_of(f)), len(role_of(f))))
    numbers: dict[str, int] = {}
    cells = np.zeros((len(fields), table.size), np.int32)
    for place, field in enumerate(fields):
        for row, text in table.cells[field].items():
            cells[place, row] = numbers.setdefault(text.lower(), len(numbers) + 1)
        # Two columns that are nearly always 0, or empty, are equal without being copies.
        distinct, counts = np.unique(cells[place], return_counts=True)
        telling = np.count_nonzero(cells[place][cells[place] != distinct[counts.argmax()]])
        differences = (cells[:place] != cells[place]).sum(axis=1)
        originals = np.flatnonzero(differences <= (1 - _COPIED) * telling).tolist()
        if any(telling >= LEAST_VALUES or field.startswith(f"{fields[k]}_") for k in originals):
            table.take_for(field, "ignore")


def _find_lists(table: Table) -> None:
    """A person's co-authors or tags. A thing's stay text, which forgives another way to cite."""
    if table.having(NAMES):
        for field in table.having({"text", "long-text"}):
            if are_lists(table.values[field]):
                table.take_for(field, "set")


def _find_birth(table: Table) -> None:
    """Only where no header was understood: otherwise that of a birth date would have been."""
    names = table.having(NAMES)
    if names and not table.having({"birth-date"}) and not any(any(hints_of(n)) for n in names):
        for field in table.undecided({"date"})[:1]:
            if spans_generations(table.values[field]):
                table.take_for(field, "birth-date")


def _ignore_stamps(table: Table) -> None:
    """A person or a firm has no time of day, so such a time tells of the row alone."""
    if table.having(NAMES | CONTACT):
        for field in table.having({"date"}):
            times = [
                found[0] for text in table.values[field] if (found := _TIME_OF_DAY.search(text))
            ]
            if len(set(times)) > max(0.5 * len(table.values[field]), 2):
                table.take_for(field, "ignore")


def _find_text(table: Table) -> None:
    """A row needs a name: its shortest description, or else its most varied label."""
    prose = table.having({"long-text"})
    if prose and not table.having(NAMES | {"text", "organisation"}):
        shortest = min(prose, key=table.mean_words)
        if table.mean_words(shortest) <= _LONGEST_TITLE:
            table.take_for(shortest, "text")
    labels = table.having({"category"})
    plain = table.having({"category", "gender", "number", "date", "ignore"})
    if labels and len(plain) + len(table.other_parties) == len(table.fields):
        table.take_for(max(labels, key=table.variety), "text")
