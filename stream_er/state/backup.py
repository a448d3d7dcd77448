"""A state folder as one gzip file of its entries, and back. Deleted values are not in it."""

import gzip
import os
import re
import struct
import tempfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import msgspec

from stream_er.errors import StateError
from stream_er.state.store import Store

MAGIC = b"stream-er backup 1\n"
_LENGTH = struct.Struct(">Q")
_FRAME_BYTES = 16 << 20
_SUBFOLDER = re.compile(r"[a-z0-9-]*")


class Frame(msgspec.Struct, array_like=True):
    subfolder: str  # a worker with shards has a store for each; "" is the folder itself
    entries: dict[bytes, bytes]


def store_folders(folder: Path) -> list[Path]:
    found = [*folder.glob("rocksdb"), *sorted(folder.glob("*/rocksdb"))]
    stores = [path.parent for path in found]
    stores = [path for path in stores if path == folder or _SUBFOLDER.fullmatch(path.name)]
    if not stores:
        raise StateError(f"{folder} holds no state.")
    return stores


def back_up(folder: Path, file: Path) -> int:
    """Write the backup, and return its number of entries. No other process may have the state."""
    count = 0
    with ExitStack() as stack:
        stores = [stack.enter_context(closing(Store(path))) for path in store_folders(folder)]
        draft = stack.enter_context(tempfile.TemporaryDirectory(dir=file.parent, prefix="."))
        with Path(draft, "backup").open("wb") as raw:
            os.fchmod(raw.fileno(), 0o600)  # the records may be personal
            with gzip.open(raw, "wb", compresslevel=1) as out:
                out.write(MAGIC)
                for store in stores:
                    subfolder = "" if store.folder == folder else store.folder.name
                    for entries in store_portions(store, _FRAME_BYTES):
                        frame = msgspec.msgpack.encode(Frame(subfolder, entries))
                        out.write(_LENGTH.pack(len(frame)) + frame)
                        count += len(entries)
            raw.flush()
            os.fsync(raw.fileno())
        Path(draft, "backup").replace(file)  # an earlier backup stays until this one is whole
    return count


def restore(file: Path, folder: Path, *, without: Collection[bytes] = ()) -> int:
    """Fill an empty folder, leaving out the given keys, and return the number of entries."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if any(path.name != "lost+found" for path in folder.iterdir()):
        raise StateError(f"{folder} is not empty. Restore into a new folder.")
    count = 0
    with tempfile.TemporaryDirectory(dir=folder, prefix=".restoring-") as draft:
        with ExitStack() as stack:
            stores: dict[str, Store] = {}
            for frame in _frames(file):
                if frame.subfolder not in stores:
                    store = Store(Path(draft, frame.subfolder))
                    stores[frame.subfolder] = stack.enter_context(closing(store))
                store = stores[frame.subfolder]
                store.pending.update((k, v) for k, v in frame.entries.items() if k not in without)
                count += len(store.pending)
                store.commit()
        for path in Path(draft).iterdir():
            path.rename(folder / path.name)
    return count


def store_portions(store: Store, size_bytes: int) -> Iterator[dict[bytes, bytes]]:
    """All committed entries, in portions of about this size."""
    entries, size = {}, 0
    for key, value in store.scan():
        entries[key] = value
        size += len(key) + len(value)
        if size > size_bytes:
            yield entries
            entries, size = {}, 0
    yield entries


def _frames(file: Path) -> Iterator[Frame]:
    try:
        with gzip.open(file) as source:
            if source.read(len(MAGIC)) != MAGIC:
                raise ValueError("it does not begin as a backup of this version does")
            while length := source.read(_LENGTH.size):
                frame = msgspec.msgpack.decode(source.read(*_LENGTH.unpack(length)), type=Frame)
                if not _SUBFOLDER.fullmatch(frame.subfolder):
                    raise ValueError("it names a folder outside the state")
                yield frame
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error, struct.error) as error:
        raise StateError(f"{file} is damaged, or is not a backup: {error}") from None
