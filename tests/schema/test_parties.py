"""Only a row's own party gives its entity a name, an address, a phone or an e-mail address."""

import random

import pytest
from engine_helpers import resolver_with
from file_helpers import made_up_people, made_up_word
from schema_helpers import blind_kinds, inferred, kinds

CHANCE = random.Random(0)
PEOPLE = [
    row
    | {"name": f"{row['first_name']} {row['last_name']}"}
    | {"phone": f"(415) {CHANCE.randint(200, 999)}-{CHANCE.randint(1000, 9999)}"}
    for row in made_up_people(90)
    if row["id"].endswith("a")
]
CUSTOMERS, AGENTS = PEOPLE[:84], PEOPLE[84:]


def party(role, person, fields=("name", "street", "phone")):
    return {f"{role}{field}": person[field] for field in fields}


def contacts():
    fields = "first_name", "last_name", "email", "street", "phone"
    return [
        party("", person, fields) | {"status": CHANCE.choice(["active", "inactive"])}
        for person in CUSTOMERS
    ]


def orders():
    """Every third is a gift. The recipient's columns come first."""
    return [
        party("Shipping ", CUSTOMERS[k - 7 * (k % 3 == 0)])
        | party("Billing ", buyer)
        | {"Email": buyer["email"], "Status": CHANCE.choice(["paid", "refunded"])}
        for k, buyer in enumerate(CUSTOMERS)
    ]


def tickets():
    return [
        party("solver_", CHANCE.choice(AGENTS), ("name", "email"))
        | party("requester_", person, ("name", "email"))
        | {"title": " ".join(made_up_word(CHANCE) for _ in range(5))}
        for person in CUSTOMERS
    ]


def set_aside(rows):
    return {name for name, field in inferred(rows).items() if field.of_other_party}


def test_the_buyer_is_the_one_in_the_email_address():
    assert set_aside(orders()) == {"Shipping name", "Shipping street", "Shipping phone"}
    assert kinds(orders())["Billing name"] == "person"


@pytest.mark.parametrize("count", [20, 84])
def test_the_few_who_handle_the_rows_are_not_their_party(count):
    assert set_aside(tickets()[:count]) == {"solver_name", "solver_email"}


@pytest.mark.parametrize("seed", range(4))
def test_parties_are_told_apart_without_headers(seed):
    found = blind_kinds(tickets(), random.Random(seed))
    assert (found["requester_name"], found["requester_email"]) == ("person", "email")
    assert (found["solver_name"], found["solver_email"]) == ("category", "category")
    found = blind_kinds(orders(), random.Random(seed))
    assert (found["Billing name"], found["Shipping name"]) == ("person", "text")


@pytest.mark.parametrize(
    "headers",
    [("Director",), ("head_name", "head_email"), ("creator.firstName", "creator.lastName")],
)
def test_the_people_of_a_site_are_not_the_site(headers):
    sources = {"Director": "name", "head_name": "name", "head_email": "email"}
    sources |= {"creator.firstName": "first_name", "creator.lastName": "last_name"}
    rows = [
        {"Site name": f"{made_up_word(CHANCE)} Nursery School"}
        | party("", CUSTOMERS[k - 1], ("street", "phone"))
        | {header: person[sources[header]] for header in headers}
        for k, person in enumerate(CUSTOMERS)
    ]
    assert set_aside(rows) == {*headers}


def test_a_relative_and_an_employer_are_other_parties_and_a_former_name_is_not():
    rows = [
        party("", person, ("first_name", "last_name", "phone"))
        | party("spouse_", CUSTOMERS[k - 1], ("first_name",))
        | party("employer_", CUSTOMERS[k - 2], ("street", "phone"))
        | party("birth_", CUSTOMERS[k - 3], ("last_name",))
        for k, person in enumerate(CUSTOMERS)
    ]
    assert set_aside(rows) == {"spouse_first_name", "employer_street", "employer_phone"}


def test_a_golden_record_has_only_its_own_values_under_its_labels():
    sources = {"contacts": contacts(), "orders": orders(), "tickets": tickets()}
    every = {name: {"survivorship": "all-values"} for name in contacts()[0]}
    with resolver_with(sources, fields=every) as resolver:
        goldens = {m: e["fields"] for e in resolver.entities() for m in e["members"]}
    for k, contact in enumerate(sources["contacts"]):
        golden = goldens[f"contacts/{k}"]
        assert {name: golden[name] for name in contact} == {n: [v] for n, v in contact.items()}
    assert sum("Billing name" in goldens[f"contacts/{k}"] for k in range(84)) > 75


def test_an_ignored_field_keeps_no_label():
    sources = {"a": contacts(), "b": contacts()}
    with resolver_with(sources, fields={"a/phone": {"kind": "ignore"}}) as resolver:
        labels = {(f["source"], f["field"]): f["label"] for f in resolver.summary()["fields"]}
    assert (labels["a", "phone"], labels["b", "phone"]) == ("a/phone", "phone")
    assert labels["a", "street"] == labels["b", "street"]


def test_a_setting_chooses_the_party():
    with resolver_with(orders(), fields={"Shipping name": {"kind": "person"}}) as resolver:
        found = {field["field"]: field["kind"] for field in resolver.summary()["fields"]}
    assert (found["Shipping street"], found["Billing street"]) == ("address", "text")


def test_a_few_regular_buyers_are_still_the_party_of_their_orders():
    rows = [party("Billing ", CUSTOMERS[k % 8]) | {"Total": f"{k}.50"} for k in range(200)]
    assert [*kinds(rows).values()] == ["person", "address", "phone", "number"]


def test_a_persons_list_in_one_cell_is_a_set():
    rows = [
        {"name": person["name"], "with": "; ".join(p["name"] for p in CHANCE.sample(PEOPLE, 3))}
        for person in CUSTOMERS
    ]
    assert kinds(rows) == {"name": "person", "with": "set"}
