import json

import pytest
from file_helpers import (
    EXAMPLES,
    ROOT,
    groups,
    made_up_people,
    run,
    save,
    table,
    true_groups,
    write,
)

ROWS = made_up_people(20)


def test_the_example_resolves_to_its_truth():
    result = run("resolve", *EXAMPLES)
    assert result.stdout.startswith("source,id,entity,confidence\n")
    assert groups(result.stdout) == groups((ROOT / "examples/truth.csv").read_text())
    assert "20 records in 12 entities" in result.stderr
    assert "customers/date_of_birth, signups/born" in result.stderr


def test_every_format_gives_the_same_result(tmp_path):
    extensions = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx", "xml")
    results = [run("resolve", save(tmp_path / f"a.{e}", ROWS)).stdout for e in extensions]
    assert [groups(result) for result in results] == [true_groups(ROWS)] * len(extensions)


def test_a_european_spreadsheet_gives_the_clean_result(tmp_path):
    rows = [row | {"balance": f"{int(row['zip'])}.25"} for row in ROWS]
    lines = ["Kunden", "", ";".join(name.upper().replace("_", " ") for name in rows[0])]
    for row in rows:
        local = {"born": ".".join(row["born"].split("-")[::-1])}
        lines.append(
            ";".join((row | local | {"balance": row["balance"].replace(".", ",")}).values())
        )
    saved = write(tmp_path / "b.csv", "\ufeff" + "\r\n".join(lines))
    result = run("resolve", save(tmp_path / "a.csv", rows), saved)
    assert groups(result.stdout) == [sorted(ids * 2) for ids in true_groups(rows)]


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
def test_standard_input(tmp_path, extension):
    data = save(tmp_path / f"a.{extension}", ROWS).read_bytes()
    assert {row["source"] for row in table(run("resolve", stdin=data).stdout)} == {"stdin"}
    result = run("resolve", "-", "--source", "crm", "--batch-size", 7, "-q", stdin=data)
    assert (groups(result.stdout), result.stderr) == (true_groups(ROWS), "")
    assert table(result.stdout)[0]["source"] == "crm"


def test_a_bad_row_fails_the_run_and_loses_no_other(tmp_path):
    path = write(tmp_path / "a.csv", "id,name\n1,Ann Roe\n2,Bo,Poe\n1,Cy Low\n3,Di Moe\n")
    result = run("resolve", path, "--with-fields", status=1)
    assert [row["name"] for row in table(result.stdout)] == ["Ann Roe", "Di Moe"]
    assert f"{path}, line 3: the header has 2 cells" in result.stderr
    assert f"{path}, line 4: the id '1' is also that of line 2" in result.stderr
    updated = run("resolve", path, "--with-fields", "--updates", status=1)
    assert [row["name"] for row in table(updated.stdout)] == ["Cy Low", "Di Moe"]


def test_change_events_update_and_delete(tmp_path):
    events = [
        {"op": "c", "after": {"id": 1, "name": "Ann"}},
        {"op": "c", "after": {"id": 2, "name": "Bo"}},
        {"op": "u", "after": {"id": 1, "name": "Anna"}},
        {"op": "d", "before": {"id": 2}},
    ]
    path = save(tmp_path / "a.jsonl", [event | {"source": {}} for event in events])
    rows = table(run("resolve", path, "--with-fields").stdout)
    assert [(row["id"], row["name"]) for row in rows] == [("1", "Anna")]


def test_a_header_alone_gives_a_header_alone(tmp_path):
    result = run("resolve", write(tmp_path / "a.csv", "id,name\n"))
    assert result.stdout == "source,id,entity,confidence\n"
    assert "it has no records" in result.stderr


def test_a_later_run_continues_and_keeps_the_ids(tmp_path):
    state = ("--state", tmp_path / "state")
    first = table(run("resolve", EXAMPLES[0], *state).stdout)
    second = table(run("resolve", EXAMPLES[1], *state).stdout)
    assert len(second) == 20
    assert [row["entity"] for row in second[:14]] == [row["entity"] for row in first]


def test_two_files_of_one_name_are_refused(tmp_path):
    paths = [save(tmp_path / name, ROWS) for name in ("a.csv", "a.jsonl")]
    assert "would both be the source 'a'" in run("resolve", *paths, status=2).stderr


@pytest.mark.parametrize("piped", [False, True])
def test_next_months_file_cannot_overwrite_numbered_rows(tmp_path, piped):
    def resolve(content, source="a", status=0):
        given = "-" if piped else write(tmp_path / "a.csv", content)
        options = ("--source", source, "--state", tmp_path / "state", "--with-fields")
        return run("resolve", given, *options, stdin=content, status=status)

    january = "name\nAnn Roe\nBo Poe\n"
    first = resolve(january).stdout
    for other in ("name\nAnn Roe\nCy Low\n", january + "Cy Low\n", "id,name\n1,Cy Low\n"):
        refusal = resolve(other, status=1).stderr
        assert "--id" in refusal and "--source" in refusal
    assert resolve(january).stdout == first
    assert len(table(resolve("name\nCy Low\n", source="b").stdout)) == 3


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--id", "emial"], 1, "Did you mean 'email'?"),
        (["--time", "date_of_brith"], 1, "Did you mean 'date_of_birth'?"),
        (["--source", "a/b"], 2, "cannot name a source"),
        (["--set", "seeed=1"], 2, "Did you mean seed?"),
        (["--encoding", "klingon"], 2, "not a text encoding"),
        (["--out", "a.docx"], 2, "must end in one of"),
        (["--out", "absent/a.csv"], 2, "there is no folder"),
        (["--out", EXAMPLES[0]], 2, "is also an input"),
        (["--duplicate-free", "costumers"], 0, "no such source"),
    ],
)
def test_wrong_options_name_their_cause(arguments, status, cause):
    assert cause in run("resolve", EXAMPLES[0], *arguments, status=status).stderr


def test_a_failed_run_leaves_the_earlier_result(tmp_path):
    out = write(tmp_path / "out.csv", "earlier")
    for content in ('[{"id": 1}', "[1, 2]"):
        run("resolve", write(tmp_path / "a.json", content), "--out", out, status=1)
    assert out.read_text() == "earlier"


def test_names_from_the_input_cannot_steer_the_terminal(tmp_path):
    path = write(tmp_path / "a.jsonl", json.dumps({"id": 1, "a\x1b]0;b\x07": "x"}))
    assert "a\\x1b]0;b\\x07" in run("resolve", path).stderr


@pytest.mark.parametrize("setting", ["separate_by=tenant", 'index.keys=[["city", "tenant"]]'])
def test_a_setting_that_names_no_field_is_pointed_out(setting):
    summary = run("resolve", *EXAMPLES, "--set", setting).stderr
    assert summary.count("Note") == 1 and "names 'tenant'" in summary


def test_a_misspelt_command():
    assert "Did you mean 'resolve'?" in run("reslove", status=2).stderr


def test_a_report_beside_the_result(tmp_path):
    result = run("resolve", *EXAMPLES, "--report", tmp_path / "report.html")
    assert len(table(result.stdout)) == 20
    assert "Okonedo" in (tmp_path / "report.html").read_text(encoding="utf-8")
