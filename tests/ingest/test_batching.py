import numpy as np
import pytest
from file_helpers import made_up_people, save
from hypothesis import given
from hypothesis import strategies as st

from stream_er.config import Settings
from stream_er.ingest import batching
from stream_er.ingest.feed import Feed
from stream_er.ingest.files import ReadOptions, input_files
from stream_er.ingest.seen_ids import SeenIds
from stream_er.runtime import arrays


def shapes(tmp_path, size):
    paths = [save(tmp_path / name, made_up_people(5)) for name in ("a.csv", "b.jsonl")]
    feed = Feed(input_files(paths, ReadOptions()), Settings(batch_size=size), pytest.fail)
    return [[(rows.source, len(rows)) for rows in blocks] for blocks in feed.batches()]


def test_batches_are_full_and_span_sources(tmp_path):
    assert shapes(tmp_path, 8) == [[("a", 8)], [("a", 2), ("b", 6)], [("b", 4)]]
    assert shapes(tmp_path, 100) == [[("a", 10), ("b", 10)]]


def test_large_records_make_short_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(batching, "MAX_BATCH_BYTES", 1)
    assert shapes(tmp_path, 100) == [[("a", 1)]] * 10 + [[("b", 1)]] * 10


def test_reading_ahead_passes_on_the_items_and_then_the_error():
    def items():
        yield from (1, 2)
        raise KeyError("late")

    ahead = batching.ReadAhead(items())
    assert [next(ahead), next(ahead)] == [1, 2]
    with pytest.raises(KeyError):
        next(ahead)


@given(st.lists(st.lists(st.binary(max_size=2).map(lambda b: b.replace(b"\1", b"\0")))))
def test_seen_ids_agree_with_a_dict(chunks):
    seen, first, start = SeenIds(), {}, 0
    for ids in chunks:
        places = np.arange(start, start := start + len(ids))
        expected = [first.setdefault(one, place) for one, place in zip(ids, places, strict=True)]
        assert seen.add(arrays.from_bytes(ids), places).tolist() == expected
