"""Encoding a block of rows on several threads, each part into room of its own."""

import threading
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from stream_er.kinds.layout import RECORD, TOKEN, Corpus
from stream_er.match.encode import CURSOR, TEXT_ROOM, TOKEN_ROOM, encode
from stream_er.match.folding import folded
from stream_er.records import ROW, count_rows
from stream_er.runtime.growing import grown
from stream_er.runtime.kernels import Array
from stream_er.runtime.threads import Threads

_BYTES_FOR_A_ROW = 32  # by which a block is judged worth so many threads
_LARGEST_PART = 10_000  # in those
_BYTES_FOR_A_TOKEN = 4  # a part with more tokens is finished in further arrays


class _Layout(NamedTuple):
    corpus: Corpus
    data: bytes  # folded
    starts: Array  # each part's cursor as it began
    cursors: Array


class Encoding:
    """It begins at once and changes no corpus, so it can go on beside another batch."""

    def __init__(self, corpus: Corpus, steps: Array, data: bytes, threads: Threads) -> None:
        self.data, self._settings, self._threads = data, _settings(corpus, steps), threads
        count = len(threads.parts(len(data) // _BYTES_FOR_A_ROW, _LARGEST_PART))
        self._parts = _Parts(corpus, steps, data, count)
        self._job = threads.begin(self._parts.encode, range(min(count, threads.count)))

    def is_of(self, corpus: Corpus, steps: Array, data: bytes, start: int) -> bool:
        """Whether its rows are those of the data from this byte on, and are read alike."""
        return data.startswith(self.data, start) and _settings(corpus, steps) == self._settings

    def parts(self) -> list[Corpus]:
        """Do what is left, and wait for the other threads."""
        self._job.results()
        finished = self._threads.each(self._parts.finished, range(self._parts.count))
        return [*chain.from_iterable(finished)]

    def drop(self) -> None:
        self._job.drop()
        self._parts.turns[0] = self._parts.count


class _Parts:
    def __init__(self, corpus: Corpus, steps: Array, data: bytes, count: int) -> None:
        self.count, self.turns = count, np.zeros(1, np.int64)
        self._corpus, self._steps, self._data = corpus, steps, data
        self._layout: _Layout | None = None
        self._laying_out = threading.Lock()

    def _laid_out(self) -> _Layout:
        with self._laying_out:
            self._layout = self._layout or _lay_out(self._corpus, folded(self._data), self.count)
            return self._layout

    def encode(self, _call: int) -> None:
        """Take part after part in one kernel call, since RocksDB holds the GIL while it writes."""
        corpus, data, _, cursors = self._laid_out()
        numbers = np.arange(len(corpus.records), dtype=np.int32)
        encode(corpus, self._steps, np.frombuffer(data, np.uint8), numbers, cursors, self.turns)

    def finished(self, part: int) -> list[Corpus]:
        corpus, data, starts, cursors = self._laid_out()
        start, end = starts[part], cursors[part]
        done = corpus._replace(
            records=corpus.records[start["row"] : end["row"]],
            tokens=corpus.tokens[start["token"] : end["token"]],
            text=corpus.text[start["text"] : end["text"]],
        )
        done.records["tokens"] -= start["token"]
        done.records["text"] -= start["text"]
        if not (left := int(end["rows"] - end["row"])):
            return [done]
        raw = np.frombuffer(data, np.uint8, offset=end["byte"])
        numbers, rest = np.arange(left, dtype=np.int32), _with_room(corpus, left, 0, 0)
        rest, used = _encoded(rest, (0, 0), self._steps, raw, numbers)
        return [done, rest._replace(tokens=rest.tokens[: used[0]], text=rest.text[: used[1]])]


def _settings(corpus: Corpus, steps: Array) -> tuple[bytes, bytes]:
    return corpus.attributes.tobytes(), steps.tobytes()


def _lay_out(corpus: Corpus, data: bytes, count: int) -> _Layout:
    cuts = [0, *(data.index(ROW, len(data) * k // count) + 1 for k in range(1, count)), len(data)]
    rows, sizes = np.array([count_rows(data[a:b]) for a, b in pairwise(cuts)]), np.diff(cuts)
    starts = np.zeros(count, CURSOR)
    starts["byte"] = cuts[:-1]
    for start, end, room in (
        ("row", "rows", rows),
        ("token", "tokens", sizes // _BYTES_FOR_A_TOKEN + TOKEN_ROOM),
        ("text", "texts", sizes + TEXT_ROOM),
    ):
        starts[end] = room.cumsum()
        starts[start] = starts[end] - room
    own = _with_room(corpus, *starts[["rows", "tokens", "texts"]][-1])
    return _Layout(own, data, starts, starts.copy())


def _with_room(corpus: Corpus, rows: int, tokens: int, text_bytes: int) -> Corpus:
    return corpus._replace(
        records=np.zeros(rows, RECORD),
        tokens=np.empty(tokens, TOKEN),  # room that is not written to costs no memory
        text=np.zeros(text_bytes, np.uint8),
    )


def encoded(
    corpus: Corpus, used: tuple[int, int], steps: Array, data: bytes, numbers: Array
) -> tuple[Corpus, tuple[int, int]]:
    """Encode rows after the tokens and text that are `used`, in longer arrays if need be."""
    return _encoded(corpus, used, steps, np.frombuffer(folded(data), np.uint8), numbers)


def _encoded(
    corpus: Corpus, used: tuple[int, int], steps: Array, raw: Array, numbers: Array
) -> tuple[Corpus, tuple[int, int]]:
    row, byte, (token, text) = 0, 0, used
    while True:
        ends = len(numbers), len(corpus.tokens), len(corpus.text)
        cursor = np.array([(row, byte, token, text, *ends)], CURSOR)
        encode(corpus, steps, raw, numbers, cursor, np.zeros(1, np.int64))
        row, byte, token, text, *_ = cursor.item()
        if row == len(numbers):
            return corpus, (token, text)
        corpus = corpus._replace(
            tokens=grown(corpus.tokens, token + (1 << 12)),
            text=grown(corpus.text, text + (1 << 16)),
        )
