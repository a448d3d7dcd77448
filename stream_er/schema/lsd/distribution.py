"""The distribution learner: a field's lengths, characters, repetition and numeric range."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from stream_er.schema.lsd.learner import Examples, FieldSample, Scores, best_per_label, spread
from stream_er.schema.lsd.words import LONGEST_VALUE

VALUES_PER_FIELD = 60

_NUMBER = re.compile(r"\W?(-?\d{1,18}(?:\.\d{1,18})?)")
# The difference in each statistic that makes two fields clearly unlike, in `_profile`'s order.
_SCALES = np.array([1.2, 1.2, 0.5, 0.5, 0.6, 0.25, 1.0, 0.8, 3.0])


class DistributionLearner:
    name = "distribution"

    def fit(self, examples: Examples) -> None:
        self._examples = examples
        self._known = _profiles(examples.fields)

    def predict(self, fields: Sequence[FieldSample]) -> Scores:
        gaps = (_profiles(fields)[:, None] - self._known[None]) / _SCALES
        similarity = np.nan_to_num(np.exp(-np.sqrt((gaps**2).sum(axis=2))))
        return best_per_label(similarity, self._examples)


def _profiles(fields: Sequence[FieldSample]) -> Scores:
    profiles = np.full((len(fields), len(_SCALES)), np.nan)
    for row, field in enumerate(fields):
        if field.values:
            profiles[row] = _profile(spread(field.values, VALUES_PER_FIELD))
    return profiles


def _profile(values: Sequence[str]) -> list[float]:
    measures = np.array([_measure(value) for value in values])
    distinct = len(set(values)) / len(values)
    lengths, magnitudes = measures[:, 0], measures[:, -1]
    return [*measures[:, :-1].mean(axis=0), lengths.std(), distinct, float(np.median(magnitudes))]


@lru_cache(maxsize=1 << 15)
def _measure(value: str) -> tuple[float, ...]:
    text = value[:LONGEST_VALUE] or " "
    digits, letters = sum(map(str.isdigit, text)), sum(map(str.isalpha, text))
    number = _NUMBER.fullmatch(text)
    return (
        math.log1p(len(value)),
        math.log1p(value.count(" ")),
        digits / len(text),
        letters / len(text),
        sum(map(str.isupper, text)) / len(text),
        1 - (digits + letters + text.count(" ")) / len(text),
        math.asinh(float(number[1])) if number else 0.0,
    )
