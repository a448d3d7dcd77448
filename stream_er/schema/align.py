"""Align the fields of sources that nobody has mapped.

The first source stands as the shared schema. LSD's base learners learn from it and label the
next source, which then joins the examples. There is nothing to cross-validate on, so the
learners' weights are fixed, and records that already match are the check on them.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from heapq import nlargest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_er.config import KindName
from stream_er.records import Fields, Value
from stream_er.schema.headers import is_anonymous
from stream_er.schema.lsd.constraints import assign
from stream_er.schema.lsd.distribution import DistributionLearner
from stream_er.schema.lsd.learner import Examples, FieldSample, Learner, Scores
from stream_er.schema.lsd.name_matcher import NameMatcher
from stream_er.schema.lsd.value_format import FormatLearner
from stream_er.schema.lsd.whirl import Whirl
from stream_er.schema.lsd.words import name_words, tokens

Match = tuple[tuple[str, Fields], tuple[str, Fields]]

NAME_WEIGHT = 0.7
SAME_KIND_WEIGHT = 0.1
TELLING_KIND_WEIGHT = 0.35  # for a kind that a source seldom has twice
NAMELESS_CREDIT = 0.08  # a column such as `c1` cannot earn what a like name earns
AGREEMENT_WEIGHT = 1.5
ENOUGH = 0.42  # the score at which two fields are taken to be one
UNRELATED_NAMES = 0.2  # names less alike than this count against a pair
DECISIVE = 10.0
CLEARLY_BETTER = 0.7  # by this much, the values' evidence overrules equal names
SLIGHTLY_BETTER = 0.03  # and by this much, equal placeholders such as `c1`
EXAMPLES_OF_A_LABEL = 4  # or each source would cost more than the one before
LABELS_TRIED = 40  # likewise
MATCHES_USED = 100
MATCHES_FOR_HALF_TRUST = 4

_AGREEING = 0.2  # within matches, which shows two fields to be one
_SAME_LAYOUT = 0.6  # where this share of equal placeholders hold, the files have one layout
_TELLING_KINDS = {"person", "given", "middle", "family", "birth-date", "gender", "email"}
_TELLING_KINDS |= {"postcode", "latitude", "longitude"}
_PARTS_OF_ONE_THING = ({"person", "given", "middle", "family"}, {"latitude", "longitude"})


class Column(NamedTuple):
    source: str
    field: str
    kind: KindName
    values: Sequence[str]


class SharedSchema:
    """The labels so far. A label is the name of the first field that has it, so a later source
    never changes an earlier one's labels."""

    def __init__(self) -> None:
        self._groups: dict[str, list[Column]] = {}
        self._by_shape: dict[frozenset[tuple[str, str]], dict[str, str]] = {}
        self._titles: Counter[str] = Counter()

    def add(self, columns: Sequence[Column], labels: Sequence[str], title: str | None) -> None:
        """Take in a source's labelled columns. `title` is the field that names its things."""
        by_field = {column.field: label for column, label in zip(columns, labels, strict=True)}
        if self._by_shape.setdefault(_shape(columns), by_field) is by_field or not all(
            map(_is_named, columns)
        ):
            for column, label in zip(columns, labels, strict=True):
                self._groups.setdefault(label, []).append(column)
        if title in by_field:
            self._titles[by_field[title]] += 1

    def labels_for(
        self, columns: Sequence[Column], title: str | None, matches: Sequence[Match]
    ) -> list[str]:
        """A different label for each of a new source's columns.

        `matches` are pairs of (source, fields) that are known to be one entity.
        """
        twin = self._by_shape.get(_shape(columns))
        if twin and all(map(_is_named, columns)):  # as with one file for each month
            return [twin[column.field] for column in columns]
        groups = self._candidates(columns)
        known = list(groups)
        chosen = _choose(columns, groups, matches) if groups and columns else []
        found = {c.field: known[k] for c, k in zip(columns, chosen, strict=False) if k is not None}
        # Each source of things has a field that names them, and those fields are one.
        for usual, _ in self._titles.most_common(1):
            if title is not None and usual not in found.values():
                found[title] = usual
        for column in columns:
            if column.field not in found:
                label = column.field
                while label in self._groups or label in found.values():
                    label = f"{column.source}/{label}"
                found[column.field] = label
        return [found[column.field] for column in columns]

    def _candidates(self, columns: Sequence[Column]) -> dict[str, list[Column]]:
        """The labels in most use, the latest, and those spelt as one of the columns is."""
        groups, most = self._groups, max(LABELS_TRIED, len(columns))
        if len(groups) <= 2 * most:
            return groups
        spellings = {_spelling(column.field) for column in columns}
        tried = {*nlargest(most, groups, key=lambda label: len(groups[label])), *[*groups][-most:]}
        return {
            label: group
            for label, group in groups.items()
            if label in tried or _spelling(group[0].field) in spellings
        }


def align(columns: Sequence[Column], matches: Sequence[Match] = ()) -> dict[tuple[str, str], str]:
    """A label for each (source, field), which no other field of that source has."""
    by_source: dict[str, list[Column]] = defaultdict(list)
    for column in columns:
        by_source[column.source].append(column)
    schema, found = SharedSchema(), dict[tuple[str, str], str]()
    for source, new in by_source.items():
        title = title_of(new)
        labels = schema.labels_for(new, title, matches)
        schema.add(new, labels, title)
        found |= {(source, c.field): label for c, label in zip(new, labels, strict=True)}
    return found


def _shape(columns: Sequence[Column]) -> frozenset[tuple[str, str]]:
    return frozenset((column.field, column.kind) for column in columns)


def title_of(columns: Sequence[Column]) -> str | None:
    """The short text with most distinct values, unless the rows are of people."""
    worded = [column for column in columns if column.kind in ("text", "organisation")]
    if not worded or any(column.kind in _PARTS_OF_ONE_THING[0] for column in columns):
        return None
    return max(worded, key=lambda column: len(set(column.values))).field


def _choose(
    new: Sequence[Column], groups: dict[str, list[Column]], matches: Sequence[Match]
) -> list[int | None]:
    members = list(groups.values())
    teachers = [group[:EXAMPLES_OF_A_LABEL] for group in members]
    examples = Examples(
        [_sample(column) for group in teachers for column in group],
        np.repeat(np.arange(len(teachers)), [len(group) for group in teachers]),
        list(groups),
    )
    samples = [_sample(column) for column in new]

    def said_by(learner: Learner) -> Scores:
        learner.fit(examples)
        return learner.predict(samples)

    by_kind = np.array([[max(_by_kind(c, m) for m in g) for g in teachers] for c in new])
    agreement = _agreement(new, members, matches)
    evidence = (
        0.45 * said_by(Whirl(stored_per_field=100, asked_per_field=30))
        + 0.2 * said_by(FormatLearner())
        + 0.3 * said_by(DistributionLearner())
        + by_kind
        + AGREEMENT_WEIGHT * agreement
    )
    spellings = [{_spelling(column.field) for column in group} for group in teachers]
    same_name = np.array([[_spelling(c.field) in names for names in spellings] for c in new])
    named = np.outer(
        [_is_named(column) for column in new], [any(map(_is_named, group)) for group in teachers]
    )
    by_name = NAME_WEIGHT * (said_by(NameMatcher()) - UNRELATED_NAMES)
    # Equal names are contradicted only where both fields have a far better partner.
    rival = np.minimum(evidence.max(axis=1)[:, None], evidence.max(axis=0)[None])
    upheld = same_name & (rival - evidence < np.where(named, CLEARLY_BETTER, SLIGHTLY_BETTER))
    if upheld.sum() >= max(_SAME_LAYOUT * same_name.sum(), 2):
        upheld |= same_name & (rival - evidence < CLEARLY_BETTER / 2)
    scores = evidence + by_name * (named & ~same_name) + upheld * np.where(named, DECISIVE, ENOUGH)
    scores += NAMELESS_CREDIT * ~named
    scores[~same_name & [[any(_clash(c, m) for m in g) for g in teachers] for c in new]] = 0
    scores[_have_other_words(new, teachers) & (agreement < _AGREEING)] = 0
    return assign(scores, floor=ENOUGH)


def _by_kind(a: Column, b: Column) -> float:
    if a.kind == b.kind:
        return TELLING_KIND_WEIGHT if a.kind in _TELLING_KINDS else SAME_KIND_WEIGHT
    return -SAME_KIND_WEIGHT if {a.kind, b.kind} & _TELLING_KINDS else 0.0


def _clash(a: Column, b: Column) -> bool:
    """A full name and a surname share words, but neither can stand in for the other."""
    kinds = {a.kind, b.kind}
    certain = "person" in kinds or (_is_named(a) and _is_named(b))
    return certain and len(kinds) == 2 and any(kinds <= parts for parts in _PARTS_OF_ONE_THING)


def _have_other_words(new: Sequence[Column], groups: list[list[Column]]) -> NDArray[np.bool_]:
    """Short lists with no entry in common are not one field, as two kinds of status are not."""
    ours = [_entries([column]) for column in new]
    theirs = [_entries(group) for group in groups]

    def differ(one: set[str], other: set[str]) -> bool:
        shared = (a.startswith(b) or b.startswith(a) for a in one for b in other)  # F and Female
        return bool(one and other) and not any(shared)

    return np.array([[differ(one, other) for other in theirs] for one in ours])


def _entries(columns: list[Column]) -> set[str]:
    """The values of a category, if they repeat so often that the sample has all of them."""
    if any(column.kind != "category" for column in columns):
        return set()
    values = [value for column in columns for value in column.values]
    entries = {"".join(filter(str.isalnum, value.lower())) for value in set(values)}
    return entries if 1 < len(entries) <= len(values) / 8 else set()


def _is_named(column: Column) -> bool:
    return not is_anonymous(column.field)


def _sample(column: Column) -> FieldSample:
    return FieldSample(column.source, column.field, tuple(column.values))


@lru_cache(maxsize=1 << 16)
def _spelling(field: str) -> str:
    return "".join(name_words(field)) or field


def _agreement(
    new: Sequence[Column], members: list[list[Column]], matches: Sequence[Match]
) -> Scores:
    """How much more two fields share within a match than between unrelated records."""
    pairs: dict[str, list[tuple[Fields, Fields]]] = defaultdict(list)
    for match in matches:
        for (source, ours), (other, theirs) in (match, match[::-1]):
            if source == new[0].source != other and len(pairs[other]) < MATCHES_USED:
                pairs[other].append((ours, theirs))
    gains = np.zeros((len(new), len(members)))
    for other, records in pairs.items():
        our_words = [[_words(ours.get(c.field)) for ours, _ in records] for c in new]
        for index, group in enumerate(members):
            for member in (column for column in group if column.source == other):
                their_words = [_words(theirs.get(member.field)) for _, theirs in records]
                found = [_gain(words, their_words) for words in our_words]
                gains[:, index] = np.maximum(gains[:, index], found)
    return gains


def _gain(ours: list[frozenset[str]], theirs: list[frozenset[str]]) -> float:
    both = [(a, b) for a, b in zip(ours, theirs, strict=True) if a and b]
    matched = sum(len(a & b) / len(a | b) for a, b in both)
    strangers = [(a, both[i - len(both) // 2][1]) for i, (a, _) in enumerate(both)]
    by_chance = sum(len(a & b) / len(a | b) for a, b in strangers) if len(both) > 1 else 0
    return (matched - by_chance) / (len(both) + MATCHES_FOR_HALF_TRUST)


def _words(value: Value | None) -> frozenset[str]:
    text = value if isinstance(value, str) else " ".join(value or ())
    return frozenset(token for token in tokens(text) if token.isalnum())
