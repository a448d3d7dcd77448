"""`stream-er restore`"""

from pathlib import Path

import click

from stream_er.cli.options import READABLE_FILE


@click.command()
@click.argument("file", type=READABLE_FILE)
@click.option(
    "--state",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A new or empty folder.",
)
@click.option(
    "--detach",
    is_flag=True,
    help="Forget the worker's cluster and offsets, so that the state can seed another.",
)
def command(file: Path, state: Path, detach: bool) -> None:
    """Make a state folder from a backup."""
    from stream_er.state.backup import restore
    from stream_er.worker.checkpoint import NOT_IN_A_SEED

    count = restore(file, state, without=NOT_IN_A_SEED if detach else ())
    click.echo(f"Restored {count:,} entries to {state}.", err=True)
