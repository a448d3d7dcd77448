import gzip
import json
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.parquet
import pytest
from file_helpers import run, save, table, write
from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import RdfFormat, parse

from stream_er.ingest.formulas import unescape
from stream_er.output.destination import destination
from stream_er.output.tabular import write_batches

FORMULAS = ["=1+1", "@SUM(A1)", "+cmd|' /C x'!A0", "-2+3", " =1", "\t1", "'=1"]
PLAIN = ["-12.5", "+1 (202) 555-0143", "-1e5", "-", "a=b", "ann@example.com", "'tis", 'a,"b"\nc']


@pytest.fixture
def risky(tmp_path):
    rows = [{"id": str(n), "=note": value} for n, value in enumerate(FORMULAS + PLAIN)]
    return save(tmp_path / "a.jsonl", rows)


def test_csv_escapes_formulas_and_counts_them(risky):
    result = run("resolve", risky, "--with-fields")
    assert [row["'=note"] for row in table(result.stdout)] == [f"'{v}" for v in FORMULAS] + PLAIN
    assert f"escaped {len(FORMULAS) + 1} cells" in result.stderr


def test_json_lines_and_parquet_carry_every_value_unchanged(tmp_path, risky):
    for name in ("o.jsonl.gz", "o.parquet"):
        assert (
            "escaped" not in run("resolve", risky, "--with-fields", "--out", tmp_path / name).stderr
        )
    lines = gzip.decompress((tmp_path / "o.jsonl.gz").read_bytes()).splitlines()
    assert [json.loads(line)["fields"]["=note"] for line in lines] == FORMULAS + PLAIN
    assert (
        pyarrow.parquet.read_table(tmp_path / "o.parquet")["=note"].to_pylist() == FORMULAS + PLAIN
    )


def test_lists_and_fields_named_like_our_columns(tmp_path):
    rows = [{"id": 1, "entity": "firm", "tel": ["1", "2"]}, {"id": 2, "tel": "3"}]
    path = save(tmp_path / "a.jsonl", rows)
    first = table(run("resolve", path, "--with-fields").stdout)[0]
    assert (first["fields.entity"], first["tel"]) == ("firm", '["1","2"]')
    run("resolve", path, "--with-fields", "--out", tmp_path / "o.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "o.parquet")["tel"].to_pylist() == [
        ["1", "2"],
        ["3"],
    ]


@given(st.lists(st.text("=+-@'\" ,;\t\n1aé", max_size=5), max_size=8))
def test_any_cell_reads_back(tmp_path, cells):
    batch = pa.record_batch({"n": pa.array(range(len(cells))), "v": pa.array(cells, pa.string())})
    write_batches(destination(tmp_path / "o.csv"), batch.schema, [batch])
    written = [row["v"] for row in table((tmp_path / "o.csv").read_text(encoding="utf-8"))]
    assert list(map(unescape, written)) == cells
    assert not any(cell.lstrip().startswith(("=", "@")) for cell in written)


def test_a_write_that_fails_leaves_the_earlier_file_and_nothing_else(tmp_path):
    path = write(tmp_path / "o.csv", "earlier")
    with pytest.raises(KeyError), destination(path).open() as out:
        out.write(b"half")
        raise KeyError
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")


@pytest.fixture
def graphs(tmp_path):
    facts = '<urn:x:name> "Ann Okonedo"; <urn:x:email> "ann.okonedo@example.com"'
    other = '<urn:a:2> <urn:x:name> "Boris Tanabe" .'
    return (
        write(tmp_path / "a.ttl", f"<http://example.org/a?x=1&y=2> {facts} . {other}"),
        write(tmp_path / "b.ttl", f"<http://example.org/b> {facts} ."),
    )


def test_same_as(tmp_path, graphs):
    run("resolve", *graphs, "--out", tmp_path / "o.nt")
    assert [[node.value for node in quad.triple] for quad in parse(path=tmp_path / "o.nt")] == [
        [
            "http://example.org/a?x=1&y=2",
            "http://www.w3.org/2002/07/owl#sameAs",
            "http://example.org/b",
        ]
    ]


def test_an_oaei_alignment(tmp_path, graphs):
    run("resolve", *graphs, "--out", tmp_path / "o.rdf")
    (cell,) = ElementTree.parse(tmp_path / "o.rdf").iterfind(".//{*}Cell")
    ends = [next(iter(cell.find(f"{{*}}entity{n}").attrib.values())) for n in (1, 2)]
    assert ends == ["http://example.org/a?x=1&y=2", "http://example.org/b"]
    assert float(cell.findtext("{*}measure")) > 0.5
    assert list(parse(path=tmp_path / "o.rdf", format=RdfFormat.RDF_XML))


def test_any_id_makes_a_valid_iri(tmp_path):
    ann = {"name": "Ann Okonedo", "email": "ann.okonedo@example.com"}
    path = save(tmp_path / "a b.jsonl", [{"id": "1> <x"} | ann, {"id": "urn:a> <b"} | ann])
    run("resolve", path, "--out", tmp_path / "o.nt")
    (quad,) = parse(path=tmp_path / "o.nt")
    assert quad.subject.value == "urn:stream-er:a%20b:1%3E%20%3Cx"
    assert quad.object.value == "urn:a%3E%20%3Cb"
