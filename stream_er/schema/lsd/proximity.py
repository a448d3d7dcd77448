"""The proximity learner: a `phone` beside `agent-name` is the agent's, not the office's."""

from stream_er.schema.lsd.learner import FieldSample
from stream_er.schema.lsd.tfidf import Bag, NearestField
from stream_er.schema.lsd.words import name_words


class ProximityLearner(NearestField):
    name = "proximity"

    def describe(self, field: FieldSample) -> Bag:
        around = {
            "in": field.field.rpartition(".")[0],
            "before": field.before.rpartition(".")[2],
            "after": field.after.rpartition(".")[2],
        }
        return {
            term: 1.0
            for side, name in around.items()
            for word in name_words(name)
            for term in (word, f"{side} {word}")
        }
