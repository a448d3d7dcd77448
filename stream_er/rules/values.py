"""A cell as a rule sees it: normalised, and hashed to 64 bits. 0 is a blank or a placeholder."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stream_er.errors import InputError
from stream_er.ingest.times import parse_time
from stream_er.records import ITEM
from stream_er.runtime import arrays
from stream_er.runtime.kernels import Array, kernel
from stream_er.words import word_set

_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_ROUNDED = r"^\d[.,]\d+e\+\d+$"  # a long code whose end a spreadsheet has lost
_PLACEHOLDER = "^(" + "|".join(f"{d}{{7,}}" for d in range(1, 10)) + r"|1234567890?|x{3,}|@)?$"
# A country's prefix is optional, so phones are compared by their ends. A rule acts only when sure.
_DIGITS_TO_UNITE, _DIGITS_TO_PART = 10, 7


def value_keys(cells: Sequence[bytes], kind: str, day_first: bool, unites: bool) -> Array:
    """A list is one value, in whatever order."""
    cells = [b" ".join(sorted(cell.split(ITEM))) if ITEM in cell else cell for cell in cells]
    if kind in ("date", "birth-date"):
        cells = [_day(cell, day_first) for cell in cells]
    text = arrays.from_bytes(cells).view(pa.string())
    text = pc.utf8_trim_whitespace(pc.utf8_lower(pc.utf8_normalize(text, "NFKD")))
    rounded = pc.match_substring_regex(text, _ROUNDED)
    if kind == "email":
        bare = _without(text, r"@.*|[^\pL\pN]")
    elif kind == "number":  # its point and its sign count
        bare = text = pc.replace_substring_regex(text, r"\.0*$|(\.\d*[1-9])0+$", r"\1")
    else:
        # 1234.0 went through a column of floats, and spreadsheets lose leading zeros.
        bare = text = pc.utf8_ltrim(_without(text, r"\.0$|[^\pL\pN\p{Mc}]"), "0")
    blank = pc.or_(pc.is_in(bare, _words_for_nothing()), rounded)
    if kind != "number":
        blank = pc.or_(blank, pc.match_substring_regex(bare, _PLACEHOLDER))
    if kind == "phone":
        digits = _without(text, r"(x|ext)\d*$|\D")
        text = pc.utf8_slice_codeunits(digits, -(_DIGITS_TO_UNITE if unites else _DIGITS_TO_PART))
    data, offsets = arrays.layout(text)
    keys = np.zeros(len(cells), np.uint64)
    _hash(np.frombuffer(bytes(data), np.uint8), offsets, keys)
    keys[arrays.to_numpy(blank)] = 0
    return keys


def _without(text: pa.Array, pattern: str) -> pa.Array:
    return pc.replace_substring_regex(text, pattern, "")


@lru_cache(maxsize=1 << 16)
def _day(cell: bytes, day_first: bool) -> bytes:
    with suppress(InputError):
        seconds = parse_time(cell.decode(), day_first)
        return b"" if np.isnan(seconds) else b"day%d" % (seconds // 86400 + 1_000_000)
    return cell


@cache
def _words_for_nothing() -> pa.Array:
    return arrays.from_texts(sorted({"n/a", "-", *word_set("nothing")}))


@kernel
def _hash(data: Array, offsets: Array, keys: Array) -> None:
    for k in range(len(keys)):
        key = _FNV_START
        for i in range(offsets[k], offsets[k + 1]):
            key = (key ^ np.uint64(data[i])) * _FNV_PRIME
        if offsets[k + 1] > offsets[k]:
            keys[k] = key
