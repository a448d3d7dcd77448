"""Noticing sources that hold few duplicates. Two of their records pay a toll to be one entity."""

import math

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.runtime.kernels import Array
from stream_er.sampler.survey import Survey

NEARLY_FREE_NATS = 3.0
_LEAST_MATCHES = 20
_MOST_NATS = 25.0
# Names and dates give sound odds. Text overstates them for two variants from one author or maker.
_NAMED_GAIN, _TEXT_GAIN = 1.0, 5.0


def learn_tolls(engine: Engine, sample: Array, near: Survey) -> Array:
    """Compare how often a record's best match is in its own source with what chance would give.

    A toll changes which match is best, so the two are found in turn. Returns each source's toll.
    """
    origins, sources = engine.held.corpus.records["source"], engine.catalog.sources
    tolls, own = engine.learner.learned.tolls, origins[sample]
    inside = origins[near.records] == own[:, None]
    odds = np.where(near.records >= 0, near.odds, -np.inf)
    best_inside, best_outside = (
        np.where(side, odds, -np.inf).max(axis=1) for side in (inside, ~inside)
    )
    tolls.clear()
    for source in np.flatnonzero(np.bincount(own[best_outside > 0]) >= _LEAST_MATCHES).tolist():
        here, toll = own == source, 0.0
        chance = here.sum() / max((~here).sum(), 1)
        named = any(field.kind in ("person", "family") for field in sources[source].fields)
        gain = _NAMED_GAIN if named else _TEXT_GAIN
        for _ in range(8):
            within = (best_inside[here] - toll > np.maximum(best_outside[here], 0)).sum()
            across = (best_outside[here] > np.maximum(best_inside[here] - toll, 0)).sum()
            toll = min(max(gain * math.log(chance * across / (within + 1) / 1.5), 0.0), _MOST_NATS)
        if toll:
            tolls[sources[source].name] = toll
    engine.update_model()
    return engine.model.same_source
