"""Explanations of pairs and of entities."""

from itertools import combinations

import numpy as np
import pytest
from review_cases import PEOPLE

from stream_er import Resolver, Settings
from stream_er.inspection.formation import MEMBERS_EXPLAINED, explain_entity
from stream_er.inspection.links import links_among
from stream_er.records import Key

KEYS = [f"crm/{person['id']}" for person in PEOPLE]


def engine_score(resolver, a, b):
    numbers = np.array([resolver.engine.records.find(Key.parse(key)) for key in (a, b)], np.int32)
    return links_among(resolver.engine, numbers).scores[0, 1]


@pytest.mark.parametrize(
    "settings", [Settings(), Settings(time="seen"), Settings(duplicate_free=("all",))]
)
def test_the_terms_add_up_to_the_score_that_the_sampler_uses(settings):
    with Resolver(settings=settings) as resolver:
        resolver.add([{**one, "seen": str(1990 + 3 * k)} for k, one in enumerate(PEOPLE)], "crm")
        resolver.feedback("crm/q1", "crm/q2", same=False)
        for a, b in combinations(KEYS, 2):
            explanation = resolver.explain(a, b)
            total = sum(term["weight"] for term in explanation["evidence"])
            assert total == pytest.approx(explanation["score"])
            assert total == pytest.approx(engine_score(resolver, a, b), abs=0.02)


def test_a_match_shows_what_was_compared_and_how_rare_it_is(resolver):
    explanation = resolver.explain("crm/q1", "crm/q3")
    terms = {term["name"]: term for term in explanation["evidence"]}
    assert (explanation["same"], explanation["reason"]) == (True, "matched")
    assert terms["family name"]["values"] == [["quill"], ["quil"]]
    assert terms["phone"]["values"] == [["202 555 0101"]] * 2
    assert terms["phone"]["rarity"] > 1 and terms["phone"]["weight"] > 1


def test_terms_are_titled_by_the_fields_that_the_two_records_have():
    ann = {"vorname": "Ann", "surname": "Okonedo", "street": "1 High Road", "city": "Wexbury"}
    with Resolver() as resolver:
        resolver.add([{"id": "1", **ann}, {"id": "2", **ann}, {"id": "3", "zip": "02139"}], "crm")
        terms = resolver.explain("crm/1", "crm/2")["evidence"]
    titles = [term["title"] for term in terms if term["kind"] == "field"]
    assert titles == ["vorname", "surname", "street, city"]


@pytest.mark.parametrize(
    ("a", "b", "reason"), [("q1", "z1", "never-candidates"), ("m1", "n1", "too-weak")]
)
def test_records_that_are_apart_say_why(resolver, a, b, reason):
    explanation = resolver.explain(f"crm/{a}", f"crm/{b}")
    assert (explanation["same"], explanation["reason"]) == (False, reason)


def test_a_conflict_elsewhere_in_the_entities_is_named():
    with Resolver(settings=Settings(duplicate_free=("crm",))) as resolver:
        resolver.add([PEOPLE[0], PEOPLE[0] | {"id": "twin"}], "crm")
        resolver.add(PEOPLE[0], "shop")
        resolver.feedback("crm/q1", "shop/q1", same=True)
        explanation = resolver.explain("shop/q1", "crm/twin")
    assert explanation["reason"] == "in-conflict" and explanation["score"] > 0
    assert (explanation["conflict"]["a"], explanation["conflict"]["b"]) == ("crm/q1", "crm/twin")
    assert "their entities hold crm/q1 and crm/twin" in explanation["summary"]


def test_records_joined_through_others_show_the_chain(resolver):
    resolver.join("crm/z1", "crm/m2")
    resolver.add(PEOPLE[3] | {"id": "m3"}, "crm")
    explanation = resolver.explain("crm/z1", "crm/m3")
    assert explanation["reason"] == "linked-through-others"
    first, *_, last = explanation["path"]
    assert (first["a"], first["judgement"], last["b"]) == ("crm/z1", True, "crm/m3")
    assert resolver.explain("crm/z1", "crm/m1")["reason"] == "judged"


def test_a_separating_field_is_named_as_the_constraint():
    with Resolver(settings=Settings(separate_by="tenant")) as resolver:
        resolver.add([{**PEOPLE[0], "id": tenant, "tenant": tenant} for tenant in "ab"], "crm")
        explanation = resolver.explain("crm/a", "crm/b")
    assert explanation["reason"] == "in-conflict"
    assert explanation["evidence"][-1]["name"] == "different tenant"


def test_each_member_joins_by_its_best_link_to_the_earlier_ones(resolver):
    formation = explain_entity(resolver.engine, resolver.entity_of("crm/q1"))
    joined = ["crm/q1"]
    for step in formation["steps"]:
        best = max(resolver.explain(step["a"], earlier)["score"] for earlier in joined)
        assert step["b"] in joined and step["score"] == pytest.approx(best, abs=0.01)
        joined.append(step["a"])
    assert sorted(joined) == ["crm/q1", "crm/q2", "crm/q3"]


def test_an_entity_names_its_near_misses(resolver):
    resolver.feedback("crm/q1", "crm/q2", same=True)
    resolver.feedback("crm/q2", "crm/q3", same=False)
    nearest = explain_entity(resolver.engine, resolver.entity_of("crm/q1"))["neighbours"][0]
    assert (nearest["entity"], nearest["link"]["b"]) == (resolver.entity_of("crm/q3"), "crm/q3")


def test_a_large_entity_is_explained_by_some_of_its_members(resolver):
    resolver.add([{**PEOPLE[0], "id": f"copy{k}"} for k in range(300)], "crm")
    formation = explain_entity(resolver.engine, resolver.entity_of("crm/q1"))
    assert formation["size"] > 300
    assert len(formation["records"]) == len(formation["steps"]) + 1 == MEMBERS_EXPLAINED
