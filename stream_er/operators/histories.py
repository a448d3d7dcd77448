"""Disagreement decay from labelled histories, by the paper's own estimator of life spans."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

import numpy as np

from stream_er.config import Curves
from stream_er.ingest.names import find_field
from stream_er.match.plan import Plan
from stream_er.state.records import RecordTable

_RECORDS_READ = 50_000
_POINTS = 40

History = Sequence[tuple[float, object]]  # one entity's (time, value), in the order of time


def life_spans(histories: Iterable[History], tick: float) -> tuple[list[float], list[float]]:
    """How long each value lasted until it changed, and how long each last value was seen for."""
    full, partial = [], []
    for history in histories:
        starts = [next(run)[0] for _, run in groupby(history, lambda sighting: sighting[1])]
        full += [later - earlier for earlier, later in pairwise(starts)]
        partial.append(history[-1][0] - starts[-1] + tick)
    return full, partial


def disagreement_decay(full: Sequence[float], partial: Sequence[float], gap: float) -> float:
    changed = np.less_equal(full, gap).sum()
    return float(changed / max(len(full) + np.greater_equal(partial, gap).sum(), 1))


def curves_from_histories(records: RecordTable, plan: Plan, label: str | None) -> dict[str, Curves]:
    """By attribute, from the dated records whose field `label` names their entity."""
    if not label:
        return {}
    numbers = records.numbers()
    numbers = numbers[~np.isnan(records.times[numbers])][:_RECORDS_READ]
    numbers = numbers[np.argsort(records.times[numbers], kind="stable")]
    times = records.times[numbers]
    seen: dict[str, dict[str, list[tuple[float, object]]]] = defaultdict(lambda: defaultdict(list))
    rows = zip(records.source_names(numbers), records.fields(numbers), times.tolist(), strict=True)
    for source, fields, time in rows:
        if entity := fields.pop(find_field(label, fields) or "", None):
            values = defaultdict(list)
            for name, value in fields.items():
                if (source, name) in plan.feeds:
                    values[plan.attributes[plan.feeds[source, name]].name].append(
                        str(value).lower()
                    )
            for attribute, value in values.items():
                seen[attribute][str(entity)].append((time, value))
    tick, curves = np.diff(np.unique(times)).min(initial=np.inf), {}
    for attribute, histories in seen.items():
        full, partial = life_spans(histories.values(), tick)
        if full:
            gaps = np.unique(np.quantile(full, np.linspace(0, 1, _POINTS), method="nearest"))
            curves[attribute] = Curves(
                tuple((g, disagreement_decay(full, partial, g)) for g in gaps.tolist())
            )
    return curves
