"""The settings of Kafka clients: defaults, the user's, and those that the guarantees rest on."""

import os
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from stream_er.errors import SettingsError

ENVIRONMENT_PREFIX = "STREAM_ER_KAFKA_"

ClientSettings = Mapping[str, Any]

CONSUMER_DEFAULTS = {
    "fetch.wait.max.ms": 100,
    "fetch.queue.backoff.ms": 10,  # the default idles for a second whenever the queue is full
    "fetch.error.backoff.ms": 100,
}
GROUP_DEFAULTS = {
    "session.timeout.ms": 6000,  # the least that a broker allows by default
    "heartbeat.interval.ms": 500,
    "partition.assignment.strategy": "cooperative-sticky",
}
PRODUCER_DEFAULTS = {
    "compression.type": "lz4",
    "partitioner": "murmur2_random",  # as Java clients do, so that Kafka Streams can join
    "linger.ms": 50,  # a commit or flush does not wait for this
    "retry.backoff.ms": 10,
}
CONSUMER_GUARANTEES = {
    "isolation.level": "read_committed",
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "error",  # any reset would skip or repeat messages in silence
    "allow.auto.create.topics": False,
}
PRODUCER_GUARANTEES = {"enable.idempotence": True, "delivery.report.only.error": False}
_RESERVED = {
    *CONSUMER_GUARANTEES,
    *PRODUCER_GUARANTEES,
    *("bootstrap.servers", "group.id", "group.instance.id", "transactional.id"),
}
# With group.protocol=consumer the broker decides these, and the client refuses them.
_OF_CLASSIC_GROUPS = (
    "session.timeout.ms",
    "heartbeat.interval.ms",
    "partition.assignment.strategy",
)


def users_settings(given: ClientSettings) -> dict[str, Any]:
    settings: dict[str, Any] = {**given, **settings_from_environment(ENVIRONMENT_PREFIX)}
    if reserved := sorted(_RESERVED & settings.keys()):
        raise SettingsError(f"kafka.{reserved[0]} is set by stream-er itself. Leave it out.")
    if name := settings.pop("oauth.cb", None) or settings.get("oauth_cb"):
        try:
            settings["oauth_cb"] = resolve_name(str(name))
        except (AttributeError, ImportError, ValueError) as error:
            raise SettingsError(f"kafka.oauth_cb must name a MODULE:FUNCTION: {error}") from None
    return settings


def has_classic_groups(settings: ClientSettings) -> bool:
    return str(settings.get("group.protocol")).lower() != "consumer"


def over_defaults(settings: ClientSettings, defaults: ClientSettings) -> dict[str, Any]:
    refused = () if has_classic_groups(settings) else _OF_CLASSIC_GROUPS
    return {name: value for name, value in defaults.items() if name not in refused} | {**settings}


def settings_from_environment(prefix: str) -> dict[str, str]:
    """`STREAM_ER_KAFKA_SASL_PASSWORD` sets `sasl.password`."""
    return {
        name.removeprefix(prefix).lower().replace("_", "."): value
        for name, value in os.environ.items()
        if name.startswith(prefix)
    }
