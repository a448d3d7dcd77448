"""The index's lists, at little more than four bytes for each posting.

A record's postings lie together in blocks of eight words. A block begins with the record's number,
and each other word has the previous posting of the same key. Posting 0 ends every list.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from numba.core import types
from numba.extending import overload

from stream_er.runtime.kernels import Array, inlined

BLOCK = 8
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
        return Posting(words[place & types.uint64(postings.block_mask)], words[place])

    return read


@inlined
def place_of(key: int) -> int:
    """How far the posting of a record's key of this rank is from the record's first word."""
    return key + key // (BLOCK - 1) + 1


def words_for(keys: int) -> int:
    return -(-keys // (BLOCK - 1)) * BLOCK
