"""A worker goes on from the changelog of the released version."""

from contextlib import closing

from released_helpers import (
    assert_holds_records_and_judgements,
    assert_is_whole,
    changelog_messages,
    expected,
)

from stream_er import Resolver
from stream_er.config import Settings
from stream_er.worker import topics
from stream_er.worker.mirror import Mirror


def test_a_changelog_rebuilds_a_whole_state_that_goes_on(stream, people, start, tmp_path):
    changelog = stream.topics.changelog
    topics.create(stream.cluster, [topics.Wanted(changelog, 1, {"cleanup.policy": "compact"})])
    stream.send(changelog, changelog_messages())
    with closing(Mirror(stream.cluster, (changelog, 0), tmp_path / "copy")) as mirror:
        mirror.catch_up(lambda remaining: None, fenced=True)
    with Resolver(tmp_path / "copy") as resolver:
        assert_is_whole(resolver, "worker")

    running = start("a", Settings(time="ordered"))
    stream.send(people, [("m1", {"id": "m1", "name": "Zebulon Quarterman"})])
    stream.wait_until_resolved()
    running.stop()
    was = expected("worker")
    assert stream.assignments()[f"{people}/m1"] not in {*was["versions"], *was["retired"]}
    with Resolver(tmp_path / "a") as resolver:
        assert len(resolver) == len(was["records"]) + 1
        assert_holds_records_and_judgements(resolver, "worker")
