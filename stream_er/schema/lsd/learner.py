"""What a base learner sees and says."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]  # a row for each field and a column for each label, from 0 to 1


class FieldSample(NamedTuple):
    source: str
    field: str
    values: tuple[str, ...]
    before: str = ""  # the names of the fields beside it
    after: str = ""


class Examples(NamedTuple):
    fields: Sequence[FieldSample]
    targets: NDArray[np.intp]  # each field's label, as an index into `labels`
    labels: Sequence[str]


class Learner(Protocol):
    name: str

    def fit(self, examples: Examples) -> None:
        """Forget any earlier examples, and learn these. A label may have none."""

    def predict(self, fields: Sequence[FieldSample]) -> Scores:
        """How well each label suits each field. A row need not add up to 1."""


def samples_of(source: str, values: Mapping[str, Sequence[str]]) -> list[FieldSample]:
    """From each field's values, in the order in which the source has its fields."""
    names = ["", *values, ""]
    return [
        FieldSample(source, name, tuple(values[name]), names[place], names[place + 2])
        for place, name in enumerate(values)
    ]


def spread(values: Sequence[str], most: int) -> Sequence[str]:
    """At most so many values, taken evenly, since files are often sorted."""
    if len(values) <= most:
        return values
    return [values[i * len(values) // most] for i in range(most)]


def combine(value_scores: Scores, counts: Sequence[int]) -> Scores:
    """The combiner: a field's score is the mean over its `counts[i]` consecutive values."""
    sizes = np.array(counts, np.intp)
    totals = np.zeros((len(sizes), value_scores.shape[1]))
    np.add.at(totals, np.repeat(np.arange(len(sizes)), sizes), value_scores)
    return totals / np.maximum(sizes, 1)[:, None]


def best_per_label(similarity: Scores, examples: Examples) -> Scores:
    """From the similarity to each example to the mean of a label's two nearest examples.

    The nearest counts most. The second keeps one odd example from deciding alone.
    """
    scores = np.zeros((len(similarity), len(examples.labels)))
    for label in np.unique(examples.targets):
        nearest = np.sort(similarity[:, examples.targets == label], axis=1)[:, -2:]
        scores[:, label] = 0.7 * nearest[:, -1] + 0.3 * nearest[:, 0]
    return scores
