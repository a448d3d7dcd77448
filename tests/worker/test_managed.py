"""Kafka as companies run it: fixed topic settings, the new group protocol, OAuth and ACLs."""

import json
import math
import sqlite3
import subprocess
import sys
import time
from base64 import urlsafe_b64encode
from concurrent.futures import Future
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
)
from file_helpers import ROOT
from rig.changes import make_changes
from rig.processes import until

from stream_er.config import Settings
from stream_er.errors import SettingsError
from stream_er.worker import node, topics
from stream_er.worker.cluster import MOST_SHARDS_IN_A_WORKER, Cluster
from stream_er.worker.errors import RefusalError
from stream_er.worker.redrive import Outcome, redrive

ADA = ("1", {"id": "1", "name": "Ada Lovelace"})


def answered(result=None, error=None):
    future = Future()
    future.set_exception(KafkaException(error)) if error else future.set_result(result)
    return future


def test_a_service_that_refuses_and_hides_topic_settings(stream, people, start, monkeypatch):
    create = AdminClient.create_topics

    def strict(admin, requests, **options):
        refusal = KafkaError(KafkaError.POLICY_VIOLATION, "not on this plan")
        return {
            one.topic: create(admin, [one], **options)[one.topic]
            if one.config.keys() == {"cleanup.policy"}
            else answered(error=refusal)
            for one in requests
        }

    monkeypatch.setattr(AdminClient, "create_topics", strict)
    hidden = {"delete.retention.ms": SimpleNamespace(value=None)}
    with monkeypatch.context() as hiding:
        hiding.setattr(
            AdminClient, "describe_configs", lambda _, asked, **__: {asked[0]: answered(hidden)}
        )
        stream.send(people, [ADA])
        start().ready()
        stream.wait_until_resolved()
        assert stream.cluster.tombstone_seconds(stream.topics.changelog) == 86_400
        hidden["delete.retention.ms"].value = "-1"
        assert stream.cluster.tombstone_seconds(stream.topics.changelog) == math.inf
    assert stream.assignments().keys() == {f"{people}/1"}
    assert stream.cluster.is_compacted(stream.topics.changelog)


def test_only_the_setting_that_is_refused_is_given_up(stream):
    wanted = {"retention.ms": "1234567", "no.such.setting": "1", "cleanup.policy": "delete"}
    topics.create(stream.cluster, [topics.Wanted(stream.prefix, 1, wanted)])
    assert stream.cluster.topic_settings(stream.prefix)["retention.ms"] == "1234567"
    with pytest.raises(RefusalError, match=r"cleanup\.policy"):
        topics.create(stream.cluster, [topics.Wanted("never", 1, {"cleanup.policy": "none"})])


def test_the_consumer_group_protocol_elects_and_hands_over(stream, people, start):
    settings = Settings(kafka={"group.protocol": "consumer"})
    first = start("a", settings).ready()
    first.until(lambda: first.worker.owns(0), "the first owner")
    second = start("b", settings).ready()
    first.stop()
    # Well within the broker's session of 45 s, for which a member that only closed would stay.
    until(lambda: second.worker.owns(0), "the hand-over", 30)
    stream.send(people, [ADA])
    stream.wait_until_resolved()
    assert stream.assignments().keys() == {f"{people}/1"}


def unsigned_token(user):
    """A JWT, which the test broker takes."""
    parts = {"alg": "none"}, {"sub": user, "iat": time.time() - 1, "exp": time.time() + 3000}
    encoded = [urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts]
    return ".".join([*encoded, ""])


def test_an_oauth_login_with_only_the_documented_rights(broker, stream, start, monkeypatch):
    people = stream.add_input(f"in-{stream.prefix}", 1)
    own = [ResourceType.TOPIC, ResourceType.GROUP, ResourceType.TRANSACTIONAL_ID]
    rights = [(kind, stream.prefix, "PREFIXED", "ALL") for kind in own]
    rights += [(ResourceType.TOPIC, people, "LITERAL", r) for r in ("READ", "DESCRIBE_CONFIGS")]
    rights += [(ResourceType.BROKER, "kafka-cluster", "LITERAL", "DESCRIBE")]
    who = f"User:{stream.prefix}", "*"
    acls = [
        AclBinding(
            kind, name, ResourcePatternType[how], *who, AclOperation[what], AclPermissionType.ALLOW
        )
        for kind, name, how, what in rights
    ]
    for answer in stream.cluster.admin.create_acls(acls).values():
        answer.result()
    supplied = []

    def supply(user):
        supplied.append(user)
        return unsigned_token(user), time.time() + 1

    monkeypatch.setitem(sys.modules, "tokens", SimpleNamespace(supply=supply))
    login = {
        "security.protocol": "SASL_SSL",
        "ssl.ca.location": broker.certificate,
        "sasl.mechanism": "OAUTHBEARER",
        "sasl.oauthbearer.config": stream.prefix,
        "oauth_cb": "tokens:supply",
    }
    settings = Settings(kafka=login, time="seen")
    running = start("a", settings, brokers=broker.secured_address).ready()
    at_first = len(supplied)
    running.until(lambda: len(supplied) > 2 * at_first, "the tokens to be renewed")
    stream.send(people, [("bad", {"id": "bad", "seen": "never"}), ADA])
    stream.wait_until_resolved()
    assert stream.assignments().keys() == {f"{people}/1"}
    cluster = Cluster(broker.secured_address, login)
    assert redrive(cluster, stream.topics, settings) == Outcome(1, 0, 0)


def test_a_token_function_that_does_not_exist_is_named():
    with pytest.raises(SettingsError, match="MODULE:FUNCTION"):
        Cluster("", {"oauth_cb": "no_such_module:supply"})


def test_a_worker_takes_no_more_shards_than_it_has_clients_for(stream, people, start, monkeypatch):
    with pytest.raises(SettingsError, match="--no-standby"):
        start("many", shard_key="country", shards=MOST_SHARDS_IN_A_WORKER + 1)
    monkeypatch.setattr(node, "MOST_SHARDS_IN_A_WORKER", 2)
    options = {"shard_key": "country", "shards": 3, "standby": False}
    alone = start("a", **options)
    assert "Start another worker" in alone.stalled()
    alone.until(lambda: sum(map(alone.worker.owns, range(3))) == 2, "two shards")
    changes = make_changes(40, seed=1, churn=0)
    stream.send(people, changes.messages)
    start("b", **options).ready()
    alone.ready()
    stream.wait_until_resolved()
    assert len(stream.audit()) == 40


def test_the_example_keeps_sql_tables_equal_to_the_topics(stream, people, start, tmp_path):
    start().ready()
    database, messages = tmp_path / "entities.db", make_changes(200, seed=4, churn=0.4).messages
    command = [sys.executable, ROOT / "examples/entities_to_sql.py", f"--database={database}"]
    command += [f"--brokers={stream.cluster.brokers}", f"--name={stream.prefix}"]

    def is_equal():
        assignments, history = stream.assignments(), stream.history(stream.topics.entities)
        entities = {entity: history[entity][-1]["fields"] for entity in assignments.values()}
        with closing(sqlite3.connect(database)) as sql, suppress(sqlite3.OperationalError):
            records = dict(sql.execute("SELECT source || '/' || id, entity FROM records"))
            rows = {k: json.loads(v) for k, v in sql.execute("SELECT id, fields FROM entities")}
            return (records, rows) == (assignments, entities)

    for some in (messages[:100], messages[100:]):  # it is killed in between
        stream.send(people, some)
        stream.wait_until_resolved()
        with subprocess.Popen(command) as process:
            try:
                until(is_equal, "the tables", 60)
            finally:
                process.kill()
