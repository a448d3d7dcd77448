"""Prometheus metrics of the engine, for any host. No label takes its values from the data."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from stream_er.quality.symptoms import Code

if TYPE_CHECKING:
    from stream_er.engine.publishing import Changes
    from stream_er.quality.report import Quality
    from stream_er.resolver import Resolver

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_GAUGES = {
    "records": ("records", "Records stored."),
    "entities": ("entities", "Entities stored."),
    "largest": ("largest_entity_records", "Records in the largest entity."),
    "loss": ("model_loss", "The model's log loss on its latest training pairs."),
    "drift": ("model_drift", "How far its latest training moved the model's weights."),
    "until_revision": ("changes_until_revision", "0 while the model is being learned anew."),
}
_ESTIMATE_LASTS_S = 60


class _Estimate(NamedTuple):
    quality: "Quality"
    records: int
    made_at: float


class EngineMetrics(Collector):
    def __init__(self) -> None:
        disable_created_metrics()
        self.registry = CollectorRegistry()
        self._summaries: dict[int, Mapping[str, Any]] = {}
        self._estimates: dict[int, _Estimate] = {}
        self._changes = self._counter("changes", "Changes to records and entities.", "change")
        self._seconds = self._counter("stage_seconds", "Time in each engine stage.", "stage")
        self._work = self._counter("work", "Comparisons, proposals and plans.", "kind")
        self._size = Gauge("stream_er_state_bytes", "The state folder.", registry=self.registry)
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def count(self, changes: "Changes") -> None:
        """Call once for each committed batch."""
        for counter, amounts in (
            (self._changes, changes.counts),
            (self._seconds, changes.seconds),
            (self._work, changes.work),
        ):
            for name, amount in amounts.items():
                counter.labels(name).inc(amount)

    def show(self, summary: Mapping[str, Any], shard: int = 0) -> None:
        """Show `Resolver.summary()` until the next call."""
        self._summaries[shard] = summary

    def measure(self, resolver: "Resolver", shard: int = 0) -> None:
        """Show its summary. Its quality is estimated each minute, or when it has grown by half."""
        self.show(resolver.summary() | {"until_revision": resolver.changes_until_revision}, shard)
        last, now = self._estimates.get(shard), time.monotonic()
        if not last or now - last.made_at > _ESTIMATE_LASTS_S or len(resolver) > 1.5 * last.records:
            self._estimates[shard] = _Estimate(resolver.quality(), len(resolver), now)

    def forget(self, shard: int) -> None:
        self._estimates.pop(shard, None)
        self._summaries.pop(shard, None)

    def measure_folder(self, folder: Path) -> None:
        size = 0
        for parent, _, names in os.walk(folder):
            for name in names:
                with suppress(FileNotFoundError):  # RocksDB deletes files as it compacts
                    size += Path(parent, name).stat().st_size
        self._size.set(size)

    def render(self) -> bytes:
        return generate_latest(self.registry)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        summaries = [(str(shard), summary) for shard, summary in list(self._summaries.items())]
        for key, (name, meaning) in _GAUGES.items():
            family = GaugeMetricFamily(f"stream_er_{name}", meaning, labels=["shard"])
            for shard, summary in summaries:
                family.add_metric([shard], summary[key])
            yield family
        sizes = GaugeMetricFamily(
            "stream_er_entities_up_to_size",
            "Entities of at most this many records.",
            labels=["shard", "size"],
        )
        for shard, summary in summaries:
            for bound, count in summary["sizes"].items():
                sizes.add_metric([shard, str(bound)], count)
        yield sizes
        yield from self._quality()

    def _quality(self) -> Iterator[GaugeMetricFamily]:
        precision, recall = (
            GaugeMetricFamily(
                f"stream_er_estimated_{name}", "Pairwise, without labels.", labels=["shard"]
            )
            for name in ("precision", "recall")
        )
        warnings = GaugeMetricFamily(
            "stream_er_quality_warnings",
            "What looks wrong in the result.",
            labels=["shard", "code"],
        )
        for shard, (quality, _, _) in list(self._estimates.items()):
            precision.add_metric([str(shard)], quality["precision"])
            recall.add_metric([str(shard)], quality["recall"])
            codes = [warning["code"] for warning in quality["warnings"]]
            for code in get_args(Code):
                warnings.add_metric([str(shard), code], codes.count(code))
        yield from (precision, recall, warnings)

    def _counter(self, name: str, meaning: str, label: str) -> Counter:
        return Counter(f"stream_er_{name}", meaning, [label], registry=self.registry)
