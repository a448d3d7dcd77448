"""`stream-er compact`"""

from contextlib import closing
from pathlib import Path

import click

from stream_er.cli.kafka_options import closed_state_option


@click.command()
@closed_state_option
def command(state: Path) -> None:
    """Rewrite a state folder, so that deleted values leave the disk."""
    from stream_er.state.backup import store_folders
    from stream_er.state.store import Store

    for folder in store_folders(state):
        with closing(Store(folder)) as store:
            store.compact()
