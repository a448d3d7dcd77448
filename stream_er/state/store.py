"""The RocksDB that holds every table. Writes wait in memory and commit as one atomic batch."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
from rocksdict import DBCompressionType, Options, Rdict, WriteBatch, WriteOptions

from stream_er.errors import StateError

FORMAT_VERSION = 1
FORMAT_KEY = b"format"


class Store:
    """Keys begin with their table's name, as in `records/`. Reads see the pending writes."""

    def __init__(self, folder: str | Path | None = None) -> None:
        """Open or create the state in `folder`; with None, a temporary one."""
        self._temporary = None if folder else tempfile.TemporaryDirectory(prefix="stream-er-")
        self.folder = Path(self._temporary.name if self._temporary else str(folder))
        self.pending: dict[bytes, bytes | None] = {}  # None deletes the key
        self._write_options = WriteOptions()
        self._write_options.disable_wal = not folder  # type: ignore[method-assign,assignment]
        self._db = _open(self.folder)
        version = self.get_json(FORMAT_KEY)
        if version is None:
            self.put_json(FORMAT_KEY, FORMAT_VERSION)
            self.commit()
        elif version != FORMAT_VERSION:
            self.close()
            raise StateError(
                f"{self.folder} holds a state of format {version}, and this stream-er reads "
                f"format {FORMAT_VERSION}. Use the stream-er that wrote it, or another folder."
            )

    def get(self, key: bytes) -> bytes | None:
        return self.pending[key] if key in self.pending else self._db.get(key)

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        stored: Any = self._db.get(keys) if keys else []  # type: ignore[arg-type]
        return [self.pending.get(key, value) for key, value in zip(keys, stored, strict=True)]

    def get_json(self, key: bytes, default: Any = None) -> Any:
        value = self.get(key)
        return default if value is None else orjson.loads(value)

    def put(self, key: bytes, value: bytes | None) -> None:
        self.pending[key] = value

    def put_json(self, key: bytes, value: Any) -> None:
        self.pending[key] = orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)

    def scan(self, prefix: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """The committed entries under a prefix, in key order."""
        items: Any = self._db.items(from_key=prefix)
        for key, value in items:
            if not key.startswith(prefix):
                return
            yield key, value

    def commit(self) -> None:
        batch = WriteBatch(raw_mode=True)
        for key, value in self.pending.items():
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        try:
            self._db.write(batch, self._write_options)
        except Exception as error:  # rocksdict raises nothing narrower
            raise StateError(f"cannot write to {self.folder}: {error}") from error
        self.pending = {}

    def rollback(self) -> None:
        self.pending = {}

    def compact(self) -> None:
        """Rewrite the files, so that deleted values leave the disk."""
        self._db.flush()
        self._db.compact_range(None, None)

    def close(self) -> None:
        self._db.close()
        if self._temporary:
            self._temporary.cleanup()


def _open(folder: Path) -> Rdict:
    options = Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_compression_type(DBCompressionType.lz4())
    options.set_keep_log_file_num(2)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # the records may be personal
        return Rdict(str(folder / "rocksdb"), options)
    except Exception as error:  # rocksdict raises nothing narrower
        if "LOCK" in str(error):
            raise StateError(
                f"{folder} is in use by another process. Stop that one, or use another folder."
            ) from error
        raise StateError(f"cannot open the state in {folder}: {error}") from error
