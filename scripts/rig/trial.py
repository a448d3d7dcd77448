"""One stream of changes through some workers, and the audit of what came out."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import orjson

from rig import trapped_worker
from rig.changes import Changes
from rig.processes import Broker, Brokers, WorkerProcess, until
from rig.stream import Stream
from stream_er import Resolver
from stream_er.engine.messages import assignment_messages
from stream_er.inspection.evaluation import evaluate

BAD_MESSAGE_EVERY = 500


class Result(NamedTuple):
    f1: float
    messages_by_worker: list[int]  # since each last started


class Trial:
    def __init__(
        self,
        broker: Broker | Brokers,
        folder: Path,
        changes: Changes,
        shards: int,
        arguments: Sequence[str] = (),
    ) -> None:
        folder.mkdir()
        self.stream = Stream(broker.address, folder.name)
        self.workers: list[WorkerProcess] = []
        self._folder = folder
        self._changes = changes
        self._shards = shards
        self._topic = self.stream.add_input(f"{folder.name}-people", 6)
        sharding = ["--shard-key=country", f"--shards={shards}"] if shards > 1 else []
        self._arguments = [*self.stream.worker_arguments(), *sharding, *arguments]
        self._started = self._sent = self._bad_messages = 0

    def __enter__(self) -> "Trial":
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self.workers:
            worker.kill()

    def add_worker(self) -> WorkerProcess:
        self._started += 1
        state = self._folder / f"worker-{self._started}"
        self.workers.append(WorkerProcess(state, self._arguments, trapped_worker.PROGRAM))
        return self.workers[-1]

    def wait_until_settled(self) -> None:
        """Until every worker is ready, and the shards are spread evenly."""

        def settled() -> bool:
            owned = [len(worker.shards()) for worker in self.workers]
            ready = all(worker.readiness()["ready"] for worker in self.workers)
            return ready and sum(owned) == self._shards and max(owned) - min(owned) <= 1

        until(settled, "the workers to settle")

    def send(self, count: int) -> None:
        """The next changes, with some unreadable messages: unlike a record, one shows a repeat."""
        messages = self._changes.messages[self._sent : self._sent + count]
        self._sent += len(messages)
        bad = range(self._bad_messages, math.ceil(self._sent / BAD_MESSAGE_EVERY))
        self._bad_messages += len(bad)
        self.stream.send(self._topic, [*messages, *((str(n), b"not JSON") for n in bad)])

    def finish(self) -> Result:
        """Raises AssertionError if anything was lost or doubled, or if two copies disagree."""
        self.send(len(self._changes.messages))
        self.stream.wait_until_resolved()
        shares = [int(worker.metric("stream_er_latency_seconds_count")) for worker in self.workers]
        while len(self.workers) > 1:
            assert self.workers.pop().stop() == 0
        self.wait_until_settled()
        assert self.workers[0].stop() == 0

        published = self.stream.audit()
        letters = sorted(int(letter["key"]) for letter in self.stream.dead_letters())
        assert letters == list(range(self._bad_messages)), "dead letters were lost or doubled"
        assert published == self._stored(self.workers[0].state), "the state and the topics differ"
        entity_of = {key.partition("/")[2]: entity for key, entity in published.items()}
        assert entity_of.keys() == self._changes.records.keys(), "records were lost or came back"
        return Result(evaluate(self._changes.truth, entity_of).pairwise.f1, shares)

    def _stored(self, state: Path) -> dict[str, str]:
        entity_of = {}
        for shard in range(self._shards):
            folder = state / f"shard-{shard}" if self._shards > 1 else state
            with Resolver(folder, shard=shard) as resolver:
                stored = [
                    (key.decode(), orjson.loads(value)["entity"], fields)
                    for block in resolver.assignments()
                    for (key, value), fields in zip(
                        assignment_messages(resolver.engine, block.numbers),
                        block.records(),
                        strict=True,
                    )
                ]
            for key, entity, fields in stored:
                record_id = key.partition("/")[2]
                last_sent = self._changes.records.get(record_id)
                assert {"id": record_id, **fields} == last_sent, f"{key} is not as last sent"
                assert entity_of.setdefault(key, entity) == entity, f"{key} is in two shards"
        return entity_of
