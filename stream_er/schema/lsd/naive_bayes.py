"""Naive Bayes over the words and symbols of each value."""

from collections.abc import Sequence

import numpy as np

from stream_er.schema.lsd.learner import Examples, FieldSample, Scores, combine, spread
from stream_er.schema.lsd.words import tokens

VALUES_PER_FIELD = 100
SMALLEST_CHANCE = 0.01
BACKGROUND_SHARE = 0.2  # of a label's words are taken to come from all labels alike


class NaiveBayes:
    name = "naive_bayes"

    def fit(self, examples: Examples) -> None:
        self._vocabulary: dict[str, int] = {}
        seen = [
            [
                self._vocabulary.setdefault(term, len(self._vocabulary))
                for value in spread(field.values, VALUES_PER_FIELD)
                for term in _terms(value)
            ]
            for field in examples.fields
        ]
        counts = np.zeros((len(self._vocabulary), len(examples.labels)))
        for terms, label in zip(seen, examples.targets, strict=True):
            if terms:  # each field has one vote, however many values it has
                np.add.at(counts[:, label], terms, 1 / len(terms))
        totals = counts.sum(axis=0)
        self._taught = totals > 0
        likelihood = counts / np.where(self._taught, totals, 1)
        background = likelihood.sum(axis=1, keepdims=True) / max(1, self._taught.sum())
        self._log_likelihood = np.log(likelihood + BACKGROUND_SHARE * background)

    def predict(self, fields: Sequence[FieldSample]) -> Scores:
        samples = [spread(field.values, VALUES_PER_FIELD) for field in fields]
        posteriors = [self._posterior(value) for sample in samples for value in sample]
        by_value = np.array(posteriors).reshape(-1, len(self._taught))
        chances = combine(by_value, [len(sample) for sample in samples])
        # The stack adds scores in the exponent, where a probability belongs as its logarithm.
        return np.log1p(chances / SMALLEST_CHANCE) / np.log1p(1 / SMALLEST_CHANCE)

    def _posterior(self, value: str) -> Scores:
        known = [self._vocabulary[term] for term in _terms(value) if term in self._vocabulary]
        if not known:
            return np.zeros(len(self._taught))
        log_odds = self._log_likelihood[known].sum(axis=0)
        odds = np.exp(log_odds - log_odds.max()) * self._taught
        return odds / odds.sum()


def _terms(value: str) -> list[str]:
    """A number counts by its length, since the number itself rarely comes again."""
    return ["9" * len(token) if token.isdigit() else token for token in tokens(value)]
