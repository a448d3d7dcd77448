"""The kind learner: two fields of birth dates are alike, however each is called and written."""

from functools import lru_cache

from stream_er.schema.kinds import infer_kind
from stream_er.schema.lsd.learner import FieldSample, spread
from stream_er.schema.lsd.tfidf import Bag, NearestField

VALUES_PER_FIELD = 60


class KindLearner(NearestField):
    name = "kind"

    def describe(self, field: FieldSample) -> Bag:
        values = tuple(spread(field.values, VALUES_PER_FIELD))
        return {_kind(field.field, values): 1.0} if values else {}


_kind = lru_cache(maxsize=1 << 12)(infer_kind)  # cross-validation asks about a field many times
