"""The worker's errors. A refusal ends the process; a `KafkaException` is tried again."""

from collections.abc import Iterator
from contextlib import contextmanager

from confluent_kafka import KafkaError, KafkaException

from stream_er.errors import StreamErError


class RefusalError(StreamErError):
    """Going on would lose or mix up data, and only a person can decide what to do."""


class UnavailableError(StreamErError):
    """Kafka, or a shard in this worker, does not answer at the moment."""


@contextmanager
def producing() -> Iterator[None]:
    """A producer that logs a line just after its fatal error raises SystemError in its place."""
    try:
        yield
    except SystemError as error:
        cause = KafkaError(KafkaError._FATAL, "the producer was fenced, or has failed for good")
        raise KafkaException(cause) from error


def explain(error: KafkaException) -> str:
    return str(error.args[0].str())
