"""The values of large entities, kept in memory as numbers.

A golden record is made from every member. For a large entity that would mean reading all of its
rows whenever it changes. A tally reads only the members that changed, and names the few sightings
that can still win.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stream_er.entities.golden import ALL, FREQUENT, PRIORITY, Survivor, is_commoner, rule_for
from stream_er.entities.sightings import Sightings, read_members, sightings
from stream_er.runtime.growing import appended, grown
from stream_er.runtime.kernels import Array, Row, inner, kernel
from stream_er.runtime.number_sets import among, union
from stream_er.state.records import RecordTable

_ENTRY = np.dtype(
    [
        ("number", "i4"),
        ("stamp", "i4"),  # the record's, when it was read. With another, the entry is out of date
        ("place", "i4"),  # among the record's sightings
        ("value", "i4"),  # -1 stands for a record that has none, whose time still counts
        ("rank", "i4"),  # of its source
    ]
)
_VALUE = np.dtype(
    [("label", "i4"), ("length", "i4"), ("count", "i4"), ("first", "i4"), ("last", "i4")]
)
_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


class _Records(NamedTuple):
    stamps: Array
    times: Array


class _Tally:
    """Of one entity."""

    def __init__(self, members: Array) -> None:
        self.unread = [members]
        self._entries, self._used = np.zeros(0, _ENTRY), 0
        self._values = np.zeros(0, _VALUE)
        self._hashes = np.zeros(0, np.uint64)  # sorted
        self._value_of_hash = np.zeros(0, np.int32)

    @property
    def is_stale(self) -> bool:
        """Whether starting again would cost less than going on."""
        return max(len(self._hashes), sum(map(len, self.unread))) > 2 * self._used

    def add(self, seen: Sightings, stamps: Array, ranks: Array) -> None:
        member = seen.found["member"]
        bare = np.flatnonzero(np.bincount(member, minlength=len(seen.numbers)) == 0)
        members = np.concatenate([member, bare])
        entries = np.zeros(len(members), _ENTRY)
        entries["number"], entries["rank"] = seen.numbers[members], ranks[seen.sources[members]]
        entries["stamp"], entries["value"] = stamps[entries["number"]], -1
        entries["place"][: len(member)] = _places(member)
        entries["value"][: len(member)] = self._numbered(seen)
        self._entries = appended(self._entries, self._used, entries)
        self._used += len(entries)

    def _numbered(self, seen: Sightings) -> Array:
        hashes = np.zeros(len(seen.found), np.uint64)
        _hash_values(seen, hashes)
        distinct, firsts, which = np.unique(hashes, return_index=True, return_inverse=True)
        at, known = self._hashes.searchsorted(distinct), len(self._hashes)
        new = self._hashes.searchsorted(distinct, "right") == at
        numbers = np.zeros(len(distinct), np.int32)
        numbers[~new], numbers[new] = self._value_of_hash[at[~new]], known + np.arange(new.sum())
        if new.any():
            values, found = np.zeros(new.sum(), _VALUE), seen.found[firsts[new]]
            values["label"], values["length"] = found["label"], found["end"] - found["start"]
            self._values = appended(self._values, known, values)
            self._hashes = np.insert(self._hashes, at[new], distinct[new])
            self._value_of_hash = np.insert(self._value_of_hash, at[new], numbers[new])
        return numbers[which]

    def finalists(self, records: _Records, rules: Array) -> Array:
        """For each label its winner, or by the rule all-values each value's first and last."""
        values, best = self._values[: len(self._hashes)], np.full(len(rules), -1)
        self._used = _count(self._entries[: self._used], values, records, rules)
        entries = self._entries[: self._used]
        _elect(entries, values, records, rules, best)
        places = best[best >= 0]
        if (rules == ALL).any():
            listed = values[(rules[values["label"]] == ALL) & (values["count"] > 0)]
            places = np.concatenate([places, listed["first"], listed["last"]])
        return entries[places]


class Tallies:
    def __init__(self, records: RecordTable) -> None:
        self.largest_untallied = 200  # members
        self._records = records
        self._of_slot: dict[int, _Tally] = {}
        self._stamps = np.zeros(0, np.int32)
        self._made_for = b""

    def follow(self, changed: Array, slots: Array, sizes: Array) -> None:
        """Call after each batch with its records, their clusters, and every cluster's size."""
        if not self._of_slot:
            return
        self._stamps = grown(self._stamps, self._records.directory.size)
        self._stamps[changed] += 1
        tallied = np.fromiter(self._of_slot, int)
        ours = np.isin(slots, tallied)
        changed, slots = changed[ours], slots[ours]
        for slot in union(slots).tolist():
            self._of_slot[slot].unread.append(changed[slots == slot])
            if self._of_slot[slot].is_stale:
                del self._of_slot[slot]
        for slot in tallied[sizes[tallied] <= self.largest_untallied].tolist():
            self._of_slot.pop(slot, None)

    def finalists(
        self, slot: int, survivor: Survivor, slot_of: Array, members: Callable[[], Array]
    ) -> Array:
        """The sightings among which the golden record is: each `number << 32 | place`."""
        if self._made_for != survivor.fingerprint:
            self._of_slot, self._made_for = {}, survivor.fingerprint
        self._stamps = grown(self._stamps, self._records.directory.size)
        tally = self._of_slot.pop(slot, None) or _Tally(members())  # a failed read leaves none
        numbers = union(np.zeros(0, np.int32), *tally.unread)
        if len(numbers := numbers[slot_of[numbers] == slot]):
            one_group = np.zeros(len(numbers), int)
            seen = sightings(read_members(self._records, numbers, one_group, 1), survivor.labelling)
            tally.add(seen, self._stamps, survivor.ranks)
        tally.unread, self._of_slot[slot] = [], tally
        found = tally.finalists(_Records(self._stamps, self._records.times), survivor.rules)
        return found["number"].astype(np.int64) << 32 | found["place"]


def narrowed(seen: Sightings, finalists: Array) -> Sightings:
    """Of the records that have finalists, only those sightings."""
    member, have = seen.found["member"], among(seen.numbers, finalists >> 32)
    if not have.any():
        return seen
    kept = ~have[member]
    doubted = np.flatnonzero(~kept)
    numbers = seen.numbers[member[doubted]].astype(np.int64)
    kept[doubted] = among(numbers << 32 | _places(member[doubted]), finalists)
    return seen.where(kept)


def _places(member: Array) -> Array:
    return np.arange(len(member)) - member.searchsorted(member)


@kernel
def _hash_values(seen: Sightings, out: Array) -> None:
    """In 64 bits, so that equal hashes can stand for equal values."""
    for k in range(len(out)):
        one = seen.found[k]
        value = (_FNV_START ^ np.uint64(one.label)) * _FNV_PRIME
        for i in range(one.start, one.end):
            value = (value ^ np.uint64(seen.data[i])) * _FNV_PRIME
        out[k] = value


@inner
def _is_later(a: Row, b: Row, times: Array) -> bool:
    """In the order of `Sightings`."""
    s, t = times[a.number], times[b.number]
    if s == t or (np.isnan(s) and np.isnan(t)):
        return a.number > b.number or (a.number == b.number and a.place > b.place)
    return s > t or np.isnan(t)


@inner
def _supersedes(a: Row, b: Row, rule: int, times: Array) -> bool:
    return a.rank < b.rank if rule == PRIORITY and a.rank != b.rank else _is_later(a, b, times)


@kernel
def _count(entries: Array, values: Array, records: _Records, rules: Array) -> int:
    """Drop the entries that are out of date, and count the others. Returns how many are left."""
    for k in range(len(values)):
        values[k].count = 0
    used = 0
    for k in range(len(entries)):
        if records.stamps[entries[k].number] != entries[k].stamp:
            continue
        entries[used] = entries[k]
        one = entries[used]
        if one.value >= 0:
            value = values[one.value]
            if not value.count or _is_later(entries[value.first], one, records.times):
                value.first = used
            rule = rules[value.label]
            if not value.count or _supersedes(one, entries[value.last], rule, records.times):
                value.last = used
            value.count += 1
        used += 1
    return used


@kernel
def _elect(entries: Array, values: Array, records: _Records, rules: Array, best: Array) -> None:
    """Fill `best` with each label's winning entry."""
    dated, times = False, records.times
    for k in range(len(entries)):
        dated = not np.isnan(times[entries[k].number])
        if dated:
            break
    for k in range(len(values)):
        value = values[k]
        rule, held = rule_for(rules[value.label], dated), best[value.label]
        if not value.count or rule == ALL:
            continue
        ours = value.first if rule == FREQUENT else value.last
        if held < 0:
            wins = True
        elif rule == FREQUENT:
            rival = values[entries[held].value]
            more, longer = value.count - rival.count, value.length - rival.length
            is_tie = more == 0 and longer == 0
            wins = (
                _is_later(entries[held], entries[ours], times)
                if is_tie
                else is_commoner(more, longer)
            )
        else:
            wins = _supersedes(entries[ours], entries[held], rule, times)
        if wins:
            best[value.label] = ours
