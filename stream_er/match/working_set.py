"""The encoded records and their index. All of it is derived from the stored rows."""

import numpy as np

from stream_er.kinds.layout import NOISE, RECORD, TOKEN, TRIGRAMS, Corpus
from stream_er.kinds.lexicon import lexicon
from stream_er.match.encode import encode
from stream_er.match.folding import folded
from stream_er.match.index import KEYS_USED, MAX_KEYS, POSTING, POSTINGS_USED, Index, insert
from stream_er.match.plan import Plan
from stream_er.records import ROW
from stream_er.runtime.growing import appended, grown
from stream_er.runtime.kernels import Array
from stream_er.runtime.keytable import ENTRY, with_room
from stream_er.runtime.threads import Threads

GENEROUS_UP_TO = 100_000  # records; past this, keys for slips cost more than they find
_SHARED_FROM_BYTES = 50_000


class WorkingSet:
    def __init__(self, plan: Plan, threads: Threads) -> None:
        self.plan, self._threads = plan, threads
        self.corpus = Corpus(
            np.zeros(256, RECORD),
            np.zeros(1 << 12, TOKEN),
            np.zeros(1 << 16, np.uint8),
            plan.layout,
            lexicon(),
            np.ones(TRIGRAMS, np.float32),
        )
        postings, used = np.zeros(1 << 12, POSTING), np.array([0, 1], np.int64)
        self.index = Index(np.zeros(1 << 12, ENTRY), postings, used, plan.custom_keys)
        self.size = 0  # records held when the last were added
        self._used = 0, 0  # tokens, and bytes of text

    def encode(self, source: int, data: bytes, numbers: Array, times: Array) -> None:
        """Encode packed rows as the records `numbers`. A negative number skips its row."""
        steps, data = self.plan.steps[source], folded(data)
        self._make_room(numbers)
        if len(data) < _SHARED_FROM_BYTES:
            self.corpus, self._used = _encoded(self.corpus, self._used, steps, data, numbers)
        else:
            self._encode_in_halves(steps, data, numbers)
        records, wanted = self.corpus.records, numbers >= 0
        records["source"][numbers[wanted]], records["time"][numbers[wanted]] = source, times[wanted]

    def encode_query(self, source: int, steps: Array, data: bytes, number: Array) -> None:
        """Encode one row in space that the next record will take over."""
        self._make_room(number)
        self.corpus, _ = _encoded(self.corpus, self._used, steps, folded(data), number)
        for name, value in (("source", source), ("time", np.nan), ("generous", True)):
            self.corpus.records[name][number] = value

    def leave_out(self, noise: Array) -> None:
        """Neither look up nor compare these attributes, and only these."""
        traits = self.corpus.attributes["traits"][: len(noise)]
        traits[:] = np.where(noise, traits | NOISE, traits & ~np.uint8(NOISE))

    def with_every_attribute(self) -> Corpus:
        attributes = self.corpus.attributes.copy()
        attributes["traits"] &= ~np.uint8(NOISE)
        return self.corpus._replace(attributes=attributes)

    def _make_room(self, numbers: Array) -> None:
        records = grown(self.corpus.records, int(numbers.max(initial=0)) + 1)
        self.corpus = self.corpus._replace(records=records)

    def _encode_in_halves(self, steps: Array, data: bytes, numbers: Array) -> None:
        """The second half goes to arrays of its own, and is then put after the first."""
        middle = data.index(ROW, len(data) // 2) + 1
        head, tail = np.split(np.frombuffer(data, np.uint8), [middle])
        rows = np.count_nonzero(head == ROW[0])
        tokens, text = np.zeros(len(data) // 8, TOKEN), np.zeros(len(data), np.uint8)
        work = (
            (self.corpus, self._used, steps, head, numbers[:rows]),
            (
                self.corpus._replace(tokens=tokens, text=text),
                (0, 0),
                steps,
                tail,
                numbers[rows:],
            ),
        )
        (first, used), (second, more) = self._threads.both(lambda half: _encoded(*work[half]))
        self.corpus = first._replace(
            tokens=appended(first.tokens, used[0], second.tokens[: more[0]]),
            text=appended(first.text, used[1], second.text[: more[1]]),
        )
        later = numbers[rows:][numbers[rows:] >= 0]
        first.records["tokens"][later] += used[0]
        first.records["text"][later] += used[1]
        self._used = used[0] + more[0], used[1] + more[1]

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


def _encoded(
    corpus: Corpus, used: tuple[int, int], steps: Array, data: Array | bytes, numbers: Array
) -> tuple[Corpus, tuple[int, int]]:
    """Encode rows after the tokens and text that are `used`, in longer arrays if need be."""
    cursor, raw = np.array([0, 0, *used], np.int64), np.frombuffer(data, np.uint8)
    while True:
        encode(corpus, steps, raw, numbers, cursor)
        if cursor[0] == len(numbers):
            return corpus, (int(cursor[2]), int(cursor[3]))
        corpus = corpus._replace(
            tokens=grown(corpus.tokens, cursor[2] + (1 << 12)),
            text=grown(corpus.text, cursor[3] + (1 << 16)),
        )
