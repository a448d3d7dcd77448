"""One prefix's topics as a user sees them: send to the inputs, and read and audit the outputs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any

import orjson
from confluent_kafka import KafkaException, TopicPartition

from rig.processes import PATIENCE_S, until
from stream_er.worker import topics
from stream_er.worker.cluster import Cluster
from stream_er.worker.reading import read_all

# A message's key, and its value: an object, raw bytes, or None for a delete.
Message = tuple[str | None, Any]
_MARKERS_S = 3


class Stream:
    def __init__(self, brokers: str, prefix: str) -> None:
        self.cluster = Cluster(brokers)
        self.prefix = prefix
        self.topics = topics.Topics.under(prefix)
        self.inputs: list[str] = []
        self.documents: list[str] = []
        self.producer = self.cluster.producer(**{"queue.buffering.max.messages": 0})

    def add_input(self, name: str, partitions: int = 3, **settings: str) -> str:
        wanted = {key.replace("_", "."): value for key, value in settings.items()}
        topics.create(self.cluster, [topics.Wanted(name, partitions, wanted)])
        self.inputs.append(name)
        return name

    def add_documents(self, name: str, partitions: int = 3) -> str:
        topics.create(self.cluster, [topics.Wanted(name, partitions, {})])
        self.documents.append(name)
        return name

    def worker_arguments(self) -> list[str]:
        inputs = [f"--topic={topic}" for topic in self.inputs]
        inputs += [f"--documents-topic={topic}" for topic in self.documents]
        return [f"--brokers={self.cluster.brokers}", f"--name={self.prefix}", *inputs]

    def send(self, topic: str, messages: Iterable[Message], **options: Any) -> None:
        def check(error: Any, _message: Any) -> None:
            assert error is None, error

        for key, value in messages:
            data = value if value is None or isinstance(value, bytes) else orjson.dumps(value)
            self.producer.produce(topic, data, key, on_delivery=check, **options)
        assert self.producer.flush(PATIENCE_S) == 0

    def lag(self) -> int:
        """Input not yet committed, including what is between the router and the shards."""
        own = self.topics
        # In the order of the flow, so that no message can slip between two looks.
        extracting = self._lag(own.documents, [*self.documents, own.documents])
        inputs = [*self.inputs, own.feedback, own.records, own.routed, own.mentions]
        return extracting + self._lag(self.prefix, inputs)

    def _lag(self, group: str, names: Sequence[str]) -> int:
        if not (partitions := self.cluster.partitions(names)):
            return 0
        with closing(self.cluster.consumer(group)) as consumer:
            done = consumer.committed([TopicPartition(*p) for p in partitions], PATIENCE_S)
        ends = self.cluster.end_offsets(partitions, open_transactions=True)
        return sum(ends[at.topic, at.partition] - max(0, at.offset) for at in done)

    def wait_until_resolved(self, patience_s: float = PATIENCE_S) -> None:
        def resolved() -> bool:
            with suppress(KafkaException):  # a broker that has just started finds no coordinator
                return self.lag() == 0
            return False

        until(resolved, "the input to be resolved", patience_s)

    def history(self, topic: str) -> dict[str, list[Any]]:
        """Each key's values, oldest first."""
        self._await_markers(topic)
        values = defaultdict(list)
        for message in read_all(self.cluster, topic):
            values[message.key().decode()].append(message.value() and orjson.loads(message.value()))
        return values

    def _await_markers(self, topic: str) -> None:
        """Kafka shows a commit to readers a moment later. A transaction may also stay open."""
        with suppress(TimeoutError, KafkaException):
            written = self.cluster.end_offsets(
                self.cluster.partitions([topic]), open_transactions=True
            )

            def are_visible() -> bool:
                visible = self.cluster.end_offsets(written)
                return all(visible[partition] >= end for partition, end in written.items())

            until(are_visible, "the commit's markers", _MARKERS_S)

    def assignments(self) -> dict[str, str]:
        """The entity of each record that exists."""
        history = self.history(self.topics.assignments)
        return {key: values[-1]["entity"] for key, values in history.items() if values[-1]}

    def dead_letters(self) -> list[dict[str, Any]]:
        return [
            {"key": m.key(), "value": m.value(), **{k: v.decode() for k, v in m.headers()}}
            for m in read_all(self.cluster, self.topics.dead_letters)
        ]

    def audit(self) -> dict[str, str]:
        """Check that versions rise by one and that both outputs agree. Returns the assignments."""
        assignments = self.assignments()
        members = groups(assignments)
        living = {}
        for entity, values in self.history(self.topics.entities).items():
            versions = [value["version"] for value in values if value]
            assert _rise_by_one(versions), f"entity {entity} has the versions {versions}"
            if values[-1] and "merged_into" not in values[-1]:
                living[entity] = values[-1]
        assert living.keys() == members.keys(), f"only in one: {living.keys() ^ members.keys()}"
        for entity, value in living.items():
            listed, assigned = set(value["members"]), members[entity]
            agree = value["size"] == len(assigned) and listed <= assigned
            assert agree, f"entity {entity} and the assignments differ in {listed ^ assigned}"
        return assignments


def groups(assignments: Mapping[str, str]) -> dict[str, set[str]]:
    members = defaultdict(set)
    for key, entity in assignments.items():
        members[entity].add(key)
    return members


def _rise_by_one(versions: Sequence[int]) -> bool:
    return all(version == versions[0] + n for n, version in enumerate(versions))
