"""Two records' plain likeness, with each attribute weighed by its decay."""

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.kinds.layout import CODES, CONTEXT, EQUAL, LEVEL, MENTION, OTHER_TEXT
from stream_er.kinds.mention.comparing import CLASH, DIFFERENT
from stream_er.model.decay import decayed_mean
from stream_er.model.pairs import describe
from stream_er.runtime.kernels import Array


def decayed_similarity(engine: Engine, a: Array, b: Array) -> float:
    pair = describe(engine.held.with_every_attribute(), engine.model, a, b)
    likeness = pair.features[0, :, LEVEL] / EQUAL
    likeness[MENTION] = 1 - pair.features[0, MENTION, [DIFFERENT, CLASH]].max()
    compared = {
        attribute.name: float(likeness[number])
        for number, attribute in enumerate(engine.held.plan.attributes)
        if not np.isnan(pair.evidence[0, number])
        and number not in (OTHER_TEXT, CODES)
        and not MENTION < number <= CONTEXT
    }
    gap = np.nan_to_num(abs(engine.records.times[a[0]] - engine.records.times[b[0]]))
    return decayed_mean(engine.learner.curves, compared, float(gap))
