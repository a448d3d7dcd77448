"""LSD from end to end: learn from mapped sources, and propose labels for the others."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from stream_er.errors import InputError
from stream_er.schema.lsd.constraints import assign, observed_reuse, siblings
from stream_er.schema.lsd.distribution import DistributionLearner
from stream_er.schema.lsd.kind_learner import KindLearner
from stream_er.schema.lsd.learner import Examples, FieldSample, Learner, Scores
from stream_er.schema.lsd.naive_bayes import NaiveBayes
from stream_er.schema.lsd.name_matcher import NameMatcher
from stream_er.schema.lsd.proximity import ProximityLearner
from stream_er.schema.lsd.recognizers import PatternRecognizers
from stream_er.schema.lsd.stacking import Stack
from stream_er.schema.lsd.value_format import FormatLearner
from stream_er.schema.lsd.whirl import Whirl

NO_LABEL = ""
MOST_FOLDS = 12
RUNNERS_UP = 2
LEAST_CHANCE = 0.02  # a field that loses its label to a sibling takes no label below this


class Guess(NamedTuple):
    label: str
    score: float


class Proposal(NamedTuple):
    source: str
    field: str
    label: str
    confidence: float | None  # None where it was not learned from examples
    runners_up: list[Guess]
    learners: dict[str, Guess]  # each learner's own first choice


def default_learners(synonyms: Iterable[Sequence[str]] = ()) -> list[Learner]:
    return [
        NameMatcher(synonyms),
        NaiveBayes(),
        Whirl(),
        PatternRecognizers(),
        KindLearner(),
        FormatLearner(),
        DistributionLearner(),
        ProximityLearner(),
    ]


class SchemaMatcher:
    """`unique` labels go to one field of a source at most. `labels` need no example."""

    def __init__(
        self,
        learners: Sequence[Learner] | None = None,
        unique: Collection[str] = (),
        labels: Collection[str] = (),
    ) -> None:
        self._learners = default_learners() if learners is None else learners
        self._declared_unique, self._declared_labels = unique, labels

    def fit(self, fields: Sequence[FieldSample], known: Mapping[tuple[str, str], str]) -> None:
        """Learn from the fields that `known` labels. An empty label is an example of "none"."""
        taught = [field for field in fields if (field.source, field.field) in known]
        given = [known[field.source, field.field] for field in taught]
        self._known = known
        self._labels = sorted({*given, *self._declared_labels})
        if strangers := set(self._declared_unique).difference(self._labels):
            raise InputError(f"no field is known to have the label {min(strangers)!r}")
        targets = np.array([self._labels.index(label) for label in given], np.intp)
        examples = Examples(taught, targets, self._labels)
        self._reuse = observed_reuse(examples)
        self._reuse[[self._labels.index(label) for label in self._declared_unique]] = 0
        self.stack = Stack(len(self._labels), len(self._learners))
        self._cross_validate(examples)
        self._teach(examples)

    def propose(self, fields: Sequence[FieldSample]) -> list[Proposal]:
        """A field that was known keeps its label, and takes it from its siblings."""
        scores = self._ask(fields)
        probabilities = self.stack.predict(scores)
        labels = [*self._labels, NO_LABEL]
        for row, field in enumerate(fields):
            if (given := self._known.get((field.source, field.field))) is not None:
                probabilities[row] = np.arange(len(labels)) == labels.index(given)
        if NO_LABEL in self._labels:  # like a known field with no label, or like nothing at all
            taught_none = self._labels.index(NO_LABEL)
            probabilities[:, -1] += probabilities[:, taught_none]
            probabilities[:, taught_none] = 0
        chosen = self._choose(fields, probabilities)

        def explain(field: FieldSample, best: int, chances: Scores, said: Scores) -> Proposal:
            if (field.source, field.field) in self._known:
                given = self._known[field.source, field.field]
                return Proposal(field.source, field.field, given, 1.0, [], {})
            ranked = [i for i in np.argsort(-chances, kind="stable") if i != best and chances[i]]
            firsts = [Guess(labels[s.argmax()] if s.any() else NO_LABEL, s.max()) for s in said.T]
            return Proposal(
                field.source,
                field.field,
                labels[best],
                float(chances[best]),
                [Guess(labels[i], float(chances[i])) for i in ranked[:RUNNERS_UP]],
                {learner.name: g for learner, g in zip(self._learners, firsts, strict=True)},
            )

        return list(map(explain, fields, chosen, probabilities, scores))

    def _choose(self, fields: Sequence[FieldSample], probabilities: Scores) -> list[int]:
        """First whether a field has any label, and then which: doubt between two is not none."""
        none = len(self._labels)
        chosen = [none] * len(fields)
        groups: dict[tuple[str, str], list[int]] = defaultdict(list)
        for row in np.flatnonzero(probabilities[:, none] < 0.5).tolist():
            groups[siblings(fields[row])].append(row)
        for rows in groups.values():
            labels = assign(probabilities[rows, :none], self._reuse, LEAST_CHANCE)
            for row, label in zip(rows, labels, strict=True):
                chosen[row] = none if label is None else label
        return chosen

    def _cross_validate(self, examples: Examples) -> None:
        """Hold out whole sources: a learner is to be weighed on sources that are new to it."""
        sources = list(dict.fromkeys(field.source for field in examples.fields))
        if len(sources) < 2:
            return  # the weights stay at their prior
        folds = np.array([sources.index(field.source) % MOST_FOLDS for field in examples.fields])
        scores = np.zeros((len(folds), len(self._labels), len(self._learners)))
        offered = np.zeros(scores.shape[:2], bool)
        for fold in np.unique(folds):
            held: list[int] = np.flatnonzero(folds == fold).tolist()
            rest: list[int] = np.flatnonzero(folds != fold).tolist()
            targets = examples.targets[rest]
            self._teach(Examples([examples.fields[i] for i in rest], targets, self._labels))
            scores[held] = self._ask([examples.fields[i] for i in held])
            offered[np.array(held)[:, None], targets] = True
        self.stack.fit(scores, examples.targets, offered)

    def _teach(self, examples: Examples) -> None:
        for learner in self._learners:
            learner.fit(examples)

    def _ask(self, fields: Sequence[FieldSample]) -> Scores:
        return np.stack([learner.predict(fields) for learner in self._learners], axis=2)
