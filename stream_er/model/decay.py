"""Decay curves: for each attribute, how a gap in time weakens agreement and disagreement.

After Li, Dong, Maurino and Srivastava, "Linking Temporal Records" (VLDB 2011). A curve is kept as
points (seconds, decay) and read by interpolation.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from stream_er.config import Curve, Curves
from stream_er.model.score import GAP_BINS
from stream_er.runtime.kernels import Array

GAP_SECONDS = np.append(0.0, 2 ** ((np.arange(1, GAP_BINS) - 0.5) / 4))  # the middle of each bin


def at_gaps(curve: Sequence[tuple[float, float]], gaps: ArrayLike = GAP_SECONDS) -> Array:
    """A curve starts from 0 and stays at its last point."""
    seconds, values = zip(*sorted({0.0: 0.0, **dict(curve)}.items()), strict=True)
    return np.asarray(np.interp(np.asarray(gaps, float), seconds, values))


def as_curve(values: Array, bins: Array) -> Curve:
    return tuple(
        zip(GAP_SECONDS[bins].round(1).tolist(), values[bins].round(4).tolist(), strict=True)
    )


def points(by_attribute: Mapping[str, Curves]) -> dict[str, dict[str, list[float]]]:
    """Both curves of each attribute at the same gaps."""
    found = {}
    for name, curves in by_attribute.items():
        seconds = sorted({gap for gap, _ in (*curves.disagreement, *curves.agreement)})
        found[name] = {
            "seconds": seconds,
            "disagreement": at_gaps(curves.disagreement, seconds).round(4).tolist(),
            "agreement": at_gaps(curves.agreement, seconds).round(4).tolist(),
        }
    return found


def decayed_mean(
    by_attribute: Mapping[str, Curves], likeness: Mapping[str, float], seconds: float
) -> float:
    """The paper's decayed similarity: the mean likeness, each weighed by 1 less its decay."""
    weights = []
    for name, alike in likeness.items():
        curves = by_attribute.get(name, Curves())
        curve = curves.agreement if alike > 0.5 else curves.disagreement
        weights.append(1 - at_gaps(curve, [seconds])[0])
    return float(np.dot(weights, [*likeness.values()]) / max(sum(weights), 1e-9))
