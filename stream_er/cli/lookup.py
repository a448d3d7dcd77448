"""`stream-er lookup`"""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_er.cli.options import existing_state_option, settings_options
from stream_er.cli.printing import print_json
from stream_er.cli.state import open_resolver

if TYPE_CHECKING:
    from stream_er.config import Settings


@click.command()
@click.argument("what", metavar="SOURCE/ID|ENTITY")
@existing_state_option
@click.option("--as-of", default="", metavar="TIME", help="An entity's golden record at that time.")
@settings_options
def command(what: str, state: Path, as_of: str, settings: "Settings") -> None:
    """Print a record with its entity's id, or an entity with its golden record, as JSON."""
    if as_of and "/" in what:
        raise click.UsageError("--as-of is for an entity; a record has only its latest values")

    from stream_er.ingest.times import parse_time

    with open_resolver(state, settings) as resolver:
        if "/" in what:
            print_json(resolver.record(what))
        else:
            time = parse_time(as_of, resolver.settings.day_first)
            print_json(resolver.entity(what, None if math.isnan(time) else time))
