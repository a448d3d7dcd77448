"""Reading documents, and replacing and deleting them."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet
import pytest
from document_helpers import Newsroom, document, save_documents
from file_helpers import run, save, table, write
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_er.documents.document import MAX_DOCUMENT_BYTES, MAX_MENTIONS

TEXT = "We met Imogen Tarrow."


def ids(*arguments, **options):
    return [row["id"] for row in table(run("resolve", "--documents", *arguments, **options).stdout)]


@pytest.mark.parametrize("name", ["d.jsonl", "d.json", "d.csv", "d.parquet"])
def test_every_format_gives_the_same_mentions(tmp_path, name):
    assert ids(save(tmp_path / name, [{"id": "a", "text": TEXT}])) == ["a#7-20"]


def test_given_mentions_are_kept_in_nested_formats(tmp_path):
    rows = [document("a", "We met [Imogen] [Tarrow]."), document("b", TEXT)]
    pyarrow.parquet.write_table(pa.Table.from_pylist(rows), tmp_path / "d.parquet")
    lines = "".join(json.dumps(row) + "\r\n" for row in rows)
    packed = write(tmp_path / "d.jsonl.gz", gzip.compress(lines.encode()))
    for path in (tmp_path / "d.parquet", save(tmp_path / "d.json", rows), packed):
        assert ids(path) == ["a#7-13", "a#14-20", "b#7-20"], path
    assert ids(stdin=lines) == ["a#7-13", "a#14-20", "b#7-20"]


def test_an_empty_list_of_mentions_is_not_searched(tmp_path):
    rows = [{"id": "a", "text": TEXT, "mentions": []}, {"id": "b", "text": TEXT}]
    assert ids(save(tmp_path / "d.jsonl", rows)) == ["b#7-20"]


def test_offsets_count_code_points(room):
    room.send(a="🔭 für [Zoë Åker]")
    assert room.record("news/a#6-14")["fields"]["mention"] == "Zoë Åker"


def test_a_folder_gives_a_document_for_each_text_file(tmp_path):
    (folder := tmp_path / "notes" / "may").mkdir(parents=True)
    for name in ("a.txt", ".hidden.txt", "picture.png"):
        write(folder / name, TEXT)
    write(folder / "b.txt", "Zoë".encode("cp1252"))
    (folder / "link.txt").symlink_to(write(tmp_path / "outside.txt", TEXT))
    result = run("resolve", "--documents", folder.parent, status=1)
    assert [(row["source"], row["id"]) for row in table(result.stdout)] == [
        ("notes", "may/a.txt#7-20")
    ]
    assert "b.txt: the text is not UTF-8" in result.stderr
    assert "skipped 2 of its files" in result.stderr


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ({"mentions": [{"start": 7, "end": 99}]}, "the span 7-99 is outside the text"),
        ({"mentions": [{"start": -1, "end": 2}]}, "the span -1-2 is outside the text"),
        ({"mentions": [{"start": 2, "end": 3}]}, "the span 2-3 is empty"),
        ({"mentions": [{"start": 1.5, "end": 3}]}, "whole numbers"),
        ({"mentions": "Imogen"}, "must be a list"),
        ({"mentions": [{"start": 0, "end": 1}] * (MAX_MENTIONS + 1)}, "more mentions than"),
        ({"text": "x" * MAX_DOCUMENT_BYTES}, "larger than the limit"),
        ({"text": None}, "'text' is missing"),
        ({"id": ""}, "missing or empty"),
        ({"time": "soon"}, "soon"),
        ({"deleted": "perhaps"}, "true or false"),
    ],
)
def test_a_bad_document_is_rejected_with_its_line_and_reason(tmp_path, bad, reason):
    path = save(tmp_path / "d.jsonl", [{"id": "a", "text": TEXT}, {"id": "b", "text": TEXT} | bad])
    result = run("resolve", "--documents", path, status=1)
    assert [row["id"] for row in table(result.stdout)] == ["a#7-20"]
    assert reason in result.stderr.partition("d.jsonl, line 2: ")[2]


def test_a_later_run_replaces_and_deletes(tmp_path):
    path, state = tmp_path / "d.jsonl", ("--state", tmp_path / "state")
    save_documents(path, a="[Ann] and [Bo]", b="[Cy]", c="[Di]")
    assert len(ids(path, *state)) == 4
    save_documents(path, a="[Ann] or [Bo]", b=None, never=None)
    result = run("resolve", "--documents", path, *state)
    assert sorted(row["id"] for row in table(result.stdout)) == ["a#0-3", "a#7-9", "c#0-2"]
    assert "3 read, 1 replaced, 1 deleted" in result.stderr


def test_a_source_holds_either_records_or_documents(tmp_path):
    state = "--state", tmp_path / "state"
    run("resolve", save(tmp_path / "d.csv", [{"id": "1", "name": "Ann Lee"}]), *state)
    path = save_documents(tmp_path / "d.jsonl", a=TEXT)
    assert "holds records" in run("resolve", "--documents", path, *state, status=1).stderr


_TEXTS = st.sampled_from([None, "[Ann]", "[Bo] and [Ann]", "[Ann] or [Cy]", "nobody"])
_BATCHES = st.dictionaries(st.sampled_from(["a", "b", "a#0-3"]), _TEXTS, min_size=1)


@settings(max_examples=25)
@given(st.lists(st.tuples(_BATCHES, st.sampled_from(["commit", "abort", "reload"])), max_size=6))
def test_the_state_has_the_mentions_of_each_documents_last_version(steps):
    latest = {}
    with Newsroom() as room:
        for batch, ending in steps:
            room.stage(room.blocks(**batch))
            if ending != "abort":
                room.commit()
                latest |= batch
            if ending != "commit":
                room.reload()
        held = room.engine.records.directory.ids(room.engine.records.numbers())
    spans = ((key, document(key, text).get("mentions", ())) for key, text in latest.items())
    assert sorted(held) == sorted(f"{k}#{m['start']}-{m['end']}" for k, ms in spans for m in ms)
