"""Pairwise precision and recall from the model's own probabilities.

A joined pair is right if both of its records belong where they are. A record that may belong to
another entity stands for a missed pair with each member of that entity.
"""

from typing import NamedTuple

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.quality.sampling import Sample
from stream_er.runtime.kernels import Array

_LEAST_NATS = -15.0
# A model that has taught itself is too sure of what it has rejected.
_OVERCONFIDENCE = 2.0
# How many times more, and fewer, errors there may be than the model expects. Being wrong about
# the model costs far more than sampling does, so these come from labelled data sets.
_MORE_ERRORS, _FEWER_ERRORS = 6.0, 4.0


class Estimate(NamedTuple):
    low: float
    likeliest: float
    high: float


def estimate(
    engine: Engine, sample: Sample, contradicted: float
) -> tuple[Estimate, Estimate, float]:
    """Precision, recall and the missed pairs. So great a share of pairs is known to be wrong."""
    confidence = engine.sampler.state.nodes["confidence"]
    right = confidence[sample.a].astype(float) * confidence[sample.b]
    precision = min(float(right.mean()), 1 - contradicted) if len(right) else 1.0
    found, missed = precision * sample.joined_pairs, _missed_pairs(engine, sample.records)
    # Under one pair in all is nothing to find, as in a file without duplicates.
    recall = 1 - missed / max(found + missed, 1.0)
    return _with_range(precision, len(right)), _with_range(recall, len(sample.records)), missed


def _missed_pairs(engine: Engine, records: Array) -> float:
    if not len(records):
        return 0.0
    views = engine.sampler.outlooks(engine.held, engine.model, records, _LEAST_NATS).outlooks
    views = views[views["partner"] >= 0]
    gain = np.clip(views["best"].astype(float), -100, 0)  # or it would have joined
    chance = 1 / (1 + np.exp(-gain / _OVERCONFIDENCE))
    pairs = float(chance @ engine.sampler.sizes(views["partner"])) / 2  # each has two ends
    return pairs * engine.records.count / len(records)


def _with_range(share: float, sampled: int) -> Estimate:
    errors, unseen = 1 - share, 1 / (sampled + 100)
    low = share / (share + _MORE_ERRORS * (errors + unseen))
    return Estimate(low, share, share / (share + errors / _FEWER_ERRORS))
