"""The fast reader of flat messages gives what the general reader gives."""

import json
import math

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from stream_er.config import Settings
from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.ingest.changes import read_object
from stream_er.ingest.objects import parse_json
from stream_er.records import ROW, unpack
from stream_er.worker.layout import Layout

NAMES = st.sampled_from(["id", "ID", "seen", "Seen", "name", "a", "a.b", "b", "op", "", 'q"'])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
VALUES = (
    st.sampled_from(["", "2020", "2021-03-04", "\udcff", "\ud83d"])
    | SCALARS
    | st.lists(SCALARS, max_size=2)
    | st.dictionaries(NAMES, SCALARS, max_size=1)
)
SETTINGS = st.builds(
    Settings, id=st.sampled_from([None, "id"]), time=st.sampled_from([None, "seen"])
)


@given(st.lists(st.dictionaries(NAMES, VALUES, max_size=3), max_size=6), SETTINGS)
@example([{"a": "x"}, {"a": "\udcff"}, {"a": "\udcfd"}], Settings())
def test_rows_hold_what_the_messages_held(objects, settings):
    layout, readings, expected = Layout("s", [], settings, lambda names: None), [], []
    for value in [json.dumps(one).encode() for one in objects] * 2:  # again, with every name known
        try:
            record_id, fields, time = read_object(parse_json(value), settings.id, settings.time)
        except InputError:
            with pytest.raises(InputError):
                layout.read(value)
            continue
        found_id, cells, found_time, _ = layout.read(value)
        assert found_id == record_id
        assert layout.read(parse_json(value))[:2] == (found_id, cells)
        assert found_time == time or (math.isnan(found_time) and math.isnan(time))
        readings.append(("r", cells, time))
        expected.append(("r", fields))
    rows = layout.rows("source", readings)
    assert [unpack(row, rows.fields) for row in rows.data.split(ROW)[:-1]] == expected


def test_a_source_cannot_gain_names_without_end():
    saved = []
    layout = Layout("s", [f"f{n}" for n in range(limits.MAX_NAMES - 1)], Settings(), saved.append)
    layout.read(b'{"last": "1"}')
    with pytest.raises(InputError, match="field names"):
        layout.read(b'{"one too many": "1"}')
    assert [names[-1] for names in saved] == ["last"]


@pytest.mark.parametrize(
    "wide", [{f"f{n}": 1 for n in range(980)}, {"x" * 99_990: 1}], ids=["many", "long"]
)
def test_one_wide_message_leaves_room_for_ordinary_ones(wide):
    layout = Layout("s", [], Settings(), lambda names: None)
    layout.read(json.dumps(wide).encode())
    with pytest.raises(InputError, match="field names"):
        layout.read(json.dumps({f"{name}-again": 1 for name in wide}).encode())
    ordinary = {f"column {n}": "a" for n in range(50)}
    rows = layout.rows("s", [layout.read(json.dumps({"id": "1"} | ordinary).encode())])
    assert unpack(rows.data[:-1], rows.fields) == ("1", ordinary)


def test_an_object_is_no_id():
    layout = Layout("s", [], Settings(), lambda names: None)
    with pytest.raises(InputError, match=r"holds an object.*'id\.value'"):
        layout.read(b'{"id": {"value": "7"}, "name": "Ada"}')
    assert layout.read(b'{"id.x": "7", "name": "Ada"}')[0] is None
