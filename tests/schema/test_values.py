"""Kinds come from the values where the headers say nothing, or mislead."""

import random
import uuid
from datetime import date

import pytest
from engine_helpers import apart, resolver_with, together
from file_helpers import made_up_people, made_up_word
from hypothesis import given, settings
from hypothesis import strategies as st
from schema_helpers import EmptyStore, admit, blind_kinds, kinds

from stream_er import Settings
from stream_er.schema.catalog import Catalog

SEEDS = pytest.mark.parametrize("seed", range(5))
STAFF = ["Anna Berg", "Paul Marsh", "Laura Quint", "Peter Vance"]


def people(chance, count=200):
    towns = [(made_up_word(chance), str(chance.randint(10000, 99999))) for _ in range(30)]
    rows = [row for row in made_up_people(count, chance.random()) if row.pop("id").endswith("a")]
    for row in rows:
        row["town"], row["zip"] = chance.choice(towns)
        row["phone"] = f"020 {chance.randint(1000, 9999)} {chance.randint(1000, 9999)}"
        row["handler"] = chance.choice(STAFF)
    return rows


def words(chance, count):
    return " ".join(made_up_word(chance) for _ in range(count))


@SEEDS
def test_people_are_read_in_any_order_of_rows_and_columns(seed):
    chance = random.Random(seed)
    assert blind_kinds(people(chance), chance) == {
        "first_name": "given",
        "last_name": "family",
        "born": "birth-date",
        "street": "address",
        "zip": "postcode",
        "town": "locality",
        "email": "email",
        "phone": "phone",
        "handler": "category",
    }


@SEEDS
def test_places_have_coordinates_and_a_population(seed):
    chance = random.Random(seed)
    rows = [
        {
            "name": made_up_word(chance),
            "y": f"{chance.uniform(-40, 60):.4f}",
            "x": f"{chance.uniform(-120, 150):.4f}",
            "people": str(int(15000 * chance.paretovariate(1.1))),
            "code": str(chance.randrange(1, 400000)),
        }
        for _ in range(200)
    ]
    found = blind_kinds(rows, chance)
    assert [found[f] for f in rows[0]] == ["text", "latitude", "longitude", "number", "identifier"]


@SEEDS
def test_neither_authors_nor_staff_are_what_a_list_of_papers_is_about(seed):
    chance = random.Random(seed)
    names = [f"{row['first_name']} {row['last_name']}" for row in people(chance)]
    rows = [
        {
            "title": words(chance, 7),
            "authors": ", ".join(chance.sample(names, chance.randint(1, 4))),
            "editor": chance.choice(STAFF),
        }
        for _ in range(200)
    ]
    assert blind_kinds(rows, chance) == {"title": "text", "authors": "text", "editor": "category"}


def test_names_are_known_by_how_they_vary_in_a_language_that_no_list_has():
    chance = random.Random(0)
    firsts = [made_up_word(chance) for _ in range(80)]
    rows = [{"name": f"{chance.choice(firsts)} {made_up_word(chance)}"} for _ in range(200)]
    assert kinds(rows) == {"name": "person"}


def test_a_small_list_of_suppliers_needs_no_headers():
    chance = random.Random(0)
    streets = ["{}weg {}", "Via {}, {}", "{}straat {}", "{}-Allee {}"]
    rows = [
        {
            "firm": f"{words(chance, 2)} GmbH".upper(),
            "street": streets[k % 4].format(made_up_word(chance), chance.randint(1, 200)),
            "town": made_up_word(chance),
            "code": str(chance.randint(10000, 99999)),
            "vat": f"DE{chance.randint(10**8, 10**9)}",
        }
        for k in range(12)
    ]
    found = blind_kinds(rows, chance)
    assert [found[f] for f in rows[0]] == ["text", "address", "locality", "postcode", "identifier"]


def test_a_column_that_stands_twice_counts_once():
    rows = people(random.Random(0))
    twice = [{"shown": row["last_name"].upper()} | row | {"zip2": row["zip"]} for row in rows]
    twice[0]["zip2"] = "00001"
    assert kinds(twice) == kinds(rows) | {"shown": "ignore", "zip2": "ignore"}


def test_columns_that_are_nearly_always_zero_are_no_copies():
    rows = [{"fouls": str(int(k == 3)), "cards": str(int(k == 9))} for k in range(300)]
    assert kinds(rows) == {"fouls": "number", "cards": "number"}


def test_what_tells_of_the_row_alone_does_not_part_a_person():
    chance = random.Random(0)
    rows = [
        row
        | {
            "ref": str(uuid.UUID(int=chance.getrandbits(128))),
            "touched": f"2024-03-{k + 10} 09:{k % 50 + 10}:{chance.randint(10, 59)}",
        }
        for k, row in enumerate(made_up_people(8))
    ]
    with resolver_with(rows) as resolver:
        found = {field["field"]: field["kind"] for field in resolver.summary()["fields"]}
        assert (found["ref"], found["touched"]) == ("set", "ignore")
        assert all(together(resolver, f"{k}-a", f"{k}-b") for k in range(8))


@pytest.mark.parametrize("order", [list, reversed, lambda rows: random.Random(0).sample(rows, 50)])
def test_row_numbers_are_ignored_in_any_order(order):
    rows = [{"n": str(k), "label": f"item {k % 7}"} for k in range(50)]
    assert kinds([*order(rows)])["n"] == "ignore"


def weights(resolver, a, b):
    evidence = resolver.explain(f"default/{a}", f"default/{b}")["evidence"]
    return {term["name"]: term["weight"] for term in evidence}


@pytest.mark.parametrize(
    "aliases", ["Edgar Voskuil; Ivo Brandmark", ["Edgar Voskuil", "Ivo Brandmark"]]
)
def test_each_alias_is_a_name_of_the_entity(aliases):
    rows = [
        {"name": "Martin Oakhollow", "aliases": aliases, "born": "1961-05-17"},
        {"name": "Edgar Voskuil", "born": "1961-05-17"},
        {"name": "Ivo Brandmark", "born": "1961-05-17"},
        {"name": "Clara Fennimore", "born": "1961-05-17"},
        {"name": "Edgar Linwood", "born": "1984-11-02"},
    ]
    with resolver_with(rows) as resolver:
        assert together(resolver, 0, 1) or together(resolver, 0, 2)
        for other in (1, 2):
            found = weights(resolver, 0, other)
            assert found["given name"] > 0 and found["family name"] > 0
        assert apart(resolver, 0, 3, 4)
        assert resolver.record("default/0")["fields"]["aliases"] == aliases


def test_a_spreadsheets_count_of_days_is_the_date():
    rows = made_up_people(20)
    for row in rows:
        if row["id"].endswith("b"):
            row["born"] = str((date.fromisoformat(row["born"]) - date(1899, 12, 30)).days)
    with resolver_with(rows) as resolver:
        assert all(weights(resolver, f"{k}-a", f"{k}-b")["born"] > 0 for k in range(20))
    assert kinds([{"start_date": str(45000 + 7 * k)} for k in range(9)]) == {"start_date": "date"}


HEADERS = ["name", "c1", "c2", "Billing Name", "first", "email", "street", "dob", "alias", "a.b"]
VALUES = ["Ann Lee", "Lee", "a@b.org", "1 Mill Road", "12345", "1.2345", "1970-01-02", "李明", " "]


@settings(max_examples=40, deadline=None)
@given(
    st.lists(
        st.dictionaries(st.sampled_from(HEADERS), st.sampled_from(VALUES) | st.text(max_size=20)),
        min_size=1,
        max_size=4,
    )
)
def test_any_rows_get_kinds(rows):
    assert kinds(rows * 6).keys() == {name for row in rows for name in row}


def test_a_sparse_field_keeps_its_kind_when_a_later_sample_lacks_it():
    catalog = Catalog(EmptyStore(), Settings())
    rows = admit(catalog, "a", [{"c1": f"item {k}", "c2": f"{k}@example.org"} for k in range(9)])
    catalog.infer(lambda source: rows, [])
    catalog.reconsider()
    catalog.infer(lambda source: [{"c1": row["c1"]} for row in rows], [])
    assert [field.kind for field in catalog.sources[0].fields] == ["text", "email"]
