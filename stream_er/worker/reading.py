"""Plain reading of topics, for the commands that are not the worker."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicPartition

from stream_er.errors import NotFoundError
from stream_er.worker.cluster import Cluster, Partition
from stream_er.worker.errors import UnavailableError

_QUIET_S = 1.0
# A client can go on waiting for a broker that is gone. A new one asks who leads now.
LONGEST_SILENCE_S = 20.0


def silence(partition: Partition) -> KafkaException:
    said = f"{partition[0]} partition {partition[1]} has messages, and none came for"
    return KafkaException(KafkaError(KafkaError._TIMED_OUT, f"{said} {LONGEST_SILENCE_S:g} s"))


@contextmanager
def connected(brokers: str, settings: Mapping[str, Any]) -> Iterator[Cluster]:
    """A cluster whose failures reach the user as one line."""
    cluster = Cluster(brokers, settings)
    try:
        yield cluster
    except KafkaException as error:
        raise UnavailableError(cluster.why(error)) from None


def partitions_of(cluster: Cluster, topic: str) -> list[Partition]:
    if partitions := cluster.partitions([topic]):
        return partitions
    raise NotFoundError(f"there is no topic {topic}. A worker with that --name creates it.")


def read(
    cluster: Cluster,
    starts: Mapping[Partition, int],
    ends: Mapping[Partition, int] | None = None,
    group: str | None = None,
) -> Iterator[list[Any]]:
    """Batches of committed messages, up to `ends` or else for ever.

    The group is by default the topic's name, which the ACLs grant only for the workers' own.
    """
    unfinished = {p for p, start in starts.items() if ends is None or start < ends[p]}
    if not unfinished:
        return
    with closing(cluster.consumer(group or next(iter(starts))[0])) as consumer:
        consumer.assign([TopicPartition(*p, starts[p]) for p in unfinished])
        quiet_s = 0.0
        while unfinished:
            events: list[Any] = consumer.consume(1, _QUIET_S) + consumer.consume(10_000, 0)
            quiet_s = 0.0 if events else quiet_s + _QUIET_S
            if not events and ends is not None:
                cluster.end_offsets(unfinished)  # raises if the silence is an outage
                if quiet_s > LONGEST_SILENCE_S:
                    raise silence(min(unfinished))
            messages = []
            for event in events:
                partition, error = (event.topic(), event.partition()), event.error()
                if error and error.code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(error)
                if ends is not None and event.offset() >= ends[partition]:
                    unfinished.discard(partition)
                elif not error:
                    messages.append(event)
            yield messages


def next_offsets(events: list[Any]) -> dict[Partition, int]:
    """Where to go on reading. The end of a partition is past any transaction markers."""
    last = {(event.topic(), event.partition()): event for event in events}
    return {partition: one.offset() + (not one.error()) for partition, one in last.items()}


def read_all(cluster: Cluster, topic: str) -> Iterator[Any]:
    """Every committed message that the topic holds now."""
    partitions = partitions_of(cluster, topic)
    for batch in read(cluster, cluster.start_offsets(partitions), cluster.end_offsets(partitions)):
        yield from batch
