"""The survivorship rules, in the API and in the entities topic alike."""

import orjson
import pytest

from stream_er import Resolver
from stream_er.config import GoldenSettings, Settings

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
