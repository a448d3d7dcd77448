"""Cosine similarity of TF-IDF vectors, which the nearest-neighbour learners share."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from stream_er.schema.lsd.learner import Examples, FieldSample, Scores, best_per_label

Bag = Mapping[str, float]


class TfIdfIndex:
    def __init__(self, documents: Sequence[Bag]) -> None:
        self._size = len(documents)
        held_by = Counter(term for document in documents for term in document)
        self._idf = {term: math.log(1 + self._size / count) for term, count in held_by.items()}
        self._unseen_idf = math.log(2 + self._size)
        self._postings = self._invert(documents)

    def cosines(self, queries: Sequence[Bag]) -> Scores:
        """A row for each query and a column for each document."""
        result = np.zeros((len(queries), self._size))
        for term, (rows, weights) in self._invert(queries).items():
            if held := self._postings.get(term):
                result[np.array(rows)[:, None], held[0]] += np.multiply.outer(weights, held[1])
        return result

    def _invert(self, bags: Sequence[Bag]) -> dict[str, tuple[list[int], list[float]]]:
        postings: dict[str, tuple[list[int], list[float]]] = defaultdict(lambda: ([], []))
        for row, bag in enumerate(bags):
            weights = [count * self._idf.get(term, self._unseen_idf) for term, count in bag.items()]
            length = math.hypot(*weights)
            for term, weight in zip(bag, weights, strict=True):
                if term in self._idf:
                    postings[term][0].append(row)
                    postings[term][1].append(weight / length)
        return dict(postings)


class NearestField:
    """A learner that describes each field as one bag of terms, and finds the nearest examples."""

    def describe(self, field: FieldSample) -> Bag:
        raise NotImplementedError

    def fit(self, examples: Examples) -> None:
        self._examples = examples
        self._index = TfIdfIndex([self.describe(field) for field in examples.fields])

    def predict(self, fields: Sequence[FieldSample]) -> Scores:
        similarity = self._index.cosines([self.describe(field) for field in fields])
        return best_per_label(similarity, self._examples)
