"""From scores to labels, under constraints on how many fields may have one label."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from stream_er.schema.lsd.learner import Examples, FieldSample, Scores


def assign(
    scores: Scores, reuse: NDArray[np.float64] | float = 0.0, floor: float = 0.0
) -> list[int | None]:
    """The label of each of some sibling fields, surest first. None if no score is over `floor`.

    Once a label is taken, the other fields' scores for it are multiplied by its `reuse`.
    So 0 says one field at most, and 1 says any number.
    """
    chosen: list[int | None] = [None] * len(scores)
    left = scores.copy()
    factors = np.broadcast_to(reuse, scores.shape[1])
    while left.size and left.max() > floor:
        row, label = map(int, np.unravel_index(left.argmax(), left.shape))
        chosen[row] = label
        left[row] = 0
        open_rows = [other is None for other in chosen]
        left[open_rows, label] = scores[open_rows, label] * factors[label]
    return chosen


def siblings(field: FieldSample) -> tuple[str, str]:
    """Constraints hold among the fields of one element: a seller and a buyer each have a name."""
    return field.source, field.field.rpartition(".")[0]


def observed_reuse(examples: Examples) -> NDArray[np.float64]:
    """For each label, the chance that an element that has it has it twice."""
    uses = Counter(zip(map(siblings, examples.fields), examples.targets.tolist(), strict=True))
    holders, repeaters = np.zeros((2, len(examples.labels)))
    for (_, label), count in uses.items():
        holders[label] += 1
        repeaters[label] += count > 1
    return (repeaters + 1) / (holders + 2)
