"""Align the fields of sources that nobody has mapped.

The first source stands as the shared schema. LSD's base learners learn from it and label the
next source, which then joins the examples. There is nothing to cross-validate on, so the
learners' weights are fixed, and records that already match are the check on them.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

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
AGREEMENT_WEIGHT = 1.5
ENOUGH = 0.42  # the score at which two fields are taken to be one
UNRELATED_NAMES = 0.2  # names less alike than this count against a pair
DECISIVE = 10.0
CLEARLY_BETTER = 0.7  # by this much, the values' evidence overrules equal names
SLIGHTLY_BETTER = 0.03  # and by this much, equal placeholders such as `c1`
EXAMPLES_OF_A_LABEL = 4  # or each source would cost more than the one before
MATCHES_USED = 100
MATCHES_FOR_HALF_TRUST = 4

_PARTS_OF_ONE_THING = ({"person", "given", "middle", "family"}, {"latitude", "longitude"})


class Column(NamedTuple):
    source: str
    field: str
    kind: KindName
    values: list[str]


def align(columns: Sequence[Column], matches: Sequence[Match] = ()) -> dict[tuple[str, str], str]:
    """A label for each (source, field), which no other field of that source has.

    `matches` are pairs of (source, fields) that are known to be one entity. A label is the name
    of the first field that has it, so a later source never changes an earlier one's labels.
    """
    by_source: dict[str, list[Column]] = defaultdict(list)
    for column in columns:
        by_source[column.source].append(column)
    groups: dict[str, list[Column]] = {}
    found: dict[tuple[str, str], str] = {}
    first_with: dict[frozenset[tuple[str, str]], str] = {}
    for source, new in by_source.items():
        model = first_with.setdefault(frozenset((c.field, c.kind) for c in new), source)
        if model != source and all(map(_is_named, new)):  # as with one file for each month
            found |= {(source, column.field): found[model, column.field] for column in new}
            continue
        labels = list(groups)
        chosen = _choose(new, groups, matches) if groups else [None] * len(new)
        for column, index in zip(new, chosen, strict=True):
            label = _new_label(column, groups) if index is None else labels[index]
            groups.setdefault(label, []).append(column)
            found[source, column.field] = label
    _align_titles(by_source, found)
    return found


def _align_titles(by_source: dict[str, list[Column]], found: dict[tuple[str, str], str]) -> None:
    """Each source of things has a field that names them, and those fields are one."""
    titles = {source: _title(columns) for source, columns in by_source.items()}
    labels = {source: found[source, title.field] for source, title in titles.items() if title}
    usual = max(labels.values(), key=Counter(labels.values()).get, default="")  # type: ignore[arg-type]
    for source, title in titles.items():
        if title and usual not in (found[source, column.field] for column in by_source[source]):
            found[source, title.field] = usual


def _title(columns: list[Column]) -> Column | None:
    """The short text with most distinct values, unless the rows are of people."""
    if any(column.kind in _PARTS_OF_ONE_THING[0] for column in columns):
        return None
    worded = [column for column in columns if column.kind in ("text", "organisation")]
    return max(worded, key=lambda column: len(set(column.values)), default=None)


def _new_label(column: Column, taken: dict[str, list[Column]]) -> str:
    label = column.field
    while label in taken:
        label = f"{column.source}/{label}"
    return label


def _choose(
    new: list[Column], groups: dict[str, list[Column]], matches: Sequence[Match]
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

    same_kind = np.array([[any(c.kind == m.kind for m in g) for g in members] for c in new])
    evidence = (
        0.45 * said_by(Whirl(stored_per_field=100, asked_per_field=30))
        + 0.2 * said_by(FormatLearner())
        + 0.3 * said_by(DistributionLearner())
        + SAME_KIND_WEIGHT * same_kind
        + AGREEMENT_WEIGHT * _agreement(new, members, matches)
    )
    spellings = [{_spelling(column) for column in group} for group in members]
    same_name = np.array([[_spelling(column) in names for names in spellings] for column in new])
    named = np.outer(
        [_is_named(column) for column in new], [any(map(_is_named, group)) for group in members]
    )
    by_name = NAME_WEIGHT * (said_by(NameMatcher()) - UNRELATED_NAMES)
    # Equal names are contradicted only where both fields have a far better partner.
    rival = np.minimum(evidence.max(axis=1)[:, None], evidence.max(axis=0)[None])
    upheld = same_name & (rival - evidence < np.where(named, CLEARLY_BETTER, SLIGHTLY_BETTER))
    scores = evidence + by_name * (named & ~same_name) + upheld * np.where(named, DECISIVE, ENOUGH)
    scores[~same_name & [[any(_clash(c, m) for m in g) for g in members] for c in new]] = 0
    return assign(scores, floor=ENOUGH)


def _clash(a: Column, b: Column) -> bool:
    """A full name and a surname share words, but neither can stand in for the other."""
    kinds = {a.kind, b.kind}
    certain = "person" in kinds or (_is_named(a) and _is_named(b))
    return certain and len(kinds) == 2 and any(kinds <= parts for parts in _PARTS_OF_ONE_THING)


def _is_named(column: Column) -> bool:
    return not is_anonymous(column.field)


def _sample(column: Column) -> FieldSample:
    return FieldSample(column.source, column.field, tuple(column.values))


def _spelling(column: Column) -> str:
    return "".join(name_words(column.field)) or column.field


def _agreement(new: list[Column], members: list[list[Column]], matches: Sequence[Match]) -> Scores:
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
