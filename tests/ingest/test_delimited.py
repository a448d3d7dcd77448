import csv
import gzip
import io

import pytest
from file_helpers import read, write
from hypothesis import given
from hypothesis import strategies as st

from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.ingest.formats import text

CLEAN = 'id,name,zip\n007,"Roe, Zoë",01234\n008,Ann Poe,\n'
RECORDS = {"007": {"name": "Roe, Zoë", "zip": "01234"}, "008": {"name": "Ann Poe"}}
FORMS = {
    "clean": CLEAN,
    "no last line end": CLEAN.strip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "semicolons": "id;name;zip\n007;Roe, Zoë;01234\n008;Ann Poe;\n",
    "declared delimiter": "sep=;\nid;name;zip\n007;Roe, Zoë;01234\n008;Ann Poe;\n",
    "tabs": "id\tname\tzip\n007\tRoe, Zoë\t01234\n008\tAnn Poe\t\n",
    "bars": "id|name|zip\n007|Roe, Zoë|01234\n008|Ann Poe|\n",
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "title": "Customers, March\n\n" + CLEAN,
    "padded title": "Customers,,\nExported today,,\n,,\n" + CLEAN,
    "spaces and case in the header": CLEAN.replace("id,name,zip", " ID ,name  ,zip "),
    "spaces after commas": 'id, name, zip\n007, "Roe, Zoë", 01234\n008, Ann Poe,\n',
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "trailing commas below the header": 'id,name,zip\n007,"Roe, Zoë",01234,\n008,Ann Poe,,\n',
    "header again": CLEAN.replace("008", "id,name,zip\n008"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_records(tmp_path, form):
    found = read(write(tmp_path / "a.csv", FORMS[form]))
    assert (found.records, found.rejects) == (RECORDS, [])
    assert bool(found.notes) == ("title" in form)


def test_headings_over_groups_of_columns_are_not_the_header(tmp_path):
    found = read(write(tmp_path / "a.csv", "Who,,,Where\nid,first,last,city\na,Ann,Poe,Ely\n"))
    assert found.records == {"a": {"first": "Ann", "last": "Poe", "city": "Ely"}}


def test_unnamed_index_columns_leave_the_header_a_header(tmp_path):
    found = read(write(tmp_path / "a.csv", ",,id,city\nx,y,a,Ely\n"))
    assert found.records == {"a": {"column1": "x", "column2": "y", "city": "Ely"}}


def test_decimal_commas_do_not_pass_for_delimiters(tmp_path):
    found = read(write(tmp_path / "a.csv", "id;low;high\n1;3,5;4,25\n2;1,5;2,75\n"))
    assert found.records["2"] == {"low": "1,5", "high": "2,75"}


def test_one_column_whose_values_hold_delimiters(tmp_path):
    found = read(write(tmp_path / "a.csv", 'name\n"Roe, Zoe"\nAnn; Poe\nCy\n'))
    assert [r["name"] for r in found.records.values()] == ["Roe, Zoe", "Ann; Poe", "Cy"]


def test_repeated_and_missing_names_keep_their_columns(tmp_path):
    found = read(write(tmp_path / "a.csv", "id,tel,,tel\n1,a,b,c\n"))
    assert found.records == {"1": {"tel": "a", "column3": "b", "tel (4)": "c"}}


def test_a_lone_carriage_return_stays_in_its_value(tmp_path):
    assert read(write(tmp_path / "a.csv", "id,n\n1,a\rb\n")).records == {"1": {"n": "a\rb"}}


def test_a_file_with_no_header_is_refused(tmp_path):
    with pytest.raises(InputError, match="Add a header row"):
        read(write(tmp_path / "a.csv", "17,Ann,ann@example.com\n18,Bo,bo@example.com\n"))


@pytest.mark.parametrize("content", ["", "\n\n", "id,name\n", "id,name"])
def test_a_file_with_no_rows(tmp_path, content):
    assert read(write(tmp_path / "a.csv", content))[:3] == ({}, [], [])


def test_bad_rows_name_their_line_and_the_rest_is_kept(tmp_path):
    content = b'id,name,city\n1,"two\nlines",a\n2,b\n3,c,d,e\n,f,g\n5,Zo\xeb,h\n1,i,j\n7,k,l\n'
    found = read(write(tmp_path / "a.csv", content))
    assert list(found.records) == ["1", "7"]
    assert found.records["1"]["name"] == "two\nlines"
    causes = ["has 2", "has 4", "missing or empty", "--encoding", "also that of line 2"]
    for line, (message, cause) in enumerate(zip(found.rejects, causes, strict=True), 4):
        assert message.startswith(f"line {line}: ") and cause in message


@pytest.mark.parametrize("later", ['"Cy"', "Cy"])
def test_an_open_quote_swallows_no_other_row(tmp_path, later):
    found = read(write(tmp_path / "a.csv", f'id,name\n1,"Ann\n2,Bo\n3,{later}\n'))
    assert found.records == {"2": {"name": "Bo"}, "3": {"name": "Cy"}}
    assert found.rejects == ["line 2: a quote opens here and is never closed"]


def test_a_bad_row_keeps_its_row_number(tmp_path):
    found = read(write(tmp_path / "a.csv", "name,city\nAnn,a\n\nBo\nCy,c\n"))
    assert {key: fields["name"] for key, fields in found.records.items()} == {"1": "Ann", "3": "Cy"}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_need_the_option(tmp_path, encoding):
    path = write(tmp_path / "a.csv", "id,prénom\n1,Zoë\n".encode(encoding))
    assert read(path, encoding=encoding).records == {"1": {"prénom": "Zoë"}}
    with pytest.raises(InputError, match=r"not UTF-8.*--encoding"):
        read(path)


def test_a_cut_gzip_file_is_an_error(tmp_path):
    with pytest.raises(InputError, match="cut short"):
        read(write(tmp_path / "a.csv.gz", FORMS["gzip"][:-10]))


@pytest.mark.parametrize("size", [limits.MAX_RECORD_BYTES + 1, 5 * limits.MAX_RECORD_BYTES])
def test_a_row_past_the_size_limit_is_rejected_alone(tmp_path, size):
    found = read(write(tmp_path / "a.csv", f"id,n\n1,a\n2,{'x' * size}\n3,c\n4\n"))
    assert list(found.records) == ["1", "3"]
    assert found.rejects[0] == f"line 3: {limits.TOO_LARGE}"
    assert found.rejects[1].startswith("line 5")


def test_too_many_columns(tmp_path):
    with pytest.raises(InputError, match="limit of 1000"):
        read(write(tmp_path / "a.csv", ",".join(f"f{n}" for n in range(1001))))


CELLS = st.text('ab é,";\n', max_size=6)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=12), st.integers(20, 80))
def test_what_the_csv_module_writes_reads_back_at_any_block_size(tmp_path, cells, block_bytes):
    out = io.StringIO()
    csv.writer(out).writerows([("id", "x", "y"), *((f"r{n}", *c) for n, c in enumerate(cells))])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", block_bytes)
        found = read(write(tmp_path / "a.csv", out.getvalue()))
    assert found.rejects == []
    assert [(r.get("x", ""), r.get("y", "")) for r in found.records.values()] == cells
