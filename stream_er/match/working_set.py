"""The encoded records and their index. All of it is derived from the stored rows."""

from itertools import accumulate, pairwise

import numpy as np

from stream_er.kinds.layout import NOISE, RECORD, TOKEN, TRIGRAMS, Corpus
from stream_er.kinds.lexicon import lexicon
from stream_er.match.encode import encode
from stream_er.match.folding import folded
from stream_er.match.index import (
    KEYS_USED,
    MAX_KEYS,
    POSTINGS_USED,
    Index,
    link,
    link_space,
    list_keys,
)
from stream_er.match.plan import Plan
from stream_er.match.postings import BLOCK, Postings, words_for
from stream_er.records import ROW, count_rows
from stream_er.runtime.growing import grown
from stream_er.runtime.kernels import Array
from stream_er.runtime.keytable import ENTRY, with_room
from stream_er.runtime.threads import Threads

GENEROUS_UP_TO = 100_000  # records; past this, keys for slips cost more than they find
_SHARED_FROM_BYTES = 50_000
_INDEXED_AT_ONCE, _LISTED_AT_ONCE = 25_000, 2048  # records
_SURELY_NEW, _MAYBE_NEW = 0.2, 0.84  # shares of a batch's keys; the table is never filled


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
        postings, used = Postings(np.zeros(1 << 12, np.int32)), np.array([0, BLOCK], np.int64)
        self.index = Index(np.zeros(1 << 12, ENTRY), postings, used, plan.custom_keys)
        self.size = 0  # records held when the last were added
        self._used = 0, 0  # tokens, and bytes of text

    def encode(self, source: int, data: bytes, numbers: Array, times: Array) -> None:
        """Encode packed rows as the records `numbers`. A negative number skips its row."""
        steps = self.plan.steps[source]
        self._make_room(numbers)
        if len(data) < _SHARED_FROM_BYTES:
            self.corpus, self._used = _encoded(self.corpus, self._used, steps, data, numbers)
        else:
            self._encode_in_parts(steps, data, numbers)
        records, wanted = self.corpus.records, numbers >= 0
        records["source"][numbers[wanted]], records["time"][numbers[wanted]] = source, times[wanted]

    def encode_query(self, source: int, steps: Array, data: bytes, number: Array) -> None:
        """Encode one row in space that the next record will take over."""
        self._make_room(number)
        self.corpus, _ = _encoded(self.corpus, self._used, steps, data, number)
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

    def _encode_in_parts(self, steps: Array, data: bytes, numbers: Array) -> None:
        """Each part goes to arrays of its own, and then they are put end to end."""
        threads = self._threads
        count = len(threads.parts(4 * len(numbers)))
        cuts = {data.index(ROW, len(data) * k // count) + 1 for k in range(1, count)}
        spans = [data[start:end] for start, end in pairwise(sorted({0, *cuts, len(data)}))]
        shares = np.split(numbers, np.cumsum(threads.each(count_rows, spans))[:-1])

        def encode_part(k: int) -> tuple[Array, Array]:
            some = spans[k]
            tokens, text = np.zeros(len(some) // 8, TOKEN), np.zeros(len(some), np.uint8)
            own = self.corpus._replace(tokens=tokens, text=text)
            own, used = _encoded(own, (0, 0), steps, some, shares[k])
            return own.tokens[: used[0]], own.text[: used[1]]

        tokens, texts = zip(*threads.each(encode_part, range(len(spans))), strict=True)
        first_tokens = [*accumulate(map(len, tokens), initial=self._used[0])]
        first_bytes = [*accumulate(map(len, texts), initial=self._used[1])]
        self._used = first_tokens[-1], first_bytes[-1]
        self.corpus = corpus = self.corpus._replace(
            tokens=grown(self.corpus.tokens, first_tokens[-1]),
            text=grown(self.corpus.text, first_bytes[-1]),
        )

        def append_part(k: int) -> None:
            place, stored = slice(first_tokens[k], first_tokens[k + 1]), shares[k][shares[k] >= 0]
            corpus.tokens[place].view(np.uint8)[:] = tokens[k].view(np.uint8)
            corpus.text[first_bytes[k] : first_bytes[k + 1]] = texts[k]
            corpus.records["tokens"][stored] += first_tokens[k]
            corpus.records["text"][stored] += first_bytes[k]

        threads.each(append_part, range(len(spans)))

    def add_to_index(self, numbers: Array, records_held: int) -> None:
        self.size = records_held
        self.corpus.records["generous"][numbers] = records_held <= GENEROUS_UP_TO
        self.index = self.index._replace(custom=self.plan.custom_keys)
        for start in range(0, len(numbers), _INDEXED_AT_ONCE):
            self._post(numbers[start : start + _INDEXED_AT_ONCE], len(numbers) - start)

    def _post(self, numbers: Array, waiting: int) -> None:
        threads, shares = self._threads, self._threads.worth(len(numbers) // 8)
        parts = [numbers[part] for part in threads.parts(len(numbers), _LISTED_AT_ONCE)]
        lists = threads.each(self._listed, parts)
        table, postings, used, custom = self.index
        start = end = int(used[POSTINGS_USED])
        for part, some in zip(parts, lists, strict=True):
            self.corpus.records["postings"][part] += end
            end += len(some)
        listed, keys = np.concatenate(lists), int(used[KEYS_USED])
        keys = int(max(keys + _SURELY_NEW * len(listed), _MAYBE_NEW * (keys + len(listed)))) + 1
        table, words = with_room(table, keys, 5 * waiting, threads), grown(postings.words, end)
        words[start:end] = listed.view(np.int32)
        self.index = index = Index(table, Postings(words), used, custom)
        new = threads.each(
            lambda share: link(index, table["key"], listed, share, shares, link_space(listed)),
            range(shares),
        )
        used[KEYS_USED], used[POSTINGS_USED] = used[KEYS_USED] + sum(new), end

    def _listed(self, numbers: Array) -> Array:
        out, keys = np.empty(len(numbers) * words_for(MAX_KEYS), np.uint32), np.empty(MAX_KEYS, int)
        return out[: list_keys(self.corpus, self.index, numbers, keys, out)]


def _encoded(
    corpus: Corpus, used: tuple[int, int], steps: Array, data: bytes, numbers: Array
) -> tuple[Corpus, tuple[int, int]]:
    """Encode rows after the tokens and text that are `used`, in longer arrays if need be."""
    cursor, raw = np.array([0, 0, *used], np.int64), np.frombuffer(folded(data), np.uint8)
    while True:
        encode(corpus, steps, raw, numbers, cursor)
        if cursor[0] == len(numbers):
            return corpus, (int(cursor[2]), int(cursor[3]))
        corpus = corpus._replace(
            tokens=grown(corpus.tokens, cursor[2] + (1 << 12)),
            text=grown(corpus.text, cursor[3] + (1 << 16)),
        )
