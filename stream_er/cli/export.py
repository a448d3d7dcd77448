"""`stream-er export`"""

from collections.abc import Iterator, Mapping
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


@click.command()
@existing_state_option
@table_out_option
@as_of_option
@settings_options
def command(state: Path, out: Path | None, as_of: str | None, settings: "Settings") -> None:
    """Write each entity's golden record.

    Beside each value stands the record that it came from.
    """
    import pyarrow as pa

    from stream_er.cli.summary import describe_escapes
    from stream_er.output.destination import destination
    from stream_er.output.tabular import write_objects

    target, moment = destination(out), moment_of(as_of, settings)
    with open_resolver(state, settings) as resolver:

        def entities() -> Iterator[Mapping[str, Any]]:
            for entity in resolver.entities(moment):
                if entity["fields"] or moment is None:  # else it did not exist yet
                    yield entity if target.format == "jsonl" else entity | {"entity": entity["id"]}

        leading = pa.schema({"entity": pa.string(), "size": pa.int64()})
        escaped = write_objects(target, entities, leading, _cells)
    if escaped:
        click.echo(describe_escapes(escaped), err=True)


def _cells(entity: Mapping[str, Any]) -> Iterator[tuple[str, str | list[str]]]:
    for label, value in entity["fields"].items():
        yield label, value
        yield f"{label}:from", entity["sources"][label]
