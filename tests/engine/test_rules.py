import pytest
from engine_helpers import apart, groups, resolver_with, together
from file_helpers import made_up_people, run, save, table
from hypothesis import given, settings
from rule_cases import RULES, batches, check_rules

from stream_er.records import Rows
from stream_er.rules.values import value_keys

ANNA = {"name": "Anna Lindqvist", "born": "1961-04-09", "phone": "202-555-0143"}
BORIS = {"name": "Boris Petrov", "born": "1980-01-02", "phone": "303-555-0178"}
STRANGERS = [row for row in made_up_people(60) if row["id"].endswith("a")]


@settings(max_examples=60)
@given(batches)
def test_rules_hold_through_any_order_of_changes(changes):
    held = {}
    with resolver_with(rules=RULES) as resolver:
        for batch in changes:
            resolver.apply([Rows.of("s", batch.items())])
            held = {key: row for key, row in (held | batch).items() if row}
            check_rules(held, {key: resolver.entity_of("s", key) for key in held})
        before = groups(resolver)
        resolver.reload()
        resolver.apply([])
        check_rules(held, {key: resolver.entity_of("s", key) for key in held})
        assert resolver.unsettled or groups(resolver) == before


@settings(max_examples=8)
@given(batches)
def test_rules_hold_from_one_export_to_the_next(tmp_path_factory, changes):
    folder, held = tmp_path_factory.mktemp("exports"), {}
    options = "--state", folder / "state", "--snapshot", "--force"
    rules = "--set", "rules.same=ssn,card", "--set", "rules.different=vat"
    for batch in changes:
        if held := {key: row for key, row in (held | batch).items() if row}:
            file = save(folder / "s.csv", [{"id": key} | row for key, row in held.items()])
            result = table(run("resolve", file, *options, *rules).stdout)
            check_rules(held, {row["id"]: row["entity"] for row in result})


def test_no_third_record_bridges_two_values():
    rows = [
        ANNA | {"vat": "GB4471902"},
        ANNA,
        ANNA | {"vat": "GB4471903"},
        ANNA | {"vat": "gb 4471902"},
    ]
    with resolver_with(rows, rules={"different": ["vat"]}) as resolver:
        assert apart(resolver, 0, 2) and together(resolver, 0, 3)


def test_a_tie_ends_with_its_value_and_a_new_rule_reaches_stored_records(tmp_path):
    rows = [ANNA | {"ssn": "412-55-0917"}, BORIS | {"ssn": "412550917"}]
    resolver_with(rows, tmp_path, only=["name", "born"]).close()
    with resolver_with((), tmp_path, only=["name", "born"], rules={"same": ["ssn"]}) as resolver:
        assert together(resolver, 0, 1) and resolver.record("default/1")["confidence"] == 1
        resolver.add({"id": "1"} | BORIS)
        assert apart(resolver, 0, 1)


def test_a_judgement_beats_a_rule_until_it_is_withdrawn():
    rows = [
        ANNA | {"ssn": "412550917", "vat": "A1"},
        BORIS | {"ssn": "412550917"},
        ANNA | {"vat": "B2"},
    ]
    with resolver_with(rows, rules={"same": ["ssn"], "different": ["vat"]}) as resolver:
        ruled = groups(resolver)
        assert ruled == {frozenset("01"), frozenset("2")}
        resolver.feedback("default/0", "default/1", same=False)
        resolver.feedback("default/0", "default/2", same=True)
        resolver.settle()
        assert groups(resolver) == {frozenset("02"), frozenset("1")}
        for other in "12":
            resolver.feedback("default/0", f"default/{other}", same=None)
        assert groups(resolver) == ruled


def test_what_keeps_records_apart_beats_a_rule_that_joins_them():
    row = ANNA | {"ssn": "412550917", "tenant": "a"}
    records = {
        "list": [row, row],
        "other": [row | {"tenant": "b"}, BORIS | {"ssn": "412550917", "tenant": "a"}],
    }
    steering = {"reference": ["list"], "separate_by": "tenant", "rules": {"same": ["ssn"]}}
    with resolver_with(records, **steering) as resolver:
        assert apart(resolver, "list/0", "list/1", "other/0")
        assert len(groups(resolver)) == 3


@pytest.mark.parametrize("names", [["ssn"], ["social"], ["a/ssn", "b/social"]])
def test_a_rule_names_a_field_a_label_or_a_field_of_a_source(names):
    records = {"a": [ANNA | {"ssn": "412550917"}], "b": [BORIS | {"social": "412-55-0917"}]}
    with resolver_with(
        records, rules={"same": names}, fields={"social": {"label": "ssn"}}
    ) as resolver:
        assert together(resolver, "a/0", "b/0")


@pytest.mark.parametrize("size", [1, 60])
def test_a_value_that_many_strangers_share_is_filler(size):
    rows = [
        row | {"ssn": "555-12-0000" if k < 20 else f"41255{k:04}"}
        for k, row in enumerate(STRANGERS)
    ]
    with resolver_with(rules={"same": ["ssn"]}) as resolver:
        for start in range(0, len(rows), size):
            resolver.add(rows[start : start + size])
        assert len(groups(resolver)) == len(rows)


def test_many_records_of_one_holder_are_no_filler():
    rows = [row | {"ssn": f"41255{k:04}"} for k, row in enumerate(STRANGERS)]
    rows[:30] = [row | {"last_name": "Holm", "ssn": "733104482"} for row in rows[:30]]
    with resolver_with(rows, rules={"same": ["ssn"]}) as resolver:
        assert together(resolver, *(row["id"] for row in rows[:30]))


@pytest.mark.parametrize(
    ("kind", "same", "other"),
    [
        ("identifier", ["0012-ab", "12AB", " 12 ab "], "12ac"),
        ("identifier", ["1234", "1234.0"], "12340"),
        ("phone", ["+1 (212) 555-0143", "212.555.0143 x12"], "312-555-0143"),
        ("email", ["A.Holm@example.com", " a.holm@example.com"], "aholm@example.com"),
        ("birth-date", ["1961-04-09", "9 April 1961", "09/04/1961"], "1961-09-04"),
        ("number", ["1.50", "1.5"], "15"),
        ("text", ["Müller GmbH", "muller gmbh"], "Miller GmbH"),
    ],
)
def test_values_are_normalised_and_placeholders_are_none(kind, same, other):
    cells = [*same, other, "", "N/A", "null", "-"]
    keys = value_keys([cell.encode() for cell in cells], kind, True, True).tolist()
    assert len(set(keys[: len(same)])) == 1 and 0 != keys[0] != keys[len(same)] != 0
    assert keys[len(same) + 1 :] == [0] * 4


def test_an_explanation_names_the_rule():
    rows = [
        ANNA | {"ssn": "412550917", "vat": "A1"},
        BORIS | {"ssn": "412550917"},
        ANNA | {"vat": "B2"},
    ]
    with resolver_with(rows, rules={"same": ["ssn"], "different": ["vat"]}) as resolver:
        for other, words in (("1", "the same ssn"), ("2", "a different vat")):
            found = resolver.explain("default/0", f"default/{other}")
            assert found["reason"] == "ruled" and words in found["summary"]
            rules = [term["name"] for term in found["evidence"] if term["kind"] == "constraint"]
            assert rules == [f"rule: {words}"]
