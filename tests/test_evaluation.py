import json
from itertools import combinations
from statistics import mean

import pytest
from file_helpers import run, write
from hypothesis import given
from hypothesis import strategies as st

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
