"""Infers a schema from rows, without resolving them."""

import numpy as np

from stream_er import Settings
from stream_er.records import Rows
from stream_er.schema.catalog import Catalog


class EmptyStore:
    def get(self, key):
        return None


def admit(catalog, source, rows):
    names = tuple({name: None for row in rows for name in row})
    number, _ = catalog.admit(Rows(source, names, b""))
    catalog.count_values(number, np.array([sum(bool(r.get(n)) for r in rows) for n in names]))
    return [{name: value for name, value in row.items() if value} for row in rows]


def inferred(rows):
    """Each field of one source, by name."""
    catalog = Catalog(EmptyStore(), Settings())
    catalog.infer([admit(catalog, "source", rows)].__getitem__, [])
    return {field.name: field for field in catalog.sources[0].fields}


def kinds(rows):
    return {name: field.kind for name, field in inferred(rows).items()}


def blind_kinds(rows, chance):
    """The kinds under headers that say nothing, with the columns and the rows in another order."""
    names = {name: f"c{k}" for k, name in enumerate(chance.sample([*rows[0]], len(rows[0])))}
    found = kinds(
        [{new: row[old] for old, new in names.items()} for row in chance.sample(rows, len(rows))]
    )
    return {old: found[new] for old, new in names.items()}
