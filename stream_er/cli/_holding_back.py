"""`resolve --hold-back`: judgements that the model never sees, and that so can measure it."""

import hashlib
from contextlib import suppress
from typing import TYPE_CHECKING

from stream_er.errors import NotFoundError
from stream_er.inspection.checking import PairCounts, count_pairs
from stream_er.records import Judgement

if TYPE_CHECKING:
    from stream_er.resolver import Resolver


class HeldBack:
    """A pair is held back by its keys alone, so it stays so when the file grows."""

    def __init__(self, judgements: list[Judgement], share: float) -> None:
        self.given = [pair for pair in judgements if pair.same is None or _lot(pair) >= share]
        self._held = [pair for pair in judgements if pair.same is not None and _lot(pair) < share]
        self._before = PairCounts(0, 0, 0, 0)

    def measure_before(self, resolver: "Resolver") -> dict[str, int]:
        """Settles the state first, and returns the counts of what that changed."""
        counts = resolver.settle().counts if self._held else {}
        self._before = self._count(resolver)
        return counts

    def describe(self, resolver: "Resolver") -> str:
        before, after = (
            c.joined_rightly + c.apart_rightly for c in (self._before, self._count(resolver))
        )
        return (
            f"Of {len(self._held):,} judgements held back, the result agreed with {before:,} "
            f"before the others were given, and agrees with {after:,} now."
        )

    def _count(self, resolver: "Resolver") -> PairCounts:
        entities: dict[tuple[str, str], str] = {}
        for key in {key for pair in self._held for key in pair.records}:
            with suppress(NotFoundError):
                entities[key] = resolver.entity_of(*key)
        return count_pairs(self._held, entities)


def _lot(pair: Judgement) -> float:
    digest = hashlib.sha256(repr(sorted(map(str, pair.records))).encode()).digest()
    return int.from_bytes(digest[:4]) / (1 << 32)
