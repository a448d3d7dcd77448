"""The notable entities, the weights and the filler values."""

import random
import string

import pytest
from review_cases import people_with_gaps

from stream_er import Resolver
from stream_er.inspection import learned, notable, readings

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
    found = learned.attributes(resolver.engine, learned.matched_pairs(resolver.engine))
    email = next(one for one in found if one["name"] == "email")
    assert email["pairs"] == email["agreeing"] == 3
    assert email["agreement"] > 0 and email["disagreement"] is None
    assert 0 < email["miss"] < 1 and email["levels"][-1]["level"] == "equal"
    assert sum(level["m"] for level in email["levels"]) == pytest.approx(1, abs=0.01)


def test_each_field_has_its_own_true_counts_and_a_rare_one_comes_last():
    with Resolver() as resolver:
        resolver.add(people_with_gaps(), "crm")
        assert resolver.summary()["entities"] == 200
        found = learned.labels(resolver.engine, learned.matched_pairs(resolver.engine))
    assert {one["label"]: (one["equal"], one["pairs"]) for one in found} == {
        "first_name": (200, 200),
        "last_name": (200, 200),
        "born": (160, 160),
        "street": (200, 200),
        "zip": (170, 200),
        "email": (3, 3),
    }
    assert found[-1]["label"] == "email"


def test_placeholders_are_listed_as_written_and_estimated_in_a_large_state(monkeypatch):
    with Resolver() as resolver:
        resolver.add(people_with_gaps(), "crm")
        assert readings.placeholders(resolver.engine, 10) == [
            {"field": "born", "value": "1900-01-01", "records": 80, "exact": True},
            {"field": "email", "value": "N/A", "records": 5, "exact": True},
        ]
        monkeypatch.setattr(readings, "_CELLS_SEARCHED", 1200)
        first = readings.placeholders(resolver.engine, 1)[0]
        assert first["records"] == pytest.approx(80, abs=25) and not first["exact"]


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
        assert learned.fillers(engine, 5) == readings.placeholders(engine, 5) == []
        matched = learned.matched_pairs(engine)
        assert learned.attributes(engine, matched) == learned.labels(engine, matched) == []
