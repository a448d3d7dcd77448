"""From scores to labels, under the constraint that some labels go to one field at most."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from stream_er.schema.lsd.learner import Examples, Scores

SOURCES_TO_INFER_UNIQUE = 8  # with fewer, a label may have stayed single by chance


def assign(scores: Scores, unique: Collection[int], floor: float = 0.0) -> list[int | None]:
    """The label of each field of one source, surest first. None where no score is over `floor`."""
    chosen: list[int | None] = [None] * len(scores)
    taken: set[int] = set()
    rows, labels = np.nonzero(scores > floor)
    for position in np.argsort(-scores[rows, labels], kind="stable"):
        row, label = int(rows[position]), int(labels[position])
        if chosen[row] is None and label not in taken:
            chosen[row] = label
            if label in unique:
                taken.add(label)
    return chosen


def always_unique(examples: Examples) -> set[int]:
    """The labels that many sources have, and none has twice."""
    sources = (field.source for field in examples.fields)
    uses = Counter(zip(sources, examples.targets.tolist(), strict=True))
    holders = Counter(label for _, label in uses)
    repeated = {label for (_, label), count in uses.items() if count > 1}
    return {label for label, n in holders.items() if n >= SOURCES_TO_INFER_UNIQUE} - repeated
