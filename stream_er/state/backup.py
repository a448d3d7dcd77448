"""A state folder as one gzip file of its entries, and back. Deleted values are not in it."""

import gzip
import os
import re
import struct
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import msgspec

from stream_er.errors import DamagedStateError, StateError
from stream_er.state.database import DATABASE_FOLDER
from stream_er.state.folders import make_folder, sync_folder
from stream_er.state.store import FORMAT_KEY, Store

MAGIC = b"stream-er backup 1\n"
_LENGTH = struct.Struct(">Q")
_FRAME_BYTES = 16 << 20
_LARGEST_FRAME_BYTES = 1 << 30  # the last value of a frame takes it past its size
_SUBFOLDER = re.compile(r"[a-z0-9-]*")
# The first and last keys of a resolver's tables. A backup of a damaged state can end early.
_FIRST_KEY, _LAST_KEY = b"catalog", b"work"


class Frame(msgspec.Struct, array_like=True):
    subfolder: str  # a worker with shards has a store for each; "" is the folder itself
    entries: dict[bytes, bytes]


class Contents(NamedTuple):
    """What a copy of one store must agree in."""

    entries: int = 0
    digest: int = 0
    landmarks: frozenset[bytes] = frozenset()

    def plus(self, entries: Mapping[bytes, bytes]) -> "Contents":
        digest = self.digest
        for key, value in entries.items():
            digest = zlib.crc32(value, zlib.crc32(key, digest))
        landmarks = self.landmarks | (entries.keys() & {FORMAT_KEY, _FIRST_KEY, _LAST_KEY})
        return Contents(self.entries + len(entries), digest, landmarks)

    @property
    def ends_early(self) -> bool:
        found = self.landmarks
        return FORMAT_KEY not in found or (_FIRST_KEY in found and _LAST_KEY not in found)


def store_folders(folder: Path) -> list[Path]:
    found = [*folder.glob(DATABASE_FOLDER), *sorted(folder.glob(f"*/{DATABASE_FOLDER}"))]
    stores = [path.parent for path in found]
    stores = [path for path in stores if path == folder or _SUBFOLDER.fullmatch(path.name)]
    if not stores:
        raise StateError(f"{folder} holds no state.")
    return stores


def back_up(folder: Path, file: Path) -> int:
    """Write the backup, and return its number of entries. No other process may have the state."""
    written: dict[str, Contents] = defaultdict(Contents)
    with ExitStack() as stack:
        stores = [stack.enter_context(closing(Store(path))) for path in store_folders(folder)]
        scratch = stack.enter_context(tempfile.TemporaryDirectory(dir=file.parent, prefix="."))
        draft = Path(scratch, "backup")
        with draft.open("wb") as raw:
            os.fchmod(raw.fileno(), 0o600)  # the records may be personal
            with gzip.open(raw, "wb", compresslevel=1) as out:
                out.write(MAGIC)
                for store in stores:
                    subfolder = "" if store.folder == folder else store.folder.name
                    for entries in store_portions(store, _FRAME_BYTES):
                        frame = msgspec.msgpack.encode(Frame(subfolder, entries))
                        out.write(_LENGTH.pack(len(frame)) + frame)
                        written[subfolder] = written[subfolder].plus(entries)
            raw.flush()
            os.fsync(raw.fileno())
        if any(contents.ends_early for contents in written.values()):
            raise DamagedStateError(folder, "some of its tables are missing")
        if _contents_of(draft) != written:
            raise StateError(f"the backup did not read back as written, so {file} is unchanged.")
        draft.replace(file)  # an earlier backup stays until this one is whole
    sync_folder(file.parent)
    return sum(contents.entries for contents in written.values())


def restore(file: Path, folder: Path, *, without: Collection[bytes] = ()) -> int:
    """Fill an empty folder, leaving out the given keys, and return the number of entries."""
    make_folder(folder)
    if any(path.name != "lost+found" for path in folder.iterdir()):
        raise StateError(f"{folder} is not empty. Restore into a new folder.")
    with tempfile.TemporaryDirectory(dir=folder, prefix=".restoring-") as draft:
        written = _fill(Path(draft), _frames(file), without)
        if not written or any(contents.ends_early for contents in written.values()):
            raise StateError(f"{file} is damaged: it holds only part of a state.")
        for subfolder, contents in written.items():
            with closing(Store(Path(draft, subfolder))) as store:
                portions = store_portions(store, _FRAME_BYTES)
                if reduce(Contents.plus, portions, Contents()) != contents:
                    raise StateError(f"the state did not read back as written to {folder}.")
        for path in Path(draft).iterdir():
            path.rename(folder / path.name)
    sync_folder(folder)
    return sum(contents.entries for contents in written.values())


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


def _fill(folder: Path, frames: Iterator[Frame], without: Collection[bytes]) -> dict[str, Contents]:
    written: dict[str, Contents] = defaultdict(Contents)
    stores: dict[str, Store] = {}
    with ExitStack() as stack:
        for frame in frames:
            name = frame.subfolder
            if name not in stores:
                stores[name] = stack.enter_context(closing(Store(folder / name)))
            entries = {key: value for key, value in frame.entries.items() if key not in without}
            written[name] = written[name].plus(entries)
            stores[name].pending.update(entries)
            stores[name].commit()
    return written


def _contents_of(file: Path) -> dict[str, Contents]:
    found: dict[str, Contents] = defaultdict(Contents)
    for frame in _frames(file):
        found[frame.subfolder] = found[frame.subfolder].plus(frame.entries)
    return found


def _frames(file: Path) -> Iterator[Frame]:
    try:
        with gzip.open(file) as source:
            if source.read(len(MAGIC)) != MAGIC:
                raise ValueError("it does not begin as a backup of this version does")
            while length := source.read(_LENGTH.size):
                (size,) = _LENGTH.unpack(length)
                if size > _LARGEST_FRAME_BYTES:  # gzip checks its sum only at the end
                    raise ValueError("a length in it is wrong")
                frame = msgspec.msgpack.decode(source.read(size), type=Frame)
                if not _SUBFOLDER.fullmatch(frame.subfolder):
                    raise ValueError("it names a folder outside the state")
                yield frame
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error, struct.error) as error:
        raise StateError(f"{file} is damaged, or is not a backup: {error}") from None
