"""Sets of records that must stay one entity."""

from collections.abc import Iterable, Sequence

import numpy as np

from stream_er.model.constraints import Constraints

Side = Sequence[int]


class Groups:
    def __init__(self) -> None:
        self._of: dict[int, set[int]] = {}  # the records of a group share one set

    def __contains__(self, number: int) -> bool:
        return number in self._of

    def of(self, number: int) -> set[int]:
        return self._of.get(number) or {number}

    def around(self, numbers: Iterable[int]) -> set[int]:
        """These records and all that are tied to them."""
        return set[int]().union(*_distinct(map(self.of, numbers)))

    def unite(self, numbers: Iterable[int]) -> None:
        groups = [self._of.setdefault(number, {number}) for number in numbers]
        largest = max(groups, key=len, default=set())
        for group in _distinct(groups):
            if group is not largest:
                largest |= group
                self._of.update(dict.fromkeys(group, largest))

    def divide(self, first: Side, others: Sequence[Side]) -> None:
        """Each side becomes a group. The first leaves any that it shares with the others."""
        taken = {id(self._of[n]) for side in others for n in side if n in self._of}
        self.release([n for n in first if id(self._of.get(n)) in taken])
        for side in (first, *others):
            self.unite(side)

    def release(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._of.pop(number, {number}).remove(number)

    def constraints(self, opposed: Iterable[Sequence[Side]]) -> Constraints:
        """In each of `opposed`, the first side must stay apart from the others.

        A group's label is one more than its lowest record number.
        """
        labels = {id(group): min(group) + 1 for group in _distinct(self._of.values())}
        label_of = {number: labels[id(group)] for number, group in self._of.items()}
        apart: set[int] = set()
        for first, *others in opposed:
            ours, theirs = {label_of[n] for n in first}, {label_of[n] for s in others for n in s}
            apart.update(min(a, b) << 32 | max(a, b) for a in ours for b in theirs if a != b)
        groups = np.zeros(max(label_of, default=-1) + 1, np.int32)
        groups[[*label_of]] = [*label_of.values()]
        return Constraints(groups, np.array(sorted(apart), np.int64))


def _distinct(groups: Iterable[set[int]]) -> Iterable[set[int]]:
    return {id(group): group for group in groups}.values()
