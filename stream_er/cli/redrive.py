"""`stream-er redrive`"""

from typing import TYPE_CHECKING

import click

from stream_er.cli.kafka_options import brokers_option, name_option, registry_option
from stream_er.cli.options import settings_options

if TYPE_CHECKING:
    from stream_er.config import Settings


@click.command()
@brokers_option
@name_option
@registry_option
@settings_options
def command(brokers: str, prefix: str, settings: "Settings") -> None:
    """Send the dead letters through again, each once."""
    from stream_er.worker.reading import connected
    from stream_er.worker.redrive import redrive
    from stream_er.worker.topics import Topics

    with connected(brokers, settings.kafka) as cluster:
        outcome = redrive(cluster, Topics.under(prefix), settings)
    click.echo(
        f"Sent {outcome.sent:,} again. Left out {outcome.superseded:,} that a later message "
        f"replaced, and {outcome.too_large:,} that were too large to keep.",
        err=True,
    )
