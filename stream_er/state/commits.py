"""Proof that a database still holds every commit.

RocksDB checks each block that it reads. But it takes a damaged log or manifest for one that a
crash cut short, and opens without what followed. So commits are numbered:

- Each one replaces the marker key of the one before. If some in the middle are lost, an old
  marker is left over.
- The latest number is also kept in a file beside the database. If the last ones are lost, that
  file is ahead of the marker.
"""

import os
import struct
import zlib
from contextlib import suppress
from pathlib import Path

MARKERS_PREFIX = b"\xffcommit/"  # after every table's keys
_COUNT_FILE = "COMMITS"
_COUNT = struct.Struct(">QI")  # a number and its checksum


def marker_writes(number: int) -> dict[bytes, bytes | None]:
    """The marker of commit 1 stays, so that its loss shows too."""
    return {_marker(number): b""} | ({_marker(number - 1): None} if number > 2 else {})


def last_commit(markers: list[bytes], database: Path) -> int | None:
    """The number of the latest commit, or None if any is lost."""
    numbers = [int.from_bytes(key[len(MARKERS_PREFIX) :], "big") for key in markers]
    last = max(numbers, default=0)
    is_whole = numbers == sorted({1, last} if last else ()) and last >= noted_commit(database)
    return last if is_whole else None


def note_commit(number: int, database: Path) -> None:
    """Call once the commit is on the disk. The file may fall behind, and is never ahead."""
    with suppress(OSError):
        descriptor = os.open(database / _COUNT_FILE, os.O_WRONLY | os.O_CREAT, 0o644)
        try:
            os.write(descriptor, _COUNT.pack(number, zlib.crc32(_marker(number))))
        finally:
            os.close(descriptor)


def noted_commit(database: Path) -> int:
    """0 if the file is missing or is itself damaged."""
    try:
        number, checksum = _COUNT.unpack((database / _COUNT_FILE).read_bytes())
    except (OSError, struct.error):
        return 0
    return number if checksum == zlib.crc32(_marker(number)) else 0


def _marker(number: int) -> bytes:
    return MARKERS_PREFIX + number.to_bytes(8, "big")
