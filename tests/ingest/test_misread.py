"""Files whose values, or whose very format, are easily taken for something else."""

import subprocess
import sys
from datetime import datetime, time
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from file_helpers import read, run, write

from stream_er.ingest.columns import chunk_of

NO_TABLES = {
    "a.vcf": "BEGIN:VCARD\r\nVERSION:3.0\r\nN:Frost;Callum;;;\r\nEND:VCARD\r\n" * 5,
    "a.bib": "% Encoding: UTF-8\n" + "@article{k1,\n title={A, b},\n year={2014},\n}\n" * 5,
    "a.ris": "TY  - JOUR\nAU  - Frost, Callum\nTI  - A title\nPY  - 2014\nER  - \n" * 5,
    "a.ldif": "dn: cn=Ann,dc=example\ncn: Ann\nsn: Lee\nmail: ann@example.com\n\n" * 5,
    "a.yaml": "---\n" + "- name: Ann\n  city: Leeds\n  age: 3\n" * 5,
    "a.sql": "-- a dump\nCREATE TABLE a (b text);\n" + "INSERT INTO a VALUES ('x');\n" * 5,
    "a.html": "<!DOCTYPE html><html><body><p>a</p><p>b</p></body></html>",
    "a.pdf": "%PDF-1.4\n1 0 obj\n",
    "a.avro": "Obj\x01\x04\x14avro.codec",
    "a.md": "It is a note of so many words and one of us took it for a table of us.\nNo.\n",
}


@pytest.mark.parametrize("name", NO_TABLES)
def test_what_is_no_table_is_refused(tmp_path, name):
    path = write(tmp_path / name, NO_TABLES[name])
    for result in (run("resolve", path, status=1), run("resolve", stdin=NO_TABLES[name], status=1)):
        assert "not a table" in result.stderr
        assert "CSV, TSV, JSON, JSON Lines, Parquet, Excel, XML or RDF" in result.stderr


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("a.txt", "name\nAnn Lee\nBo Frost\n", {}),
        ("a.csv", "subject\nRe: a\nFwd: b\nFw: c\n", {}),
        ("a.csv", "dc:link\nhttp://a\nhttps://b\n", {}),
        ("a.export", "dc:id,dc:title\nurn:a,x\ndoi:b,y\nisbn:c,z\n", {}),
        ("a.lst", "name\nAnn Lee\nBo Frost\n", {"format": "csv"}),
    ],
)
def test_an_unusual_table_is_still_read(tmp_path, name, text, options):
    assert len(read(write(tmp_path / name, text), **options).records) == text.count("\n") - 1


def in_parquet(tmp_path, column, **options):
    pyarrow.parquet.write_table(pa.table({"x": column}), tmp_path / "a.parquet", **options)
    return read(tmp_path / "a.parquet")


@pytest.mark.parametrize(
    ("column", "meant"),
    [
        (
            pa.array(
                [*map(Decimal, ["100", "12.50", "0", "-0.00000015"]), None], pa.decimal128(38, 10)
            ),
            ["100", "12.5", "0", "-0.00000015", None],
        ),
        (pa.array([Decimal(100)], pa.decimal128(9, 0)), ["100"]),
        (pa.array(np.array([0.1, 3, np.nan], np.float16), from_pandas=True), ["0.1", "3", None]),
        (pa.array([b"\xff\x01", b"ab", b"\xfe\x02"]), ["ff01", "6162", "fe02"]),
    ],
)
def test_parquet_values(tmp_path, column, meant):
    assert [row.get("x") for row in in_parquet(tmp_path, column).records.values()] == meant


def test_int96_dates_do_not_wrap(tmp_path):
    column = pa.array([datetime(9999, 12, 31), datetime(1, 1, 1)], pa.timestamp("us"))
    found = in_parquet(tmp_path, column, use_deprecated_int96_timestamps=True, store_schema=False)
    assert [row["x"] for row in found.records.values()] == ["9999-12-31", "0001-01-01"]


@pytest.mark.parametrize("kind", [pa.binary(), pa.string()])
def test_one_bad_byte_costs_only_its_row(tmp_path, kind):
    found = in_parquet(tmp_path, pa.array([b"Ann", b"Jos\xe9", "Zoë".encode(), None]).view(kind))
    assert found.records == {"1": {"x": "Ann"}, "3": {"x": "Zoë"}, "4": {}}
    assert found.rejects == ["row 2: the text of 'x' is not UTF-8"]


@pytest.mark.parametrize("frequency", ["Y", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "D", "h", "s"])
def test_pandas_periods(frequency):
    periods = [pd.Period(day, frequency) for day in ("2024-03-14 09:30", "1961-04-09")]
    batch = pa.RecordBatch.from_pandas(pd.DataFrame({"x": [*periods, None]}))
    assert chunk_of(batch, 1).texts("x") == [*(str(one).partition("/")[0] for one in periods), ""]


def test_periods_in_parquet_where_pandas_is_not_loaded(tmp_path):
    pd.DataFrame({"month": [pd.Period("2024-03", "M")]}).to_parquet(tmp_path / "a.parquet")
    program = (
        "from pathlib import Path; from stream_er.ingest.files import InputFile;"
        "print(next(InputFile(Path('a.parquet')).chunks()).texts('month'))"
    )
    shown = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert shown == "['2024-03']\n"


@pytest.mark.parametrize(
    "cells",
    [
        [
            (2134, "00000", "02134"),
            (21341234, "[<=99999]00000;00000\\-0000", "02134-1234"),
            (12345678, "000\\-00\\-0000", "012-34-5678"),
            (1234567, "00000", "1234567"),
            (12.5, "00000", "12.5"),
            (2134, "0.00", "2134"),
        ],
        [
            (datetime(1850, 3, 4), "yyyy-mm-dd", "1850-03-04"),
            (datetime(1950, 3, 4), "yyyy-mm-dd", "1950-03-04"),
            (time(9, 30), "h:mm", "09:30:00"),
        ],
    ],
)
def test_excel_cells_that_depend_on_their_format(tmp_path, cells):
    book = openpyxl.Workbook()
    for row, (value, number_format, _) in enumerate([("x", "General", ""), *cells], 3):
        book.active.cell(row, 2, "name")
        book.active.cell(row, 3, value).number_format = number_format
    book.save(tmp_path / "a.xlsx")
    found = read(tmp_path / "a.xlsx").records
    assert [row["x"] for row in found.values()] == [meant for *_, meant in cells]
