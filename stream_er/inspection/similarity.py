"""Two records' plain likeness, with each attribute weighed by its decay."""

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.match.layout import ALL_TEXT, DIFFERENT, SHORT_TEXT
from stream_er.runtime.kernels import Array
from stream_er.sampler.describe import describe


def decayed_similarity(engine: Engine, a: Array, b: Array) -> float:
    pair = describe(engine.held.corpus, engine.model, a, b)
    likeness = {
        attribute.name: 1 - float(pair.features[0, number, DIFFERENT])
        for number, attribute in enumerate(engine.held.plan.attributes)
        if number not in (SHORT_TEXT, ALL_TEXT) and not np.isnan(pair.evidence[0, number])
    }
    gap = np.nan_to_num(abs(engine.records.times[a[0]] - engine.records.times[b[0]]))
    return engine.learner.decay.similarity(likeness, float(gap))
