"""Records share the blocks of the index, and each list must still lead to its own records."""

import random
from collections import defaultdict

import numpy as np
from engine_helpers import resolver_with
from file_helpers import made_up_word
from numba import njit

from stream_er.match.index import MAX_KEYS, record_keys
from stream_er.match.postings import posting_of
from stream_er.runtime.compiling import Pipeline


@njit(pipeline_class=Pipeline)
def keys_and_holders(corpus, index, number, keys, holders):
    """For each key, the record of its posting, and that of the one before or -1."""
    record = corpus.records[number]
    count = record_keys(corpus, index, record, keys)
    for i in range(count):
        posting = index.postings[posting_of(record, i)]
        holders[i, 0] = posting.record
        holders[i, 1] = index.postings[posting.previous].record if posting.previous else -1
    return count


def test_each_posting_names_its_record_and_the_holder_before():
    chance = random.Random(0)
    words = [made_up_word(chance) for _ in range(40)]
    rows = [
        {"id": str(k), "notes": " ".join(chance.sample(words, chance.choice([0, 1, 1, 2, 9])))}
        for k in range(600)
    ]
    with resolver_with(rows) as resolver:
        resolver.remove("default", *(row["id"] for row in chance.sample(rows, 100)))
        resolver.reload()  # which indexes the records in order, with gaps in their numbers
        held, latest = resolver.engine.held, defaultdict(lambda: -1)
        keys, holders = np.zeros(MAX_KEYS, int), np.zeros((MAX_KEYS, 2), int)
        for number in resolver.engine.records.numbers().tolist():
            for i in range(keys_and_holders(held.corpus, held.index, number, keys, holders)):
                assert holders[i].tolist() == [number, latest[keys[i]]]
                latest[keys[i]] = number
        assert len(latest) > len(words)
