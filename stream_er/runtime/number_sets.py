"""Sets of integers as sorted arrays. Sorting is several times faster than numpy's own hashing."""

import numpy as np

from stream_er.runtime.kernels import Array


def union(*parts: Array) -> Array:
    """Each number once, in order."""
    numbers = np.sort(np.concatenate(parts))
    if len(numbers) < 2:
        return numbers
    keep = np.ones(len(numbers), bool)
    keep[1:] = numbers[1:] != numbers[:-1]
    return numbers[keep]


def without(numbers: Array, others: Array) -> Array:
    numbers, others = union(numbers), np.sort(others)
    return numbers[others.searchsorted(numbers) == others.searchsorted(numbers, "right")]
