"""The format learner: how values are written, whatever they say."""

import math
from collections import Counter
from itertools import pairwise

from stream_er.schema.lsd.learner import FieldSample, spread
from stream_er.schema.lsd.tfidf import Bag, NearestField
from stream_er.schema.lsd.words import shape

VALUES_PER_FIELD = 60
LEADING_TOKENS = 12
ENDING_CHARACTERS = 40


class FormatLearner(NearestField):
    name = "format"

    def describe(self, field: FieldSample) -> Bag:
        counts: Counter[str] = Counter()
        for value in spread(field.values, VALUES_PER_FIELD):
            parts = ("^", *shape(value))[:LEADING_TOKENS]
            ending = " ".join([*shape(value[-ENDING_CHARACTERS:])[-2:], "$"])
            counts.update({*parts[1:], *map(" ".join, pairwise(parts)), ending})
        return {term: math.sqrt(count) for term, count in sorted(counts.items())}
