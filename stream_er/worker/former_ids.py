"""The ids under which version 0.1.0 stored rows: the key's whole JSON, or the field `id` alone.

A state's are listed once, when a worker first opens it. A record keeps its former id, and with it
its entity and judgements, unless that id could be another row's: then its next event replaces it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

import msgspec

from stream_er.ingest.row_keys import RowKey, parse_key
from stream_er.ingest.unavailable import Stored
from stream_er.state.store import Store
from stream_er.worker.keys import OTHER_KEYS, Keys

FORMER_TABLE = b"worker/former/"  # SOURCE/THE KEY'S VALUES -> Former
SOURCES_KEY = b"worker/former"  # the sources that have entries. Absent until they are listed


class Former(msgspec.Struct, array_like=True):
    kept: str | None
    replaced: list[str]


class FormerIds:
    def __init__(self, store: Store, keys: Keys) -> None:
        self._store, self._keys = store, keys
        self.sources: set[str] = set(store.get_json(SOURCES_KEY, ()))

    def list_once(
        self, sources: Collection[str], ids_of: Callable[[str], Iterable[str]], stored: Stored
    ) -> None:
        if self._store.get(SOURCES_KEY) is not None:
            return
        for source in sorted(self._keys.habits.keys() & sources):
            rows: dict[str, dict[str, RowKey]] = defaultdict(dict)  # by former id, and then by key
            for data, record_id in self._keys.entries(source):
                if key := parse_key(data):
                    rows[record_id][key.id] = key
                    self._keys.forget(source, data)
            for record_id in ids_of(source) if self._keys.habits[source] != OTHER_KEYS else ():
                if key := parse_key(record_id.encode()):
                    rows[record_id][key.id] = key
            for record_id, keys in rows.items():
                self._list(source, record_id, [*keys.values()], stored)
        self._store.put_json(SOURCES_KEY, sorted(self.sources))

    def settle(
        self, source: str, key: RowKey, *, by_key: bool, deleted: bool
    ) -> tuple[str | None, list[str]]:
        """The former id that this change goes to, if any, and those that it deletes."""
        former = self._get(source, key)
        if not (former.kept or former.replaced):
            return None, []
        kept = former.kept if by_key and not deleted else None
        if former.replaced or not kept:
            self._put(source, key, Former(kept, []))
        gone = [one for one in (former.kept, *former.replaced) if one and one != kept]
        if not by_key:  # then several records may share the key
            gone = [one for one in gone if parse_key(one.encode())]
        return kept, [one for one in gone if self._keys.last_sent(source, one.encode()) != one]

    def _list(self, source: str, record_id: str, keys: list[RowKey], stored: Stored) -> None:
        if len(keys) > 1 and (fields := stored(source, record_id)):
            # Several rows overwrote each other. The record is that of the last.
            keys = [k for k in keys if all(fields.get(n, v) == v for n, v in k.fields.items())]
        for key in keys:
            former = self._get(source, key)
            is_no_new_id = parse_key(record_id.encode()) or (
                len(key.fields) > 1 and ":" not in record_id
            )
            if len(keys) == 1 and is_no_new_id and not former.kept:
                former.kept = record_id
            else:
                former.replaced.append(record_id)
            self._put(source, key, former)
            self.sources.add(source)

    def _get(self, source: str, key: RowKey) -> Former:
        value = self._store.get(_entry(source, key))
        return msgspec.json.decode(value, type=Former) if value else Former(None, [])

    def _put(self, source: str, key: RowKey, former: Former) -> None:
        is_needed = former.kept or former.replaced
        self._store.put(_entry(source, key), msgspec.json.encode(former) if is_needed else None)


def _entry(source: str, key: RowKey) -> bytes:
    return FORMER_TABLE + f"{source}/{key.id}".encode()
