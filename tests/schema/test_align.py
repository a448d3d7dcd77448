import random

from file_helpers import groups, made_up_people, run, save, true_groups
from hypothesis import given
from hypothesis import strategies as st

from stream_er.schema.align import Column, align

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
