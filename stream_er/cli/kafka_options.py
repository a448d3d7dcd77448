"""The options that the worker and the commands around it share."""

from pathlib import Path

import click

from stream_er.worker.options import DEFAULT_PREFIX

brokers_option = click.option(
    "--brokers", required=True, metavar="HOST:PORT", help="Kafka brokers, separated by commas."
)
name_option = click.option(
    "--name",
    "prefix",
    default=DEFAULT_PREFIX,
    show_default=True,
    metavar="PREFIX",
    help="Begins the names of the workers' own topics and groups.",
)
registry_option = click.option(
    "--schema-registry",
    "registry_url",
    metavar="URL",
    help="Read Avro, Protobuf and JSON Schema messages with this registry's schemas.",
)
closed_state_option = click.option(
    "--state",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A state folder that no process has open, such as a stopped standby's.",
)
