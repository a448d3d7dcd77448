import json
from itertools import combinations
from statistics import mean

import pytest
from file_helpers import made_up_people, run, save, table, write
from hypothesis import given
from hypothesis import strategies as st

from stream_er.inspection.checking import errors
from stream_er.inspection.evaluation import evaluate


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=12))
def test_scores_match_their_definitions(labels):
    truth, result = ({("s", str(n)): pair[k] for n, pair in enumerate(labels)} for k in (0, 1))
    found = evaluate(truth, result)
    true, said = ({p for p in combinations(c, 2) if c[p[0]] == c[p[1]]} for c in (truth, result))
    expected = [len(true & said) / len(side) if side else 1 for side in (said, true)]
    assert found.pairwise == pytest.approx(expected)
    assert found.b_cubed == pytest.approx(
        [mean(labels.count(a) / sum(a[k] == b[k] for b in labels) for a in labels) for k in (1, 0)]
    )


def test_the_command_counts_what_one_side_lacks(tmp_path):
    truth = write(tmp_path / "t.csv", "source,id,entity\ns,=a,x\ns,b, x \ns,c,x\n")
    result = write(tmp_path / "r.csv", "Source;ID;Entity\ns;'=a;1\ns;b;1\ns;d;1\n")
    figures = json.loads(run("evaluate", truth, result, "--json").stdout)
    assert figures["pairwise"] == pytest.approx({"precision": 1, "recall": 1 / 3, "f1": 0.5})
    assert (figures["missing"], figures["unlabelled"]) == (1, 1)
    assert "0.5000" in run("evaluate", truth, result).stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("source,id\ns,a\n", "no column 'entity'"),
        ("source,id,entity\nother,a,1\n", "in common"),
        ("source,id,entity\ns,a,1\ns,a,2\n", "line 3: s/a is in two entities"),
    ],
)
def test_files_that_cannot_be_scored(tmp_path, content, cause):
    truth = write(tmp_path / "t.csv", "source,id,entity\ns,a,x\n")
    assert cause in run("evaluate", truth, write(tmp_path / "r.csv", content), status=1).stderr


PAIRS = "a,b,same\ns/a,s/b,yes\ns/a,s/c,no\ns/d,s/e,true\ns/a,s/d,false\ns/b,s/e,\n"
RESULT = (
    "source,id,entity,confidence,name\ns,a,1,1,Ann\ns,b,1,0.95,Anne\ns,c,1,0.6,Anna\n"
    "s,d,2,1,Bob\ns,e,3,1,Rob\n"
)


def test_labelled_pairs_give_a_score_errors_and_thresholds(tmp_path):
    files = write(tmp_path / "p.csv", PAIRS), write(tmp_path / "r.csv", RESULT)
    options = "--json", "--thresholds", "--errors", tmp_path / "e.csv"
    figures = json.loads(run("evaluate", *files, *options).stdout)
    assert figures["pairwise"] == {"precision": 0.5, "recall": 0.5, "f1": 0.5}
    assert [(row["precision"], row["recall"]) for row in figures["thresholds"]] == [
        (0.5, 0.5),
        (1, 0.5),
        (1, 0.5),
        (1, 0),
    ]
    assert [[*row.values()] for row in table((tmp_path / "e.csv").read_text())] == [
        ["s/a", "s/c", "false", "Ann", "Anna"],
        ["s/d", "s/e", "true", "Bob", "Rob"],
    ]
    assert "Missed:\n  s/d  Bob\n  s/e  Rob" in run("evaluate", *files).stdout


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=12))
def test_listed_errors_are_errors_and_no_imperfect_result_has_none(labels):
    truth, result = ({("s", str(n)): pair[k] for n, pair in enumerate(labels)} for k in (0, 1))
    found = errors(truth, result)
    assert all(same == (truth[a] == truth[b]) != (result[a] == result[b]) for a, b, same in found)
    assert bool(found) == (evaluate(truth, result).pairwise.f1 < 1)


def test_judgements_that_are_held_back_measure_the_state(tmp_path):
    people, state, out = (
        save(tmp_path / "p.csv", made_up_people(40)),
        tmp_path / "s",
        tmp_path / "o.csv",
    )
    # Each label is false to the data, so only a judgement that was given can make it hold.
    pairs = write(
        tmp_path / "j.csv", "a,b,same\n" + "".join(f"p/{n}-a,p/{n}-b,no\n" for n in range(8))
    )
    said = run(
        "resolve", people, "--state", state, "--out", out, "--feedback", pairs, "--hold-back", 0.5
    )
    figures = json.loads(
        run("evaluate", pairs, out, "--state", state, "--json", "--thresholds").stdout
    )
    assert f"Of {figures['pairs']} judgements held back" in said.stderr
    assert 0 < figures["judged"] == 8 - figures["pairs"] < 8
    assert figures["errors"][0]["a_fields"]["last_name"]
    assert figures["thresholds"][0]["threshold"] < 0.5
