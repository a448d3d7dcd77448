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


def among(numbers: Array, others: Array) -> Array:
    """For each number, whether it is one of the others."""
    others = np.sort(others)
    return others.searchsorted(numbers) != others.searchsorted(numbers, "right")


def without(numbers: Array, others: Array) -> Array:
    numbers = union(numbers)
    return numbers[~among(numbers, others)]
