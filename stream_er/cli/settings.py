"""`stream-er settings`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_er.cli.options import existing_state_option, settings_options

if TYPE_CHECKING:
    from stream_er.config import Settings


@click.command()
@existing_state_option
@settings_options
def command(state: Path, settings: "Settings") -> None:
    """Print the settings and all that was inferred, as TOML.

    Correct what is wrong, and hand the file to --config.
    """
    from stream_er.config_file import to_toml
    from stream_er.resolver import Resolver

    with Resolver(state, settings) as resolver:
        click.echo(to_toml(resolver.inferred()).encode(), nl=False)
