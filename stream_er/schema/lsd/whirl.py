"""WHIRL (Cohen and Hirsh, KDD 1998): a value takes the labels of its nearest stored values."""

from collections.abc import Sequence

import numpy as np

from stream_er.schema.lsd.learner import Examples, FieldSample, Scores, combine, spread
from stream_er.schema.lsd.tfidf import Bag, TfIdfIndex
from stream_er.schema.lsd.words import tokens

NEIGHBOURS = 5
QUERIES_AT_ONCE = 1000  # bounds the memory of the similarity matrix


class Whirl:
    name = "whirl"

    def __init__(self, stored_per_field: int = 60, asked_per_field: int = 30) -> None:
        self._stored, self._asked = stored_per_field, asked_per_field

    def fit(self, examples: Examples) -> None:
        samples = [spread(list(dict.fromkeys(f.values)), self._stored) for f in examples.fields]
        self._index = TfIdfIndex([_bag(value) for sample in samples for value in sample])
        self._targets = np.repeat(examples.targets, [len(sample) for sample in samples])
        self._label_count = len(examples.labels)

    def predict(self, fields: Sequence[FieldSample]) -> Scores:
        samples = [spread(field.values, self._asked) for field in fields]
        bags = [_bag(value) for sample in samples for value in sample]
        by_value = np.zeros((len(bags), self._label_count))
        if len(self._targets):
            for start in range(0, len(bags), QUERIES_AT_ONCE):
                part = slice(start, start + QUERIES_AT_ONCE)
                by_value[part] = self._noisy_or(self._index.cosines(bags[part]))
        return combine(by_value, [len(sample) for sample in samples])

    def _noisy_or(self, cosines: Scores) -> Scores:
        """A label's score is 1 - prod(1 - cosine) over the neighbours that have it."""
        rows = np.arange(len(cosines))
        doubt = np.ones((len(cosines), self._label_count))
        for _ in range(NEIGHBOURS):
            nearest = cosines.argmax(axis=1)
            doubt[rows, self._targets[nearest]] *= 1 - np.minimum(cosines[rows, nearest], 1)
            cosines[rows, nearest] = 0
        return 1 - doubt


def _bag(value: str) -> Bag:
    return dict.fromkeys((token for token in tokens(value) if token.isalnum()), 1.0)
