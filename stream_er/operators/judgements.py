"""What users have decided: a log of rulings, and the constraints that follow from it.

The constraints are the log played from its start, so a later ruling overrules an earlier one, and
taking it away brings the earlier one back. Records are kept by number, so a ruling outlives an
update, and loses a record that is deleted.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import msgspec
import numpy as np

from stream_er.model.constraints import Constraints
from stream_er.operators.groups import Groups
from stream_er.records import PAIR_ID
from stream_er.runtime.kernels import Array
from stream_er.state.store import Store

RULINGS_PREFIX = b"decisions/"
_UNDATED_PREFIX = b"judgements/"  # format 1 has its judgements of pairs here

Action = Literal["same", "different", "join", "split", "apart"]


class Former(msgspec.Struct):
    """An entity as it was before a ruling, less the records that have changed since."""

    id: int
    records: dict[int, tuple[float, int]]  # each one's confidence and flags


class Ruling(msgspec.Struct):
    """Each side is held together. The sides are one entity, or the first is none of the others.

    A side begins with the record by which the user named it.
    """

    id: str
    action: Action
    sides: list[list[int]]
    before: list[Former] = []
    time: float | None = None
    serial: int = 0

    @property
    def unites(self) -> bool:
        return self.action in ("same", "join")

    @property
    def held(self) -> list[int]:
        return [number for side in self.sides for number in side]

    @property
    def records(self) -> set[int]:
        return {*self.held}.union(*(former.records for former in self.before))

    @property
    def vouched(self) -> list[int]:
        """The records that the user said are one entity. The other sides only came along."""
        return self.held if self.unites else self.sides[0] if self.action == "split" else []

    def pairs(self) -> Iterator[tuple[int, int]]:
        """A record of the first side with one of each other side."""
        first, *others = self.sides
        return ((first[0], other[0]) for other in others if first and other)

    def play(self, groups: Groups) -> None:
        if self.unites:
            groups.unite(self.held)
        else:
            groups.divide(self.sides[0], self.sides[1:])

    def drop(self, numbers: set[int]) -> None:
        self.sides = [[n for n in side if n not in numbers] for side in self.sides]
        self.forget_places(numbers)

    def forget_places(self, numbers: set[int]) -> bool:
        known = [(former, n) for former in self.before for n in numbers & former.records.keys()]
        for former, number in known:
            del former.records[number]
        return bool(known)


class Judgements:
    def __init__(self, store: Store, shard: int) -> None:
        self._store, self._shard = store, shard
        self.rulings: dict[str, Ruling] = {}  # oldest first
        self.groups = Groups()
        self._naming: dict[int, set[str]] = defaultdict(set)  # a record's rulings
        self._constraints: Constraints | None = None
        stored = [msgspec.msgpack.decode(v, type=Ruling) for _, v in store.scan(RULINGS_PREFIX)]
        for key, value in store.scan(_UNDATED_PREFIX):
            a, b = divmod(int.from_bytes(key[len(_UNDATED_PREFIX) :], "big"), 1 << 32)
            stored.append(self._pair_ruling(a, b, value == b"same"))
        for ruling in _in_order(stored):
            self._enter(ruling)

    # Reading.

    def pair_id(self, a: int, b: int) -> str:
        return f"{PAIR_ID}{self._shard}-{min(a, b)}-{max(a, b)}"

    def _pair_ruling(self, a: int, b: int, same: bool) -> Ruling:
        return Ruling(self.pair_id(a, b), "same" if same else "different", [[a], [b]])

    def of_pair(self, a: int, b: int) -> bool | None:
        """The judgement of this very pair."""
        ruling = self.rulings.get(self.pair_id(a, b))
        return None if ruling is None else ruling.unites

    def of(self, a: int, b: int) -> bool | None:
        """Whether the two must be one entity, must not, or are free."""
        if a == b or a not in self.groups or b not in self.groups:
            return None
        if b in self.groups.of(a):
            return True
        one, other = sorted(self.constraints.groups[[a, b]].tolist())
        return False if (one << 32 | other) in self.constraints.apart else None

    def about(self, numbers: Iterable[int]) -> list[Ruling]:
        """The rulings that name any of these records, oldest first."""
        ids = set[str]().union(*(self._naming.get(number, ()) for number in numbers))
        return _in_order(self.rulings[one] for one in ids if one in self.rulings)

    def connected(self, numbers: Iterable[int]) -> list[Ruling]:
        """The rulings about these records, and about all that those tie them to, and so on."""
        found: dict[str, Ruling] = {}
        fresh, seen = {*numbers}, set[int]()
        while fresh:
            seen |= fresh
            rulings = [ruling for ruling in self.about(fresh) if ruling.id not in found]
            found.update((ruling.id, ruling) for ruling in rulings)
            fresh = {n for r in rulings if r.action != "different" for n in r.held} - seen
        return _in_order(found.values())

    def tied_to(self, number: int, other: int) -> set[int]:
        """A record's group, were it not for any judgement of this record and the other."""
        if not self.of_pair(number, other):
            return self.groups.of(number)
        groups, own = Groups(), self.pair_id(number, other)
        for ruling in self.connected([number]):
            if ruling.id != own:
                ruling.play(groups)
        return groups.of(number)

    def against_uniting(self, parts: Sequence[Iterable[int]]) -> list[Ruling]:
        """The rulings that keep two of these sets of records apart."""
        part = {number: k for k, numbers in enumerate(parts) for number in numbers}

        def separates(ruling: Ruling) -> bool:
            first, *others = ({part[n] for n in side if n in part} for side in ruling.sides)
            return any(first and other and len(first | other) > 1 for other in others)

        return [ruling for ruling in self.about(part) if not ruling.unites and separates(ruling)]

    def against_dividing(self, one: set[int], other: set[int]) -> list[Ruling]:
        """The rulings in which a user said that some records of both sets are one entity."""
        return [
            ruling
            for ruling in self.about(one if len(one) < len(other) else other)
            if not (one.isdisjoint(ruling.vouched) or other.isdisjoint(ruling.vouched))
        ]

    @property
    def constraints(self) -> Constraints:
        """The same object until a ruling changes."""
        if self._constraints is None:
            opposed = (ruling.sides for ruling in self.rulings.values() if not ruling.unites)
            self._constraints = self.groups.constraints(opposed)
        return self._constraints

    def lessons(self, most: int) -> tuple[Array, Array, Array]:
        """The latest pairs that users have named, and whether each is one entity."""
        rows = [
            (a, b, ruling.unites)
            for ruling in [*self.rulings.values()][-most:]
            for a, b in ruling.pairs()
            if (b in self.groups.of(a)) == ruling.unites
        ]
        a, b, same = np.array(rows, np.int64).reshape(-1, 3).T
        return a, b, same > 0

    # Changing.

    def add(self, ruling: Ruling) -> None:
        ruling.time = time.time()
        ruling.serial = next((r.serial for r in reversed(self.rulings.values())), 0) + 1
        self._enter(ruling)
        self._write(ruling)

    def set_pair(self, a: int, b: int, same: bool | None) -> bool:
        """Replace or withdraw the judgement of a pair. Returns whether that changed anything."""
        if same == self.of_pair(a, b):
            return False
        if earlier := self.rulings.get(self.pair_id(a, b)):
            self.amend([], [earlier])
        if same is not None:
            self.add(self._pair_ruling(a, b, same))
        return True

    def amend(self, rulings: Sequence[Ruling], removed: Sequence[Ruling] = ()) -> None:
        """Take in that some rulings have lost records, and that others are gone."""
        for ruling in removed:
            self._erase(ruling)
        for ruling in rulings:
            self._write(ruling)
        loose = self.groups.around(n for ruling in (*rulings, *removed) for n in ruling.held)
        again = self.connected(loose)
        loose.update(n for ruling in again if ruling.action != "different" for n in ruling.held)
        self.groups.release(loose)
        for ruling in again:
            if loose.issuperset(ruling.held):
                ruling.play(self.groups)
            else:  # it opposes a record here to one whose group stays as it is
                for number in ruling.held:
                    self.groups.unite([number])
        self._constraints = None

    def follow(self, edited: Array, removed: Array) -> bool:
        """Keep up with the records. Returns whether the constraints have changed."""
        if not self.rulings:
            return False
        changed, gone = ({*numbers.tolist()} & self._naming.keys() for numbers in (edited, removed))
        for ruling in self.about(changed):
            if ruling.forget_places(changed):  # an undo will leave them to the score
                self._write(ruling)
        shrunk = self.about(gone)
        self.groups.release(gone)
        for ruling in shrunk:
            ruling.drop(gone)
        for number in gone:
            del self._naming[number]
        if gone:
            self.amend(
                [ruling for ruling in shrunk if len(ruling.held) > 1],
                [ruling for ruling in shrunk if len(ruling.held) < 2],
            )
        return bool(gone)

    def _enter(self, ruling: Ruling) -> None:
        self.rulings[ruling.id] = ruling
        for number in ruling.records:
            self._naming[number].add(ruling.id)
        ruling.play(self.groups)
        self._constraints = None

    def _write(self, ruling: Ruling) -> None:
        self._store.put(RULINGS_PREFIX + ruling.id.encode(), msgspec.msgpack.encode(ruling))

    def _erase(self, ruling: Ruling) -> None:
        del self.rulings[ruling.id]
        self._store.put(RULINGS_PREFIX + ruling.id.encode(), None)
        if ruling.time is None:
            a, b = map(int, ruling.id.split("-")[-2:])
            self._store.put(_UNDATED_PREFIX + (a << 32 | b).to_bytes(8, "big"), None)


def _in_order(rulings: Iterable[Ruling]) -> list[Ruling]:
    return sorted(rulings, key=lambda ruling: (ruling.serial, ruling.id))
