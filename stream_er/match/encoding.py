"""Encoding a block of rows on several threads, each part into arrays of its own."""

from functools import partial
from itertools import pairwise

import numpy as np

from stream_er.kinds.layout import RECORD, TOKEN, Corpus
from stream_er.match.encode import encode
from stream_er.match.folding import folded
from stream_er.records import ROW, count_rows
from stream_er.runtime.growing import grown
from stream_er.runtime.kernels import Array
from stream_er.runtime.threads import Threads

_BYTES_FOR_A_ROW = 32  # by which a block is judged worth so many threads
_LARGEST_PART = 20_000  # in those


class Encoding:
    """It begins at once and changes no corpus, so it can go on beside another batch."""

    def __init__(self, corpus: Corpus, steps: Array, data: bytes, threads: Threads) -> None:
        self._data, self._settings = data, _settings(corpus, steps)
        count = len(threads.parts(len(data) // _BYTES_FOR_A_ROW, _LARGEST_PART))
        cuts = {data.index(ROW, len(data) * k // count) + 1 for k in range(1, count)}
        spans = [slice(*ends) for ends in pairwise(sorted({0, *cuts, len(data)}))]
        self.parts = threads.begin(partial(_encode_part, corpus, steps, data), spans)

    def is_of(self, corpus: Corpus, steps: Array, data: bytes) -> bool:
        return data is self._data and _settings(corpus, steps) == self._settings


def _settings(corpus: Corpus, steps: Array) -> tuple[bytes, bytes]:
    return corpus.attributes.tobytes(), steps.tobytes()


def _encode_part(corpus: Corpus, steps: Array, data: bytes, span: slice) -> Corpus:
    some = data[span]
    rows = count_rows(some)
    own = corpus._replace(
        records=np.zeros(rows, RECORD),
        tokens=np.zeros(len(some) // 8, TOKEN),
        text=np.zeros(len(some), np.uint8),
    )
    own, used = encoded(own, (0, 0), steps, some, np.arange(rows, dtype=np.int32))
    return own._replace(tokens=own.tokens[: used[0]], text=own.text[: used[1]])


def encoded(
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
