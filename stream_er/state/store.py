"""Every table of a state. Writes wait in memory and commit as one atomic batch."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from stream_er.errors import StateError
from stream_er.state.commits import MARKERS_PREFIX
from stream_er.state.database import Database

FORMAT_VERSION = 1
FORMAT_KEY = b"format"


class Store:
    """Keys begin with their table's name, as in `records/`. Reads see the pending writes."""

    def __init__(self, folder: str | Path | None = None) -> None:
        """Open or create the state in `folder`; with None, a temporary one."""
        self._temporary = None if folder else tempfile.TemporaryDirectory(prefix="stream-er-")
        self.folder = Path(self._temporary.name if self._temporary else str(folder))
        self.pending: dict[bytes, bytes | None] = {}  # None deletes the key
        self._db = Database(self.folder, durable=bool(folder))
        try:
            self._check_format()
        except BaseException:
            self.close()
            raise

    def _check_format(self) -> None:
        version = self.get_json(FORMAT_KEY)
        if version is None:
            self.put_json(FORMAT_KEY, FORMAT_VERSION)
            self.commit()
        elif version != FORMAT_VERSION:
            raise StateError(
                f"{self.folder} holds a state of format {version}, and this stream-er reads "
                f"format {FORMAT_VERSION}. Use the stream-er that wrote it, or another folder."
            )

    def get(self, key: bytes) -> bytes | None:
        return self.pending[key] if key in self.pending else self._db.get(key)

    def get_many(self, keys: list[bytes], *, by_scan: bool = False) -> list[bytes | None]:
        """A scan is quicker if the keys rise, and are at least half of those that they span."""
        if by_scan:
            stored = [*map(dict(self._db.scan(b"", keys[0], keys[-1] + b"\0")).get, keys)]
        else:
            stored = self._db.get(keys) if keys else []
        return [self.pending.get(key, value) for key, value in zip(keys, stored, strict=True)]

    def get_json(self, key: bytes, default: Any = None) -> Any:
        value = self.get(key)
        return default if value is None else orjson.loads(value)

    def put(self, key: bytes, value: bytes | None) -> None:
        self.pending[key] = value

    def put_json(self, key: bytes, value: Any) -> None:
        self.pending[key] = orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)

    def scan(
        self, prefix: bytes = b"", start: bytes | None = None
    ) -> Iterator[tuple[bytes, bytes]]:
        """The committed entries under a prefix, in key order, from the key `start` on."""
        return self._db.scan(prefix, start, MARKERS_PREFIX)

    def commit(self) -> None:
        """If it fails, the pending writes may be gone."""
        if self.pending:
            self._db.write(self.pending)

    def rollback(self) -> None:
        self.pending = {}

    def compact(self) -> None:
        """Rewrite the files, so that deleted values leave the disk."""
        self._db.compact()

    def close(self) -> None:
        self._db.close()
        if self._temporary:
            self._temporary.cleanup()
