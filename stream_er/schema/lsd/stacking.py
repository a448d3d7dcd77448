"""The stacking meta-learner: one weight for each learner and label.

It is a softmax over the weighted sums, so its answers are probabilities. A label's weights are
drawn toward those that all labels share, because most labels have only a few examples.
"""

import numpy as np
from numpy.typing import NDArray

from stream_er.schema.lsd.learner import Scores

PRIOR_WEIGHT = 2.5
PRIOR_NONE = 2.0  # the weighted sum below which "none of these" is the likelier answer
SHARED_PULL = 0.05
LABEL_PULL = 2.0
UNKNOWN_LABEL_SHARE = 0.03  # of new fields are expected to have no label in the schema
STEPS = 300
STEP_SIZE = 0.05


class Stack:
    """Scores are indexed by field, label and learner. "None of these" is the last label out."""

    def __init__(self, label_count: int, learner_count: int) -> None:
        self._shared = np.full(learner_count, PRIOR_WEIGHT)
        self._own = np.zeros((label_count, learner_count))
        self._none = np.array([PRIOR_NONE])

    @property
    def weights(self) -> Scores:
        return np.maximum(self._shared + self._own, 0)

    def fit(self, scores: Scores, targets: NDArray[np.intp], offered: NDArray[np.bool_]) -> None:
        """Learn from scores that the learners gave to fields they had not seen.

        `offered` says which labels they knew at the time. Each field is also shown with its
        label taken away, which teaches what a field that belongs to no label looks like.
        """
        count, label_count = offered.shape
        rows = np.arange(count)
        hidden = offered.copy()
        hidden[rows, targets] = False
        answers = np.zeros((2 * count, label_count + 1))
        answers[rows, np.where(offered[rows, targets], targets, -1)] = 1
        answers[count:, -1] = 1
        trust = np.repeat([1.0, UNKNOWN_LABEL_SHARE], count)[:, None]
        scores, offered = np.concatenate([scores, scores]), np.concatenate([offered, hidden])

        parameters = (self._shared, self._own, self._none)
        means = [np.zeros_like(p) for p in parameters]
        squares = [np.zeros_like(p) for p in parameters]
        for step in range(1, STEPS + 1):
            errors = trust * (self.predict(scores, offered) - answers)
            slope = np.einsum("fl,flk->lk", errors[:, :-1], scores)
            slope[(self.weights == 0) & (slope > 0)] = 0
            gradients = (
                slope.sum(axis=0) + SHARED_PULL * (self._shared - PRIOR_WEIGHT),
                slope + LABEL_PULL * self._own,
                errors[:, -1].sum() + SHARED_PULL * (self._none - PRIOR_NONE),
            )
            for value, mean, square, gradient in zip(
                parameters, means, squares, gradients, strict=True
            ):  # Adam
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                scale = np.sqrt(square / (1 - 0.99**step)) + 1e-9
                value -= STEP_SIZE * mean / (1 - 0.9**step) / scale

    def predict(self, scores: Scores, offered: NDArray[np.bool_] | bool = True) -> Scores:
        sums = np.where(offered, np.einsum("flk,lk->fl", scores, self.weights), -np.inf)
        sums = np.column_stack([sums, np.broadcast_to(self._none, len(sums))])
        odds = np.exp(sums - sums.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)
