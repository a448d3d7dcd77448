"""`stream-er export`"""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stream_er.cli.options import WRITABLE_FILE, existing_state_option, settings_options
from stream_er.cli.state import open_resolver
from stream_er.errors import InputError

if TYPE_CHECKING:
    from stream_er.config import Settings


@click.command()
@existing_state_option
@click.option(
    "--out",
    type=WRITABLE_FILE,
    help="A .csv, .tsv, .jsonl or .parquet file. Default: CSV on standard output.",
)
@click.option("--as-of", metavar="TIME", help="Use only the records observed by this time.")
@settings_options
def command(state: Path, out: Path | None, as_of: str | None, settings: "Settings") -> None:
    """Write each entity's golden record.

    Beside each value stands the record that it came from.
    """
    import pyarrow as pa

    from stream_er.cli.summary import describe_escapes
    from stream_er.ingest.times import parse_time
    from stream_er.output.destination import destination
    from stream_er.output.tabular import write_objects

    target = destination(out)
    try:
        moment = None if as_of is None else parse_time(as_of, settings.day_first)
        if moment is not None and math.isnan(moment):
            raise InputError("it names no time")
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="--as-of") from error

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
