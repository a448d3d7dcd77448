"""The encoded records and their index. All of it is derived from the stored rows."""

from itertools import accumulate, compress

import numpy as np

from stream_er.kinds.layout import NOISE, RECORD, TOKEN, TRIGRAMS, Corpus
from stream_er.kinds.lexicon import lexicon
from stream_er.match.encoding import Encoding, encoded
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
from stream_er.records import ROW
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
        self._ahead: list[Encoding] = []

    def encode_ahead(self, source: int, data: bytes) -> None:
        """Have the other threads begin on rows that `encode` is likely to be given soon."""
        if len(data) >= _SHARED_FROM_BYTES and source < len(self.plan.steps):
            steps = self.plan.steps[source]
            self._ahead.append(Encoding(self.with_every_attribute(), steps, data, self._threads))

    def drop_ahead(self) -> None:
        """Give up what was begun and has not been asked for."""
        while self._ahead:
            self._ahead.pop().drop()

    def encode(self, source: int, data: bytes, numbers: Array, times: Array) -> None:
        """Encode packed rows as the records `numbers`. A negative number skips its row."""
        steps, wanted = self.plan.steps[source], numbers >= 0
        if not wanted.all():
            data = ROW.join([*compress(data.split(ROW), wanted.tolist()), b""])
            numbers, times = numbers[wanted], times[wanted]
        self._make_room(numbers)
        if len(data) < _SHARED_FROM_BYTES:
            self.corpus, self._used = encoded(self.corpus, self._used, steps, data, numbers)
        else:
            self._append(self._encoded_parts(steps, data), numbers)
        self.corpus.records["source"][numbers], self.corpus.records["time"][numbers] = source, times

    def _encoded_parts(self, steps: Array, data: bytes) -> list[Corpus]:
        corpus, pieces, covered = self.with_every_attribute(), [], 0
        for begun in [*self._ahead]:
            if begun.is_of(corpus, steps, data, covered):
                self._ahead.remove(begun)
                pieces.append(begun)
                covered += len(begun.data)
        if covered < len(data):
            pieces.append(Encoding(corpus, steps, data[covered:], self._threads))
        # The other threads began with the first.
        return [part for parts in [one.parts() for one in pieces[::-1]][::-1] for part in parts]

    def encode_query(self, source: int, steps: Array, data: bytes, number: Array) -> None:
        """Encode one row in space that the next record will take over."""
        self._make_room(number)
        self.corpus, _ = encoded(self.corpus, self._used, steps, data, number)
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

    def _append(self, parts: list[Corpus], numbers: Array) -> None:
        """Put the parts end to end, as these records."""
        shares = np.split(numbers, np.cumsum([len(part.records) for part in parts])[:-1])
        first_tokens = [*accumulate((len(part.tokens) for part in parts), initial=self._used[0])]
        first_bytes = [*accumulate((len(part.text) for part in parts), initial=self._used[1])]
        self._used = first_tokens[-1], first_bytes[-1]
        self.corpus = corpus = self.corpus._replace(
            tokens=grown(self.corpus.tokens, first_tokens[-1]),
            text=grown(self.corpus.text, first_bytes[-1]),
        )

        def append_part(k: int) -> None:
            records, tokens, text, *_ = parts[k]
            place = slice(first_tokens[k], first_tokens[k + 1])
            corpus.tokens[place].view(np.uint8)[:] = tokens.view(np.uint8)
            corpus.text[first_bytes[k] : first_bytes[k + 1]] = text
            records["tokens"] += first_tokens[k]
            records["text"] += first_bytes[k]
            corpus.records.put(shares[k], records)

        self._threads.each(append_part, range(len(parts)))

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
        # A view would hold on to room for the most keys, which spreads the heap out.
        return out[: list_keys(self.corpus, self.index, numbers, keys, out)].copy()
