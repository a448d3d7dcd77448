"""Keeps the table of message keys from growing without end.

A key goes once its record has. A topic that gives each message a new key would still fill the
table, so past two keys to a record, each record keeps only its latest.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice

from stream_er.state.store import Store
from stream_er.worker.keys import KEYS_TABLE, split_value

CURSOR_KEY = b"worker/key-sweep"
_ENTRIES_FOR_A_CHANGE = 2
_LEAST_ENTRIES = 1000  # in one step
_SMALL_TABLE = 100_000  # entries, up to which a record keeps every key
_SAMPLED_ONE_IN = 64

Exists = Callable[[str, list[str]], Sequence[bool]]  # for the ids of one source
Record = tuple[bytes, bytes]  # a source and an id


class KeySweep:
    """It goes round the table, and only as records are replaced or removed."""

    def __init__(self, store: Store, exists: Exists) -> None:
        self._store, self._exists = store, exists
        self._owed = 0
        self._sample: list[Record] = []  # of the entries of this round
        self._latest: dict[Record, tuple[bytes, bytes]] | None = None  # while keys are too many

    def owe(self, changes: int) -> None:
        self._owed += _ENTRIES_FOR_A_CHANGE * changes

    def step(self, changes: int) -> None:
        """Call once the batch's records are staged, with how many it replaced or removed."""
        self.owe(changes)
        if self._owed < _LEAST_ENTRIES:
            return
        store, wanted, self._owed = self._store, self._owed, 0
        cursor = store.get(CURSOR_KEY)
        entries = [*islice(store.scan(KEYS_TABLE, start=cursor), wanted)]
        by_source: dict[bytes, list[tuple[bytes, bytes]]] = defaultdict(list)
        for key, value in entries:
            if key not in store.pending:
                by_source[key[len(KEYS_TABLE) :].partition(b"/")[0]].append((key, value))
        for source, own in by_source.items():
            self._examine(source, own)
        if len(entries) == wanted:
            store.put(CURSOR_KEY, entries[-1][0] + b"\0")
            return
        if cursor:
            store.put(CURSOR_KEY, None)
        most = max(2 * len({*self._sample}), _SMALL_TABLE / _SAMPLED_ONE_IN)
        self._latest, self._sample = {} if len(self._sample) > most else None, []

    def _examine(self, source: bytes, entries: list[tuple[bytes, bytes]]) -> None:
        ids = [split_value(value)[0] for _, value in entries]
        held = self._exists(source.decode(), [one.decode() for one in ids])
        for entry, record_id, is_held in zip(entries, ids, held, strict=True):
            if not is_held:
                self._store.put(entry[0], None)
                continue
            if zlib.crc32(record_id) % _SAMPLED_ONE_IN == 0:
                self._sample.append((source, record_id))
            if self._latest is not None:
                self._keep_later(self._latest, (source, record_id), entry)

    def _keep_later(
        self, latest: dict[Record, tuple[bytes, bytes]], record: Record, entry: tuple[bytes, bytes]
    ) -> None:
        if (other := latest.setdefault(record, entry)) is not entry:
            (key, value), latest[record] = sorted([other, entry], key=lambda e: split_value(e[1]))
            if self._store.get(key) == value:  # unless it has been used again since
                self._store.put(key, None)
