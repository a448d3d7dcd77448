"""`stream-er backup`"""

from pathlib import Path

import click

from stream_er.cli.kafka_options import closed_state_option
from stream_er.cli.options import WRITABLE_FILE


@click.command()
@click.argument("file", type=WRITABLE_FILE)
@closed_state_option
def command(file: Path, state: Path) -> None:
    """Write a state folder to one file."""
    from stream_er.state.backup import back_up

    click.echo(f"Wrote {back_up(state, file):,} entries to {file}.", err=True)
