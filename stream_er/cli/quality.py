"""`stream-er quality`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_er.cli.options import existing_state_option, settings_options
from stream_er.cli.printing import harmless, json_option, print_json
from stream_er.cli.state import open_resolver

if TYPE_CHECKING:
    from stream_er.config import Settings


@click.command()
@existing_state_option
@json_option
@settings_options
def command(state: Path, as_json: bool, settings: "Settings") -> None:
    """Estimate precision and recall without labels, and say what looks wrong."""
    from stream_er.cli.summary import describe_quality

    with open_resolver(state, settings) as resolver:
        found = resolver.quality()
    if as_json:
        print_json(found)
    else:
        click.echo("\n".join(map(harmless, describe_quality(found))))
