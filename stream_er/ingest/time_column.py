"""The time column of one source, read a distinct value at a time."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stream_er.errors import InputError
from stream_er.ingest.times import AmbiguousDateError, parse_time, shows_day_first
from stream_er.records import ITEM
from stream_er.runtime import arrays


class TimeColumn:
    def __init__(self, day_first: bool | None = None) -> None:
        self._day_first = day_first  # once settled, it holds for the rest of the column

    def parse(self, cells: pa.Array) -> tuple[NDArray[np.float64], dict[int, str]]:
        """Epoch seconds for each cell, and the cause for each row whose time is unreadable."""
        encoded = pc.dictionary_encode(cells)
        which = arrays.to_numpy(encoded.indices)
        seconds = _as_iso(encoded.dictionary)
        if seconds is not None:
            return seconds[which], {}
        texts = [cell.replace(ITEM, b" and ").decode() for cell in encoded.dictionary.to_pylist()]
        if self._day_first is None:
            shown = list(map(shows_day_first, texts))
            if shown.count(True) != shown.count(False):
                self._day_first = shown.count(True) > shown.count(False)
        seconds, causes = np.full(len(texts), math.nan), {}
        for index, text in enumerate(texts):
            try:
                seconds[index] = parse_time(text, self._day_first)
            except AmbiguousDateError:
                raise  # a doubt about the whole column, not a fault of this row
            except InputError as error:
                causes[index] = str(error)
        bad_rows = np.flatnonzero(np.isin(which, list(causes))).tolist()
        return seconds[which], {row: causes[which[row]] for row in bad_rows}


def _as_iso(distinct: pa.Array) -> NDArray[np.float64] | None:
    filled = arrays.lengths(distinct) > 0
    for zone in (None, "UTC"):
        try:
            texts = distinct.filter(arrays.from_numpy(filled)).cast(pa.string())
            texts[:1].cast(pa.timestamp("us", zone))  # fails far sooner than the whole column
            moments = texts.cast(pa.timestamp("us", zone))
        except pa.ArrowInvalid:
            continue
        seconds = np.full(len(distinct), math.nan)
        seconds[filled] = arrays.to_numpy(moments.view(pa.int64())) / 1e6
        return seconds
    return None
