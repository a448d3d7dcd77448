"""The golden record: one value for each field of an entity, chosen by a survivorship rule."""

from functools import cached_property
from typing import NamedTuple, get_args

import numpy as np

from stream_er.config import Settings, Survivorship
from stream_er.entities.sightings import Labelling, Sightings
from stream_er.kinds.lexicon import hash_bytes
from stream_er.runtime.kernels import Array, Row, inner, kernel, mix
from stream_er.schema.catalog import Catalog

_RULES = {rule: number for number, rule in enumerate(get_args(Survivorship))}
FREQUENT, RECENT, PRIORITY, ALL = (
    _RULES[name] for name in ("most-frequent", "most-recent", "source-priority", "all-values")
)
_BY_DATES = -1  # most recent in an entity that has dates, else most frequent


class _Scratch(NamedTuple):
    slots: Array  # a hash table of one entity's distinct values
    first: Array  # for each sighting, the first with its label and value
    alike: Array  # for each of those firsts, how many are like it
    last: Array  # and the last that is
    best: Array  # for each label
    labels: Array  # that the entity has


def own_rules(catalog: Catalog, settings: Settings) -> dict[str, Survivorship]:
    """The labels for which the settings of a field name a rule."""
    any_has = any(field.survivorship for field in settings.fields.values())
    return {
        field.label: rule
        for source in (catalog.sources if any_has else ())
        for field in source.fields
        if (rule := catalog.settings_of(source.name, field.name).survivorship)
    }


class Survivor:
    """Applies the rules. Fields of different sources that have one label are one field."""

    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        golden, sources = settings.golden, catalog.sources
        fields = [(source.name, field) for source in sources for field in source.fields]
        self.labels = [*dict.fromkeys(field.label for _, field in fields)]
        numbers = {label: number for number, label in enumerate(self.labels)}
        self.rules = np.full(len(numbers), _RULES.get(golden.survivorship, _BY_DATES))
        for label, rule in own_rules(catalog, settings).items():
            self.rules[numbers[label]] = _RULES[rule]
        rank = {source: k for k, source in enumerate(golden.source_priority)}
        self.ranks = np.array([rank.get(source.name, len(rank)) for source in sources], int)
        self.listed = np.array([source.name in settings.reference for source in sources], bool)
        self.labelling = Labelling(
            np.cumsum([0, *(len(source.fields) for source in sources)]),
            np.array([numbers[field.label] for _, field in fields], int),
            self.rules == ALL,
        )

    @cached_property
    def fingerprint(self) -> bytes:
        """Equal for two that choose alike."""
        return b"/".join(part.tobytes() for part in (*self.labelling, self.rules, self.ranks))

    def choose(self, seen: Sightings) -> Sightings:
        """The survivors: for each label one, or by the rule all-values a run of distinct ones."""
        seen = self._without_overruled(seen) if self.listed.any() else seen
        most = int(np.diff(seen.ends, prepend=0).max(initial=0))
        sizes = 4 * most + 1, *[len(seen.found)] * 3, *[len(self.labels)] * 2
        scratch = _Scratch(*(np.empty(size, np.int32) for size in sizes))
        scratch.best[:] = -1
        chosen = seen._replace(found=np.empty_like(seen.found), ends=np.empty_like(seen.ends))
        count = _choose(seen, self.rules, self.ranks, scratch, chosen)
        return chosen._replace(found=chosen.found[:count])

    def _without_overruled(self, seen: Sightings) -> Sightings:
        """Where a reference list gives an entity a value, no other source's counts."""
        entity = np.repeat(np.arange(len(seen.ends)), np.diff(seen.ends, prepend=0))
        topics = entity * len(self.labels) + seen.found["label"]
        listed = self.listed[seen.sources[seen.found["member"]]]
        return seen.where(listed | ~np.isin(topics, topics[listed]))


@inner
def rule_for(rule: int, dated: bool) -> int:
    return rule if rule != _BY_DATES else RECENT if dated else FREQUENT


@inner
def is_commoner(more: int, longer: int) -> bool:
    """In a tie the longer value wins, which is more often the full name than the initial."""
    return more > 0 or (more == 0 and longer > 0)


@inner
def _is_same(data: Array, a: Row, b: Row) -> bool:
    same = a.label == b.label and a.end - a.start == b.end - b.start
    for i in range(a.end - a.start if same else 0):
        same &= data[a.start + i] == data[b.start + i]
    return same


@inner
def _tally(seen: Sightings, k: int, size: int, scratch: _Scratch) -> None:
    one, slots = seen.found[k], scratch.slots
    slot = mix(hash_bytes(seen.data, one.start, one.end), one.label) % size
    while slots[slot] >= 0 and not _is_same(seen.data, seen.found[slots[slot]], one):
        slot = (slot + 1) % size
    if slots[slot] < 0:
        slots[slot], scratch.alike[k] = k, 0
    scratch.first[k] = first = slots[slot]
    scratch.alike[first] += 1
    scratch.last[first] = k


@inner
def _beats(seen: Sightings, k: int, held: int, rule: int, ranks: Array, scratch: _Scratch) -> bool:
    """Whether a sighting is to be preferred to an earlier one."""
    a, b = seen.found[k], seen.found[held]
    if rule == PRIORITY:
        return ranks[seen.sources[a.member]] <= ranks[seen.sources[b.member]]
    if rule == FREQUENT:
        more = scratch.alike[scratch.first[k]] - scratch.alike[scratch.first[held]]
        return is_commoner(more, a.end - a.start - (b.end - b.start))
    return rule == RECENT


@kernel
def _choose(seen: Sightings, rules: Array, ranks: Array, scratch: _Scratch, out: Sightings) -> int:
    count = start = 0
    for entity in range(len(seen.ends)):
        end, dated = seen.ends[entity], seen.dated[entity]
        size = 2 * (end - start) + 1
        for slot in range(size):
            scratch.slots[slot] = -1
        for k in range(start, end):
            rule = rule_for(rules[seen.found[k].label], dated)
            if rule in (ALL, FREQUENT):
                _tally(seen, k, size, scratch)
        labels = 0
        for k in range(start, end):
            label = seen.found[k].label
            rule = rule_for(rules[label], dated)
            if scratch.best[label] < start:
                scratch.best[label], scratch.labels[labels] = k, label
                labels += 1
            elif _beats(seen, k, scratch.best[label], rule, ranks, scratch):
                scratch.best[label] = k
        for n in range(labels):
            label = scratch.labels[n]
            best, every = scratch.best[label], rules[label] == ALL
            for k in range(best, end if every else best + 1):
                if not every or (seen.found[k].label == label and scratch.first[k] == k):
                    out.found[count] = seen.found[scratch.last[k] if every else k]
                    count += 1
        out.ends[entity], start = count, end
    return count
