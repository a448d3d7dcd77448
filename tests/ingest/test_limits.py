"""Input past a limit is refused early, and costs no other record."""

import gzip
import json
import tracemalloc

import pytest
from file_helpers import read, save, write

from stream_er.config import Settings
from stream_er.errors import InputError
from stream_er.ingest import limits


@pytest.mark.parametrize("filling", [b"a", b'\\"'])
def test_a_gzipped_json_file_with_an_endless_string_is_refused_early(tmp_path, filling):
    mebibyte = gzip.compress(filling * ((1 << 20) // len(filling)))
    packed = gzip.compress(b'[{"id": "1", "text": "') + mebibyte * 1500 + gzip.compress(b'"}]')
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="limit of 64 MiB"):
            read(write(tmp_path / "a.json.gz", packed))
        assert tracemalloc.get_traced_memory()[1] < 2 * limits.MAX_JSON_VALUE_BYTES
    finally:
        tracemalloc.stop()


def test_a_document_has_a_limit_and_a_large_record_in_it_costs_only_itself(tmp_path, monkeypatch):
    rows = [{"id": n, "text": "x" * (1 << 20 if n in (2, 3) else 1)} for n in range(1, 6)]
    rows[4] = "no object"
    found = read(path := write(tmp_path / "a.json", json.dumps(rows)))
    assert [*found.records] == ["1", "4"]
    assert [message.partition(":")[0][-1] for message in found.rejects] == ["2", "3", "5"]
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 1 << 20)
    with pytest.raises(InputError, match="larger than the limit"):
        read(path)


def test_one_wide_record_leaves_room_for_ordinary_ones(tmp_path):
    ordinary = {f"column {n}": "a" for n in range(50)}
    rows = [{"id": "wide"} | {f"f{n}": 1 for n in range(980)}, {"id": "1"} | ordinary]
    assert read(save(tmp_path / "a.jsonl", rows)).records["1"] == ordinary


@pytest.mark.parametrize("extension", ["jsonl", "json", "parquet"])
def test_an_object_is_no_id_but_its_part_can_be(tmp_path, extension):
    path = save(tmp_path / f"a.{extension}", [{"id": {"value": "7"}, "name": "Ada"}])
    with pytest.raises(InputError, match=r"holds an object.*'id\.value'"):
        read(path)
    assert read(path, Settings(id="id.value")).records == {"7": {"name": "Ada"}}
    assert [*read(write(tmp_path / "a.csv", "id.x,name\n7,Ada\n")).records] == ["1"]
