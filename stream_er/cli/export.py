"""`stream-er export`"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stream_er.cli.options import (
    as_of_option,
    existing_state_option,
    moment_of,
    settings_options,
    table_out_option,
)
from stream_er.cli.state import open_resolver

if TYPE_CHECKING:
    from stream_er.config import Settings
    from stream_er.schema.catalog import Catalog


@click.command()
@existing_state_option
@table_out_option
@as_of_option
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="FIELD",
    help="Write this field, by its name or label. Repeatable, in order. Default: all.",
)
@click.option("--no-from", is_flag=True, help="Leave out the record that each value came from.")
@settings_options
def command(
    state: Path,
    out: Path | None,
    as_of: str | None,
    columns: tuple[str, ...],
    no_from: bool,
    settings: "Settings",
) -> None:
    """Write each entity's golden record.

    Beside each value stands the record that it came from.
    """
    import pyarrow as pa

    from stream_er.cli.summary import describe_escapes
    from stream_er.output.destination import destination
    from stream_er.output.tabular import write_objects

    target, moment = destination(out), moment_of(as_of, settings)
    with open_resolver(state, settings) as resolver:
        labels = _labels(resolver.engine.catalog, columns)

        def entities() -> Iterator[Mapping[str, Any]]:
            for entity in resolver.entities(moment):
                if entity["fields"] or moment is None:  # else it did not exist yet
                    if labels:
                        for part in ("fields", "sources"):
                            entity[part] = {n: entity[part][n] for n in labels if n in entity[part]}
                    if no_from:
                        del entity["sources"]
                    yield entity if target.format == "jsonl" else entity | {"entity": entity["id"]}

        leading = pa.schema({"entity": pa.string(), "size": pa.int64()})
        escaped = write_objects(target, entities, leading, partial(_cells, labels, not no_from))
    if escaped:
        click.echo(describe_escapes(escaped), err=True)


def _labels(catalog: "Catalog", columns: Sequence[str]) -> list[str]:
    from stream_er.extensions import advice

    known = [*dict.fromkeys(field.label for source in catalog.sources for field in source.fields)]
    for name in columns:
        if not catalog.named(name):
            hint = f"no record has a field {name!r}. {advice(name, known)}"
            raise click.BadParameter(hint, param_hint="--column")
    return [*dict.fromkeys(field.label for name in columns for _, field in catalog.named(name))]


def _cells(
    labels: list[str], with_origins: bool, entity: Mapping[str, Any]
) -> Iterator[tuple[str, str | list[str]]]:
    for label in labels or entity["fields"]:
        yield label, entity["fields"].get(label, "")
        if with_origins:
            yield f"{label}:from", entity["sources"].get(label, "")
