"""`stream-er worker`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stream_er.cli.kafka_options import brokers_option, name_option, registry_option
from stream_er.cli.options import READABLE_FILE, settings_options
from stream_er.worker.options import MAX_SHARDS, WorkerOptions

if TYPE_CHECKING:
    from stream_er.config import Settings


@click.command()
@brokers_option
@click.option(
    "--topic",
    "topics",
    multiple=True,
    metavar="NAME",
    help="A topic of records, one a message. Repeatable.",
)
@click.option(
    "--documents-topic",
    "documents_topics",
    multiple=True,
    metavar="NAME",
    help="A topic of documents, whose mentions are resolved. Repeatable.",
)
@click.option(
    "--spacy-model", metavar="NAME", help="Find mentions with this spaCy package or folder."
)
@click.option(
    "--watch", type=READABLE_FILE, help="A watch list, whose citations go to PREFIX.citations."
)
@click.option(
    "--state",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="This worker's own folder. An empty one is rebuilt from Kafka.",
)
@name_option
@registry_option
@click.option("--host", default=WorkerOptions.host, show_default=True, help="Where HTTP listens.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=WorkerOptions.port,
    help="The HTTP port. Default: a free one, which the log names.",
)
@click.option(
    "--advertised-url", metavar="URL", help="Where other workers reach this one's HTTP port."
)
@click.option("--shard-key", metavar="FIELD", help="The field that says which shard has a record.")
@click.option(
    "--shards",
    type=click.IntRange(1, MAX_SHARDS),
    default=WorkerOptions.shards,
    show_default=True,
    help="How many shards. It cannot change later.",
)
@click.option(
    "--standby/--no-standby",
    default=WorkerOptions.standby,
    show_default=True,
    help="Keep a copy on disk of the shards that other workers own.",
)
@click.option(
    "--kafka-time", is_flag=True, help="Date a record by its Kafka timestamp if --time does not."
)
@click.option("--skip-expired", is_flag=True, help="Go on although input has expired or been lost.")
@click.option(
    "--min-free-disk",
    "min_free_disk_mib",
    type=click.IntRange(min=0),
    default=WorkerOptions.min_free_disk_mib,
    show_default=True,
    metavar="MIB",
    help="Stop consuming while the state's disk has less free.",
)
@click.option(
    "--memory-limit",
    "memory_limit_mib",
    type=click.IntRange(min=1),
    metavar="MIB",
    help="Stop consuming at this resident size. Default: 90% of the container or machine.",
)
@click.option(
    "--log-level",
    type=click.Choice(["info", "warning", "error"]),
    default="info",
    show_default=True,
)
@settings_options
def command(settings: "Settings", log_level: str, **options: Any) -> None:
    """Resolve Kafka topics, and publish assignments and entities exactly once."""
    from stream_er.worker.app import run
    from stream_er.worker.logs import log_as_json

    if not (options["topics"] or options["documents_topics"]):
        raise click.UsageError("Name the input with --topic or --documents-topic.")
    log_as_json(log_level)
    run(WorkerOptions(**options), settings)
