import random

import numpy as np
import pytest
from engine_helpers import groups, resolver_with, together
from file_helpers import made_up_people

from stream_er.operators.histories import disagreement_decay, life_spans

YEAR = 365.25 * 86400
AUTHOR_FIELDS = ("name", "affiliation", "coauthors", "year")
# The worked example of Li, Dong, Maurino and Srivastava, "Linking Temporal Records" (VLDB 2011).
PAPERS = [
    ("Xin Dong", "R. Polytechnic Institute", ["Wozny"], 1991),
    ("Xin Dong", "University of Washington", ["Halevy", "Tatarinov"], 2004),
    ("Xin Dong", "University of Washington", ["Halevy"], 2005),
    ("Xin Luna Dong", "University of Washington", ["Halevy", "Yu"], 2007),
    ("Xin Luna Dong", "AT&T Labs-Research", ["Das Sarma", "Halevy"], 2009),
    ("Xin Luna Dong", "AT&T Labs-Research", ["Naumann"], 2010),
    ("Dong Xin", "University of Illinois", ["Han", "Wah"], 2004),
    ("Dong Xin", "University of Illinois", ["Wah"], 2007),
    ("Dong Xin", "Microsoft Research", ["Wu", "Han"], 2008),
    ("Dong Xin", "University of Illinois", ["Ling", "He"], 2009),
    ("Dong Xin", "Microsoft Research", ["Chaudhuri", "Ganti"], 2009),
    ("Dong Xin", "Microsoft Research", ["Ganti"], 2010),
]


def test_the_papers_life_spans():
    histories = [
        [(1991, "RPI")],
        [(2004, "UW"), (2007, "UW"), (2009, "AT&T"), (2010, "AT&T")],
        [(2004, "UIUC"), (2008, "MSR"), (2010, "MSR")],
    ]
    full, partial = life_spans(histories, tick=1)
    assert (sorted(full), sorted(partial)) == ([4, 5], [1, 2, 3])
    assert [disagreement_decay(full, partial, gap) for gap in (1, 4, 5)] == [0, 0.5, 1]


@pytest.mark.parametrize(("enabled", "similarity"), [(True, 0.9), (False, 0.5)])
def test_the_papers_decayed_similarity(enabled, similarity):
    rows = [
        dict(zip(AUTHOR_FIELDS, ("Xin Dong", place, [], year), strict=True))
        for place, year in (("Washington", 2004), ("AT&T Labs", 2009))
    ]
    curves = {
        "name": {"agreement": [[5 * YEAR, 0.05]]},
        "affiliation": {"disagreement": [[5 * YEAR, 0.9]]},
    }
    decay, fields = {"enabled": enabled, "curves": curves}, {"name": {"kind": "text"}}
    with resolver_with(rows, time="year", decay=decay, fields=fields) as resolver:
        assert resolver.similarity("default/0", "default/1") == pytest.approx(similarity, abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_adjusted_binding_finds_the_papers_three_authors(seed):
    rows = [
        dict(zip(AUTHOR_FIELDS, row, strict=True), id=str(k + 1)) for k, row in enumerate(PAPERS)
    ]
    random.Random(seed).shuffle(rows)
    namesakes = {"agreement": [[5 * YEAR, 0.05], [13 * YEAR, 0.6]]}
    moves = {"disagreement": [[2 * YEAR, 0.4], [5 * YEAR, 0.9]]}
    curves = {
        "given name": namesakes,
        "family name": namesakes,
        "affiliation": moves,
        "coauthors": moves,
    }
    settings = {"decay": {"curves": curves}, "fields": {"name": {"kind": "person"}}}
    with resolver_with(rows, time="year", **settings) as resolver:
        assert sorted(sorted(map(int, group)) for group in groups(resolver)) == [
            [1],
            [2, 3, 4, 5, 6],
            [7, 8, 9, 10, 11, 12],
        ]


def movers(count, unit, rate=0.15):
    """Each person four times in twelve units of time, moving house at that rate."""
    chance, rows = random.Random(0), []
    people = [p for p in made_up_people(count) if p["email"]]
    for person in people:
        now, home = 0.0, person
        for k, time in enumerate(sorted(chance.uniform(0, 12) for _ in range(4))):
            if chance.expovariate(rate) < time - now:
                home = chance.choice(people)
            now, seen = (
                time,
                {"street": home["street"], "zip": home["zip"], "at": 1e9 + time * unit},
            )
            rows.append(person | seen | {"id": f"{person['id']}{k}", "who": person["id"]})
    chance.shuffle(rows)
    return rows


def address_decay(resolver, seconds):
    curve = resolver.decay_curves()["address"]
    return np.interp(seconds, curve["seconds"], curve["disagreement"])


@pytest.mark.parametrize("unit", [60, YEAR])
def test_decay_is_learned_at_any_time_scale_despite_a_wild_date(unit):
    rows = movers(700, unit)
    rows[0]["at"] = 9e9
    with resolver_with(rows, time="at", fields={"who": {"kind": "ignore"}}) as resolver:
        assert address_decay(resolver, 4 * unit) == pytest.approx(1 - np.exp(-0.6), abs=0.08)
        assert "family name" not in resolver.decay_curves()
        assert len(groups(resolver)) == 700


def test_labelled_histories_and_learned_curves_are_stored(tmp_path):
    settings = {"time": "at", "fields": {"who": {"kind": "ignore"}}, "decay": {"histories": "who"}}
    with resolver_with(movers(200, YEAR), tmp_path, **settings) as resolver:
        curves = resolver.decay_curves()
        # Life spans, unlike the fitted curve, reach 1 at the longest that was seen to end.
        assert address_decay(resolver, YEAR) < 0.2 < 0.9 < address_decay(resolver, 12 * YEAR)
    with resolver_with(state=tmp_path, **settings) as resolver:
        assert resolver.decay_curves() == curves


@pytest.mark.parametrize("binding", ["early", "late", "adjusted"])
def test_late_and_undated_records_land_in_their_history(binding):
    ada = {"name": "Ada Quillfeather", "born": "1970-03-14", "email": "ada@example.com"}
    rows = [ada | {"city": "Leeds", "at": "2001"}, ada | {"city": "York", "at": "2020-05-01"}]
    with resolver_with(rows, time="at", decay={"binding": binding}) as resolver:
        resolver.add([ada | {"id": "late", "city": "Bath", "at": "2010"}, ada | {"id": "undated"}])
        assert together(resolver, 0, 1, "late", "undated")
        entity = resolver.entity_of("default/0")
        assert [span["value"] for span in resolver.timeline(entity)["city"]] == [
            "Leeds",
            "Bath",
            "York",
        ]
        assert resolver.entity(entity)["fields"]["city"] == "York"
        assert resolver.entity(entity, as_of=45 * YEAR)["fields"]["city"] == "Bath"


def test_retention_bounds_the_state_and_a_wild_date_does_not_empty_it():
    people = [p | {"at": 1e9 + k * 60} for k, p in enumerate(made_up_people(200))]
    with resolver_with(time="at", retention=3000.0) as resolver:
        resolver.add({"id": "undated", "first_name": "Ada"})
        for start in range(0, 400, 20):
            resolver.add(people[start : start + 20])
        resolver.add(people[0] | {"id": "wild", "at": 9e9})
        assert 50 <= len(resolver) <= 60
        assert resolver.record("default/undated") and resolver.record("default", people[-1]["id"])
