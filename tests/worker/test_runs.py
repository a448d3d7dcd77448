"""Messages that are read together give what they give one by one."""

import json
from contextlib import closing
from pathlib import Path
from unittest import mock

from confluent_kafka import Message
from file_helpers import made_up_people
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stream_er.config import Settings
from stream_er.match import working_set
from stream_er.output.metrics import EngineMetrics
from stream_er.state.store import Store
from stream_er.worker import messages, shard
from stream_er.worker.options import WorkerOptions
from stream_er.worker.topics import Topics

KEYS = st.sampled_from([None, b"", b"1", b"2", b"Sam", b'{"id":"2"}', b"k" * 2000])
VALUES = {
    "id": ["1", "2", 3, "", None, "i" * 1000],
    "name": ["Zoë", "a\x1fb", "a\x1eb", 1.50, True, None, ["a", "b"]],
    "seen": ["2020", " 2021-03-04", "", "never"],
}
RECORDS = st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in VALUES.items()})
FIRST = (b"0", {"id": "0", "name": "Ada", "seen": "2019"})  # which makes the fields known


def read(sent, least_run, id_field=None, compacted=False, kafka_time=False):
    given = [
        Message("t", 0, k, key, value if value is None else json.dumps(value).encode())
        for k, (key, value) in enumerate([FIRST, *sent])
    ]
    options = WorkerOptions(brokers="", state=Path(), kafka_time=kafka_time)
    with closing(Store()) as store, mock.patch.object(messages, "_LEAST_RUN", least_run):
        reader = messages.MessageReader(
            store, Settings(id=id_field, time="seen"), Topics.under("p"), options, lambda _: ()
        )
        reader.read(given[:1], ())
        batch = reader.read(given[1:], ["t"] * compacted)
        rows = reader.layout("t").rows("t", batch.arrivals["t"])
        times = None if rows.times is None else rows.times.tobytes()
        letters = [(letter.origin.offset, letter.reason) for letter in batch.dead_letters]
        return rows.data, times, letters, batch.unmatched_deletes, store.pending


@settings(deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(KEYS, RECORDS | st.none()), max_size=4),
    st.sampled_from([None, "id"]),
    st.booleans(),
    st.booleans(),
)
@example([(b"1", {"id": "1", "name": "a\x1fb"}), (b"2", {"id": "2"})], None, False, False)
@example([(b"1", {"id": "2", "name": "a\x1eb"}), (b"1", None)], None, False, False)
@example([(b"Sam", {"name": 7}), (None, {"seen": "2020"})], None, True, True)
def test_a_run_gives_the_same_rows_keys_and_dead_letters(sent, id_field, compacted, kafka_time):
    options = id_field, compacted, kafka_time
    assert read(sent, 1, *options) == read(sent, 100, *options)


def test_flat_records_are_not_read_one_by_one():
    sent = [(b"%d" % n, {"id": n, "name": None, "seen": "2020"}) for n in range(1, 20)]
    add = messages.MessageReader._add
    with mock.patch.object(messages.MessageReader, "_add", autospec=True, side_effect=add) as spy:
        assert read(sent, 8)[0].count(b"2020") == 19
    assert spy.call_count == 1


def test_a_batch_that_is_read_in_pieces_leaves_the_same_state(tmp_path, monkeypatch):
    people = made_up_people(100, 0)
    sent = [(row["id"].encode(), row) for row in people]
    sent[90:90] = [(sent[3][0], None), (sent[4][0], people[4] | {"new field": "a value"})]
    monkeypatch.setattr(working_set, "_SHARED_FROM_BYTES", 1000)

    def stored(at_once):
        monkeypatch.setattr(shard, "_MESSAGES_AT_ONCE", at_once)
        options = WorkerOptions(brokers="", state=tmp_path, topics=("t", "u"))
        with closing(Store()) as store:
            stage = shard.Shard(0, store, Settings(), options, Topics.under("p"), EngineMetrics())
            for some in (sent[:20], sent[20:80], sent[80:]):
                given = [
                    Message(topic, 0, k, key, value and json.dumps(value).encode())
                    for topic in "tu"
                    for k, (key, value) in enumerate(some)
                ]
                assert stage.process(given, ()).dead_letters == []
                stage.commit()
            return [*store.scan()]

    assert stored(3) == stored(25) == stored(1000)
