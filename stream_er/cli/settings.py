"""`stream-er settings`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_er.cli.options import existing_state_option, settings_options
from stream_er.cli.printing import harmless
from stream_er.cli.state import open_resolver
from stream_er.cli.summary import describe_inferences

if TYPE_CHECKING:
    from stream_er.config import Settings


@click.command()
@existing_state_option
@settings_options
def command(state: Path, settings: "Settings") -> None:
    """Print the settings and all that was inferred, as TOML.

    Correct what is wrong, and hand the file to --config.
    """
    from stream_er.ingest.config_file import to_toml

    with open_resolver(state, settings) as resolver:
        # Roles are estimated and cannot be set, so they stand in comments.
        comments = [f"# {harmless(line)}" for line in describe_inferences(resolver.summary())]
        click.echo("\n".join([*comments, to_toml(resolver.inferred())]).encode(), nl=False)
