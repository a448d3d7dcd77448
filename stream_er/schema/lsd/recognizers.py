"""Recognizers: narrow experts, each of which knows one sort of value when it sees it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from stream_er.ingest.times import is_date
from stream_er.schema.lsd.learner import Examples, FieldSample, Scores, best_per_label, spread
from stream_er.schema.lsd.words import LONGEST_VALUE, tokens

VALUES_PER_FIELD = 50

_CURRENCY = r"([$€£¥]|usd|eur|gbp)"
_IMAGE = r".+\.(jpe?g|png|gif|tiff?|webp)\b.*"
PATTERNS = {
    "phone": r"(?!\d{4}-\d\d(-\d\d|\d\d)$)\+?\(?\d[\d ().-]{7,18}\d",
    "email": r"[^@\s]+@[^@\s]+\.\w+",
    "year": r"(1\d|20)\d\d",
    "postcode": r"\d{5}(-\d{4})?|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d",
    "price": rf"{_CURRENCY} ?[\d.,]+|[\d.,]+ ?{_CURRENCY}|\d+[.,]\d\d",
    "link": rf"(?!{_IMAGE})(https?://|www\.)\S+",
    "image": _IMAGE,
}
_TESTS: list[Callable[[str], object]] = [
    is_date,
    *(re.compile(pattern).fullmatch for pattern in PATTERNS.values()),
]


class PatternRecognizers:
    """Learns which labels go with phones, e-mail, dates, postcodes, prices and links."""

    name = "patterns"

    def fit(self, examples: Examples) -> None:
        self._examples = examples
        self._known = _shares(examples.fields)

    def predict(self, fields: Sequence[FieldSample]) -> Scores:
        asked, known = _shares(fields)[:, None], self._known[None]
        either = np.maximum(np.maximum(asked, known).sum(axis=2), 1)
        return best_per_label(np.minimum(asked, known).sum(axis=2) / either, self._examples)


class DictionaryRecognizer:
    """Gives a label the share of a field's values that are on its list, such as county names."""

    name = "dictionary"

    def __init__(self, lists: Mapping[str, Iterable[str]]) -> None:
        self._lists = {label: set(map(tokens, entries)) for label, entries in lists.items()}

    def fit(self, examples: Examples) -> None:
        self._labels = examples.labels

    def predict(self, fields: Sequence[FieldSample]) -> Scores:
        scores = np.zeros((len(fields), len(self._labels)))
        for column, label in enumerate(self._labels):
            if entries := self._lists.get(label):
                for row, field in enumerate(fields):
                    listed = sum(tokens(value) in entries for value in field.values)
                    scores[row, column] = listed / max(1, len(field.values))
        return scores


def _shares(fields: Sequence[FieldSample]) -> Scores:
    shares = np.zeros((len(fields), len(_TESTS)))
    for row, field in enumerate(fields):
        if field.values:
            shares[row] = np.mean([_fits(v) for v in spread(field.values, VALUES_PER_FIELD)], 0)
    return shares


@lru_cache(maxsize=1 << 15)
def _fits(value: str) -> tuple[bool, ...]:
    text = value[:LONGEST_VALUE].strip().lower()
    return tuple(bool(test(text)) for test in _TESTS)
