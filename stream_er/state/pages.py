"""Tables indexed by record number, stored a page at a time so that a restart loads them in bulk."""

from collections.abc import Iterator

import numpy as np

from stream_er.records import ROW
from stream_er.runtime.kernels import Array
from stream_er.runtime.number_sets import union
from stream_er.state.store import Store

ROWS_PREFIX = b"records/"
ROWS_IN_PAGE = 16

PLACEMENTS_PREFIX = b"placements/"
PLACEMENTS_IN_PAGE = 32
PLACEMENT = np.dtype(
    [
        ("entity", "<i8"),  # 0 for a record number that is not in use
        ("time", "<f8"),
        ("version", "<u4"),  # an entity's version is the highest among its records
        ("under", "<i4"),
        ("confidence", "<f4"),
        ("source", "<u2"),
        ("flags", "<u2"),
    ]
)
_EMPTY_PAGE = ROW * (ROWS_IN_PAGE - 1)


def _key(prefix: bytes, page: int) -> bytes:
    return prefix + page.to_bytes(4, "big")


def _row_pages(store: Store, pages: list[int]) -> Iterator[list[bytes]]:
    stored = store.get_many([_key(ROWS_PREFIX, page) for page in pages])
    return ((page or _EMPTY_PAGE).split(ROW) for page in stored)


def read_rows(store: Store, numbers: Array) -> list[bytes]:
    """The packed rows of these records; an empty one where a number is not in use."""
    pages, places = np.unique(numbers // ROWS_IN_PAGE, return_inverse=True)
    rows = [row for page in _row_pages(store, pages.tolist()) for row in page]
    return [rows[place] for place in (places * ROWS_IN_PAGE + numbers % ROWS_IN_PAGE).tolist()]


def write_rows(store: Store, numbers: Array, rows: list[bytes], first_unused: int) -> None:
    """No record from number `first_unused` on is stored yet, so those pages need no reading."""
    page_of = numbers // ROWS_IN_PAGE
    old = union(page_of[page_of * ROWS_IN_PAGE < first_unused]).tolist()
    pages = dict(zip(old, _row_pages(store, old), strict=True))
    # New records have consecutive numbers, so most pages are filled by one slice.
    breaks = np.flatnonzero((numbers[1:] - numbers[:-1] != 1) | (page_of[1:] != page_of[:-1])) + 1
    starts = [0, *breaks.tolist()]
    for start, end, first in zip(
        starts, [*starts[1:], len(rows)], numbers[starts].tolist(), strict=True
    ):
        page, place = divmod(first, ROWS_IN_PAGE)
        if page not in pages:
            pages[page] = [b""] * ROWS_IN_PAGE
        pages[page][place : place + end - start] = rows[start:end]
    for page, content in pages.items():
        store.put(_key(ROWS_PREFIX, page), ROW.join(content) if any(content) else None)


def placement_pages(numbers: Array) -> Array:
    """Every record number in the pages that hold these."""
    firsts = union(numbers // PLACEMENTS_IN_PAGE) * PLACEMENTS_IN_PAGE
    return (firsts[:, None] + np.arange(PLACEMENTS_IN_PAGE)).ravel()


def write_placements(store: Store, numbers: Array, placements: Array) -> None:
    """`numbers` is a result of `placement_pages`."""
    data, size = placements.tobytes(), PLACEMENTS_IN_PAGE * PLACEMENT.itemsize
    for k, page in enumerate((numbers[::PLACEMENTS_IN_PAGE] // PLACEMENTS_IN_PAGE).tolist()):
        store.put(_key(PLACEMENTS_PREFIX, page), data[k * size : (k + 1) * size])


def read_placements(store: Store) -> Array:
    pages = {int.from_bytes(key[-4:], "big"): page for key, page in store.scan(PLACEMENTS_PREFIX)}
    empty = bytes(PLACEMENTS_IN_PAGE * PLACEMENT.itemsize)
    data = b"".join([pages.get(page, empty) for page in range(max(pages, default=-1) + 1)])
    return np.frombuffer(data, PLACEMENT)
