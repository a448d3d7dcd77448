"""What one replica is doing, told to the log, the metrics and the readiness probe."""

import logging
import time
from collections import Counter
from collections.abc import Mapping
from typing import Literal, get_args

import numpy as np

from stream_er.worker.metrics import WorkerMetrics
from stream_er.worker.resources import Stall, StallReason
from stream_er.worker.transactions import Output

Role = Literal["absent", "restoring", "standby", "owner"]

log = logging.getLogger(__name__)


class Status:
    def __init__(self, shard: str, metrics: WorkerMetrics) -> None:
        self.role: Role = "restoring"
        self.stalled: Stall | None = None
        self._shard = shard
        self._metrics = metrics
        self._lagging_topics: set[str] = set()
        self._show()

    def describe(self) -> dict[str, str]:
        return {"role": self.role, **({"stalled": self.stalled.detail} if self.stalled else {})}

    def become(self, role: Role) -> None:
        if role == self.role:
            return
        self.role = role
        log.info("role changed", extra={"shard": self._shard, "role": role})
        if role == "owner":
            self._metrics.takeovers.inc()
        while self._lagging_topics:  # only the owner knows the lag
            self._metrics.lag.remove(self._shard, self._lagging_topics.pop())
        self._show()

    def stall(self, stall: Stall | None) -> None:
        before, self.stalled = self.stalled, stall
        if (before and before.reason) == (stall and stall.reason):
            return
        if stall:
            log.error("stalled", extra={"shard": self._shard, **stall._asdict()})
        else:
            log.info("no longer stalled", extra={"shard": self._shard})
        self._show()

    def set_lag(self, lag: Mapping[str, int]) -> None:
        self._lagging_topics.update(lag)
        for topic, messages in lag.items():
            self._metrics.lag.labels(self._shard, topic).set(messages)

    def set_restore_remaining(self, messages: int) -> None:
        self._metrics.restore_remaining.labels(self._shard).set(messages)

    def count_batch(self, messages: int, output: Output, process_s: float, commit_s: float) -> None:
        metrics = self._metrics
        metrics.messages.labels(self._shard).inc(messages)
        metrics.batch_seconds.labels("process").observe(process_s)
        metrics.batch_seconds.labels("commit").observe(commit_s)
        metrics.unmatched_deletes.inc(output.unmatched_deletes)
        sent_at = np.array(output.timestamps_ms, np.float64) / 1000
        metrics.latency.observe(np.maximum(0, time.time() - sent_at[sent_at > 0]))
        for cause, count in Counter(letter.cause for letter in output.dead_letters).items():
            metrics.dead_letters.labels(cause).inc(count)
        if output.dead_letters:
            # The reason can quote a record, so it stays in the topic and out of the log.
            first = output.dead_letters[0].origin
            place = {"topic": first.topic, "partition": first.partition, "offset": first.offset}
            log.warning("dead letters", extra={"count": len(output.dead_letters), "first": place})

    def _show(self) -> None:
        for role in get_args(Role):
            self._metrics.role.labels(self._shard, role).set(role == self.role)
        for reason in get_args(StallReason):
            is_so = self.stalled is not None and self.stalled.reason == reason
            self._metrics.stalled.labels(self._shard, reason).set(is_so)
