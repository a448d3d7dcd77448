"""Tables indexed by record number, stored a page at a time so that a restart loads them in bulk."""

from collections.abc import Iterator
from itertools import islice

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
_PAGES_AT_ONCE = 256
_EMPTY_PAGE = ROW * (ROWS_IN_PAGE - 1)


def _key(prefix: bytes, page: int) -> bytes:
    return prefix + page.to_bytes(4, "big")


def _row_pages(store: Store, pages: list[int]) -> Iterator[list[bytes]]:
    for start in range(0, len(pages), _PAGES_AT_ONCE):
        keys = [_key(ROWS_PREFIX, page) for page in pages[start : start + _PAGES_AT_ONCE]]
        yield from [(page or _EMPTY_PAGE).split(ROW) for page in store.get_many(keys)]


def read_rows(store: Store, numbers: Array) -> list[bytes]:
    """The packed rows of these records; an empty one where a number is not in use."""
    pages, places = np.unique(numbers // ROWS_IN_PAGE, return_inverse=True)
    order = np.argsort(places, kind="stable")
    within = iter((numbers[order] % ROWS_IN_PAGE).tolist())
    # A page at a time, or all the other rows of every page would be in memory at once.
    wanted = zip(_row_pages(store, pages.tolist()), np.bincount(places).tolist(), strict=True)
    rows = [page[place] for page, count in wanted for place in islice(within, count)]
    return [*map(rows.__getitem__, np.argsort(order).tolist())]


def write_rows(
    store: Store, numbers: Array, data: bytes, starts: Array, ends: Array, first_unused: int
) -> None:
    """Each record's row is that span of the data, which is empty to delete it.

    No record from number `first_unused` on is stored yet, so those pages need no reading.
    """
    page_of = numbers // ROWS_IN_PAGE
    # New records have consecutive numbers, so most pages are one slice of the data.
    follows = (numbers[1:] - numbers[:-1] == 1) & (page_of[1:] == page_of[:-1])
    follows &= (starts[1:] == ends[:-1] + 1) & (ends[1:] > starts[1:])
    breaks = np.flatnonzero(~follows)
    firsts, lasts = np.concatenate([[0], breaks + 1]), np.concatenate([breaks, [len(numbers) - 1]])
    runs = numbers[firsts], lasts + 1 - firsts, starts[firsts], ends[lasts]
    in_part = page_of[firsts[runs[1] < ROWS_IN_PAGE]]
    old = union(in_part[in_part * ROWS_IN_PAGE < first_unused]).tolist()
    pages = dict(zip(old, _row_pages(store, old), strict=True))
    for first, count, start, end in zip(*(column.tolist() for column in runs), strict=True):
        page, place = divmod(first, ROWS_IN_PAGE)
        if count == ROWS_IN_PAGE:
            store.put(_key(ROWS_PREFIX, page), data[start:end])
        else:
            rows = pages.setdefault(page, [b""] * ROWS_IN_PAGE)
            rows[place : place + count] = data[start:end].split(ROW)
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
