"""Whether the records of one source that look alike are duplicates, by asking the other sources.

A catalogue's models resemble each other more than they resemble another shop's listing of them,
so likeness alone cannot tell. But two duplicates have the same best match elsewhere, and two
siblings each have their own. That holds the other sources out, as `model.rivals` does a column.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stream_er.kinds.layout import FAMILY
from stream_er.match.working_set import WorkingSet
from stream_er.model.pairs import describe
from stream_er.model.priors import (
    CONFIRMED_DUPLICATES,
    DUPLICATES_OF_A_LIST,
    MOST_SIBLING_NATS,
    PUREST_PAIRS,
)
from stream_er.model.score import FORBIDDEN_NATS, Model
from stream_er.runtime.kernels import Array
from stream_er.sampler.schedule import Sampler

_CANDIDATES = 12
_ALIKE_NATS = -3.0
_PREFERS_NATS = 1.0
_FAINT_NATS, _STANDS_OUT_NATS = -9.0, 2.0  # a faint match is this far ahead of the next
_BARS = (0.0, 0.25, 0.5)  # of likeness, as quantiles
_LEAST_COVERED = 0.15  # below it, each split pair would stand for too many


@dataclass
class Testimony:
    """For each sampled record, about the record of its own source that is most like it."""

    sources: Array
    odds: Array  # of the two; the lowest that is looked for if there is none
    is_linked: Array  # whether it has a match in another source
    is_faint: Array  # whether it has none, but one record there stands out
    by_chance: Array  # the same inside its own source, which shows how often that is chance
    verdicts: Array  # 1 if the two have one match there, -1 if each prefers its own, else 0
    are_split: Array  # whether the two have different matches there, however narrowly
    is_thing: Array  # whether it has no person's name, and so may be one of a series
    source_count: int

    def _count(self, chosen: Array) -> Array:
        return np.bincount(self.sources[chosen], minlength=self.source_count)

    @cached_property
    def _linked(self) -> Array:
        """How many have a match in another source, though the model may be too shy to say so."""
        faint = np.maximum(self._count(self.is_faint) - self._count(self.by_chance), 0)
        return np.asarray(self._count(self.is_linked) + faint)

    @cached_property
    def _confirmed(self) -> Array:
        """The share of each source's like records that are duplicates.

        A sibling with no match of its own has the other's for its best. If a share c of a source
        has a match in a list, 2 (1 - c) / c such pairs are to be expected for each that is split.
        They are about as alike as that one, so barely alike siblings cast no doubt on close copies.
        """
        joined, parted = self._count(self.verdicts > 0), self._count(self.verdicts < 0)
        seen = (joined + 1) / (joined + parted + 1)
        unlisted = ~self._are_lists(seen)
        others_are_lists = unlisted.sum() - unlisted == 0
        elsewhere = self._linked.sum() - self._linked
        covered = np.clip(elsewhere / (self._count(self.sources >= 0) + 1), _LEAST_COVERED, 1)
        for_each_split = 2 * (1 - covered) / covered * others_are_lists
        bars = np.quantile(np.append(self.odds[self.odds > _ALIKE_NATS], _ALIKE_NATS), _BARS)
        left = np.zeros(self.source_count)
        for closest in (self.odds >= bar for bar in bars):
            mistaken = self._count(closest & self.are_split & self.is_thing) * for_each_split
            left = np.maximum(self._count(closest & (self.verdicts > 0)) - mistaken, left)
        return np.asarray((left + 1) / (joined + parted + 1))

    def _duplicates(self, confirmed: Array) -> Array:
        """How many of each source's sampled records have one."""
        return np.asarray(self._count(self.odds > _ALIKE_NATS) * confirmed)

    def _are_lists(self, confirmed: Array) -> Array:
        duplicates = self._duplicates(confirmed)
        at_most = duplicates + 2 * np.sqrt(duplicates + 1)
        return np.asarray(at_most < DUPLICATES_OF_A_LIST * self._linked)

    @property
    def lists(self) -> Array:
        """For each source, whether it has far fewer duplicates than matches in the others."""
        return self._are_lists(self._confirmed)

    @property
    def catalogues(self) -> Array:
        """For each source, whether its like records are too often siblings to learn from."""
        is_known = self._count(self.are_split) > PUREST_PAIRS
        return np.asarray(is_known & (self._confirmed < CONFIRMED_DUPLICATES))

    def same_source_odds(self) -> Array:
        """How much rarer a match is inside each source than between sources, in nats."""
        records, duplicates = self._count(self.sources >= 0), self._duplicates(self._confirmed)
        expected = self._linked * records / np.maximum(records.sum() - records, 1)
        rarer = np.minimum(np.log((duplicates + 2) / (expected + 2)), 0)
        for source in np.flatnonzero(self.catalogues).tolist():
            # Siblings score high, so only as many of the best may join as there are duplicates.
            bar = np.sort(self.odds[self.sources == source])[::-1][int(duplicates[source])]
            rarer[source] = min(rarer[source], -min(bar, MOST_SIBLING_NATS))
        return np.asarray(rarer)


def hear(held: WorkingSet, sampler: Sampler, model: Model, sample: Array) -> Testimony:
    records, declared = held.corpus.records, model.same_source <= -FORBIDDEN_NATS
    model = model._replace(same_source=model.same_source * declared)

    def best(numbers: Array) -> list[Array]:
        """The best candidate inside the source, its odds and if it is faint. Then outside."""
        near = sampler.candidates(held, model, numbers, _CANDIDATES, _FAINT_NATS, by_entity=False)
        inside = records["source"][near.records] == records["source"][numbers, None]
        is_record = (near.records >= 0) & (records["mention"][near.records] == 0)
        found, rows = [], np.arange(len(numbers))
        for side in (inside, ~inside):
            odds = np.where(side & is_record, near.odds, -np.inf)
            second, first = np.maximum(np.sort(odds, axis=1)[:, -2:].T, _FAINT_NATS)
            is_faint = (first <= _ALIKE_NATS) & (first > second + _STANDS_OUT_NATS)
            found += [near.records[rows, odds.argmax(axis=1)], first, is_faint]
        return found

    fellows, odds, by_chance, matches, match_odds, is_faint = best(sample)
    is_linked = match_odds > _ALIKE_NATS
    asked = np.flatnonzero((odds > _ALIKE_NATS) & (is_linked | is_faint))
    *_, theirs, their_odds, stands_out = best(fellows[asked])
    has_match = stands_out | (their_odds > _ALIKE_NATS)
    asked, theirs, their_odds = (one[has_match] for one in (asked, theirs, their_odds))
    preference = np.minimum(
        match_odds[asked] - describe(held.corpus, model, sample[asked], theirs).odds,
        their_odds - describe(held.corpus, model, fellows[asked], matches[asked]).odds,
    )
    verdicts = np.zeros(len(sample), int)
    verdicts[asked] = np.where(preference > _PREFERS_NATS, -1, matches[asked] == theirs)
    are_split = np.zeros(len(sample), bool)
    are_split[asked] = matches[asked] != theirs
    sources = records["source"][sample].astype(int)
    tokens = held.corpus.tokens  # a record's first is its person's name, if it has one
    is_thing = tokens.take(records["tokens"][sample], mode="clip")["attribute"] > FAMILY
    found = odds, is_linked, is_faint, by_chance, verdicts, are_split, is_thing
    return Testimony(sources, *found, len(declared) - 1)
