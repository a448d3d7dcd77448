"""Where going on would lose or mix up data, the worker ends and says why."""

import pytest
from confluent_kafka import TopicPartition
from rig.changes import make_changes
from rig.processes import until

from stream_er import Resolver, StreamErError
from stream_er.config import Settings
from stream_er.errors import SettingsError
from stream_er.worker import topics

MESSAGES = make_changes(30, seed=4, churn=0).messages


@pytest.fixture
def used(stream, start):
    """An input topic that the worker with the folder `a` has resolved some of."""
    topic = stream.add_input(f"{stream.prefix}-in", 1)
    stream.send(topic, MESSAGES[:10])
    running = start("a")
    stream.wait_until_resolved()
    running.stop()
    return topic


def delete_topic(stream, topic):
    stream.cluster.admin.delete_topics([topic])[topic].result()
    until(lambda: not stream.cluster.describe([topic]), "the topic to go")


def test_a_folder_serves_one_changelog_and_one_process(stream, used, start, tmp_path):
    assert f"belongs to {stream.topics.changelog}" in start(prefix=f"{stream.prefix}x").failure()
    with pytest.raises(StreamErError, match="worker"), Resolver(tmp_path / "a") as resolver:
        resolver.add({"id": "1", "name": "Ada"})
    with pytest.raises(StreamErError, match="with no shard key"):
        start(shard_key="country")
    assert "written with no shard key" in start("b", shard_key="country").failure()
    assert "has 1 partitions" in start("c", shard_key="country", shards=2).failure()

    running = start().ready()
    assert "in use by another process" in start().failure()
    running.stop()

    delete_topic(stream, stream.topics.changelog)  # to the worker, this is another cluster
    assert "another cluster" in start().failure()


def test_input_that_expired_unread_is_refused_until_the_user_accepts_it(stream, used, start):
    stream.send(used, MESSAGES[10:])
    for answer in stream.cluster.admin.delete_records([TopicPartition(used, 0, 20)]).values():
        answer.result()
    assert f"{used} partition 0 no longer holds offset 10" in start().failure()

    start(skip_expired=True)
    stream.wait_until_resolved()
    assert len(stream.assignments()) == 20


def test_an_input_topic_that_was_made_again_is_refused(stream, used, start):
    delete_topic(stream, used)
    stream.add_input(stream.inputs.pop(), 1)
    stream.send(used, MESSAGES[10:])
    assert "deleted and made again" in start().failure()

    start(skip_expired=True)
    stream.wait_until_resolved()
    assert len(stream.assignments()) == 30


def test_topics_are_made_with_their_settings_and_checked(stream, people, start):
    start().ready().stop()
    own = stream.topics
    assert all(map(stream.cluster.is_compacted, [own.assignments, own.entities, own.changelog]))
    assert not stream.cluster.is_compacted(own.dead_letters)

    other = topics.Topics.under(f"{stream.prefix}x")
    topics.create(stream.cluster, [topics.Wanted(other.changelog, 1, {})])
    assert "cleanup.policy=delete" in start("b", prefix=f"{stream.prefix}x").failure()


@pytest.mark.parametrize(
    ("kafka", "message"),
    [({"isolation.level": "read_uncommitted"}, "set by stream-er"), ({"no.such": 1}, "no.such")],
)
def test_wrong_client_settings_are_named(people, start, kafka, message):
    with pytest.raises(SettingsError, match=message):
        start(settings=Settings(kafka=kafka))


def test_an_own_topic_is_no_input(stream, start):
    with pytest.raises(SettingsError, match="own topics"):
        start(topics=(stream.topics.entities,))
