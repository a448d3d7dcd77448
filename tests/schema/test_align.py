import json
import random

import pytest
from file_helpers import groups, made_up_people, run, save, true_groups
from hypothesis import example, given
from hypothesis import strategies as st
from schema_helpers import EmptyStore, admit

from stream_er import Resolver, Settings
from stream_er.schema.align import Column, align
from stream_er.schema.catalog import Catalog

CHANCE = random.Random(0)
WORDS = [f"{a}{b}{c}ing" for a in "bcdfg" for b in "aeiou" for c in "lmnr"]
TITLES = [" ".join(CHANCE.sample(WORDS, 6)) for _ in range(200)]
YEARS = [str(CHANCE.randint(1990, 2020)) for _ in range(200)]
CODES = [[f"K-{CHANCE.randint(10**5, 10**6)}" for _ in range(200)] for _ in range(2)]


def labels(first, second, matches=()):
    """The labels of the second source's fields."""
    sources = (("a", first), ("b", second))
    found = align([Column(s, f, "text", v) for s, fs in sources for f, v in fs.items()], matches)
    assert [found["a", field] for field in first] == list(first)
    return [found["b", field] for field in second]


def test_values_align_fields_with_meaningless_names():
    second = {"c1": YEARS[100:], "c2": ["yes", "no"] * 50, "c3": TITLES[100:]}
    assert labels({"title": TITLES[:100], "year": YEARS[:100]}, second) == ["year", "c2", "title"]


def test_equal_names_align_however_they_are_written():
    assert labels({"Release Year": YEARS}, {"release_year": ["'95", "'04"]}) == ["Release Year"]


def test_a_source_shaped_like_an_earlier_one_gets_its_labels():
    shapes = {"a": ("title", "year"), "b": ("heading", "when"), "c": ("heading", "when")}
    columns = [
        Column(source, field, "text", values[k::3])
        for k, (source, fields) in enumerate(shapes.items())
        for field, values in zip(fields, (TITLES, YEARS), strict=True)
    ]
    assert [*align(columns).values()] == ["title", "year"] * 3


def test_equal_placeholders_yield_to_the_values():
    assert labels({"c1": TITLES, "c2": YEARS}, {"c1": YEARS, "c2": TITLES}) == ["c2", "c1"]


def test_matched_records_tell_lookalike_fields_apart():
    first = {"order": CODES[0][:100], "invoice": CODES[1][:100]}
    second = {"c1": CODES[1][100:], "c2": CODES[0][100:]}
    pairs = list(zip(*CODES, strict=True))[:20]
    matches = [(("b", {"c1": i, "c2": o}), ("a", {"order": o, "invoice": i})) for o, i in pairs]
    assert labels(first, second, matches) == ["invoice", "order"]


def test_a_full_name_is_not_a_surname():
    columns = [
        Column("a", "last_name", "family", ["Roe"]),
        Column("b", "name", "person", ["A Roe"]),
    ]
    assert align(columns)["b", "name"] == "name"


NAMES = st.sampled_from(["name", "Name", "c1", "c2", "tel", "名前", "", "a/c1"])


@given(st.dictionaries(st.tuples(st.sampled_from("abc"), NAMES), st.lists(st.text(max_size=4))))
@example({("c", "a/c1"): [], ("c", "c1"): ["1"], ("a", "c1"): ["x"], ("a", "name"): ["1"]})
def test_every_field_gets_a_label_that_its_source_has_once(fields):
    found = align([Column(*key, "text", values) for key, values in fields.items()])
    assert found.keys() == fields.keys()
    assert len({(source, label) for (source, _), label in found.items()}) == len(found)


def test_whole_names_and_addresses_match_their_parts_with_no_mapping(tmp_path):
    rows = made_up_people(60)
    joined = [
        {
            "id": row["id"],
            "c1": f"{row['street']}, {row['zip']}",
            "c2": row["born"],
            "c3": f"{row['first_name']} {row['last_name']}",
        }
        for row in rows
        if row["id"].endswith("b")
    ]
    first = save(tmp_path / "a.csv", [row for row in rows if row["id"].endswith("a")])
    result = run("resolve", first, save(tmp_path / "b.csv", joined), "--batch-size", 25)
    assert groups(result.stdout) == true_groups(rows)


def test_two_phone_columns_meet_one(tmp_path):
    people = [row for row in made_up_people(40) if row["id"].endswith("a")]
    both, one = [], []
    for k, row in enumerate(people):
        name = {"name": f"{row['first_name']} {row['last_name']}"}
        phones = [f"({200 + 7 * k + n}) 555-01{CHANCE.randint(10, 99)}" for n in (0, 400)]
        both.append({"id": f"{k}-a", "home_phone": phones[0], "mobile": phones[1]} | name)
        one.append({"id": f"{k}-b", "tel": phones[k % 2]} | name)
    state = "--state", tmp_path / "state"
    run("resolve", save(tmp_path / "a.csv", both), save(tmp_path / "b.csv", one), *state)
    for k in (0, 1):
        answer = json.loads(run("explain", f"a/{k}-a", f"b/{k}-b", "--json", *state).stdout)
        weights = {term["name"]: term["weight"] for term in answer["evidence"]}
        assert answer["same"] and weights["phone"] > 0


def test_a_field_that_appears_mid_stream_is_mapped_and_its_records_revisited():
    def record(k, name):
        return {"id": str(k), name: TITLES[k]}

    with Resolver() as resolver:
        resolver.add([record(k, "title") for k in range(60)], "a")
        resolver.add({"id": "first", "c1": "2001"}, "b")
        for k in range(60):
            resolver.add(record(k, "c2"), "b")
        resolver.settle()
        found = {field["field"]: field["label"] for field in resolver.summary()["fields"]}
        assert found == {"title": "title", "c1": "c1", "c2": "title"}
        assert all(resolver.entity_of("a", k) == resolver.entity_of("b", k) for k in range(60))


def test_a_new_source_has_only_a_few_earlier_ones_sampled():
    catalog, samples, people = Catalog(EmptyStore(), Settings()), [], made_up_people(120)
    for k in range(30):
        rows = [
            {f"{name} {k}": row[name] for name in ("first_name", "last_name", "born")}
            for row in people[8 * k : 8 * k + 8]
        ]
        samples.append(admit(catalog, f"s{k}", rows))
        asked = []
        catalog.infer(lambda number, asked=asked: asked.append(number) or samples[number], [])
        assert len(asked) <= 5
    assert {field.label for source in catalog.sources for field in source.fields} == {
        f"{name} 0" for name in ("first_name", "last_name", "born")
    }


@pytest.mark.parametrize(
    ("values", "label"), [(["paid", "refunded"], "status"), (["Active", "Away"], "Status")]
)
def test_two_kinds_of_status_are_two_fields(values, label):
    columns = [
        Column("a", "Status", "category", ["active", "left"] * 20),
        Column("b", "status", "category", values * 20),
    ]
    assert align(columns)["b", "status"] == label
