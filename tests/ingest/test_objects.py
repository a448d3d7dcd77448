import json

import pytest

from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.ingest.changes import read_object
from stream_er.ingest.objects import parse_json

ROW = {"id": 7, "name": "Ann"}


def test_values_become_text_as_written():
    data = b'{"Id": 123456789012345678901, "a": 1.50, "b": true, "c": null, "d": "", "t": 2020}'
    assert read_object(parse_json(data), None, "T") == (
        "123456789012345678901",
        {"a": "1.50", "b": "true", "t": "2020"},
        1577836800,
    )


def test_a_named_id_may_be_nested_and_must_be_there():
    assert read_object({"key": {"no": 1}, "id": "x"}, "key.no")[:2] == ("1", {"id": "x"})
    assert read_object({"name": "Ann"}).id is None
    with pytest.raises(InputError, match="'key' is missing"):
        read_object(ROW, "key")


@pytest.mark.parametrize("wrap", [lambda e: e, lambda e: {"schema": {}, "payload": e}])
@pytest.mark.parametrize(
    ("event", "fields"),
    [
        ({"op": "c", "before": None, "after": ROW}, {"name": "Ann"}),
        ({"op": "u", "before": {"id": 7, "name": "An"}, "after": ROW}, {"name": "Ann"}),
        ({"op": "r", "after": json.dumps(ROW)}, {"name": "Ann"}),
        ({"op": "d", "before": ROW, "after": None}, None),
    ],
)
def test_debezium_events(wrap, event, fields):
    assert read_object(wrap(event | {"source": {"table": "people"}}))[:2] == ("7", fields)


def test_a_record_with_fields_named_like_an_event_is_a_record():
    record = {"id": "1", "op": "knee", "source": "clinic", "before": "stiff", "after": "well"}
    assert read_object(record).fields["after"] == "well"


def test_a_truncate_is_refused():
    with pytest.raises(InputError, match="not an insert, update or delete"):
        read_object({"op": "t", "source": {}, "before": None, "after": None})


def test_limits():
    endless = {}
    endless["again"] = endless
    for record, cause in [
        (endless, limits.TOO_DEEP),
        ({"a": ["x" * 1000] * 2000}, limits.TOO_LARGE),
        ({str(n): "x" for n in range(1001)}, limits.TOO_WIDE),
    ]:
        with pytest.raises(InputError, match=cause):
            read_object(record)
