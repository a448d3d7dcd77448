"""The survivorship rules, in the API and in the entities topic alike."""

import random

import orjson
import pytest
from file_helpers import made_up_people

from stream_er import Resolver
from stream_er.config import FieldSettings, GoldenSettings, Settings
from stream_er.engine import messages, republishing

ODD = 'a "quoted"\\\n\x01 é'
SIGHTINGS = [  # source, year, colour
    ("shop", "2019", "red"),
    ("desk", "2020", ["green", "red"]),
    ("shop", "2022", " N/A "),
    ("shop", "2021", ODD),
    ("shop", "", "red"),
]


@pytest.mark.parametrize(
    ("rule", "time", "colour", "origin"),
    [
        (None, None, "red", "shop/0"),
        (None, "year", ODD, "shop/3"),
        ("most-frequent", "year", "red", "shop/4"),
        ("source-priority", "year", ["green", "red"], "desk/1"),
        ("all-values", "year", ["red", "green", ODD], ["desk/1", "desk/1", "shop/3"]),
    ],
)
def test_a_rule_chooses_the_value_and_names_its_record(rule, time, colour, origin):
    golden = GoldenSettings(survivorship=rule, source_priority=("desk",))
    with Resolver(None, Settings(time=time, golden=golden)) as resolver:
        for number, (source, year, value) in enumerate(SIGHTINGS):
            resolver.add({"id": number, "year": year, "colour": value}, source)
        for number, (source, _, _) in enumerate(SIGHTINGS[1:], 1):
            resolver.feedback("shop/0", f"{source}/{number}", same=True)
        entity = resolver.entity(resolver.entity_of("shop/0"))
        [(_, message)] = resolver.entity_messages(next(resolver.snapshot()))
    assert (entity["fields"]["colour"], entity["sources"]["colour"]) == (colour, origin)
    assert orjson.loads(message)["fields"] == entity["fields"]


def test_a_record_with_only_an_id_has_an_empty_golden_record():
    with Resolver() as resolver:
        resolver.add({"id": "1"})
        assert [entity["fields"] for entity in resolver.entities()] == [{}]


def visit(number):
    person = {"name": "Ada Quillfeather", "email": "adaq@example.com", "born": "1984-03-09"}
    return person | {"id": str(number), "at": 1e9 + number, "visit": f"v{number}"}


def published_fields(resolver, changes):
    events = [orjson.loads(event) for _, event in resolver.entity_messages(changes) if event]
    return max(events, key=lambda event: event.get("size", 0))["fields"]


def test_a_large_entity_has_the_values_of_all_its_members_and_reads_few(monkeypatch):
    visits = [visit(number) for number in random.Random(0).sample(range(1300), 1300)]
    with Resolver(None, Settings(time="at", fields={"visit": FieldSettings(kind="ignore")})) as r:
        assert published_fields(r, r.add(visits))["visit"] == "v1299"
        entity = r.entity(r.entity_of("default/0"))
        assert (entity["size"], entity["sources"]["visit"]) == (1300, "default/1299")

        read, rows = [], r.engine.records.rows
        monkeypatch.setattr(r.engine.records, "rows", lambda n: read.extend(n) or rows(n))
        assert published_fields(r, r.add(visit(-1)))["visit"] == "v1299"
        assert published_fields(r, r.add(visit(1300)))["visit"] == "v1300"
        assert published_fields(r, r.remove("default", "1300", "1299"))["visit"] == "v1298"
        assert len(read) < 650


def test_entities_are_published_again_when_a_label_changes_even_across_a_restart(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(republishing, "_RECORDS_IN_A_BATCH", 16)
    topic = {}

    def consume(resolver, changes):
        events = resolver.entity_messages(changes)
        topic.update((key.decode(), event and orjson.loads(event)) for key, event in events)

    with Resolver(tmp_path) as resolver:
        consume(resolver, resolver.add(made_up_people(40)))
    relabelled = Settings(fields={"zip": FieldSettings(label="code")})
    with Resolver(tmp_path, relabelled) as resolver:
        consume(resolver, resolver.apply([]))
    with Resolver(tmp_path, relabelled) as resolver:
        while resolver.unsettled:
            consume(resolver, resolver.apply([]))
        stored = {entity["id"]: entity["fields"] for entity in resolver.entities()}
    assert all("code" in fields for fields in stored.values())
    assert {key: e["fields"] for key, e in topic.items() if e and "fields" in e} == stored


def test_messages_are_the_same_in_parts_of_any_size(monkeypatch):
    with Resolver() as resolver:
        changes = resolver.add(made_up_people(60))

        def published():
            return [*resolver.entity_messages(changes), *resolver.assignment_messages(changes)]

        whole = published()
        monkeypatch.setattr(messages, "_ENTITIES_AT_ONCE", 3)
        monkeypatch.setattr(messages, "_ASSIGNMENTS_AT_ONCE", 7)
        assert published() == whole
