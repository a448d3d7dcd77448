import datetime
import gzip
import json

import pyarrow as pa
import pyarrow.parquet
import pytest
from file_helpers import made_up_people, read, save, save_sheets, write

from stream_er.errors import InputError
from stream_er.ingest import limits


@pytest.mark.parametrize("form", ["plain", "gzipped", "no extension"])
@pytest.mark.parametrize("extension", ["csv", "tsv", "json", "jsonl", "parquet", "xlsx", "xml"])
def test_every_format_gives_the_same_records(tmp_path, extension, form):
    rows = [*made_up_people(5), dict(made_up_people(1)[0], id="0", last_name='Ó\'Hara & <"Co">')]
    path = save(tmp_path / f"a.{extension}", rows)
    if form == "gzipped":
        path = write(tmp_path / f"a.{extension}.gz", gzip.compress(path.read_bytes()))
    elif form == "no extension":
        path = path.rename(tmp_path / "a")
    expected = {row["id"]: {k: v for k, v in row.items() if v and k != "id"} for row in rows}
    assert read(path)[:3] == (expected, [], [])


NESTED = {"id": 1, "name": {"first": "Ann"}, "tel": ["1", "2"], "jobs": [{"at": "x"}, {"at": "y"}]}
FLAT = {"1": {"name.first": "Ann", "tel": ["1", "2"], "jobs.at": ["x", "y"]}}
NESTED_XML = """<r><id>1</id><name><first>Ann</first></name><tel>1</tel><tel>2</tel>
<jobs><at>x</at></jobs><jobs><at>y</at></jobs></r>"""


@pytest.mark.parametrize("extension", ["json", "jsonl", "parquet", "xml"])
def test_nested_fields_and_lists(tmp_path, extension):
    path = tmp_path / f"a.{extension}"
    write(path, f"<all>{NESTED_XML}</all>") if extension == "xml" else save(path, [NESTED])
    assert read(path).records == FLAT


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(NESTED)),
        ("a.json", json.dumps({"count": 1, "data": {"items": [NESTED]}})),
        ("a.jsonl", json.dumps([NESTED], indent=1)),
        ("a.json", "\ufeff" + json.dumps([NESTED])),
    ],
)
def test_json_as_people_save_it(tmp_path, name, content):
    assert read(write(tmp_path / name, content)).records == FLAT


def test_json_lines_saved_as_json(tmp_path):
    path = write(tmp_path / "a.json", '{"id": "a", "n": 1}\n{"id": "b", "n": 2.50}\n')
    assert read(path).records == {"a": {"n": "1"}, "b": {"n": "2.50"}}


def test_several_lists_need_a_choice(tmp_path):
    path = write(tmp_path / "a.json", json.dumps({"people": [NESTED], "firms": [{"id": 2}]}))
    with pytest.raises(InputError, match=r"people, firms.*--records"):
        read(path)
    assert read(path, records="people").records == FLAT


def test_broken_json_names_its_line(tmp_path):
    with pytest.raises(InputError, match="line 3: not valid JSON"):
        read(write(tmp_path / "a.json", '[\n{"id": 1},\n{"id" 2}\n]'))


def test_bad_json_lines_are_rejected_alone(tmp_path):
    wide = json.dumps({"id": 5} | {f"f{n}": 1 for n in range(limits.MAX_FIELDS)})
    deep = '{"a":' * 5000 + "1" + "}" * 5000
    lines = [
        '{"id": 1}',
        "{",
        "[1]",
        deep,
        wide,
        '{"id": [1, 2]}',
        '{"id": "\\udc00"}',
        '{"id": 8}',
    ]
    found = read(write(tmp_path / "a.jsonl", "\n".join(lines)))
    assert list(found.records) == ["1", "8"]
    causes = ["not valid JSON", "an object", "deeper", "more fields", "several values", "not valid"]
    for line, (message, cause) in enumerate(zip(found.rejects, causes, strict=True), 2):
        assert message.startswith(f"line {line}: ") and cause in message


def test_keys_that_are_data_stop_at_the_field_limit(tmp_path):
    found = read(save(tmp_path / "a.jsonl", [{"id": n, f"k{n}": 1} for n in range(2002)]))
    assert len(found.records) == limits.MAX_NAMES - 1
    assert found.rejects[0] == f"line 2000: {limits.TOO_MANY_NAMES}"


def test_parquet_types_become_the_text_that_a_csv_would_hold(tmp_path):
    columns = {
        "id": [12345678901234.0, 2.0],
        "price": [1.5, float("nan")],
        "day": [datetime.datetime(2020, 1, 2), datetime.datetime(2020, 1, 2, 3, 4, 5)],
        "kind": pa.array(["a", None]).dictionary_encode(),
        "ok": [True, None],
    }
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet").records == {
        "12345678901234": {"price": "1.5", "day": "2020-01-02", "kind": "a", "ok": "true"},
        "2": {"day": "2020-01-02 03:04:05"},
    }


def test_a_workbook_with_a_title_and_typed_cells(tmp_path):
    rows = [[], ["Customers"], [], ["ID", "born", "zip"], [1, datetime.date(1980, 2, 3), "0123"]]
    found = read(save_sheets(tmp_path / "a.xlsx", Notes=[["Read me"]], Data=[*rows, [None, 1, 2]]))
    assert found.records == {"1": {"born": "1980-02-03", "zip": "0123"}}
    assert found.rejects[0].startswith("row 6: ")


def test_several_sheets_need_a_choice(tmp_path):
    path = save_sheets(tmp_path / "a.xlsx", A=[["id", "n"], [1, "a"]], B=[["id", "n"], [2, "b"]])
    with pytest.raises(InputError, match=r"A, B.*--sheet"):
        read(path)
    assert read(path, sheet="b").records == {"2": {"n": "b"}}


def test_a_stray_far_cell_is_refused_before_it_fills_the_memory(tmp_path):
    path = save_sheets(tmp_path / "a.xlsx", A=[["id"], *[[]] * 20_000, {"XFD": "x"}])
    with pytest.raises(InputError, match="XFD20002"):
        read(path)


@pytest.mark.parametrize("extension", ["parquet", "xlsx", "xml", "json", "ttl", "rdf"])
def test_a_file_that_is_not_what_it_says(tmp_path, extension):
    with pytest.raises(InputError, match=f"a.{extension}"):
        read(write(tmp_path / f"a.{extension}", "id,name\n1,Ann\n"))


def test_xml_attributes_namespaces_and_wrappers(tmp_path):
    content = """<x:export xmlns:x="urn:x"><meta><by>us</by></meta><people>
    <p id="1"><x:name lang="en">Ann</x:name></p><p id="2"><x:name>Bo</x:name></p>
    </people></x:export>"""
    found = read(write(tmp_path / "a.xml", content))
    assert found.records == {"1": {"name.@lang": "en", "name": "Ann"}, "2": {"name": "Bo"}}
    assert "meta" in found.notes[0]


def test_xml_follows_its_declared_encoding(tmp_path):
    content = '<?xml version="1.0" encoding="iso-8859-1"?><a><p id="1" n="Zoë"/></a>'
    assert read(write(tmp_path / "a.xml", content.encode("latin-1"))).records == {
        "1": {"@n": "Zoë"}
    }


def test_xml_limits(tmp_path):
    deep, large = "<d>" * 40 + "x" + "</d>" * 40, "x" * (limits.MAX_RECORD_BYTES + 1)
    records = "".join(f'<p id="{n}"><v>{v}</v></p>' for n, v in enumerate(["a", deep, large, "b"]))
    found = read(write(tmp_path / "a.xml", f"<a>{records}</a>"))
    assert list(found.records) == ["0", "3"]
    assert found.rejects == [f"record 2: {limits.TOO_DEEP}", f"record 3: {limits.TOO_LARGE}"]


@pytest.mark.parametrize("extension", ["xml", "rdf"])
def test_entities_are_neither_fetched_nor_expanded_without_bound(tmp_path, extension):
    other = write(tmp_path / "other.txt", "private")
    growing = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for declarations, cause in [
        (f'<!ENTITY e9 SYSTEM "{other.as_uri()}">', "never read"),
        (f'<!ENTITY e0 "ha">{growing}', "expands past the limit"),
    ]:
        content = f"<!DOCTYPE a [{declarations}]><a><p><n>&e9;</n></p></a>"
        with pytest.raises(InputError, match=cause):
            read(write(tmp_path / f"a.{extension}", content))
