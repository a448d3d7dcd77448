"""search, explain, lookup and the refusals of serve."""

import orjson
import pytest
from click.testing import CliRunner
from review_cases import PEOPLE

from stream_er import Resolver
from stream_er.cli.main import main
from stream_er.web.access import TOKEN_VARIABLE

STEERING = "[/bold]\x1b[2J"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    state = tmp_path_factory.mktemp("state")
    with Resolver(state) as resolver:
        resolver.add([*PEOPLE, {"id": "odd", "name": "Kasimir Voss", "note": STEERING}], "crm")
    environment = {"COLUMNS": "200", TOKEN_VARIABLE: None}
    return lambda *words: CliRunner(env=environment).invoke(main, [*words, f"--state={state}"])


def test_search_leads_to_the_entity_and_its_records(run):
    entity = orjson.loads(run("search", "name=Bernard Marsh", "--json").stdout)["matches"][0][
        "entity"
    ]
    assert run("search", "name=Bernard Marsh").stdout.splitlines()[1].split()[0] == entity
    assert orjson.loads(run("lookup", entity).stdout)["members"] == ["crm/m1", "crm/m2"]
    assert orjson.loads(run("lookup", "crm/m2").stdout)["entity"] == entity
    assert "Its 2 records join" in run("explain", entity).stdout


def test_explain_prints_every_term_and_the_score(run):
    answer = orjson.loads(run("explain", "crm/m1", "crm/n1", "--json").stdout)
    printed = run("explain", "crm/m1", "crm/n1").stdout
    assert printed.startswith(answer["summary"]) and f"Score {answer['score']:+.2f}" in printed
    assert all(f"{term['weight']:+.2f}" in printed for term in answer["evidence"])
    assert "\nname (family name) " in printed


def test_values_cannot_steer_the_terminal(run):
    assert "[/bold] [2J" in run("search", "name=Kasimir Voss").stdout


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["search", "Marsh"], 2, "FIELD=VALUE"),
        (["lookup", "crm/gone"], 1, "no record crm/gone"),
        (["explain", "9999"], 1, "no entity 9999"),
        (["explain", "1", "2"], 2, "two records"),
        (["serve", "--host=0.0.0.0"], 2, TOKEN_VARIABLE),
    ],
)
def test_a_refusal_names_the_cause(run, words, status, cause):
    result = run(*words)
    assert result.exit_code == status and cause in result.stderr
