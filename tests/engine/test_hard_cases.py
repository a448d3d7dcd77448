"""Kinds of input that mislead a matcher. Each must come out right with no settings."""

import random

import pytest
from engine_helpers import apart, groups, resolver_with, together
from file_helpers import made_up_people, true_groups

HOME = {"last_name": "Quillfeather", "street": "12 Harbour Road", "zip": "01234"}
HOME |= {"phone": "+1 202 555 0142"}
ADA = HOME | {"first_name": "Ada", "born": "1970-03-14"}


def singles(count):
    return [person for person in made_up_people(count) if person["id"].endswith("a")]


@pytest.mark.parametrize(
    "filler",
    [
        {"ssn": "000-00-0000"},
        {"ssn": "417-52-8830"},
        {"born": "1900-01-01"},
        {"first_name": "Unknown", "last_name": "Unknown"},
        {"email": "team@example.com"},
        {"phone": "+1 202 555 0100"},
    ],
    ids=str,
)
def test_a_filler_value_joins_nobody(filler):
    people = [person | filler for person in singles(60)]
    with resolver_with(people) as resolver:
        assert len(groups(resolver)) == 60


def test_a_merge_is_undone_when_its_value_turns_out_to_be_filler():
    team = {"email": "desk@example.com", "phone": "+1 202 555 0100"}
    with resolver_with([team | {"name": "Ada Quillfeather"}, team | {"city": "Leeds"}]) as resolver:
        assert together(resolver, 0, 1)
        resolver.add(
            [
                team | {"id": p["id"], "name": f"{p['first_name']} {p['last_name']}"}
                for p in singles(40)
            ]
        )
        resolver.settle()
        assert len(groups(resolver)) == 42


@pytest.mark.parametrize("nothing", ["", " ", "null", "NULL", "N/A", "none", "-", "unknown"])
def test_nothing_is_never_agreement(nothing):
    blank = dict.fromkeys(("name", "email", "phone", "company", "notes"), nothing)
    with resolver_with([blank] * 5 + [blank | {"name": "Ada Quillfeather"}]) as resolver:
        assert len(groups(resolver)) == 6


@pytest.mark.parametrize("crowd", [0, 600])
@pytest.mark.parametrize(
    "relative",
    [
        {"first_name": "Edith"},
        {"first_name": "Boris", "born": "1968-10-02"},
        {"born": "1944-07-29"},
        {"born": "", "last_name": "Quillfeather Jr"},
    ],
    ids=["twin", "spouse", "parent", "junior"],
)
def test_relatives_in_one_household_stay_apart(relative, crowd):
    ada = ADA | {"last_name": "Quillfeather Sr"} if not relative.get("born", 1) else ADA
    rows = [ada, ada | {"phone": ""}, ada | relative, ada | relative | {"zip": ""}]
    with resolver_with(rows + made_up_people(crowd)) as resolver:
        assert together(resolver, 0, 1) and together(resolver, 2, 3)
        assert apart(resolver, 0, 2)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("William Quillfeather", "Bill Quillfeather"),
        ("William Quillfeather", "W. Quillfeather"),
        ("William Quillfeather", "Quillfeather, William"),
        ("William Quillfeather", "Quillfeather William"),
        ("Ivan Petrov", "Иван Петров"),
        ("Alexander Petrov", "Aleksandr Petrov"),
        ("José Müller", "JOSE MULLER"),
    ],
)
def test_one_name_written_two_ways(one, other):
    rows = [{"name": name, "born": "1970-03-14"} for name in (one, other, "Edith Brightwater")]
    with resolver_with(rows) as resolver:
        assert together(resolver, 0, 1) and apart(resolver, 0, 2)


def test_companies_that_share_a_legal_form_or_a_common_word_stay_apart():
    names = [
        "Quillfeather Holdings Ltd",
        "Brightwater Holdings Ltd",
        "Oakenshaw GmbH",
        "Zelmar GmbH",
    ]
    names += ["Global Trading Inc", "Global Shipping Inc", "Quillfeather Holdings Limited"]
    with resolver_with([{"company": name} for name in names]) as resolver:
        assert together(resolver, 0, 6) and apart(resolver, *range(6))


def test_an_acronym_finds_its_company():
    names = ["Northern Freight Carriers", "NFC", "Brightwater Mills"]
    with resolver_with(
        [{"company": name, "address": "12 Harbour Road, Leeds"} for name in names]
    ) as resolver:
        assert together(resolver, 0, 1) and apart(resolver, 0, 2)


@pytest.mark.parametrize("count", [1, 2, 500])
def test_a_file_without_duplicates_has_none(count):
    with resolver_with(singles(count)) as resolver:
        assert len(groups(resolver)) == count


def test_one_column_is_enough():
    names = [f"{p['first_name']} {p['last_name']}" for p in singles(30)]
    with resolver_with([{"name": name} for name in [*names, names[0].upper()]]) as resolver:
        assert together(resolver, 0, 30) and len(groups(resolver)) == 30


def test_a_value_in_nine_rows_of_ten_misleads_nobody():
    people = made_up_people(300)
    people = [p | {"zip": "01234"} if int(p["id"][:-2]) % 10 else p for p in people]
    with resolver_with(people) as resolver:
        assert groups(resolver) == {*map(frozenset, true_groups(people))}


def test_identical_rows_join_though_each_of_their_values_is_common():
    chance, people = random.Random(0), singles(14)
    columns = ("first_name", "last_name", "born", "street")
    rows = [{name: chance.choice(people)[name] for name in columns} for _ in range(1500)]
    with resolver_with(rows + rows[:50]) as resolver:
        assert all(together(resolver, k, 1500 + k) for k in range(50))


def test_a_number_and_text_and_lost_leading_zeros_agree():
    text = [{"account_id": f"00{n * 7919}", "zip": f"0{n + 1000}"} for n in range(200, 220)]
    numbers = [{name: int(value) for name, value in row.items()} for row in text]
    with resolver_with({"text": text, "numbers": numbers}) as resolver:
        assert groups(resolver) == {frozenset({f"text/{k}", f"numbers/{k}"}) for k in range(20)}


def test_equal_ids_row_numbers_and_load_times_are_no_evidence():
    def export(people):
        names = (f"{person['first_name']}" for person in people)
        stamp = "2024-05-01T10:00:{:02}".format
        return [
            {"row": k + 1, "first_name": name, "loaded_at": stamp(k)}
            for k, name in enumerate(names)
        ]

    people = singles(40)
    with resolver_with({"a": export(people), "b": export(people[1:])}) as resolver:
        assert {f["kind"] for f in resolver.summary()["fields"] if f["field"] != "first_name"} == {
            "ignore"
        }
        assert not any(
            together(resolver, f"a/{k}", f"b/{k}")
            for k in range(39)
            if people[k]["first_name"] != people[k + 1]["first_name"]
        )


def test_a_record_that_fits_two_entities_equally_joins_neither():
    rows = [ADA, ADA | {"born": "1944-07-29"}, ADA | {"born": ""}]
    with resolver_with(rows) as resolver:
        assert apart(resolver, 0, 1, 2)
        possible = resolver.record("default/2")["possible_matches"]
        assert {*possible} == {resolver.entity_of("default/0"), resolver.entity_of("default/1")}


def test_next_door_is_another_address():
    sites = [
        {"company": "Harbour Day Nursery", "address": f"{n} Longmeadow Road"} for n in (12, 12, 870)
    ]
    with resolver_with(sites) as resolver:
        same, other = (resolver.explain("default/0", f"default/{k}")["probability"] for k in (1, 2))
        assert other < same


def test_names_beside_a_birth_date_are_people_in_any_language():
    names = ["Wenjie Zhuang", "Oluwaseun Adebayo", "Thi Hanh Pham"]
    with resolver_with([{"name": name, "dob": "1970-03-14"} for name in names]) as resolver:
        assert resolver.summary()["fields"][0]["kind"] == "person"


def test_spaces_may_group_the_digits_of_a_number():
    sources = {
        "a": [{"item": "Oak table", "price": "2046.75"}],
        "b": [{"item": "Oak table", "price": "2 046,75"}],
    }
    with resolver_with(sources) as resolver:
        assert resolver.similarity("a/0", "b/0") == 1


@pytest.mark.parametrize("kept", ["phone", "born"])
def test_a_person_who_moves_house_stays_one(kept):
    name = {"first_name": "Ada", "last_name": "Quillfeather", kept: ADA[kept]}
    homes = (
        {"street": "12 Harbour Road", "zip": "01234"},
        {"street": "7 Mill Lane", "zip": "98760"},
    )
    with resolver_with([name | home for home in homes]) as resolver:
        assert together(resolver, 0, 1)


def test_a_code_that_a_spreadsheet_rounded_is_no_agreement():
    rows = [{"phone": "4.47701E+11", "account_id": "1,23457E+15", "city": "Leeds"}] * 2
    with resolver_with(rows) as resolver:
        fields = {term["name"] for term in resolver.explain("default/0", "default/1")["evidence"]}
        assert "address" in fields and not fields & {"phone", "account_id"}
