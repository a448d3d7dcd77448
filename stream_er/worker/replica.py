"""One duty in one worker, on its own thread: a standby until elected, and then the owner."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from confluent_kafka import KafkaException

from stream_er.errors import DamagedStateError
from stream_er.runtime.allocator import LARGE_BATCH
from stream_er.worker import resources, seeding
from stream_er.worker.checkpoint import Checkpoint
from stream_er.worker.cluster import Cluster
from stream_er.worker.duties import Duty, Stage
from stream_er.worker.errors import RefusalError, UnavailableError
from stream_er.worker.inputs import Inputs
from stream_er.worker.metrics import WorkerMetrics
from stream_er.worker.mirror import Mirror, discard, is_copy
from stream_er.worker.options import WorkerOptions
from stream_er.worker.resources import Stall
from stream_er.worker.shard import Shard
from stream_er.worker.status import Status
from stream_er.worker.topics import Topics
from stream_er.worker.transactions import Output, Transactions

_FOLLOW_EVERY_S = 0.5
# Long enough for a fenced owner to hear that it has lost the election, and not fence back.
_RETRY_AFTER_S = 2.0
_BARE_OFFSETS_EVERY_S = 1.0
_FREE_AFTER_S = 1.0  # by when RocksDB has written out a large batch, and freed its buffer
_HUNG_AFTER_S = 1800.0  # longer than loading the largest shard


@dataclass(frozen=True)
class Surroundings:
    options: WorkerOptions
    topics: Topics
    cluster: Cluster
    url: str
    metrics: WorkerMetrics
    stopping: threading.Event


class _Interrupted(Exception):
    """The worker is stopping, or the election has changed what this replica should do."""


class _Elected(Exception):
    pass


class Replica:
    def __init__(self, duty: Duty, surroundings: Surroundings) -> None:
        self.duty = duty
        self.elected = threading.Event()
        self.tenure = threading.Lock()  # held for as long as this replica may commit
        self.status = Status(duty.name, surroundings.metrics)
        self._with = surroundings
        self._memory_limit_bytes = resources.memory_limit_bytes(surroundings.options)
        self._between_batches = threading.Lock()
        self._stage: Stage | None = None
        self._moved_at: float | None = None
        self._damage: DamagedStateError | None = None  # that a reader has met

    @property
    def hung(self) -> bool:
        """Waiting for Kafka is not hanging. Being stuck inside one call is."""
        return self._moved_at is not None and time.monotonic() - self._moved_at > _HUNG_AFTER_S

    @property
    def ready(self) -> bool:
        roles = ("owner",) if self.elected.is_set() else ("standby", "absent")
        return self.status.role in roles and self.status.stalled is None

    @contextmanager
    def reading(self, timeout_s: float) -> Iterator[Stage]:
        """The stage, with committed batches only. The stream waits, so be brief."""
        if not self._between_batches.acquire(timeout=timeout_s):
            raise UnavailableError(f"shard {self.duty.name} is busy. Try again.")
        try:
            if self._stage is None:
                raise UnavailableError(f"shard {self.duty.name} is not running in this worker.")
            yield self._stage
        except DamagedStateError as error:
            self._damage = error
            raise UnavailableError(f"shard {self.duty.name} is being rebuilt. Try again.") from None
        finally:
            self._between_batches.release()

    def run(self) -> None:
        """Until the worker stops. After trouble with Kafka it starts again from the disk."""
        stopping, cluster = self._with.stopping, self._with.cluster
        while not stopping.is_set():
            self._moved_at = time.monotonic()
            if not self._wanted():
                self.status.become("absent")
                self.elected.wait(_FOLLOW_EVERY_S)
                continue
            try:
                self._serve()
            except _Interrupted:
                pass
            except KafkaException as error:
                self.status.become("restoring")
                self.status.stall(Stall("kafka", cluster.why(error)))
                stopping.wait(_RETRY_AFTER_S)

    def _serve(self) -> None:
        place = self._with.cluster, self.duty.changelog, self.duty.folder
        try:
            with closing(Mirror(*place)) as mirror:
                self._stand_by(mirror)
                with self.tenure:
                    self._own(mirror)
        except DamagedStateError as error:
            if not is_copy(*place):  # a state made from files may be the only one
                raise
            self.status.become("restoring")
            discard(self.duty.folder, f"it is damaged: {error.cause}")
            self._damage = None

    def _wanted(self) -> bool:
        return self._with.options.standby or self.elected.is_set()

    def _stand_by(self, mirror: Mirror) -> None:
        """Follow the changelog. Returns when this worker is elected."""
        self.status.become("restoring")
        while not self.elected.is_set():
            self._check(self._wanted())
            if stall := resources.short_of_disk(self._with.options):
                self.status.stall(stall)
            else:
                # Once elected it must not wait for a transaction that only its fencing ends.
                with suppress(_Elected):
                    mirror.catch_up(self._watch_as_standby)
                self._check_layout(mirror)
                self.status.stall(None)
                self.status.become("standby")
            self.elected.wait(_FOLLOW_EVERY_S)

    def _own(self, mirror: Mirror) -> None:
        cluster, topics = self._with.cluster, self._with.topics
        self._check_elected()
        self.status.become("restoring")
        with ExitStack() as slow_to_close, ExitStack() as stack:
            transactions = Transactions(cluster, mirror, topics.dead_letters, self._on_delay)
            stack.callback(transactions.close)
            mirror.catch_up(self._watch_as_owner, fenced=True)
            mirror.stop_reading()
            checkpoint = self._check_layout(mirror)
            stage = self._load(mirror, transactions, checkpoint)
            inputs = Inputs(
                cluster,
                self._with.options.prefix,
                self.duty.inputs,
                checkpoint.inputs,
                own=topics,
                skip_expired=self._with.options.skip_expired,
            )
            slow_to_close.callback(inputs.close)
            inputs.refresh()
            announcement = ((topics.owners, self.duty.seat), [(b"owner", self._with.url.encode())])
            transactions.commit(Output([announcement]), checkpoint, mirror.store.commit)
            inputs.note_commit()
            self._stage = stage
            stack.callback(self._withdraw)
            self.status.become("owner")
            self._consume(stage, inputs, transactions, checkpoint)

    def _load(self, mirror: Mirror, transactions: Transactions, checkpoint: Checkpoint) -> Stage:
        if mirror.binding.seed:
            seeding.upload(mirror, transactions, checkpoint, self._check_elected)
        if checkpoint.seed and not checkpoint.seed.uploaded:
            raise RefusalError(
                f"{mirror.changelog[0]} holds only part of a state that was made from files. "
                "Start the worker that has that state, so that it can finish uploading."
            )
        stage = self.duty.load(mirror.store)
        if checkpoint.seed and not checkpoint.seed.published and isinstance(stage, Shard):
            seeding.publish(stage, mirror.store, transactions, checkpoint, self._check_elected)
        return stage

    def _consume(
        self, stage: Stage, inputs: Inputs, transactions: Transactions, checkpoint: Checkpoint
    ) -> None:
        committed_at, free_at = 0.0, math.inf
        while True:
            self._check_elected()
            if self._must_wait(inputs):
                self._with.stopping.wait(_FOLLOW_EVERY_S)
                continue
            messages = inputs.poll(stage.batch_messages, wait=not stage.unsettled)
            is_large = len(messages) >= LARGE_BATCH
            if not is_large and time.monotonic() > free_at:  # it has caught up
                resources.free_what_batches_left()
                free_at = math.inf
            while stall := stage.payloads.fetch_schemas(messages):
                self.status.stall(stall)
                self._with.stopping.wait(_FOLLOW_EVERY_S)
                self._check_elected()
            offsets_due = inputs.moved and time.monotonic() - committed_at > _BARE_OFFSETS_EVERY_S
            if not (messages or stage.unsettled or offsets_due):
                continue
            self._process(stage, messages, inputs, transactions, checkpoint)
            committed_at = time.monotonic()
            if is_large:
                free_at = committed_at + _FREE_AFTER_S

    def _process(
        self,
        stage: Stage,
        messages: list[Any],
        inputs: Inputs,
        transactions: Transactions,
        checkpoint: Checkpoint,
    ) -> None:
        started_at, count = time.monotonic(), len(messages)
        with self._between_batches:
            self._stage = None  # stays so if the batch fails, since memory is then ahead
            output = stage.process(messages, inputs.compacted)
            staged_at = time.monotonic()
            transactions.commit(output, checkpoint, stage.commit)
            self._stage = stage
        seconds = staged_at - started_at, time.monotonic() - staged_at
        inputs.note_commit()
        self.status.count_batch(count, output, *seconds)

    def _must_wait(self, inputs: Inputs) -> bool:
        try:
            if inputs.refresh_is_due():
                inputs.refresh()
            stall = resources.short_of_disk(self._with.options)
            stall = stall or resources.short_of_memory(self._memory_limit_bytes)
        except KafkaException as error:
            stall = Stall("kafka", self._with.cluster.why(error))
        self.status.stall(stall)
        self.status.set_lag(inputs.lag())
        return stall is not None

    def _withdraw(self) -> None:
        with self._between_batches:
            self._stage = None
        self.status.become("restoring")

    def _check_layout(self, mirror: Mirror) -> Checkpoint:
        shard_key = self._with.options.shard_key
        checkpoint = mirror.checkpoint() or Checkpoint(shard_key)
        if mirror.binding.seed and shard_key:
            raise RefusalError(
                f"{mirror.store.folder} was made from files, and only a worker with no "
                "--shard-key can start from such a state. Send the records through a topic."
            )
        if checkpoint.shard_key != shard_key:
            was = f"--shard-key {checkpoint.shard_key}" if checkpoint.shard_key else "no shard key"
            raise RefusalError(
                f"{mirror.changelog[0]} was written with {was}. Use the same, or another --name."
            )
        return checkpoint

    def _watch_as_standby(self, remaining_messages: int) -> None:
        self.status.set_restore_remaining(remaining_messages)
        self._check(self._wanted())
        if self.elected.is_set():
            raise _Elected

    def _watch_as_owner(self, remaining_messages: int) -> None:
        self.status.set_restore_remaining(remaining_messages)
        self._check_elected()

    def _on_delay(self, error: KafkaException) -> None:
        self.status.stall(Stall("kafka", self._with.cluster.why(error)))
        self._check_elected()

    def _check_elected(self) -> None:
        self._check(self.elected.is_set())

    def _check(self, goes_on: bool) -> None:
        self._moved_at = time.monotonic()
        if self._damage:
            raise self._damage
        if not goes_on or self._with.stopping.is_set():
            raise _Interrupted
