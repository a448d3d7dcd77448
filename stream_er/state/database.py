"""One RocksDB folder. Every read is checked, and every failure is named."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from rocksdict import (
    AccessType,
    BlockBasedOptions,
    Cache,
    DBCompressionType,
    Options,
    Rdict,
    WriteBatch,
    WriteOptions,
)

from stream_er.errors import DamagedStateError, StateError
from stream_er.state import commits
from stream_er.state.folders import make_folder

DATABASE_FOLDER = "rocksdb"
_WRITE_BUFFER_BYTES = 8 << 20
_BLOCK_CACHE_BYTES = 4 << 20  # reads are all over the state, so a larger one would seldom hit
_DISK_FULL = tuple(map(os.strerror, (errno.ENOSPC, errno.EDQUOT)))
_FILE_LOST = tuple(map(os.strerror, (errno.ENOENT, errno.EIO)))


class Database:
    """It is read-only until the first write, so reading needs no room and repairs nothing away.

    rocksdict raises nothing narrower than `Exception`.
    """

    def __init__(self, folder: Path, *, durable: bool) -> None:
        self._folder, self._path, self._durable = folder, folder / DATABASE_FOLDER, durable
        self._write_options = WriteOptions()
        self._write_options.sync = durable
        self._write_options.disable_wal = not durable  # type: ignore[method-assign,assignment]
        self._db: Any = None
        self._lock: int | None = None
        try:
            self._take_lock()
            self._open(writable=self._is_new())
        except BaseException:
            self.close()
            raise

    def get(self, keys: Any) -> Any:
        """The value of a key, or the values of a list of keys."""
        try:
            return self._db.get(keys)
        except Exception as error:
            raise self._failure("read", error) from error

    def scan(
        self, prefix: bytes, start: bytes | None = None, end: bytes | None = None
    ) -> Iterator[tuple[bytes, bytes]]:
        cursor = self._db.iter()
        try:
            cursor.seek(start or prefix)
            while cursor.valid():
                key = cursor.key()
                if not key.startswith(prefix) or (end and key >= end):
                    return
                yield key, cursor.value()
                cursor.next()
            cursor.status()  # a damaged block ends a cursor just as the last key does
        except Exception as error:
            raise self._failure("read", error) from error
        finally:
            del cursor  # a traceback would keep it, and with it the database open

    def write(self, entries: dict[bytes, bytes | None]) -> None:
        """All of them or none. In a durable database they are on the disk when it returns.

        `entries` is emptied first, or a batch would be in memory three times over.
        """
        self._allow_writing()
        batch = WriteBatch(raw_mode=True)
        for key, value in chain(entries.items(), commits.marker_writes(self._commit + 1).items()):
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        entries.clear()
        try:
            self._db.write(batch, self._write_options)
        except Exception as error:
            if self._durable:  # or RocksDB would refuse every write, even once there is room
                self._open(writable=False)
            raise self._failure("write to", error) from error
        self._commit += 1
        if self._durable:
            commits.note_commit(self._commit, self._path)

    def compact(self) -> None:
        for _ in self.scan(b""):  # a compaction would pass over a damaged file in silence
            pass
        self._allow_writing()
        try:
            self._db.flush()
            self._db.compact_range(None, None)
            self._db.write(WriteBatch(raw_mode=True))  # raises what the compaction did not
        except Exception as error:
            raise self._failure("write to", error) from error

    def close(self) -> None:
        _close(self._db)
        if self._lock is not None:
            fcntl.flock(self._lock, fcntl.LOCK_UN)  # a forked child may share the descriptor
            os.close(self._lock)
            self._lock = None

    def __del__(self) -> None:
        if self._lock is not None:
            os.close(self._lock)

    def _take_lock(self) -> None:
        """RocksDB takes its own only for writing."""
        try:
            make_folder(self._folder)
            make_folder(self._path, 0o777)
            self._lock = os.open(self._path, os.O_RDONLY)
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            raise self._failure("open", error) from error

    def _is_new(self) -> bool:
        has_data = any(self._path.glob("*.sst")) or commits.noted_commit(self._path)
        return not (has_data or (self._path / "CURRENT").exists())

    def _allow_writing(self) -> None:
        if not self._writable:
            self._open(writable=True)

    def _open(self, *, writable: bool) -> None:
        options = Options(raw_mode=True)
        options.create_if_missing(writable)
        options.set_compression_type(DBCompressionType.lz4())
        options.set_write_buffer_size(_WRITE_BUFFER_BYTES)
        # As much is gathered before a compaction as with RocksDB's own, larger buffer.
        options.set_level_zero_file_num_compaction_trigger(16)
        options.set_level_zero_slowdown_writes_trigger(48)
        options.set_level_zero_stop_writes_trigger(64)
        options.set_compaction_readahead_size(256 << 10)  # of each of those files
        tables = BlockBasedOptions()
        tables.set_bloom_filter(10, False)  # or a read would unpack a block of every new file
        tables.set_block_cache(Cache(_BLOCK_CACHE_BYTES))
        options.set_block_based_table_factory(tables)
        options.set_keep_log_file_num(2)
        access = AccessType.read_write() if writable else AccessType.read_only(False)
        if not writable:
            _close(self._db)
        try:
            opened = Rdict(str(self._path), options, access_type=access)
        except Exception as error:
            raise self._failure("write to" if writable else "open", error) from error
        _close(self._db)
        self._db, self._writable = opened, writable
        markers = [key for key, _ in self.scan(commits.MARKERS_PREFIX)]
        last = commits.last_commit(markers, self._path)
        if last is None:
            raise DamagedStateError(self._folder, "some of the batches written to it are missing")
        self._commit = last

    def _failure(self, action: str, error: Exception) -> StateError:
        cause = str(error).replace(f"{self._path}/", "").strip()
        if any(words in cause for words in _DISK_FULL):
            return StateError(
                f"cannot {action} {self._folder}: the disk is full. Free some space and try "
                "again. The state keeps every batch that was finished."
            )
        if isinstance(error, BlockingIOError) or "LOCK: Resource" in cause or "lock hold" in cause:
            return StateError(
                f"{self._folder} is in use by another process. "
                "Stop that one, or use another folder."
            )
        is_lost = not isinstance(error, OSError) and any(words in cause for words in _FILE_LOST)
        if is_lost or cause.startswith("Corruption"):
            return DamagedStateError(self._folder, cause.rstrip("."))
        return StateError(f"cannot {action} the state in {self._folder}: {cause}")


def _close(db: Any) -> None:
    # Closing flushes, which can fail. Nothing is lost by that, since the log has every commit.
    with suppress(Exception):
        if db is not None:
            db.close()
