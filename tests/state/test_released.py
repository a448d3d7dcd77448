"""The folders and backups of the released version open whole, and go on."""

import pytest
from file_helpers import ROOT, run, table, write
from released_helpers import (
    FIXTURES,
    assert_holds_records_and_judgements,
    assert_is_whole,
    expected,
    unpacked,
)

from stream_er import Resolver


@pytest.mark.parametrize("name", ["files", "worker"])
def test_a_folder_opens_whole(tmp_path, name):
    state = unpacked(name, tmp_path)
    for _ in range(2):  # the second time, after whatever the first has migrated
        with Resolver(state) as resolver:
            assert_is_whole(resolver, name)


@pytest.mark.parametrize("name", ["files", "worker"])
def test_a_backup_restores_whole(tmp_path, name):
    run("restore", FIXTURES / f"{name}.backup", "--state", tmp_path)
    with Resolver(tmp_path) as resolver:
        assert_is_whole(resolver, name)


def test_a_folder_takes_more_records_and_documents(tmp_path):
    state, was = unpacked("files", tmp_path), expected("files")
    stranger = write(tmp_path / "more.csv", "id,name\nm1,Zebulon Quarterman\n")
    rows = table(run("resolve", stranger, "--state", state).stdout)
    entity_of = {f"{row['source']}/{row['id']}": row["entity"] for row in rows}
    assert entity_of.keys() == {*was["records"], "more/m1"}
    assert entity_of["more/m1"] not in {*was["versions"], *was["retired"]}
    for key in ("customers/c01", "customers/c12", "signups/s6"):
        assert entity_of[key] == was["records"][key]["entity"]
    with Resolver(state) as resolver:
        assert_holds_records_and_judgements(resolver, "files")

    gone = write(tmp_path / "articles.jsonl", '{"id": "a1", "deleted": true}\n')
    rows = table(run("resolve", "--documents", gone, "--state", state).stdout)
    left = {key for key in entity_of if not key.startswith("articles/a1#")}
    assert {f"{row['source']}/{row['id']}" for row in rows} == left != entity_of.keys()
    run("resolve", ROOT / "examples/orders.csv", "--state", state)
    with Resolver(state) as resolver:  # the folder remembered --time
        assert resolver.record("orders/o1")["time"] == was["records"]["orders/o1"]["time"]
