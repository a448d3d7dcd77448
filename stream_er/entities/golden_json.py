"""Golden records as JSON, written straight from the stored rows."""

import numpy as np
import orjson

from stream_er.entities.golden import Survivor
from stream_er.entities.sightings import Sightings
from stream_er.records import ITEM, ROW
from stream_er.runtime.kernels import Array, inner, kernel

_ITEM, _ROW = ITEM[0], ROW[0]
_QUOTE, _BACKSLASH, _COMMA, _OPEN, _CLOSE = b'"\\,[]'
_HEX = np.frombuffer(b"0123456789abcdef", np.uint8)
_LONGEST_ESCAPE = len(r"\u0000")


def golden_json(survivor: Survivor, chosen: Sightings) -> list[bytes]:
    """An object for each entity."""
    names = [orjson.dumps(label) + b":" for label in survivor.labels]
    starts, found = np.cumsum([0, *map(len, names)]), chosen.found
    values = _LONGEST_ESCAPE * (found["end"] - found["start"] + 1)
    room = (np.diff(starts)[found["label"]] + values).sum() + 3 * len(chosen.ends)
    out, text = np.empty(room, np.uint8), np.frombuffer(b"".join(names), np.uint8)
    size = _write_json(chosen, survivor.labelling.itemised, text, starts, out)
    return out[:size].tobytes().split(ROW)[:-1]


@inner
def _put(out: Array, at: int, byte: int) -> int:
    out[at] = byte
    return at + 1


@inner
def _put_strings(out: Array, at: int, data: Array, start: int, end: int) -> int:
    out[at] = _QUOTE
    at += 1
    for i in range(start, end):
        byte = data[i]
        if byte == _ITEM:
            out[at], out[at + 1], out[at + 2] = _QUOTE, _COMMA, _QUOTE
            at += 3
        elif byte in (_QUOTE, _BACKSLASH):
            out[at], out[at + 1] = _BACKSLASH, byte
            at += 2
        elif byte < 32:
            out[at], out[at + 1], out[at + 2], out[at + 3] = _BACKSLASH, ord("u"), _HEX[0], _HEX[0]
            out[at + 4], out[at + 5] = _HEX[byte >> 4], _HEX[byte & 15]
            at += _LONGEST_ESCAPE
        else:
            out[at] = byte
            at += 1
    out[at] = _QUOTE
    return at + 1


@kernel
def _write_json(chosen: Sightings, itemised: Array, names: Array, starts: Array, out: Array) -> int:
    """One object for each entity, with a row's terminator after it."""
    found, at, start = chosen.found, 0, 0
    for end in chosen.ends:
        at = _put(out, at, ord("{"))
        for k in range(start, end):
            one = found[k]
            is_list = itemised[one.label]
            for i in range(one.start, one.end):
                is_list |= chosen.data[i] == _ITEM
            at = _put(out, at, _COMMA) if k > start else at
            if k == start or found[k - 1].label != one.label:
                for i in range(starts[one.label], starts[one.label + 1]):
                    at = _put(out, at, names[i])
                at = _put(out, at, _OPEN) if is_list else at
            at = _put_strings(out, at, chosen.data, one.start, one.end)
            if is_list and (k + 1 == end or found[k + 1].label != one.label):
                at = _put(out, at, _CLOSE)
        at, start = _put(out, _put(out, at, ord("}")), _ROW), end
    return at
