"""Search by any subset of the fields."""

import pytest
from review_cases import PEOPLE

from stream_er import Resolver, Settings
from stream_er.errors import InputError
from stream_er.inspection.search import Hits, ranked


@pytest.mark.parametrize(
    "query",
    [
        {"name": "Bernard Marsh"},
        {"Name": "bernrd marsh", "born": "2 October 1958"},
        {"phone": "(303) 555-0144"},
        {"email": "BMarsh@example.org"},
        {"first_name": "Bernard", "last_name": "Marsh"},
    ],
)
def test_the_best_match_comes_first(resolver, query):
    matches = resolver.search(query)
    chances = [match["probability"] for match in matches]
    assert matches[0]["entity"] == resolver.entity_of("crm/m1")
    assert chances == sorted(chances, reverse=True) and sum(chances) <= 1.0001
    assert len({match["entity"] for match in matches}) == len(matches)


def test_a_limit_does_not_change_the_probabilities(resolver):
    two = resolver.search({"last_name": "Marsh"})
    assert len(two) == 2 and resolver.search({"last_name": "Marsh"}, limit=1) == two[:1]


def test_equal_matches_in_two_shards_share_the_probability():
    shards = [Hits([{"entity": name, "score": 10.0}], 10.0) for name in "ab"] + [Hits([], None)]
    assert [m["probability"] for m in ranked(shards, 5)] == pytest.approx([0.5, 0.5], abs=1e-4)


def test_a_search_leaves_no_trace():
    states = []
    for searches in (0, 3):
        with Resolver() as resolver:
            resolver.add(PEOPLE[:4], "crm")
            for _ in range(searches):
                resolver.search({"name": "Xavier Marsh", "phone": "415 555 0177"})
            assert not resolver.store.pending
            resolver.add(PEOPLE[4:], "crm")
            states.append([resolver.record("crm", person["id"]) for person in PEOPLE])
    assert states[0] == states[1]


def test_a_search_without_the_separating_field_covers_all_its_values():
    with Resolver(settings=Settings(separate_by="tenant")) as resolver:
        resolver.add([{**PEOPLE[0], "id": tenant, "tenant": tenant} for tenant in "ab"], "crm")
        everywhere = resolver.search({"name": "Olivia Quill"})
        in_one = resolver.search({"name": "Olivia Quill", "tenant": "b"})
    assert {match["record"] for match in everywhere} == {"crm/a", "crm/b"}
    assert [match["record"] for match in in_one] == ["crm/b"]


def test_an_empty_search_is_refused(resolver):
    with pytest.raises(InputError, match="at least one field"):
        resolver.search({"name": ""})
