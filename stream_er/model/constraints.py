"""What has been decided about records, as the score sees it: a label on each, not a list of pairs.

Records with one label are one entity. Some pairs of labels are never one entity.
"""

from typing import NamedTuple

import numpy as np

from stream_er.runtime.kernels import Array, inlined, wide


class Constraints(NamedTuple):
    groups: Array  # for each record number, up to the highest that has one, its label or 0
    apart: Array  # sorted pairs of labels, the lower in the high half
    values: Array = np.zeros((0, 0), np.uint64)  # record, rule: a hash of its value, or 0
    uniting: int = 0  # so many rules, from the first, join equal values. The rest part others


NO_CONSTRAINTS = Constraints(np.zeros(0, np.int32), np.zeros(0, np.int64))


@inlined
def ruled(constraints: Constraints, a: int, b: int) -> int:
    """-1 if a rule parts the two records, or else 1 if one joins them, and else 0."""
    values, verdict = constraints.values, 0
    for rule in range(values.shape[1] if max(a, b) < len(values) else 0):
        unites = rule < constraints.uniting
        if values[a, rule] and values[b, rule] and (values[a, rule] == values[b, rule]) == unites:
            verdict = 1 if unites else -1
    return verdict


@inlined
def force(constraints: Constraints, a: int, b: int) -> int:
    """1 if the two records must be one entity, -1 if they must not, and else 0."""
    groups, apart = constraints.groups, constraints.apart
    if max(a, b) >= len(groups) or groups[a] == 0 or groups[b] == 0:
        return 0
    one, other = wide(groups[a]), wide(groups[b])
    if one == other:
        return 1
    key, low, high = min(one, other) << 32 | max(one, other), 0, len(apart)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if apart[middle] < key else (low, middle)
    return -1 if low < len(apart) and apart[low] == key else 0
