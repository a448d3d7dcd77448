"""Tables indexed by record number, stored a page at a time so that a restart loads them in bulk."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from stream_er.records import ROW
from stream_er.runtime import arrays
from stream_er.runtime.kernels import Array
from stream_er.runtime.number_sets import union
from stream_er.runtime.threads import Threads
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
_PLACES = np.arange(PLACEMENTS_IN_PAGE)
_PAGES_AT_ONCE, _SCANNED_FROM = 512, 64
_EMPTY_PAGE = ROW * (ROWS_IN_PAGE - 1)


def _key(prefix: bytes, page: int) -> bytes:
    return prefix + page.to_bytes(4, "big")


def _row_pages(store: Store, pages: list[int]) -> list[bytes]:
    """`pages` rise."""
    are_close = len(pages) >= _SCANNED_FROM and pages[-1] - pages[0] < 2 * len(pages)
    found = store.get_many([_key(ROWS_PREFIX, page) for page in pages], by_scan=are_close)
    return [page or _EMPTY_PAGE for page in found]


def read_rows(store: Store, numbers: Array, threads: Threads | None = None) -> pa.Array:
    """Each record's packed row with its terminator, which is all where a number is not in use.

    It is a dictionary array, so the rows are copied into this order only as they are decoded.
    """
    wanted = union(numbers)
    page_of = wanted // ROWS_IN_PAGE
    pages = union(page_of)

    # Some pages at a time, or all the other rows of every page would be in memory at once.
    def rows_in(some: Array) -> pa.Array:
        data = ROW.join([*_row_pages(store, some.tolist()), b""])
        offsets = np.flatnonzero(np.frombuffer(data, np.uint8) == ROW[0]) + 1
        first, end = page_of.searchsorted(some[0]), page_of.searchsorted(some[-1], "right")
        page, place = np.divmod(wanted[first:end], ROWS_IN_PAGE)
        rows = arrays.from_layout(data, np.concatenate([[0], offsets]))
        return rows.take(arrays.from_numpy(some.searchsorted(page) * ROWS_IN_PAGE + place))

    parts = [pages[at : at + _PAGES_AT_ONCE] for at in range(0, len(pages), _PAGES_AT_ONCE)]
    found = threads.each(rows_in, parts) if threads else [*map(rows_in, parts)]
    places = np.zeros(len(numbers), np.int64)
    order = np.argsort(numbers)
    places[order] = wanted.searchsorted(numbers[order])  # which is far quicker in order
    rows = pa.concat_arrays(found or [arrays.from_layout(b"", np.zeros(1, np.int64))])
    return pa.DictionaryArray.from_arrays(arrays.from_numpy(places), rows, safe=False)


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
    pages = {n: page.split(ROW) for n, page in zip(old, _row_pages(store, old), strict=True)}
    for first, count, start, end in zip(*(column.tolist() for column in runs), strict=True):
        page, place = divmod(first, ROWS_IN_PAGE)
        if count == ROWS_IN_PAGE:
            store.put(_key(ROWS_PREFIX, page), data[start:end])
        else:
            rows = pages.setdefault(page, [b""] * ROWS_IN_PAGE)
            rows[place : place + count] = data[start:end].split(ROW)
    for page, content in pages.items():
        store.put(_key(ROWS_PREFIX, page), ROW.join(content) if any(content) else None)


def placement_pages(numbers: Array) -> Iterator[Array]:
    """Every record number in the pages that hold these, some pages at a time."""
    firsts = union(numbers // PLACEMENTS_IN_PAGE) * PLACEMENTS_IN_PAGE
    for at in range(0, len(firsts), _PAGES_AT_ONCE):
        yield (firsts[at : at + _PAGES_AT_ONCE, None] + _PLACES).ravel()


def write_placements(store: Store, numbers: Array, placements: Array) -> None:
    """`numbers` come from `placement_pages`."""
    data, size = placements.tobytes(), PLACEMENTS_IN_PAGE * PLACEMENT.itemsize
    for k, page in enumerate((numbers[::PLACEMENTS_IN_PAGE] // PLACEMENTS_IN_PAGE).tolist()):
        store.put(_key(PLACEMENTS_PREFIX, page), data[k * size : (k + 1) * size])


def read_placements(store: Store) -> Array:
    pages = {int.from_bytes(key[-4:], "big"): page for key, page in store.scan(PLACEMENTS_PREFIX)}
    empty = bytes(PLACEMENTS_IN_PAGE * PLACEMENT.itemsize)
    data = b"".join([pages.get(page, empty) for page in range(max(pages, default=-1) + 1)])
    return np.frombuffer(data, PLACEMENT)
