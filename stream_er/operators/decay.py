"""The decay operator: for each attribute, how a gap in time weakens agreement and disagreement.

After Li, Dong, Maurino and Srivastava, "Linking Temporal Records" (VLDB 2011). A curve is kept as
points (seconds, decay) and read by interpolation.
"""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from stream_er.config import Curve, Curves, DecaySettings
from stream_er.runtime.kernels import Array
from stream_er.sampler.score import CHANGED, GAP_BINS, KEPT, STILL_RARE, UNKNOWN
from stream_er.state.store import Store

DECAY_KEY = b"operators/decay"
GAP_SECONDS = np.append(0.0, 2 ** ((np.arange(1, GAP_BINS) - 0.5) / 4))  # the middle of each bin
_MOST_DECAY = 0.98


class Table(msgspec.Struct):
    curves: dict[str, Curves] = {}
    continuity: tuple[tuple[float, float], ...] = ()  # (seconds, nats)


def at_gaps(curve: Sequence[tuple[float, float]], gaps: ArrayLike = GAP_SECONDS) -> Array:
    """A curve starts from 0 and stays at its last point."""
    seconds, values = zip(*sorted({0.0: 0.0, **dict(curve)}.items()), strict=True)
    return np.asarray(np.interp(np.asarray(gaps, float), seconds, values))


def as_curve(values: Array, bins: Array) -> Curve:
    return tuple(
        zip(GAP_SECONDS[bins].round(1).tolist(), values[bins].round(4).tolist(), strict=True)
    )


class Decay:
    def __init__(self, store: Store, settings: DecaySettings) -> None:
        self._store, self._settings, self._changed = store, settings, False
        self._table = msgspec.json.decode(store.get(DECAY_KEY) or b"{}", type=Table)

    @property
    def curves(self) -> dict[str, Curves]:
        """By attribute: those given in the settings, and for the others those learned."""
        return self._table.curves | self._settings.curves if self._settings.enabled else {}

    def is_known(self, attribute: str) -> bool:
        """Whether it is known how often the attribute changes."""
        return bool(self.curves.get(attribute, Curves()).disagreement)

    def replace(self, table: Table) -> None:
        self._table, self._changed = table, True

    def tables(self, attributes: list[str]) -> tuple[Array, Array]:
        """The decay and the continuity in the form that the score reads."""
        decay, curves = np.zeros((len(attributes), GAP_BINS, 3), np.float32), self.curves
        decay[:, :, CHANGED], decay[:, :, STILL_RARE] = UNKNOWN, 1.0
        for row, name in zip(decay, attributes, strict=True):
            if name in curves:
                changed = np.clip(at_gaps(curves[name].disagreement), 1e-30, _MOST_DECAY)
                row[:, KEPT], row[:, CHANGED] = np.log1p(-changed), np.log(changed)
                row[:, STILL_RARE] = 1 - at_gaps(curves[name].agreement)
        continuity = self._table.continuity if self._settings.enabled else ()
        return decay, at_gaps(continuity).astype(np.float32)

    def points(self) -> dict[str, dict[str, list[float]]]:
        """Both curves of each attribute at the same gaps."""
        found = {}
        for name, curves in self.curves.items():
            seconds = sorted({gap for gap, _ in (*curves.disagreement, *curves.agreement)})
            found[name] = {
                "seconds": seconds,
                "disagreement": at_gaps(curves.disagreement, seconds).round(4).tolist(),
                "agreement": at_gaps(curves.agreement, seconds).round(4).tolist(),
            }
        return found

    def similarity(self, likeness: Mapping[str, float], seconds: float) -> float:
        """The paper's decayed similarity: the mean likeness, each weighed by 1 less its decay."""
        weights = []
        for name, alike in likeness.items():
            curves = self.curves.get(name, Curves())
            curve = curves.agreement if alike > 0.5 else curves.disagreement
            weights.append(1 - at_gaps(curve, [seconds])[0])
        return float(np.dot(weights, [*likeness.values()]) / max(sum(weights), 1e-9))

    def save(self) -> None:
        if self._changed:
            self._store.put(DECAY_KEY, msgspec.json.encode(self._table))
            self._changed = False
