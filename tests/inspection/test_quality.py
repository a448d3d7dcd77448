import json
import random
from datetime import date, timedelta
from itertools import combinations

import pytest
from engine_helpers import groups, resolver_with
from file_helpers import GIVEN, made_up_people, made_up_word, run, save
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_er.quality.report import of_all
from stream_er.quality.sampling import draw

PEOPLE = made_up_people(150)


def colleagues():
    chance, rows = random.Random(1), []
    for firm in range(40):
        shared = {
            "company": f"{made_up_word(chance)} Ltd",
            "street": f"{firm + 1} {made_up_word(chance)} Road",
            "phone": f"202-555-{firm * 37 + 100:04}",
        }
        for name in chance.sample(GIVEN.split(), 3):
            rows.append({"first_name": name, "last_name": made_up_word(chance)} | shared)
    return rows


def warnings_of(records, **steering):
    with resolver_with(records, **steering) as resolver:
        return {warning["code"]: warning for warning in resolver.quality()["warnings"]}


def test_a_right_result_is_estimated_so_by_every_command(tmp_path):
    people, state = save(tmp_path / "people.csv", PEOPLE), tmp_path / "state"
    summary = run("resolve", people, "--state", state).stderr
    found = json.loads(run("quality", "--state", state, "--json").stdout)
    assert found["warnings"] == [] and found["joined_pairs"] == 150
    for name in ("precision", "recall"):
        low, high = found[f"{name}_range"]
        assert found[name] > 0.9 and low < found[name] <= high <= 1
    assert run("quality", "--state", state).stdout in summary


@pytest.mark.parametrize("rows", [[], [{}], [{"name": "Ada Example"}]])
def test_next_to_nothing_has_nothing_wrong(rows):
    with resolver_with(rows) as resolver:
        found = resolver.quality()
    assert (found["precision"], found["recall"], found["warnings"]) == (1, 1, [])


@settings(max_examples=15)
@given(st.lists(st.integers(0, 4), min_size=1, max_size=25))
def test_a_small_state_is_sampled_whole(keys):
    rows = [{"key": f"K{key}7"} for key in keys]
    with resolver_with(rows, rules={"same": ["key"]}) as resolver:
        sample, name = draw(resolver.engine), resolver.engine.records.directory.ids
        joined = {frozenset(pair) for ids in groups(resolver) for pair in combinations(ids, 2)}
        assert {*map(frozenset, zip(name(sample.a), name(sample.b), strict=True))} == joined
        assert sample.joined_pairs == len(joined)


def test_colleagues_taken_for_one_person_lower_the_estimate_and_name_the_cause():
    wrong = {name: {"kind": "ignore"} for name in ("first_name", "last_name")}
    with resolver_with(colleagues(), fields=wrong) as resolver:
        found = resolver.quality()
    (warning,) = found["warnings"]
    assert found["precision"] < 0.3 and warning["code"] == "group-as-entity"
    assert "company" in warning["message"] and len(set(warning["examples"][0]["values"])) == 2
    assert "fields.first_name.kind is ignore, but its values look like given" in warning["fix"]
    assert warnings_of(colleagues()) == {}


def test_two_tax_numbers_are_named_with_the_rule_that_mends_them():
    def tax(row):
        number = int(row["id"][:-2])
        return f"TX{(number + 500 * (number % 3 == 0 and row['id'][-1] == 'b')) * 7919**3 % 10**9}"

    rows = [row | {"vat": tax(row), "key": f"K{row['id'][:-2]}Z"} for row in PEOPLE]
    assert "rules.different=vat" in warnings_of(rows, rules={"same": ["key"]})["two-values"]["fix"]
    assert "two-values" not in warnings_of(rows, rules={"same": ["key"], "different": ["vat"]})


def test_two_spellings_of_a_birth_date_are_one_value():
    def born(row):
        day = date(1940, 1, 1) + timedelta(int(row["id"][:-2]) * 97)
        return day.strftime("%d %B %Y" if row["id"][-1] == "b" else "%Y-%m-%d")

    assert "two-values" not in warnings_of([row | {"birth_date": born(row)} for row in PEOPLE])


def test_equal_rows_that_stay_apart():
    rows = [{"gender": "FM"[k % 2]} for k in range(60)]
    assert warnings_of(rows)["equal-rows-apart"]["examples"]
    assert warnings_of(rows, duplicate_free=["all"]) == {}


def test_sources_that_never_link_and_fields_aligned_across_kinds():
    others = [{"contact": row["email"]} for row in made_up_people(30, seed=5) if row["email"]]
    found = warnings_of({"a": PEOPLE, "b": others}, fields={"contact": {"label": "born"}})
    assert "a, b" in found["unlinked-source"]["message"]
    assert "a/born holds dates and b/contact holds e-mail" in found["mixed-kinds"]["message"]


def test_settings_that_do_less_than_they_say():
    rows = [
        row | {"ssn": "555-12-0000" if k < 30 else f"4125{row['id'][:-2]}"}
        for k, row in enumerate(PEOPLE)
    ]
    found = warnings_of(rows, rules={"same": ["ssn"], "different": ["vta"]})
    assert "ssn ignores 1 of" in found["rule-filler"]["message"]
    assert "'vta'" in found["unused-setting"]["message"]


def test_shards_count_by_their_pairs():
    def shard(precision, joined, missed):
        recall = precision * joined / (precision * joined + missed)
        ranges = {"precision_range": [0, 1], "recall_range": [0, 1], "warnings": []}
        return {
            "precision": precision,
            "recall": recall,
            "joined_pairs": joined,
            "missed_pairs": missed,
        } | ranges

    both = of_all([shard(1.0, 300, 0), shard(0.5, 100, 150)])
    assert (both["precision"], both["recall"]) == (350 / 400, 350 / 500)


def test_colleagues_and_housemates_are_related(tmp_path):
    rows = [{"id": str(k)} | row for k, row in enumerate(colleagues())]
    home = {"last_name": "Holm", "street": "7 Tanner Close"}
    rows += [{"id": name, "first_name": name} | home for name in ("Greta", "Oscar")]
    run("resolve", save(tmp_path / "crm.csv", rows), "--state", tmp_path / "state")

    def related(key):
        found = json.loads(run("lookup", f"crm/{key}", "--state", tmp_path / "state").stdout)
        return {one["record"]: one["shared"] for one in found["related"]}

    firm = {name: rows[0][name] for name in ("company", "street", "phone")}
    assert related("0") == {"crm/1": firm, "crm/2": firm}
    assert related("Greta") == {"crm/Oscar": home}
