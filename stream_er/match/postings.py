"""The index's lists, at little more than four bytes for each posting.

A record's postings lie together in blocks of eight words. A block's first word has the record's
number and its last place in the block. Any later places are of the record with the next number.
Each other word has the previous posting of the same key. Posting 0 ends every list.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from numba.core import types
from numba.extending import overload

from stream_er.runtime.kernels import Array, Row, inlined, wide

_PLACE_BITS = 3
BLOCK = 1 << _PLACE_BITS
_INLINED: Any = {"_nrt": False, "forceinline": True}


class Posting(NamedTuple):
    record: int
    previous: int


class Postings(NamedTuple):
    """In a kernel, `postings[number]` is a `Posting`."""

    words: Array
    block_mask: int = -BLOCK


@overload(operator.getitem, jit_options=_INLINED)
def _posting(postings: Any, number: Any) -> Callable[[Any, Any], Posting] | None:
    if getattr(postings, "instance_class", None) is not Postings:
        return None

    def read(postings: Any, number: Any) -> Posting:
        words, place = postings.words, types.uint64(number)
        start = place & types.uint64(postings.block_mask)
        is_next = types.int64(place - start) > words[start] & BLOCK - 1
        return Posting((words[start] >> _PLACE_BITS) + is_next, words[place])

    return read


@inlined
def posting_of(record: Row, key: int) -> int:
    """The posting of a record's key of this rank."""
    return wide(record.postings + key + ((record.postings & BLOCK - 1) - 1 + key) // (BLOCK - 1))


@inlined
def lay_out(words: Array, used: int, number: int, record: Row, keys: Array) -> int:
    """Write a record's keys in place of its postings. Returns the words that are then used."""
    start = used & -BLOCK
    if used > start and words[start] >> _PLACE_BITS == number - 1:
        words[start] = number - 1 << _PLACE_BITS | used - 1 - start
    else:
        used = padded(words, used)
    record.postings = used + (used & BLOCK - 1 == 0)
    for i in range(len(keys)):
        if used & BLOCK - 1 == 0:
            words[used], used = number << _PLACE_BITS | BLOCK - 1, used + 1
        words[used], used = keys[i], used + 1
    return used


@inlined
def padded(words: Array, used: int) -> int:
    """Fill the last block with words that hold no key."""
    while used & BLOCK - 1:
        words[used], used = 0, used + 1
    return used


def words_for(keys: int) -> int:
    return -(-keys // (BLOCK - 1)) * BLOCK
