"""The notable entities, the weights and the filler values."""

import random
import string

from stream_er import Resolver
from stream_er.inspection import learned, notable

SWITCHBOARD = "(202) 555-0199"


def strangers(count):
    draw = random.Random(3)

    def word():
        return "".join(draw.choices(string.ascii_lowercase, k=7)).title()

    return [
        {
            "id": str(k),
            "first_name": word(),
            "last_name": word(),
            "phone": SWITCHBOARD if k < 40 else f"303{draw.randrange(2_000_000, 9_999_999)}",
        }
        for k in range(count)
    ]


def test_a_filler_is_listed_as_written_until_its_records_are_deleted():
    with Resolver() as resolver:
        resolver.add(strangers(300), "crm")
        found = learned.fillers(resolver.engine, 10)
        assert found == [{"attribute": "phone", "value": SWITCHBOARD, "entities": 40}]
        resolver.remove("crm", *map(str, range(40)))
        assert learned.fillers(resolver.engine, 10) == []


def test_weights_are_measured_on_matched_pairs(resolver):
    email = next(one for one in learned.weights(resolver.engine) if one["name"] == "email")
    assert email["pairs"] == email["agreeing"] == 3
    assert email["agreement"] > 0 and email["disagreement"] is None


def test_the_largest_and_the_least_certain_come_first(resolver):
    largest = notable.largest(resolver.engine, 2)
    assert [(one["title"], one["size"]) for one in largest] == [
        ("Olivia Quill", 3),
        ("Bernard Marsh", 2),
    ]
    records = [resolver.record(key) for one in resolver.entities() for key in one["members"]]
    weakest = min(record["confidence"] for record in records)
    assert notable.least_certain(resolver.engine, 3)[0]["confidence"] == weakest


def test_an_empty_state_has_nothing_to_show():
    with Resolver() as resolver:
        engine = resolver.engine
        assert notable.largest(engine, 5) == notable.least_certain(engine, 5) == []
        assert learned.weights(engine) == learned.fillers(engine, 5) == []
