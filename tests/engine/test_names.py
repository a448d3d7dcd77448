"""How far a name is believed: names of one word, colleagues, namesakes and people seen often."""

import random

import pytest
from engine_helpers import apart, groups, resolver_with, together
from file_helpers import GIVEN, made_up_people, made_up_word

YEAR = 365.25 * 86400


def test_a_name_of_one_word_may_be_the_family_name():
    names = ["Ada Quillfeather", "Quillfeather", "Edith Brightwater"]
    with resolver_with([{"name": name, "born": "1970-03-14"} for name in names]) as resolver:
        weights = {
            t["name"]: t["weight"] for t in resolver.explain("default/0", "default/1")["evidence"]
        }
        assert weights["family name"] > 0 and "given name" not in weights
        assert together(resolver, 0, 1) and apart(resolver, 0, 2)


def test_colleagues_stay_apart():
    work = {"employer": "Larkfield Optical Works", "department": "Mirror Grinding and Coating"}
    names = ["Ada Quillfeather", "Edith Brightwater", "Boris Quillfeather", "Ada Quillfeather"]
    with resolver_with([{"name": name} | work for name in names]) as resolver:
        assert together(resolver, 0, 3) and apart(resolver, 0, 1, 2)


def papers_of_namesakes():
    """Forty names with six bearers each. Only their co-authors tell them apart."""
    chance, rows = random.Random(0), []
    families = [made_up_word(chance) for _ in range(8)]
    for name in chance.sample([f"{g} {f}" for g in GIVEN.split()[:7] for f in families], 40):
        for bearer in range(6):
            circle = [made_up_word(chance) for _ in range(4)]
            rows += [
                {"id": f"{name}{bearer}-{k}", "name": name, "coauthors": chance.sample(circle, 3)}
                | {"title": " ".join(made_up_word(chance) for _ in range(5))}
                for k in range(5)
            ]
    chance.shuffle(rows)
    return rows


@pytest.mark.parametrize("batch", [1200, 100])
def test_where_namesakes_abound_a_name_alone_joins_nobody(batch):
    rows = papers_of_namesakes()
    with resolver_with() as resolver:
        for start in range(0, len(rows), batch):
            resolver.add(rows[start : start + batch])
        resolver.settle()
        bearers = [{key.partition("-")[0] for key in group} for group in groups(resolver)]
    assert sum(len(group) == 1 for group in bearers) >= 0.95 * len(bearers)
    assert 230 <= len(bearers) <= 250


def mistyped(word, chance):
    place = chance.randrange(len(word))
    return word[:place] + chance.choice("bcdfghklmnp") + word[place + 1 :]


def test_someone_seen_often_and_often_mistyped_keeps_her_own_phone():
    chance = random.Random(0)
    ada = {"first_name": "Adelaide", "born": "1970-03-14", "phone": "+1 202 555 0142"}
    rows = [ada | {"last_name": mistyped("Quillfeather", chance)} for _ in range(300)]
    with resolver_with(rows + made_up_people(300)) as resolver:
        assert together(resolver, *range(300))
        assert resolver.explain("default/0", "default/1")["score"] > 3


def test_a_change_of_name_does_not_split_a_long_history():
    ada = {"first_name": "Ada", "born": "1970-03-14", "email": "ada@example.com"}
    rows = [
        ada | {"last_name": "Quillfeather" if k < 100 else "Brightwater", "at": 1e9 + k * YEAR / 10}
        for k in range(200)
    ]
    curves = {"family name": {"disagreement": [[20 * YEAR, 0.3]]}}
    with resolver_with(rows + made_up_people(300), time="at", decay={"curves": curves}) as resolver:
        assert together(resolver, *range(200))


@pytest.mark.parametrize(("given", "is_read"), [("Nat", True), ("NaT", False), ("nan", False)])
def test_a_name_is_not_taken_for_a_missing_value(given, is_read):
    with resolver_with([{"first_name": given, "last_name": "Quillfeather"}] * 2) as resolver:
        terms = {term["name"] for term in resolver.explain("default/0", "default/1")["evidence"]}
        assert ("given name" in terms) == is_read
