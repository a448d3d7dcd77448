"""`stream_er.resolve`: a pandas, Polars or Arrow table in, and the same with entities out."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from stream_er.config import Settings
from stream_er.errors import InputError
from stream_er.ingest.batching import ReadAhead, batches
from stream_er.ingest.chunk import RECORDS_PER_CHUNK
from stream_er.ingest.columns import chunk_of
from stream_er.ingest.config_file import settings_from
from stream_er.ingest.names import check_source, find_field
from stream_er.ingest.objects import as_text
from stream_er.ingest.packing import Packed, Packer, no_such_field
from stream_er.inspection.unused import refuse_unused, unused_settings
from stream_er.output.assignments import SCHEMA, as_batch
from stream_er.resolver import Resolver
from stream_er.runtime import arrays

ADDED_COLUMNS = ("entity", "confidence")


def resolve(table: Any, settings: Settings | None = None, **options: Any) -> Any:
    """Return a copy of the table with the columns `entity` and `confidence` added.

    For several sources, pass a dict of tables by source name; a dict comes back. `options` are
    top-level settings, as in `resolve(table, time="seen_at", match={"threshold": 0.9})`.
    A row that cannot be used raises `InputError`.
    """
    settings = settings_from(msgspec.to_builtins(settings or Settings()) | options)
    several = isinstance(table, Mapping)
    given = dict(table) if several else {"table": table}
    tables = {check_source(source): _to_arrow(one) for source, one in given.items()}
    for source in tables:
        own = settings.sources.get(source)
        if (
            own
            and own.time
            and not find_field(own.time.partition(".")[0], tables[source].column_names)
        ):
            raise InputError(
                no_such_field(f"sources.{source}.time", own.time, tables[source].column_names)
            )
    names = [name for one in tables.values() for name in one.column_names]
    if settings.time and not find_field(settings.time.partition(".")[0], names):
        raise InputError(no_such_field("time=", settings.time, names))
    ids: dict[str, list[pa.Array]] = {source: [] for source in tables}
    parts = (part for source in tables for part in _pack(source, tables[source], settings, ids))
    with (
        closing(ReadAhead(batches(parts, settings.batch_size))) as stream,
        Resolver(None, settings) as resolver,
    ):
        for blocks in stream:
            resolver.apply(blocks)
        refuse_unused(resolver.engine.catalog, settings)
        for unused in unused_settings(resolver.engine.catalog, settings):
            warnings.warn(unused.message, stacklevel=2)
        resolver.settle()
        found = pa.Table.from_batches(map(as_batch, resolver.assignments()), SCHEMA)
    results = {
        source: _with_columns(given[source], _in_order(found, source, ids[source]))
        for source in tables
    }
    return results if several else results["table"]


def _library(table: Any) -> str:
    """Whose table it is, found without importing any of them."""
    homes = {base.__module__.partition(".")[0] for base in type(table).__mro__}
    return next((name for name in ("pandas", "polars") if name in homes), "arrow")


def _to_arrow(table: Any) -> pa.Table:
    if _library(table) == "pandas" and hasattr(table, "columns"):
        columns = [_from_pandas(column) for _, column in table.items()]
        converted = pa.Table.from_arrays(columns, [str(name) for name in table.columns])
    elif hasattr(table, "__arrow_c_stream__") and hasattr(table, "schema"):
        converted = pa.table(table)
    else:
        raise InputError(f"expected a pandas, Polars or Arrow table, not {type(table).__name__}")
    for name in ADDED_COLUMNS:
        if name in converted.column_names:
            raise InputError(f"the table has a column {name!r} already. Rename or drop it")
    return converted


def _from_pandas(column: Any) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # an object column of mixed types
        cells = zip(column, column.isna(), strict=True)
        return pa.array([None if absent else as_text(value) for value, absent in cells])


def _pack(
    source: str, table: pa.Table, settings: Settings, ids: dict[str, list[pa.Array]]
) -> Iterator[Packed]:
    packer, row = Packer(source, settings), 0
    for batch in table.to_batches(RECORDS_PER_CHUNK):
        packed, problems = packer.pack(chunk_of(batch, row))
        for place, cause in problems:
            raise InputError(f"{source}, row {place}: {cause}")
        ids[source].append(packed.ids.view(pa.string()))
        row += len(batch)
        yield packed


def _in_order(found: pa.Table, source: str, ids: list[pa.Array]) -> pa.Table:
    ours = found.filter(pc.equal(found["source"], arrays.constant(source)))
    order = pc.index_in(pa.chunked_array(ids, pa.string()), ours["id"].combine_chunks())
    return ours.select(ADDED_COLUMNS).take(order)


def _with_columns(table: Any, added: pa.Table) -> Any:
    match _library(table):
        case "pandas":
            return table.assign(**{n: added[n].to_pandas().array for n in ADDED_COLUMNS})
        case "polars":
            return table.hstack(type(table)(added))
    result = pa.table(table)
    for name in ADDED_COLUMNS:
        result = result.append_column(name, added[name])
    return result
