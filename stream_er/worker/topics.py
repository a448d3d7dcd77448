"""The worker's own topics: their names, and the settings that they must have."""

import logging
import re
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.cimpl import NewTopic

from stream_er.errors import SettingsError
from stream_er.worker.cluster import MAX_MESSAGE_BYTES, REQUEST_TIMEOUT_S, Cluster
from stream_er.worker.errors import RefusalError, explain
from stream_er.worker.options import WorkerOptions

OUTPUT_PARTITIONS = 3
_DAY_MS = 86_400_000
# The lag bounds how long a deleted record's values stay in a topic.
_TABLE = {"cleanup.policy": "compact", "max.compaction.lag.ms": str(7 * _DAY_MS)}
_CHANGELOG = {**_TABLE, "delete.retention.ms": str(7 * _DAY_MS)}
_QUEUE = {"cleanup.policy": "delete"}
_SETTING_REFUSED = (
    KafkaError.POLICY_VIOLATION,
    KafkaError.INVALID_CONFIG,
    KafkaError.INVALID_REQUEST,
)

log = logging.getLogger(__name__)


class Topics(NamedTuple):
    assignments: str
    entities: str
    dead_letters: str
    feedback: str
    records: str
    changelog: str
    owners: str
    routed: str
    routes: str
    documents: str
    mentions: str
    citations: str

    @classmethod
    def under(cls, prefix: str) -> "Topics":
        return cls(*(check_name(f"{prefix}.{name.replace('_', '-')}") for name in cls._fields))


class Wanted(NamedTuple):
    name: str
    partitions: int
    settings: Mapping[str, str]
    exact: bool = False  # each partition has a meaning, so no other number will do


def check_name(topic: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", topic):
        raise SettingsError(f"{topic!r} cannot name a topic. Use letters, digits, '.', '_', '-'.")
    return topic


def own_topics(topics: Topics, options: WorkerOptions) -> list[Wanted]:
    shards = options.shards
    wanted = [
        Wanted(topics.changelog, shards, _CHANGELOG, exact=True),
        Wanted(topics.owners, shards, _TABLE, exact=True),
        Wanted(topics.assignments, max(shards, OUTPUT_PARTITIONS), _TABLE),
        Wanted(topics.entities, max(shards, OUTPUT_PARTITIONS), _TABLE),
        Wanted(topics.dead_letters, 1, {**_QUEUE, "retention.ms": str(30 * _DAY_MS)}),
        Wanted(topics.feedback, 1, _QUEUE),
        Wanted(topics.records, 1, _QUEUE),
    ]
    if options.shard_key:
        wanted.append(Wanted(topics.routes, 1, _CHANGELOG, exact=True))
        wanted.append(Wanted(topics.routed, shards + 1, _QUEUE, exact=True))
    if options.documents_topics:
        wanted.append(Wanted(topics.documents, 1, _QUEUE))
        wanted.append(Wanted(topics.mentions, 1, _QUEUE, exact=True))
    if options.watch:
        wanted.append(Wanted(topics.citations, OUTPUT_PARTITIONS, _TABLE))
    return wanted


def ensure(cluster: Cluster, wanted: Sequence[Wanted]) -> None:
    """Check the topics that exist, and only then create the others."""
    existing = cluster.describe(topic.name for topic in wanted)
    for topic in wanted:
        if topic.name in existing:
            _check(cluster, topic, existing[topic.name].partitions)
    if missing := [topic for topic in wanted if topic.name not in existing]:
        create(cluster, missing)
        ensure(cluster, missing)  # another worker may have been first, with other options


def create(cluster: Cluster, wanted: Sequence[Wanted]) -> None:
    brokers = cluster.wait(cluster.admin.describe_cluster(request_timeout=REQUEST_TIMEOUT_S)).nodes
    copies = min(3, len(brokers))
    durable = {"min.insync.replicas": str(max(1, copies - 1))}
    remaining = {
        topic.name: topic._replace(settings={**topic.settings, **durable}) for topic in wanted
    }
    while remaining:
        requests = [
            NewTopic(t.name, t.partitions, copies, config={**t.settings})
            for t in remaining.values()
        ]
        answers = cluster.admin.create_topics(requests, request_timeout=REQUEST_TIMEOUT_S)
        for name, answer in answers.items():
            topic = remaining.pop(name)
            try:
                cluster.wait(answer)
            except KafkaException as error:
                if error.args[0].code() == KafkaError._TIMED_OUT:
                    raise
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    remaining[name] = _asking_less(topic, error)
    deadline = time.monotonic() + 4 * REQUEST_TIMEOUT_S
    while len(cluster.describe(topic.name for topic in wanted)) < len(wanted):
        if time.monotonic() > deadline:
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT, "new topics did not appear"))
        time.sleep(0.05)  # brokers hear of a new topic a moment after the controller


def _asking_less(topic: Wanted, error: KafkaException) -> Wanted:
    """A managed service fixes some settings itself. All but the cleanup policy may be its own."""
    optional = [name for name in topic.settings if name != "cleanup.policy"]
    if error.args[0].code() not in _SETTING_REFUSED or not optional:
        raise RefusalError(f"cannot create the topic {topic.name}: {explain(error)}") from None
    # If the refusal names none, they go one by one, and that of the replicas last.
    refused = [name for name in optional if name in explain(error)] or optional[:1]
    log.warning(
        "a topic setting is left to the broker", extra={"topic": topic.name, "settings": refused}
    )
    return topic._replace(settings={n: v for n, v in topic.settings.items() if n not in refused})


def _check(cluster: Cluster, topic: Wanted, partitions: int) -> None:
    if topic.exact and partitions != topic.partitions:
        raise RefusalError(
            f"the topic {topic.name} has {partitions} partitions, and these options need "
            f"{topic.partitions}. Use the --shards that made it, or another --name."
        )
    found = cluster.topic_settings(topic.name)
    policy = topic.settings["cleanup.policy"]
    if found.get("cleanup.policy", policy) != policy:
        raise RefusalError(
            f"the topic {topic.name} has cleanup.policy={found['cleanup.policy']}, which would "
            f"lose messages. Set it to {policy}."
        )
    if 0 < int(found.get("max.message.bytes", 0)) < MAX_MESSAGE_BYTES * 1.1:
        raise RefusalError(
            f"the topic {topic.name} has max.message.bytes={found['max.message.bytes']}. "
            "Set it to 1048588, Kafka's default, or more."
        )
