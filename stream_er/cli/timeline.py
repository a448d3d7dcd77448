"""`stream-er timeline`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_er.cli.options import existing_state_option, settings_options
from stream_er.cli.printing import joined, json_option, print_json, print_table
from stream_er.cli.state import entity_named, open_resolver

if TYPE_CHECKING:
    from stream_er.config import Settings


@click.command()
@click.argument("what", metavar="SOURCE/ID|ENTITY")
@existing_state_option
@json_option
@settings_options
def command(what: str, state: Path, as_json: bool, settings: "Settings") -> None:
    """List the values that an entity has had, and when."""
    with open_resolver(state, settings) as resolver:
        timeline = resolver.timeline(entity_named(resolver, what))
    if as_json:
        print_json({"timeline": timeline})
        return
    rows = (
        (label if k == 0 else "", _moment(span["from"]), _moment(span["to"]), joined(span["value"]))
        for label, spans in timeline.items()
        for k, span in enumerate(spans)
    )
    print_table(("field", "from", "to", "value"), rows, numeric=set())


def _moment(seconds: float | None) -> str:
    import numpy as np  # whose times, unlike Python's, reach before the year 1

    moment = "" if seconds is None else str(np.datetime64(round(seconds), "s"))
    return moment.removesuffix("T00:00:00")
