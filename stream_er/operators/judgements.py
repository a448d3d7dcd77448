"""Users' judgements: lasting constraints on pairs of records."""

from collections import defaultdict

import numpy as np

from stream_er.runtime.kernels import Array
from stream_er.state.store import Store

JUDGEMENTS_PREFIX = b"judgements/"
MAX_LINKED = 48  # records in one chain of "same" judgements


class Judgements:
    """Kept by record number, so a judgement outlives an update and ends with a delete."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.verdicts: dict[int, dict[int, bool]] = defaultdict(dict)
        for key, value in store.scan(JUDGEMENTS_PREFIX):
            a, b = divmod(int.from_bytes(key[len(JUDGEMENTS_PREFIX) :], "big"), 1 << 32)
            self.verdicts[a][b] = self.verdicts[b][a] = value == b"same"

    def of(self, a: int, b: int) -> bool | None:
        return self.verdicts.get(a, {}).get(b)

    def partners(self, number: int) -> list[int]:
        return sorted(other for other, same in self.verdicts.get(number, {}).items() if same)

    def linked(self, number: int, skipping: tuple[int, int]) -> set[int]:
        """The records that "same" judgements tie to this one, leaving out one judgement."""
        found, waiting = {number}, [number]
        while waiting:
            one = waiting.pop()
            fresh = [n for n in self.partners(one) if n not in found and {one, n} != {*skipping}]
            found.update(fresh)
            waiting += fresh
        return found

    def contradiction(self, a: int, b: int, same: bool) -> tuple[int, int] | None:
        """The pair whose standing this judgement would contradict. It may replace its own."""
        near = self.linked(a, (a, b))
        if not same:
            return (a, b) if b in near else None
        far = self.linked(b, (a, b))
        apart = ((x, y) for x in sorted(near) for y in sorted(far) if self.of(x, y) is False)
        return next((pair for pair in apart if {*pair} != {a, b}), None)

    def set(self, a: int, b: int, same: bool | None) -> None:
        key = JUDGEMENTS_PREFIX + (min(a, b) << 32 | max(a, b)).to_bytes(8, "big")
        self._store.put(key, None if same is None else b"same" if same else b"different")
        for one, other in ((a, b), (b, a)):
            self.verdicts[one].pop(other, None)
            if same is not None:
                self.verdicts[one][other] = same
            elif not self.verdicts[one]:
                del self.verdicts[one]

    def forget(self, numbers: Array) -> bool:
        """Drop the judgements of deleted records. Returns whether there were any."""
        judged = [n for n in numbers.tolist() if n in self.verdicts] if self.verdicts else []
        for number in judged:
            for other in list(self.verdicts.get(number, ())):
                self.set(number, other, None)
        return bool(judged)

    def table(self) -> tuple[Array, Array]:
        """The sorted pairs, and +1 or -1 for each."""
        rows = sorted(
            (a << 32 | b, 1 if same else -1)
            for a, others in self.verdicts.items()
            for b, same in others.items()
            if a < b
        )
        pairs, verdicts = np.array(rows, np.int64).reshape(-1, 2).T
        return pairs.copy(), verdicts.copy()
