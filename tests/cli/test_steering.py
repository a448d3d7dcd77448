import pyarrow as pa
import pytest
from engine_helpers import apart, resolver_with, together
from file_helpers import groups, made_up_people, run, save, table, true_groups

import stream_er
from stream_er.errors import InputError, SettingsError

LISTED = {"name": "Viktor Balandin", "born": "1961-04-09", "passport": "K4471902"}


def test_only_compares_the_named_fields_and_their_aligned_ones(tmp_path):
    rows = made_up_people(30)
    ours = [row | {"code": f"QX{row['id'][:-2]:0>4}Z"} for row in rows if row["id"].endswith("a")]
    # The codes pair each person with somebody else.
    theirs = [
        other | {"id": row["id"][:-1] + "b", "code": row["code"]}
        for row, other in zip(ours, ours[1:] + ours[:1], strict=True)
    ]
    files = save(tmp_path / "a.csv", ours), save(tmp_path / "b.csv", theirs)
    assert groups(run("resolve", *files, "--only", "Code").stdout) == true_groups(rows)
    assert groups(run("resolve", *files).stdout) != true_groups(rows)


@pytest.mark.parametrize(
    ("options", "hint"),
    [(("--only", "last_nam"), "last_name"), (("--reference", "peple"), "people")],
)
def test_a_name_that_matches_nothing_is_refused_or_pointed_out(tmp_path, options, hint):
    people = save(tmp_path / "people.csv", made_up_people(3))
    refused = run("resolve", people, *options, status=2)
    assert f"Did you mean {hint}?" in refused.stderr and not refused.stdout
    # A later file may bring it.
    assert hint in run("resolve", people, *options, "--state", tmp_path / "s", "-q").stderr


def test_a_table_with_an_unknown_name():
    people = pa.Table.from_pylist(made_up_people(3))
    with pytest.raises(SettingsError, match="only names 'vat'"):
        stream_er.resolve(people, only=["vat"])
    with pytest.warns(UserWarning, match="separate_by names 'vat'"):
        stream_er.resolve(people, separate_by="vat")


@pytest.mark.parametrize("largest_untallied", [0, 200])
@pytest.mark.parametrize("rule", [None, "most-recent", "all-values"])
def test_a_reference_list_keeps_its_values_and_its_records_apart(rule, largest_untallied):
    payment = LISTED | {"name": "Victor Balandin", "bank": "Northbank"}
    other = {"name": "Greta Holm", "born": "1980-01-02", "passport": "Z9910034"}
    records = {"list": [LISTED, other, other], "payments": [payment] * 3}
    with resolver_with(records, reference=["list"], golden={"survivorship": rule}) as resolver:
        resolver.engine.tallies.largest_untallied = largest_untallied
        assert apart(resolver, "list/1", "list/2")
        entity = resolver.entity(resolver.entity_of("payments/0"))
    wanted = LISTED | {"bank": "Northbank"}
    assert entity["size"] == 4
    assert entity["fields"] == {k: [v] if rule == "all-values" else v for k, v in wanted.items()}


def test_export_writes_the_chosen_columns(tmp_path):
    people, state = save(tmp_path / "people.csv", made_up_people(3)), tmp_path / "s"
    run("resolve", people, "--state", state)
    chosen = "export", "--state", state, "--column", "zip", "--column", "Last Name"
    assert [*table(run(*chosen, "--no-from").stdout)[0]] == ["entity", "size", "zip", "last_name"]
    assert [*table(run(*chosen).stdout)[0]][2:4] == ["zip", "zip:from"]
    assert "Did you mean zip?" in run(*chosen, "--column", "zipp", status=2).stderr


def test_an_added_kind_is_normalised_before_it_is_compared(tmp_path):
    stream_er.add_kind("either-way", lambda code: min(code, code[::-1]))
    codes = [f"K{n * 7919:07}QZ" for n in range(1, 30)]
    rows = [{"code": code} for code in codes + [code[::-1] for code in codes]]
    settings = {"fields": {"code": {"kind": "either-way"}}}
    with resolver_with(rows, tmp_path, **settings) as resolver:
        assert together(resolver, 0, 29) and apart(resolver, 0, 1)
        assert resolver.record("default/29")["fields"] == rows[29]
        assert resolver.inferred().fields["default/code"].normaliser == "either-way"


def test_unknown_and_failing_normalisers_are_named():
    with pytest.raises(SettingsError, match="normaliser cannot be 'absent'"):
        resolver_with(fields={"code": {"normaliser": "absent"}})
    stream_er.add_normaliser("number", lambda text: str(int(text)))
    with resolver_with(fields={"code": {"normaliser": "number"}}) as resolver:
        with pytest.raises(InputError, match="'number' failed on a value of 'code'"):
            resolver.add({"id": "1", "code": "x"})
        resolver.add({"id": "2", "code": "7"})
        assert len(resolver) == 1


def test_separate_by_takes_a_label():
    records = {"a": [LISTED | {"tax": "A1"}], "b": [LISTED | {"tin": "A1"}, LISTED | {"tin": "B2"}]}
    fields = {name: {"label": "vat"} for name in ("tax", "tin")}
    with resolver_with(records, separate_by="vat", fields=fields) as resolver:
        assert together(resolver, "a/0", "b/0") and apart(resolver, "b/0", "b/1")
