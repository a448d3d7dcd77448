import pytest
from engine_helpers import groups, resolver_with
from file_helpers import made_up_people, run, save, table

from stream_er.errors import InputError

PEOPLE = made_up_people(80)
LISTED = [row for row in PEOPLE if row["id"].endswith("a") and int(row["id"][:-2]) < 60]
ASKED = [row for row in PEOPLE if row["id"].endswith("b")]
VIKTOR = {"name": "Viktor Balandin", "born": "1961-04-09"}


def renamed(row):
    name = f"{row['first_name']} {row['last_name']}"
    return {
        "id": row["id"],
        "customer": name,
        "dob": row["born"],
        "address": row["street"],
        "amount": "12.5",
    }


@pytest.mark.parametrize("reshape", [dict, renamed])
def test_a_file_is_looked_up_and_nothing_is_stored(tmp_path, reshape):
    state, asked = tmp_path / "state", save(tmp_path / "asked.csv", [*map(reshape, ASKED)])
    stored = run(
        "resolve", save(tmp_path / "list.csv", LISTED), "--reference", "list", "--state", state
    )
    entities = {row["id"][:-2]: row["entity"] for row in table(stored.stdout)}
    before = run("export", "--state", state).stdout
    result = table(run("match", asked, "--state", state).stdout)
    assert [*result[0]][:4] == ["source", "id", "entity", "probability"]
    assert [(row["source"], row["id"], row["entity"]) for row in result] == [
        ("asked", row["id"], entities.get(row["id"][:-2], "")) for row in ASKED
    ]
    assert run("export", "--state", state).stdout == before


def test_both_of_two_equal_listings_match_and_share_the_probability():
    with resolver_with(
        {"list": [*LISTED, *[LISTED[0] | {"id": "again"}]]}, reference=["list"]
    ) as resolver:
        both, nothing, blank = resolver.match([LISTED[0], VIKTOR, {}], limit=5)
    assert {match["record"] for match in both} == {"list/again", f"list/{LISTED[0]['id']}"}
    assert [match["probability"] for match in both] == pytest.approx([0.5, 0.5], abs=0.01)
    assert nothing == blank == []


def test_looking_up_changes_no_later_result():
    results = []
    for look in (False, True):
        with resolver_with(LISTED, rules={"different": ["zip"]}) as resolver:
            if look:
                resolver.match(ASKED * 30)
            resolver.add(ASKED)
            results.append(groups(resolver))
    assert results[0] == results[1]


def test_no_number_of_payments_hides_the_listed_person():
    payments = [VIKTOR] * 1500
    records = {"list": [VIKTOR, {"name": "Greta Holm", "born": "1980-01-02"}], "payments": payments}
    with resolver_with(records, reference=["list"]) as resolver:
        assert [match["record"] for match in resolver.search(VIKTOR, within="list")] == ["list/0"]
        assert resolver.match([VIKTOR], within="list")[0][0]["record"] == "list/0"
        resolver.add({"id": "new", "name": "Oscar Dunmore", "born": "1975-11-30"}, "list")
        assert resolver.search({"name": "Oscar Dunmore"}, within="list")[0]["record"] == "list/new"
        with pytest.raises(InputError, match="Did you mean list"):
            resolver.search(VIKTOR, within="lists")


def test_rules_and_realms_apply_to_the_rows():
    rows = [row | {"tenant": "a", "ssn": f"41255{k:04}"} for k, row in enumerate(LISTED)]
    steering = {"separate_by": "tenant", "rules": {"same": ["ssn"], "different": ["zip"]}}
    asked = [rows[0], rows[0] | {"tenant": "b"}, rows[0] | {"zip": "99123"}]
    asked.append(ASKED[0] | {"tenant": "a", "ssn": rows[0]["ssn"], "zip": ""})
    with resolver_with(rows, **steering) as resolver:
        found = [[match["record"] for match in row] for row in resolver.match(asked)]
        assert found == [[f"default/{rows[0]['id']}"], [], [], [f"default/{rows[0]['id']}"]]
        with pytest.raises(InputError, match="separated by 'tenant'"):
            resolver.match([LISTED[0]])
