"""With a shard key: routing, moves, and the spread of shards over workers."""

from itertools import pairwise

from rig.changes import make_changes
from rig.stream import groups

from stream_er.config import Settings
from stream_er.worker.router import SHARD_OF_NO_KEY, shard_for

SHARDED = {"shard_key": "country", "shards": 4}
ADA = {"name": "Ada Lovelace", "email": "ada@example.com", "phone": "020 7946 0018"}
ALAN = {"name": "Alan Turing", "email": "alan@example.org", "phone": "0161 496 0753"}


def shard_of(entity):
    return int(entity) >> 40


def test_two_workers_share_the_shards_and_records_follow_their_key(stream, people, start):
    changes = make_changes(1500, seed=5, churn=0.5)
    settings = Settings(batch_size=200)
    runs = [start("a", settings, **SHARDED), start("b", settings, standby=False, **SHARDED)]
    for running in runs:
        running.until(lambda r=running: sum(map(r.worker.owns, range(4))) == 2, "two shards")
    stream.send(people, changes.messages[:1000])
    stream.wait_until_resolved()
    stream.send(people, changes.messages[1000:])
    runs[0].stop()
    stream.wait_until_resolved()
    runs[1].stop()

    entity_of = stream.audit()
    assert {key: shard_of(entity) for key, entity in entity_of.items()} == {
        f"{people}/{record_id}": shard_for(record["country"], 4)
        for record_id, record in changes.records.items()
    }
    assert len(groups(entity_of)) < 0.8 * len(entity_of)


def test_a_moved_record_leaves_before_it_arrives(stream, people, start):
    countries = ["DE", "GB", "US", "FR", "JP", "DE", "GB"]
    start(**SHARDED).ready()
    for country in countries:
        stream.send(people, [("1", {"id": "1", "country": country, **ADA})])
    stream.wait_until_resolved()

    history = stream.history(stream.topics.assignments)[f"{people}/1"]
    shards = [value and shard_of(value["entity"]) for value in history]
    assert shards[-1] == shard_for("GB", 4)
    assert all(None in (a, b) or a == b for a, b in pairwise(shards))


def test_judgements_stay_within_a_shard_and_no_key_has_a_shard(stream, people, start):
    here, there = "DE", next(c for c in ("GB", "US") if shard_for(c, 4) != shard_for("DE", 4))
    start(**SHARDED).ready()
    records = [
        {"id": "ada", "country": here, **ADA},
        {"id": "far", "country": there, **ADA},
        {"id": "alan", "country": there, **ALAN},
        {"id": "alan", "country": here.lower(), **ALAN},
        {"id": "keyless", **ALAN},
        {"id": "torn", "country": [here, there]},
    ]
    stream.send(people, [(record["id"], record) for record in records])
    for other in ("alan", "far"):
        judgement = {"a": f"{people}/ada", "b": f"{people}/{other}", "same": True}
        stream.send(stream.topics.feedback, [(None, judgement)])
    stream.wait_until_resolved()

    entity_of = {key.split("/")[1]: entity for key, entity in stream.assignments().items()}
    assert entity_of["ada"] == entity_of["alan"] != entity_of["far"]
    assert shard_of(entity_of["keyless"]) == SHARD_OF_NO_KEY
    torn, across = (letter["reason"] for letter in stream.dead_letters())
    assert "several values" in torn
    assert "no entity spans shards" in across


def test_a_row_that_changes_shard_keeps_its_unavailable_values(stream, people, start):
    here, there = (next(c for c in "abcdefgh" if shard_for(c, 2) == n) for n in (0, 1))

    def event(number, country, notes="__debezium_unavailable_value"):
        row = {"no": number, "country": country, "notes": notes}
        return f'{{"no": {number}}}', {"op": "u", "after": row, "source": {}}

    running = start(shard_key="country", shards=2).ready()
    stream.send(people, [event(1, here, "stored")])
    stream.wait_until_resolved()
    moves = [event(1, there), event(1, there)]
    moves += [event(2, here, "in the same batch"), event(2, here), event(2, there)]
    moves += [event(3, here, "old"), event(3, there, "while it waits"), event(3, there)]
    stream.send(people, moves)
    expected = ["stored", "in the same batch", "while it waits"]

    def notes():
        with running.worker.reading(1) as resolver:
            return [(resolver.fields_of(people, n) or {}).get("notes") for n in "123"]

    running.until(lambda: notes() == expected, "the rows in their new shard")
    stream.wait_until_resolved()
    assert notes() == expected
