"""`stream-er send`"""

from typing import TYPE_CHECKING

import click

from stream_er.cli.file_options import file_options
from stream_er.cli.kafka_options import brokers_option
from stream_er.cli.options import settings_options

if TYPE_CHECKING:
    from stream_er.config import Settings
    from stream_er.ingest.files import InputFile


@click.command()
@brokers_option
@click.option("--topic", metavar="NAME", help="Where the records go. Default: each file's name.")
@click.option(
    "--partitions",
    type=click.IntRange(min=1),
    default=6,
    show_default=True,
    help="For a topic that does not exist yet.",
)
@click.option(
    "--rate", type=click.FloatRange(0, min_open=True), help="The most records to send a second."
)
@click.option("--updates", is_flag=True, help="Let a later row replace an earlier one of its id.")
@click.option("--documents", is_flag=True, help="The inputs are documents, or folders of texts.")
@file_options()
@settings_options
def command(
    files: list["InputFile"],
    brokers: str,
    topic: str | None,
    partitions: int,
    rate: float | None,
    updates: bool,
    documents: bool,
    settings: "Settings",
) -> None:
    """Send the records or documents of files to Kafka topics."""
    from stream_er.worker.reading import connected
    from stream_er.worker.sending import document_messages, file_messages, send

    if topic and len(files) > 1:
        raise click.UsageError("--topic is for one file: equal ids in two would be one record.")
    status, what = 0, "documents" if documents else "records"

    def reject(problem: str) -> None:
        nonlocal status
        status = 1
        click.echo(problem, err=True)

    with connected(brokers, settings.kafka) as cluster:
        for file in files:
            if topic in settings.sources:  # the topic is the source that the worker sees
                file.source = topic
            if documents:
                messages = document_messages(file, settings, reject)
            else:
                messages = file_messages(file, settings, reject, allow_updates=updates)
            count = send(cluster, topic or file.source, messages, partitions=partitions, rate=rate)
            click.echo(f"Sent {count:,} {what} to {topic or file.source}.", err=True)
    click.get_current_context().exit(status)
