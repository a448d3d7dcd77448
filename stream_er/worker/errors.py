"""The worker's errors. A refusal ends the process; a `KafkaException` is tried again."""

from confluent_kafka import KafkaException

from stream_er.errors import StreamErError


class RefusalError(StreamErError):
    """Going on would lose or mix up data, and only a person can decide what to do."""


class UnavailableError(StreamErError):
    """Kafka, or a shard in this worker, does not answer at the moment."""


def explain(error: KafkaException) -> str:
    return str(error.args[0].str())
