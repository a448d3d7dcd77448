"""Prometheus metrics of the engine, for any host. No label takes its values from the data."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from stream_er.resolver import Changes

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class EngineMetrics(Collector):
    def __init__(self) -> None:
        disable_created_metrics()
        self.registry = CollectorRegistry()
        self._summaries: dict[int, Mapping[str, Any]] = {}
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

    def forget(self, shard: int) -> None:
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
        for name in ("records", "entities"):
            family = GaugeMetricFamily(f"stream_er_{name}", f"Stored {name}.", labels=["shard"])
            for shard, summary in list(self._summaries.items()):
                family.add_metric([str(shard)], summary[name])
            yield family

    def _counter(self, name: str, meaning: str, label: str) -> Counter:
        return Counter(f"stream_er_{name}", meaning, [label], registry=self.registry)
