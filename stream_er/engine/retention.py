"""Forgetting the records that are older than the `retention` setting."""

import math

import numpy as np

from stream_er.records import Rows
from stream_er.state.records import RecordTable

_SWEPT_EVERY = 0.01  # of the state changed, so that the cost for each record is constant
_AHEAD = 0.02


class Retention:
    def __init__(self, seconds: float | None) -> None:
        self._seconds = seconds
        self._changes = math.inf  # the first batch sweeps, or small runs would never do so

    def expired(self, records: RecordTable, changes: int) -> list[Rows]:
        """Deletes for what is too old. Records with no time stay.

        Age is measured from the stream's own present, not the clock's. The latest few records do
        not set it, or one date in the far future would empty the state.
        """
        self._changes += changes
        if self._seconds is None or self._changes <= _SWEPT_EVERY * records.count:
            return []
        self._changes, numbers = 0, records.numbers()
        numbers = numbers[~np.isnan(records.times[numbers])]
        times, ahead = records.times[numbers], 2 + int(_AHEAD * len(numbers))
        if len(numbers) < ahead:
            return []
        old = numbers[times < np.partition(times, -ahead)[-ahead] - self._seconds]
        sources = records.directory.sources(old)
        groups = (old[sources == source] for source in np.unique(sources))
        return [
            Rows.of(
                records.source_names(own[:1])[0], [(i, None) for i in records.directory.ids(own)]
            )
            for own in groups
        ]
