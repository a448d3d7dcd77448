"""Users' normalisers and inferred respellings, applied to rows on their way to be compared."""

from collections.abc import Sequence
from functools import cache, partial

from stream_er.errors import InputError
from stream_er.extensions import normaliser_named
from stream_er.records import CELL, ITEM, ROW
from stream_er.schema.catalog import Catalog, Source
from stream_er.schema.respelling import RESPELLERS, Respelling


def normalised(catalog: Catalog, source: Source, data: bytes) -> bytes:
    """Packed rows of a source. A normaliser is called once for each distinct cell."""
    names = [catalog.settings_of(source.name, field.name).normaliser for field in source.fields]
    return normalised_by(names, source, data)


def normalised_by(normalisers: Sequence[str | None], source: Source, data: bytes) -> bytes:
    cleaners = {
        place: cache(partial(_clean, name, field.name))
        for place, (name, field) in enumerate(zip(normalisers, source.fields, strict=True), 1)
        if name
    }
    for place, field in enumerate(source.fields, 1):
        if field.respelling and field.kind != "ignore":
            cleaners.setdefault(place, cache(partial(_respell, field.respelling)))
    if not cleaners:
        return data
    rows = [row.split(CELL) for row in data.split(ROW)]
    for cells in rows:
        for place, clean in cleaners.items():
            if place < len(cells) and cells[place]:
                cells[place] = clean(cells[place])
    return ROW.join(map(CELL.join, rows))


def _respell(respelling: Respelling, cell: bytes) -> bytes:
    respell = RESPELLERS[respelling]
    return ITEM.join(new.encode() for item in cell.split(ITEM) for new in respell(item.decode()))


def _clean(name: str, field: str, cell: bytes) -> bytes:
    normalise = normaliser_named(name)
    try:
        return ITEM.join((normalise(item.decode()) or "").encode() for item in cell.split(ITEM))
    except Exception as error:
        raise InputError(
            f"the normaliser {name!r} failed on a value of {field!r} "
            f"({type(error).__name__}: {error}). It must return text, or None for a bad value"
        ) from error
