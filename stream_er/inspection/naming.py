"""The model's attributes, in the user's own field names."""

from collections.abc import Iterable
from typing import Any

from stream_er.engine.parts import Engine
from stream_er.kinds.layout import CODES, MENTION_ATTRIBUTES, OTHER_TEXT, SUFFIX
from stream_er.runtime.kernels import Array
from stream_er.schema.catalog import Field

Column = tuple[str, Field]  # a field, and the name of its source


def columns(engine: Engine) -> list[Column]:
    return [(source.name, field) for source in engine.catalog.sources for field in source.fields]


def filled_columns(engine: Engine, numbers: Array) -> list[Column]:
    """Those in which any of these records has a value."""
    rows = zip(engine.records.source_names(numbers), engine.records.fields(numbers), strict=True)
    filled = {(source, name) for source, fields in rows for name in fields}
    return [(source, field) for source, field in columns(engine) if (source, field.name) in filled]


def named(engine: Engine, attribute: int, among: Iterable[Column]) -> dict[str, Any]:
    """An attribute's `name`, the `fields` that its values come from, and a `title` for it."""
    plan, name = engine.held.plan, engine.held.plan.attributes[attribute].name
    drawn = [
        (source, field)
        for source, field in among
        if field.kind != "ignore" and plan.draws_on(attribute, source, field.name)
    ]
    # Any name field can hold any part of a name, but only those meant for it are worth naming.
    meant = [
        (source, field)
        for source, field in drawn
        if field.kind == "person" or plan.feeds[source, field.name] == attribute
    ]
    meant.sort(key=lambda column: column[1].kind == "person")  # a whole name says least
    fields = [*dict.fromkeys(field.name for _, field in meant or drawn)]
    title = ", ".join(fields)
    if attribute == OTHER_TEXT:
        title = "fields that only one record has"
    elif attribute == CODES:
        title = "model numbers in the title"
    elif attribute in MENTION_ATTRIBUTES or not fields:
        title = name
    elif attribute <= SUFFIX and {field.kind for _, field in meant} in ({"person"}, set()):
        title = f"{title} ({name})"
    return {"name": name, "fields": fields, "title": title}
