"""The encoded records and their index. All of it is derived from the stored rows."""

import numpy as np

from stream_er.kernels import Array, grown
from stream_er.match.encode import encode, folded
from stream_er.match.index import KEYS_USED, MAX_KEYS, POSTING, POSTINGS_USED, Index, insert
from stream_er.match.keytable import ENTRY, with_room
from stream_er.match.layout import RECORD, TOKEN, TRIGRAMS, Corpus
from stream_er.match.lexicon import lexicon
from stream_er.match.plan import Plan

GENEROUS_UP_TO = 100_000  # records; past this, keys for slips cost more than they find


class WorkingSet:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.corpus = Corpus(
            np.zeros(256, RECORD),
            np.zeros(1 << 12, TOKEN),
            np.zeros(1 << 16, np.uint8),
            plan.comparators,
            lexicon(),
            np.ones(TRIGRAMS, np.float32),
        )
        postings, used = np.zeros(1 << 12, POSTING), np.array([0, 1], np.int64)
        self.index = Index(np.zeros(1 << 12, ENTRY), postings, used, plan.custom_keys)
        self.size = 0  # records held when the last were added
        self._cursor = np.zeros(4, np.int64)

    def encode(self, source: int, data: bytes, numbers: Array, times: Array) -> None:
        """Encode packed rows as the records `numbers`. A negative number skips its row."""
        self._encode(self.plan.steps[source], data, numbers, self._cursor)
        records, wanted = self.corpus.records, numbers >= 0
        records["source"][numbers[wanted]], records["time"][numbers[wanted]] = source, times[wanted]

    def encode_query(self, source: int, steps: Array, data: bytes, number: Array) -> None:
        """Encode one row in space that the next record will take over."""
        self._encode(steps, data, number, self._cursor.copy())
        for name, value in (("source", source), ("time", np.nan), ("generous", True)):
            self.corpus.records[name][number] = value

    def _encode(self, steps: Array, data: bytes, numbers: Array, cursor: Array) -> None:
        records = grown(self.corpus.records, int(numbers.max(initial=0)) + 1)
        self.corpus, raw = (
            self.corpus._replace(records=records),
            np.frombuffer(folded(data), np.uint8),
        )
        cursor[:2] = 0
        while True:
            encode(self.corpus, steps, raw, numbers, cursor)
            if cursor[0] == len(numbers):
                return
            self.corpus = self.corpus._replace(
                tokens=grown(self.corpus.tokens, cursor[2] + (1 << 12)),
                text=grown(self.corpus.text, cursor[3] + (1 << 16)),
            )

    def add_to_index(self, numbers: Array, records_held: int) -> None:
        self.size = records_held
        self.corpus.records["generous"][numbers] = records_held <= GENEROUS_UP_TO
        self.index = self.index._replace(custom=self.plan.custom_keys)
        while len(numbers := numbers[insert(self.corpus, self.index, numbers) :]):
            table, postings, used, _ = self.index
            expected = MAX_KEYS + 4 * len(numbers)
            self.index = self.index._replace(
                table=with_room(table, used[KEYS_USED] + MAX_KEYS, expected),
                postings=grown(postings, used[POSTINGS_USED] + MAX_KEYS + 1),
            )
