"""Between Python, numpy and Arrow.

`pyarrow.array`, `pyarrow.scalar` and `to_numpy` import pandas wherever it is installed, which
takes as long as resolving a small file. These go through buffers and do not.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def from_bytes(values: Sequence[bytes]) -> pa.Array:
    offsets = np.zeros(len(values) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, values), np.int64, len(values)), out=offsets[1:])
    return from_layout(b"".join(values), offsets).cast(pa.binary())


def from_layout(data: Any, offsets: NDArray[Any]) -> pa.Array:
    """Values that lie end to end, as a large binary array."""
    buffers = [None, pa.py_buffer(offsets.astype(np.int64, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def from_texts(values: Sequence[str]) -> pa.Array:
    return from_bytes([value.encode() for value in values]).view(pa.string())


def from_numpy(values: NDArray[Any]) -> pa.Array:
    if values.dtype == bool:
        kind, data = pa.bool_(), np.packbits(values, bitorder="little")
    else:
        kind, data = pa.from_numpy_dtype(values.dtype), np.ascontiguousarray(values)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(data)])


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """Numbers or booleans, with no nulls."""
    if array.type == pa.bool_():
        return np.from_dlpack(array.cast(pa.uint8())).view(bool)
    return np.from_dlpack(array)


@lru_cache(maxsize=256, typed=True)
def constant(value: str | bytes) -> pa.Scalar:
    return from_texts([value])[0] if isinstance(value, str) else from_bytes([value])[0]


def layout(array: pa.Array) -> tuple[memoryview, NDArray[Any]]:
    """All the values of a text or binary array end to end, and where each begins and ends."""
    _, starts, data = array.buffers()
    kind = np.int64 if array.type == pa.large_binary() else np.int32
    offsets = np.frombuffer(starts, kind)[array.offset : array.offset + len(array) + 1]
    return memoryview(data or b"")[offsets[0] : offsets[-1]], offsets - offsets[0]


def lengths(array: pa.Array) -> NDArray[np.int32]:
    return np.diff(layout(array)[1])
