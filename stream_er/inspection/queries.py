"""Rows that are looked up and never stored: how their fields are read, and where they are put."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs

from stream_er.engine.parts import Engine
from stream_er.errors import InputError
from stream_er.ingest.names import find_field
from stream_er.records import Fields, Rows
from stream_er.runtime.kernels import Array
from stream_er.sampler.clusters import with_capacity
from stream_er.schema.catalog import POOLED, Catalog, Field, Source
from stream_er.schema.kinds import has_decimal_comma, infer_kind, is_day_first, texts
from stream_er.schema.normalising import normalised_by
from stream_er.schema.respelling import respelling_for

SAMPLE_ROWS = 300
_PARTS = ({"person", "given", "middle", "family"}, {"address", "locality", "postcode"})


class Shape(NamedTuple):
    """A field for each cell of the rows. One that the state has nothing like is of kind ignore."""

    source: Source
    normalisers: list[str | None]


def _known(catalog: Catalog) -> dict[str, tuple[str, Field]]:
    return {
        name: (source.name, field)
        for source in catalog.sources[::-1]
        for field in source.fields
        for name in (field.label, field.name)
    }


def _shape(catalog: Catalog, fields: list[tuple[str, Field]]) -> Shape:
    normalisers = [catalog.settings_of(source, field.name).normaliser for source, field in fields]
    return Shape(Source("", [field for _, field in fields]), normalisers)


def _plain_kind(name: str, field: Field) -> Field:
    is_name = field.kind == "text" and name.casefold() == "name"
    return structs.replace(field, kind="person") if is_name else field


def shape_of_search(catalog: Catalog, query: Fields) -> Shape:
    """A search may use any source's field names, or plain ones such as `name` and `address`."""
    known, fields = _known(catalog), []
    for name, value in query.items():
        field = _plain_kind(name, Field(name, infer_kind(name, [value])))
        alike = [pair for pair in known.values() if pair[1].kind == field.kind]
        if own := find_field(name, known):
            fields.append(known[own])
        elif field.kind in POOLED or alike:
            fields.append(("", field) if field.kind in POOLED else alike[0])
        else:
            names = ", ".join(sorted(known)[:30])
            raise InputError(f"no source has a field {name!r}; the fields are {names}")
    return _shape(catalog, fields)


def shape_of_table(engine: Engine, rows: Rows, sample: Sequence[Fields]) -> Shape:
    """Fields of other names are aligned with the state's, as those of a new source would be."""
    catalog, fields = engine.catalog, []
    known = _known(catalog)
    if rows.source in catalog.numbers:
        known |= {
            f.name: (rows.source, f) for f in catalog.sources[catalog.numbers[rows.source]].fields
        }
    strange = not all(find_field(name, known) for name in rows.fields)
    aligned = _aligned(engine, rows, sample) if strange else {}
    kinds: set[str] = {field.kind for _, field in known.values()}
    kinds = kinds.union(*(parts for parts in _PARTS if parts & kinds))
    for name in rows.fields:
        if own := find_field(name, known):
            source, field = known[own]
        else:
            source, field = rows.source, _plain_kind(name, aligned[name])
            partner = known.get(field.label)
            if field.kind not in POOLED & kinds:
                source, field = partner or (source, Field(name, "ignore"))
        values = [row[name] for row in sample if name in row]
        if field.kind in ("date", "birth-date"):
            day_first = is_day_first(values)
            european = field.european if day_first is None else day_first
        else:
            european = has_decimal_comma(values) or (field.european and source == rows.source)
        respelling = respelling_for(field.kind, texts(values))
        fields.append((source, structs.replace(field, european=european, respelling=respelling)))
    if all(field.kind == "ignore" for _, field in fields):
        names = ", ".join(sorted(known)[:30])
        raise InputError(f"none of these fields is like one that the state compares: {names}")
    return _shape(catalog, fields)


def _aligned(engine: Engine, rows: Rows, sample: Sequence[Fields]) -> dict[str, Field]:
    trial, records = Catalog(engine.store, engine.settings), engine.records

    def sample_of(source: int) -> list[Fields]:
        own = records.numbers_of(trial.sources[source].name)
        stored = records.fields(own[:: len(own) // SAMPLE_ROWS + 1])
        return [*stored, *sample] if source == number else stored

    number, _ = trial.admit(Rows(rows.source, rows.fields, b""))
    names = trial.sources[number].names
    trial.count_values(number, np.array([sum(name in row for row in sample) for name in names]))
    trial.infer(sample_of, [])
    return {field.name: field for field in trial.sources[number].fields}


def enter(engine: Engine, shape: Shape, data: bytes, count: int) -> Array:
    """Encode packed rows in space that the next records will take over. Returns their numbers."""
    first, held = engine.records.directory.size, engine.held
    numbers = np.arange(first, first + count, dtype=np.int32)
    engine.sampler.state = with_capacity(engine.sampler.state, first + count)
    data = normalised_by(shape.normalisers, shape.source, data)
    held.encode_query(len(engine.catalog.sources), held.plan.steps_for(shape.source), data, numbers)
    if engine.rules.rules:
        engine.rules.enter_queries(shape.source, data, numbers, held.corpus.records["realm"])
        engine.update_model()
    return numbers
