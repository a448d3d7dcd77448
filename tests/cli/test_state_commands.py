"""The commands that read a state, and feedback."""

import json
import re
import tomllib

import pytest
from file_helpers import EXAMPLES, ROOT, groups, made_up_people, run, save, table, write

from stream_er import Resolver

ORDERS = ROOT / "examples/orders.csv"


@pytest.fixture
def state(tmp_path):
    run("resolve", *EXAMPLES, "--state", tmp_path / "state")
    return "--state", tmp_path / "state"


def test_golden_records_name_the_source_of_each_value(tmp_path):
    ann = {"name": "Ann Okonedo", "born": "1980-02-23", "email": "ann.okonedo@example.com"}
    rows = [
        {"id": "1", "seen": "2010-05-01", "street": "1 High Road"} | ann,
        {"id": "2", "seen": "2020-05-01", "street": "9 Low Lane"} | ann,
    ]
    state = "--state", tmp_path / "state"
    run("resolve", save(tmp_path / "a.csv", rows), "--time", "seen", *state)
    (now,) = table(run("export", *state).stdout)
    assert (now["size"], now["street"], now["street:from"]) == ("2", "9 Low Lane", "a/2")
    run("export", *state, "--as-of", "2015", "--out", tmp_path / "then.jsonl")
    then = json.loads((tmp_path / "then.jsonl").read_text())
    assert (then["id"], then["fields"]["street"]) == (now["entity"], "1 High Road")
    assert table(run("export", *state, "--as-of", "2000").stdout) == []
    assert "--as-of" in run("export", *state, "--as-of", "soon", status=2).stderr


def test_questions_can_be_answered_in_place_and_withdrawn(tmp_path, state):
    def together(result, question):
        entity = {f"{row['source']}/{row['id']}": row["entity"] for row in table(result.stdout)}
        return entity[question["a"]] == entity[question["b"]]

    questions = table(run("questions", *state, "--limit", 2).stdout)
    before = together(run("resolve", *state, stdin=""), questions[0])
    questions[0]["same"] = "no" if before else "yes"
    result = run("resolve", *state, "--feedback", save(tmp_path / "answers.csv", questions))
    assert together(result, questions[0]) != before
    asked = [(q["a"], q["b"]) for q in table(run("questions", *state).stdout)]
    assert (questions[0]["a"], questions[0]["b"]) not in asked
    withdrawn = [{"a": questions[0]["a"], "b": questions[0]["b"], "same": None}]
    result = run("resolve", *state, "--feedback", save(tmp_path / "undo.jsonl", withdrawn))
    assert together(result, questions[0]) == before


def test_a_contradictory_judgement_is_reported_and_the_others_hold(tmp_path, state):
    lines = ["c12,c13,true", "c13,c14,true", "c12,c14,false"]
    content = "a,b,same\n" + "\n".join(line.replace("c1", "customers/c1") for line in lines)
    result = run("resolve", *state, "--feedback", write(tmp_path / "f.csv", content), status=1)
    assert "customers/c12 and customers/c14 is refused" in result.stderr
    assert ["c12", "c13", "c14"] in groups(result.stdout)


def test_an_unreadable_answer_names_its_line(tmp_path, state):
    path = write(tmp_path / "f.csv", "a,b,same\ns/1,s/2,maybe\n")
    assert "line 2: 'same' must be" in run("resolve", *state, "--feedback", path, status=1).stderr


def test_the_inferred_settings_give_the_same_entities(tmp_path, state):
    text = run("settings", *state).stdout
    assert tomllib.loads(text)["fields"]["signups/contact.tel"] == {
        "kind": "phone",
        "label": "phone",
    }
    again = run("resolve", *EXAMPLES, "--config", write(tmp_path / "a.toml", text))
    assert groups(again.stdout) == groups(run("resolve", *state, stdin="").stdout)


def test_the_summary_and_the_settings_show_roles_and_sources_with_few_duplicates(tmp_path):
    people = [one | {"odd\nname": "same"} for one in made_up_people(300)]
    files = [
        write(tmp_path / name, "\n".join(json.dumps(p) for p in people if p["id"].endswith(side)))
        for name, side in (("left.jsonl", "a"), ("right.jsonl", "b"))
    ]
    summary = run("resolve", *files, "--state", tmp_path / "state").stderr
    text = run("settings", "--state", tmp_path / "state").stdout
    with Resolver(tmp_path / "state") as resolver:
        found = resolver.summary()
    assert found["rarer_inside"].keys() == {"left", "right"}
    assert "names" in {field["role"] for field in found["fields"]}
    for shown in (summary, text):
        times = found["rarer_inside"]["left"]
        assert times > 10 and f"inside left are {times} times rarer than between sources" in shown
        for field in found["fields"]:
            line = rf"{field['label'].split()[-1]} +{field['kind']} +{field['role'] or ''}"
            assert re.search(line, shown), line
    assert tomllib.loads(text).keys() >= {"fields", "match"}


def test_a_state_remembers_its_settings_until_told_otherwise(tmp_path):
    state = "--state", tmp_path / "state"
    run("resolve", EXAMPLES[0], *state, "--duplicate-free", "all", "--set", "kafka.a=secret")
    assert len(groups(run("resolve", *state, stdin="").stdout)) == 14
    assert len(groups(run("resolve", *state, "--set", "duplicate_free=", stdin="").stdout)) == 11
    with Resolver(state[1]) as resolver:
        assert not any(b"secret" in value for _, value in resolver.store.scan())


def test_a_state_that_is_absent_or_in_use_is_refused(tmp_path, state):
    assert "holds no state" in run("export", "--state", tmp_path / "typo", status=2).stderr
    assert not (tmp_path / "typo").exists()
    with Resolver(state[1]):
        assert "in use" in run("resolve", *EXAMPLES, *state, status=1).stderr


@pytest.fixture
def dated(tmp_path):
    curve = "decay.curves.address.disagreement=[[31557600, 0.1], [315576000, 0.7]]"
    run("resolve", ORDERS, "--time=ordered", "--set", curve, "--state", tmp_path / "dated")
    return "--state", tmp_path / "dated"


def test_an_entitys_history_and_its_golden_record_at_a_time(dated):
    homes = ["7 Tanyard Close, Dunmarrow", "14 Larkspur Lane, Wexbury"]
    timeline = json.loads(run("timeline", "orders/o8", "--json", *dated).stdout)["timeline"]
    assert [span["value"] for span in timeline["address"]] == homes
    lines = run("timeline", "orders/o8", *dated).stdout.splitlines()
    assert any("2021-08-30" in line and homes[1] in line for line in lines)
    then = json.loads(run("lookup", "orders/o8", "--as-of=2019", *dated).stdout)
    assert then["fields"]["address"] == homes[0]


def test_a_timeline_reaches_before_the_year_one(tmp_path):
    state = "--state", tmp_path / "state"
    run("resolve", "--time=t", *state, stdin="id,name,t\n1,Ann Okonedo,-99999999999\n")
    assert "-1199-02-15" in run("timeline", "stdin/1", *state).stdout


def test_curves_are_printed_and_can_be_handed_to_another_state(tmp_path, dated):
    rows = [line.split() for line in run("curves", *dated).stdout.splitlines()]
    assert any(row[:2] == ["address", "disagreement"] and "0.100" in row for row in rows)
    run("curves", *dated, "--out", tmp_path / "curves.toml")
    other = "--state", tmp_path / "other"
    run("resolve", ORDERS, "--time=ordered", "--config", tmp_path / "curves.toml", *other)
    ours, theirs = (table(run("curves", *one, "--out=-").stdout) for one in (dated, other))
    assert ours == theirs and "address" in {row["attribute"] for row in ours}


def test_a_state_without_times_has_no_curves(state):
    assert "--time" in run("curves", *state, status=1).stderr
