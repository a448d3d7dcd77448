"""`stream-er follow`"""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from stream_er.cli.kafka_options import brokers_option, name_option
from stream_er.cli.options import settings_options

if TYPE_CHECKING:
    from stream_er.config import Settings


@click.command()
@click.argument(
    "what",
    type=click.Choice(["entities", "assignments", "citations", "dead-letters"]),
    default="entities",
)
@brokers_option
@name_option
@click.option("--new", is_flag=True, help="Leave out what the topic holds already.")
@click.option("--exit", "exit_at_end", is_flag=True, help="Stop at the topic's present end.")
@settings_options
def command(
    what: str, brokers: str, prefix: str, new: bool, exit_at_end: bool, settings: "Settings"
) -> None:
    """Print what the workers publish, as JSON Lines."""
    from stream_er.worker.reading import connected, partitions_of, read

    show = _letter_line if what == "dead-letters" else _line
    with connected(brokers, settings.kafka) as cluster, suppress(KeyboardInterrupt):
        partitions = partitions_of(cluster, f"{prefix}.{what}")
        ends = cluster.end_offsets(partitions)
        starts = ends if new else cluster.start_offsets(partitions)
        for messages in read(cluster, starts, ends if exit_at_end else None):
            sys.stdout.buffer.writelines(show(message) + b"\n" for message in messages)
            sys.stdout.flush()


def _line(message: Any) -> bytes:
    import orjson

    return message.value() or orjson.dumps({"deleted": _text(message.key())})


def _letter_line(message: Any) -> bytes:
    import orjson

    parts = [*(message.headers() or ()), ("key", message.key()), ("value", message.value())]
    return orjson.dumps({name: _text(value) for name, value in parts})


def _text(value: bytes | None) -> str | None:
    return None if value is None else value.decode(errors="backslashreplace")
