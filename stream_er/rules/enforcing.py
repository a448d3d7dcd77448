"""Making a clustering obey the rules.

The score steers the sampler toward them, but the sampler meets only a record's candidates. This
runs before anything is published. Clusters that share a value are merged in bulk, and where that
or an existing cluster would break something, the records are sorted out one at a time.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from stream_er.model.constraints import Constraints
from stream_er.rules.table import RuleTable
from stream_er.runtime.kernels import Array, kernel, wide
from stream_er.runtime.number_sets import union
from stream_er.sampler.clusters import (
    ANNOUNCE,
    LOG_LENGTH,
    UNDECIDED,
    Clustering,
    members,
    move,
)
from stream_er.sampler.compression import NODES_KEPT
from stream_er.sampler.regroup import NEW_CLUSTER, gather, note_all

_MOST_ROUNDS = 50


@dataclass
class _Pile:
    """Records that are to be one entity, with all that could keep them from others."""

    numbers: list[int]
    values: dict[int, set[int]]  # by rule of `different`
    exclusive: set[int]  # duplicate-free sources
    labels: set[int]  # of judgements

    @property
    def is_free(self) -> bool:
        return not (self.values or self.exclusive or self.labels)


@dataclass
class Enforcer:
    state: Clustering
    table: RuleTable
    judged: Constraints
    exclusive_source: Callable[[Array], Array]  # each record's source if duplicate-free, else -1
    odds: Callable[[Array, Array], Array]

    def enforce(self) -> None:
        nodes = self.state.nodes
        numbers = union(
            self.state.log[: self.state.counters[LOG_LENGTH]], self.table.take_unchecked()
        )
        # What a record has left may now be free to join others.
        slots = np.concatenate([nodes["cluster"][numbers], nodes["published"][numbers]])
        for _ in range(_MOST_ROUNDS):
            slots = union(slots[slots >= 0])
            if not len(slots := slots[self.state.clusters["size"][slots] > 0]):
                return
            slots = nodes["cluster"][self._round(slots)]

    def _round(self, slots: Array) -> Array:
        """Returns the records of clusters that were taken apart, which need another look."""
        cluster_of = self.state.nodes["cluster"]
        one, other = self._strays(members(self.state, slots))
        slots = union(slots, cluster_of[one], cluster_of[other])
        roots = _components(len(slots), *(slots.searchsorted(cluster_of[n]) for n in (one, other)))
        numbers = members(self.state, slots)
        groups = np.repeat(roots, self.state.clusters["size"][slots])
        troubled = np.zeros(len(slots), bool)
        troubled[self._in_trouble(numbers, groups)] = True
        merged = ~troubled[groups] & (np.bincount(roots)[groups] > 1)
        self._merge(numbers[merged], groups[merged], slots)
        parts = _by_group(numbers[troubled[groups]], groups[troubled[groups]])
        again = [part for part in parts if self._sort_out(part)]
        self._vouch(union(*(n[cluster_of[one] == cluster_of[other]] for n in (one, other))))
        return np.concatenate([numbers[:0], *again])

    def _strays(self, numbers: Array) -> tuple[Array, Array]:
        """Pairs that share a value of these records under `same`, and not a cluster."""
        cluster_of, pairs = self.state.nodes["cluster"], [np.zeros((2, 0), np.int32)]
        for place in range(self.table.uniting):
            keys = union(self.table.values[numbers, place])
            which, holders = self.table.rules[place].holders_of(keys[keys != 0])
            firsts = holders[which.searchsorted(which)]
            pairs.append(np.stack([firsts, holders])[:, cluster_of[firsts] != cluster_of[holders]])
        one, other = np.concatenate(pairs, axis=1)
        return one, other

    def _in_trouble(self, numbers: Array, groups: Array) -> Array:
        """The groups that may not be one entity as they are."""
        found = []
        for values in (*self.table.values[numbers, self.table.uniting :].T, self._labels(numbers)):
            held, values = groups[values != 0], values[values != 0]
            any_value = np.zeros(groups.max() + 1, values.dtype)
            any_value[held] = values
            found.append(held[any_value[held] != values])
        sources = self.exclusive_source(numbers)
        places = np.sort((groups << 32 | sources)[sources >= 0])
        return np.concatenate([*found, places[1:][places[1:] == places[:-1]] >> 32])

    def _labels(self, numbers: Array) -> Array:
        labels, known = np.zeros(len(numbers), np.int64), numbers < len(self.judged.groups)
        labels[known] = self.judged.groups[numbers[known]]
        return labels

    def _merge(self, numbers: Array, groups: Array, slots: Array) -> None:
        small = np.bincount(groups)[groups] <= NODES_KEPT
        moving = small & (self.state.nodes["under"][numbers] == numbers)
        _move_each(self.state, numbers[moving], slots[groups[moving]].astype(np.int32))
        for part in _by_group(numbers[~small], groups[~small]):
            self._gather([part.tolist()])

    def _vouch(self, numbers: Array) -> None:
        self.state.nodes["flags"][numbers] &= ~UNDECIDED
        self.state.nodes["confidence"][numbers] = 1
        note_all(self.state, numbers, ANNOUNCE)

    def _sort_out(self, numbers: Array) -> bool:
        """Join by judgements, then by rules, then as the score had it. Says whether any moved."""
        uniting, listed = self.table.uniting, numbers.tolist()
        values, slots = self.table.values[numbers], self.state.nodes["cluster"][numbers].tolist()
        labels = self._labels(numbers).tolist()
        columns = values[:, uniting:].tolist(), self.exclusive_source(numbers).tolist(), labels
        piles = {
            number: _Pile(
                [number], {k: {v} for k, v in enumerate(own) if v}, {source} - {-1}, {label} - {0}
            )
            for number, own, source, label in zip(listed, *columns, strict=True)
        }
        # A judgement holds records together only in one realm, where they share a cluster already.
        for group in _alike(
            listed, (label and (label, s) for label, s in zip(labels, slots, strict=True))
        ):
            for number in group[1:]:
                _unite(piles, group[0], number)
        ties = values[:, :uniting].T.tolist()
        # Ties that hold already come first, so that a collision is not decided anew each time.
        kept = [[key and (key, s) for key, s in zip(keys, slots, strict=True)] for keys in ties]
        for keys in (*kept, *ties):
            for group in _alike(listed, keys):
                self._join_where_possible(piles, group)
        for group in _alike(listed, (slot + 1 for slot in slots)):
            self._join_where_possible(piles, sorted(group, key=lambda n: piles[n].is_free))
        return self._gather([*{id(pile): pile.numbers for pile in piles.values()}.values()])

    def _join_where_possible(self, piles: dict[int, _Pile], numbers: list[int]) -> None:
        """Each joins the likeliest of the earlier ones that it may."""
        heads: list[int] = []
        for number in numbers:
            if any(piles[head] is piles[number] for head in heads):
                continue
            possible = [head for head in heads if self._may_join(piles[head], piles[number])]
            if len(possible) > 1:
                odds = self.odds(np.array(possible), np.full(len(possible), number))
                possible = [possible[odds.argmax()]]
            if possible:
                _unite(piles, possible[0], number)
            else:
                heads.append(number)

    def _may_join(self, one: _Pile, other: _Pile) -> bool:
        for rule in one.values.keys() & other.values.keys():
            ours, theirs = one.values[rule], other.values[rule]
            if not (ours <= theirs or theirs <= ours):  # only a judgement gives a pile two values
                return False
        pairs = (min(a, b) << 32 | max(a, b) for a in one.labels for b in other.labels)
        return not (one.exclusive & other.exclusive or any(p in self.judged.apart for p in pairs))

    def _gather(self, piles: list[list[int]]) -> bool:
        cluster_of, taken, moved = self.state.nodes["cluster"], set[int](), False
        for pile in sorted(piles, key=len, reverse=True):
            counts = Counter(cluster_of[pile].tolist())
            slot = next(
                (slot for slot, _ in counts.most_common() if slot not in taken), NEW_CLUSTER
            )
            if counts[slot] < len(pile):
                gather(self.state, np.array(pile), slot)
                moved = True
            taken.add(int(cluster_of[pile[0]]))
        return moved


def _unite(piles: dict[int, _Pile], a: int, b: int) -> None:
    small, large = sorted((piles[a], piles[b]), key=lambda pile: len(pile.numbers))
    if small is not large:
        large.numbers += small.numbers
        large.exclusive |= small.exclusive
        large.labels |= small.labels
        for rule, values in small.values.items():
            large.values.setdefault(rule, set()).update(values)
        piles.update(dict.fromkeys(small.numbers, large))


def _alike(numbers: list[int], keys: Iterable[object]) -> list[list[int]]:
    """The numbers that share a key. 0 is no key."""
    groups = defaultdict(list)
    for number, key in zip(numbers, keys, strict=True):
        if key:
            groups[key].append(number)
    return [group for group in groups.values() if len(group) > 1]


def _by_group(numbers: Array, groups: Array) -> list[Array]:
    """Each group's numbers, in an order that does not depend on where the clusters are kept."""
    order = np.lexsort((numbers, groups))
    parts = np.split(numbers[order], np.flatnonzero(np.diff(groups[order])) + 1)
    return sorted(filter(len, parts), key=lambda part: part[0])


def _components(count: int, one: Array, other: Array) -> Array:
    """For each vertex, the lowest that the edges connect it with."""
    roots = np.arange(count)
    while (roots[one] != roots[other]).any():
        ends = roots[one], roots[other]
        np.minimum.at(roots, np.maximum(*ends), np.minimum(*ends))
        while (roots != roots[roots]).any():
            roots = roots[roots]
    return roots


@kernel
def _move_each(state: Clustering, numbers: Array, slots: Array) -> None:
    for k in range(len(numbers)):
        if state.nodes[numbers[k]].cluster != slots[k]:
            move(state, wide(numbers[k]), wide(slots[k]))
