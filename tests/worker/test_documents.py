"""Documents from a topic. The workers are processes, since the agent needs the application."""

import json
from itertools import pairwise
from pathlib import Path

import pytest
from click.testing import CliRunner
from confluent_kafka import TopicPartition
from rig.processes import PATIENCE_S, until

from stream_er.cli import send
from stream_er.config import Settings
from stream_er.errors import SettingsError
from stream_er.worker.reading import read_all
from stream_er.worker.redrive import Outcome, redrive

EXAMPLES = Path(__file__).parents[2] / "examples"
ENGINE = "Ada Lovelace wrote the first program for the engine that Charles Babbage designed."
NOTES = "The notes of Ada Lovelace describe a program for the engine."


@pytest.fixture
def news(stream):
    return stream.add_documents(f"{stream.prefix}-news", 4)


def mentions(stream):
    stream.wait_until_resolved()
    return {key.partition("/")[2]: entity for key, entity in stream.assignments().items()}


def test_documents_are_resolved_replaced_deleted_and_set_aside(stream, news, spawn):
    given = {"id": "b", "text": NOTES, "mentions": [{"start": 13, "end": 25}]}
    outside = {"id": "c", "text": "short", "mentions": [{"start": 0, "end": 99}]}
    undated = {"id": "d", "text": NOTES, "time": "01/02/2024"}
    stream.send(news, [("ka", {"id": "a", "text": ENGINE}), ("kb", given)])
    stream.send(news, [("kc", outside), ("kd", undated), (None, b"{")], partition=0)
    worker = spawn()
    found = mentions(stream)
    assert found.keys() == {"a#0-12", "a#57-72", "b#13-25"}
    assert found["a#0-12"] == found["b#13-25"] != found["a#57-72"]
    letters = stream.dead_letters()
    assert [(x["topic"], x["key"]) for x in letters] == [(news, k) for k in (b"kc", b"kd", None)]
    assert "outside the text" in letters[0]["reason"]
    assert worker.stop() == 0

    # On an empty disk, so that what a document held and which key it had come from the changelog.
    worker = spawn("b", "--set=day_first=true", "--kafka-time")
    stream.send(news, [("ka", {"id": "a", "text": NOTES}), ("kb", None)], timestamp=10**12)
    stream.send(stream.topics.records, [(None, {"name": "Ada"})], headers={"source": news})
    assert mentions(stream).keys() == {"a#13-25"}
    assert "holds documents" in stream.dead_letters()[-1]["reason"]
    assert '"time":1000000000.0' in worker.get(f"/v1/records/{news}/a%2313-25")

    assert redrive(stream.cluster, stream.topics, Settings()) == Outcome(4, 0, 0)
    assert mentions(stream).keys() == {"a#13-25", "d#13-25"}
    assert worker.stop() == 0
    stream.audit()


def test_workers_share_the_documents_and_a_repeat_changes_nothing(stream, news, spawn):
    workers = [spawn(name, "--batch-size=30") for name in "ab"]
    sent = []

    def both_have_worked():
        for partition in range(4):
            sent.append(f"d{len(sent)}")
            document = {"id": sent[-1], "text": ENGINE}
            stream.send(news, [(sent[-1], document), (None, b"bad")], partition=partition)
        stream.wait_until_resolved()
        return all(w.metric("stream_er_messages_total", shard="documents") for w in workers)

    for worker in workers:
        worker.wait_until_ready()
    until(both_have_worked, "both workers to find mentions")
    stream.send(news, [("d0", None)], partition=0)
    assert len(mentions(stream)) == 2 * (len(sent) - 1)

    # What a worker that died before it acknowledged would leave its successor to send again.
    before = stream.history(stream.topics.assignments)
    repeats = [(m.key(), m.value()) for m in read_all(stream.cluster, stream.topics.mentions)]
    stream.send(stream.topics.mentions, repeats[:-1])
    stream.wait_until_resolved()
    after = stream.history(stream.topics.assignments)
    assert after[f"{news}/d0#0-12"] == before[f"{news}/d0#0-12"]
    assert len(stream.dead_letters()) == len(sent)


def test_citations_are_published_once_and_withdrawn(stream, news, spawn):
    def citations():
        stream.wait_until_resolved()
        return stream.history(stream.topics.citations)

    articles = map(json.loads, (EXAMPLES / "articles.jsonl").read_text().splitlines())
    stream.send(news, [(article["id"], article) for article in articles])
    watch = f"--watch={EXAMPLES / 'watch.toml'}"
    worker = spawn("a", watch)
    first = f"tarrow/{news}/a1"
    cited = citations()[first]
    assert "Imogen Tarrow" in cited[-1]["passage"]
    assert f"tarrow/{news}/a4" not in citations()
    assert worker.stop() == 0

    spawn("b", watch).wait_until_ready()
    stream.send(news, [("a1", None)])
    values = citations()[first]
    assert values[-1] is None
    assert all(a != b for a, b in pairwise(values))


def test_send_keeps_all_of_a_document(stream, news, tmp_path):
    document = {"id": "a", "text": NOTES, "time": "1843", "mentions": [{"start": 13, "end": 16}]}
    lines = [document, {"id": "b"}, {"id": "a", "deleted": True}]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    arguments = [f"--brokers={stream.cluster.brokers}", f"--topic={news}", "--documents"]
    result = CliRunner().invoke(send.command, [str(tmp_path / "in.jsonl"), *arguments])
    assert result.exit_code == 1
    assert "line 2" in result.stderr
    assert stream.history(news) == {"a": [{**document, "time": "1843-01-01T00:00:00+00:00"}, None]}


def test_documents_that_expired_unread_are_refused(stream, news, spawn):
    stream.send(news, [(None, {"id": "a", "text": NOTES})], partition=0)
    worker = spawn()
    stream.wait_until_resolved()
    assert worker.stop() == 0
    stream.send(news, [(None, {"id": name, "text": NOTES}) for name in "bc"], partition=0)
    for answer in stream.cluster.admin.delete_records([TopicPartition(news, 0, 2)]).values():
        answer.result()
    worker.start()
    assert worker.process.wait(PATIENCE_S) == 1
    assert f"{news} partition 0 expired unread" in worker.log_file.read_text()

    spawn("a", "--skip-expired")
    assert mentions(stream).keys() == {"a#13-25", "c#13-25"}


def test_documents_need_a_topic_of_their_own_and_no_shard_key(news, people, start):
    with pytest.raises(SettingsError, match="not both"):
        start(documents_topics=(people,))
    with pytest.raises(SettingsError, match="no shard key"):
        start(documents_topics=(news,), shard_key="country")
