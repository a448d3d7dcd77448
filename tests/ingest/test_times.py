import math
import re
from datetime import UTC, datetime

import pytest
from file_helpers import read, save
from hypothesis import given
from hypothesis import strategies as st

from stream_er.config import Settings
from stream_er.errors import InputError
from stream_er.ingest.time_column import TimeColumn
from stream_er.ingest.times import is_date, parse_time
from stream_er.runtime import arrays


def at(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


SPELLINGS = {
    at(2021, 1, 1): ["2021", "2021.0", "2021-01", "Jan 2021", "01/01/2021"],
    at(2021, 3, 14): [
        *("2021-03-14", "20210314", "2021/3/14", "14.03.2021", "3/14/21", "14-Mar-21", "44269"),
        *("Sunday, March 14th, 2021", "1615680000", "1615680000000", "1615680000000000"),
    ],
    at(2021, 3, 14, 15, 30): [
        *("2021-03-14T15:30:00Z", "2021-03-14 17:30+02:00", "3/14/2021 3:30 PM"),
        *("Sun, 14 Mar 2021 10:30:00 -0500", "2021-03-14 15:30:00 UTC", "1615735800,0"),
    ],
    at(1850, 1, 1): ["1850"],
    at(1958, 3, 14): ["3/14/58", "14. März 1958", "14 mars 1958"],
}


@pytest.mark.parametrize(("text", "seconds"), [(t, s) for s in SPELLINGS for t in SPELLINGS[s]])
def test_spellings(text, seconds):
    assert parse_time(text) == seconds
    assert TimeColumn().parse(arrays.from_bytes([text.encode()]))[0].tolist() == [seconds]


@pytest.mark.parametrize(
    "text", [t for ts in SPELLINGS.values() for t in ts if len(re.split(r"[-/. ]", t)) > 2]
)
def test_what_is_read_as_a_date_is_recognised_as_one(text):
    assert is_date(text)


@pytest.mark.parametrize("text", ["soon", "2021-02-30", "31/31/2021", "1e99", "9" * 99, "1 2 3 4"])
def test_what_is_no_time(text):
    with pytest.raises(InputError, match="is not a year"):
        parse_time(text)


@given(st.text("0123456789-/.:, TZamPMJan+", max_size=24))
def test_any_text_is_a_time_or_a_clear_error(text):
    try:
        assert isinstance(parse_time(text), float)
    except InputError as error:
        assert "the time" in str(error)


def times_of(tmp_path, texts, **settings):
    rows = [{"id": f"r{n}", "Seen At": text} for n, text in enumerate(texts)]
    return read(save(tmp_path / "a.csv", rows), Settings(time="seen_at", **settings))


def test_one_value_settles_the_order_for_its_column(tmp_path):
    assert times_of(tmp_path, ["01/02/2024", "13/02/2024"]).times[0] == at(2024, 2, 1)
    assert times_of(tmp_path, ["01/02/2024", "02/13/2024"]).times[0] == at(2024, 1, 2)


def test_an_ambiguous_column_asks_for_the_order(tmp_path):
    with pytest.raises(InputError, match=r"01/02/2024.*day_first"):
        times_of(tmp_path, ["01/02/2024"])
    assert times_of(tmp_path, ["01/02/2024"], day_first=True).times == [at(2024, 2, 1)]


def test_an_unreadable_time_rejects_its_row_and_a_missing_one_does_not(tmp_path):
    found = times_of(tmp_path, ["2020-01-01", "soon", "", "N/A"])
    assert list(found.records) == ["r0", "r2", "r3"]
    assert found.records["r0"] == {"Seen At": "2020-01-01"}
    assert list(map(math.isnan, found.times)) == [False, True, True]
    assert found.rejects[0].startswith("line 3: the time 'soon'")
