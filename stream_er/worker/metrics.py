"""The worker's Prometheus metrics. No label takes its values from the data."""

import threading
from collections.abc import Iterator
from typing import get_args

import numpy as np
from numpy.typing import NDArray
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from stream_er.worker.dead_letters import Cause

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 3600, np.inf)


class LatencyHistogram(Collector):
    """Takes a batch at once; the library's histogram costs a microsecond for each value."""

    def __init__(self) -> None:
        self._counts = np.zeros(len(_SECONDS), np.int64)
        self._sum = 0.0
        self._lock = threading.Lock()

    def observe(self, seconds: NDArray[np.float64]) -> None:
        with self._lock:
            self._counts += np.bincount(np.searchsorted(_SECONDS, seconds), minlength=len(_SECONDS))
            self._sum += float(seconds.sum())

    def collect(self) -> Iterator[HistogramMetricFamily]:
        with self._lock:
            totals, total_seconds = self._counts.cumsum().tolist(), self._sum
        yield HistogramMetricFamily(
            "stream_er_latency_seconds",
            "From a message's Kafka timestamp to the commit of its result.",
            list(zip(map(floatToGoString, _SECONDS), totals, strict=True)),
            total_seconds,
        )


class WorkerMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"stream_er_{name}", meaning, labels, registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"stream_er_{name}", meaning, labels, registry=registry)

        self.messages = counter("messages", "Messages consumed and committed.", "shard")
        self.dead_letters = counter("dead_letters", "Messages set aside.", "cause")
        self.unmatched_deletes = counter("unmatched_deletes", "Deletes that named no record.")
        self.takeovers = counter("takeovers", "Times that this worker became an owner.")
        self.lag = gauge("lag_messages", "Input not yet resolved.", "shard", "topic")
        self.role = gauge("role", "1 for what this worker is to the shard.", "shard", "role")
        self.stalled = gauge("stalled", "1 while this reason stops the shard.", "shard", "reason")
        self.restore_remaining = gauge(
            "restore_remaining_messages", "Changelog offsets still to replay.", "shard"
        )
        self.memory_limit = gauge("memory_limit_bytes", "Consumption stops at this resident size.")
        self.batch_seconds = Histogram(
            "stream_er_batch_seconds",
            "A batch's time in memory (process), and in Kafka and RocksDB (commit).",
            ["step"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.latency = LatencyHistogram()
        registry.register(self.latency)
        for cause in get_args(Cause):
            self.dead_letters.labels(cause)  # an alert cannot see a counter's first step otherwise
