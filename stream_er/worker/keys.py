"""Which record a null value deletes: the one last sent under its key.

Most topics are keyed by the record's id. While a source keeps to that, nothing is stored, which
spares a changelog message for each record.
"""

from collections.abc import Iterator, Sequence

from stream_er.records import CELL
from stream_er.state.store import Store

KEYS_TABLE = b"worker/keys/"  # SOURCE/MESSAGE KEY -> the id of the record last sent under it
SERIAL_KEY = b"worker/key-serial"  # how many have been noted. Each entry ends with its own count
HABITS_TABLE = b"worker/habits/"  # SOURCE -> one of these:
ALWAYS_IDS, IDS_AT_FIRST, OTHER_KEYS = b"always", b"at first", b"other"


class Keys:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._serial = int(store.get(SERIAL_KEY) or 0)
        self.habits = {
            name.removeprefix(HABITS_TABLE).decode(): habit
            for name, habit in store.scan(HABITS_TABLE)
        }

    def note(self, source: str, key: bytes | None, record_id: str) -> None:
        if not key:
            return
        habit, is_id = self.habits.get(source), key == record_id.encode()
        if habit is None:
            self._set_habit(source, ALWAYS_IDS if is_id else OTHER_KEYS)
        elif habit == ALWAYS_IDS and not is_id:
            self._set_habit(source, IDS_AT_FIRST)
        if self.habits[source] != ALWAYS_IDS:
            self._serial += 1
            serial, pending = b"%d" % self._serial, self._store.pending
            pending[_entry(source, key)] = record_id.encode() + CELL + serial
            pending[SERIAL_KEY] = serial

    def note_all(self, source: str, keys: list[bytes | None], ids: Sequence[str]) -> None:
        if self.habits.get(source) != ALWAYS_IDS or keys != [*map(str.encode, ids)]:
            for key, record_id in zip(keys, ids, strict=True):
                self.note(source, key, record_id)

    def deleted_id(self, source: str, key: bytes | None, named: str | None = None) -> str | None:
        """The id that a delete stands for. `named` is the one that it gives itself."""
        if not key:
            return named
        last_sent = self.last_sent(source, key)
        if last_sent and named in (None, last_sent):
            self.forget(source, key)
            return last_sent
        if named is None and self.habits.get(source) != OTHER_KEYS:
            return _as_id(key)
        return named

    def last_sent(self, source: str, key: bytes) -> str | None:
        value = self._store.get(_entry(source, key))
        return split_value(value)[0].decode() if value else None

    def entries(self, source: str) -> Iterator[tuple[bytes, str]]:
        """Each committed key, with its record's id."""
        start = _entry(source, b"")
        for key, value in self._store.scan(start):
            yield key[len(start) :], split_value(value)[0].decode()

    def forget(self, source: str, key: bytes) -> None:
        self._store.put(_entry(source, key), None)

    def _set_habit(self, source: str, habit: bytes) -> None:
        self.habits[source] = habit
        self._store.put(HABITS_TABLE + source.encode(), habit)


def split_value(value: bytes) -> tuple[bytes, int]:
    record_id, _, serial = value.partition(CELL)
    return record_id, int(serial or 0)


def _entry(source: str, key: bytes) -> bytes:
    return b"%b%b/%b" % (KEYS_TABLE, source.encode(), key)


def _as_id(key: bytes) -> str | None:
    try:
        return key.decode()
    except UnicodeDecodeError:
        return None
