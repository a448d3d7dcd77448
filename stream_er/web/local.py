"""The backend of `stream-er serve`: one state folder, touched by one thread at a time."""

import asyncio
import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from stream_er.engine.publishing import Changes
from stream_er.errors import ConflictError, StreamErError
from stream_er.ingest.changes import Change
from stream_er.output.metrics import EngineMetrics
from stream_er.records import Feedback, Rows
from stream_er.resolver import WORKER_KEY, Resolver
from stream_er.web.reads import Read, Record

T = TypeVar("T")

log = logging.getLogger(__name__)


class LocalBackend:
    shards = 1

    def __init__(self, resolver: Resolver) -> None:
        self.settings = resolver.settings
        self._resolver = resolver
        self._metrics = EngineMetrics()
        # Its queue is first come, first served, and a batch is one task: no reader sees half.
        self._thread = ThreadPoolExecutor(1)
        self._in_use = threading.Lock()
        self._settling: asyncio.Task[None] | None = None

    async def read(self, shard: int, read: Read, *, forward: bool = True) -> Any:
        # A look-up takes less time than waking the thread.
        if isinstance(read, Record) and self._in_use.acquire(blocking=False):
            try:
                return read.answer(self._resolver)
            finally:
                self._in_use.release()
        return await self._in_turn(lambda: read.answer(self._resolver))

    async def change(self, source: str, changes: Sequence[Change]) -> bool:
        pairs = [(str(change.id), change.fields) for change in changes]
        if len(changes) == 1 and changes[0].fields is None:
            await self.read(0, Record(f"{source}/{changes[0].id}"))  # raises if it is not there
        await self._write([Rows.of(source, pairs, [change.time for change in changes])])
        return True

    async def decide(self, feedback: Feedback) -> bool:
        for _, error in (await self._write([], [feedback])).refused:
            raise error
        return True

    def alive(self) -> bool:
        return True

    def readiness(self) -> dict[str, Any]:
        return {"ready": True}  # the port opens only once the state is loaded

    async def metrics(self) -> bytes:
        await self._in_turn(lambda: self._metrics.measure(self._resolver))
        self._metrics.measure_folder(self._resolver.store.folder)
        return self._metrics.render()

    async def close(self) -> None:
        if self._settling:
            self._settling.cancel()
        await asyncio.to_thread(self._thread.shutdown)

    async def _in_turn(self, work: Callable[[], T]) -> T:
        def alone() -> T:
            with self._in_use:
                return work()

        return await asyncio.get_running_loop().run_in_executor(self._thread, alone)

    async def _write(self, blocks: Sequence[Rows], judgements: Sequence[Feedback] = ()) -> Changes:
        changes = await self._in_turn(lambda: self._apply(blocks, judgements))
        if self._resolver.unsettled and (self._settling is None or self._settling.done()):
            self._settling = asyncio.create_task(self._settle())
        return changes

    async def _settle(self) -> None:
        """Revisit earlier decisions in small batches, between which requests get their turn."""
        try:
            while self._resolver.unsettled:
                await self._in_turn(lambda: self._apply([], []))
        except StreamErError as error:
            log.error("%s", error)

    def _apply(self, blocks: Sequence[Rows], judgements: Sequence[Feedback]) -> Changes:
        resolver = self._resolver
        if resolver.store.get(WORKER_KEY) is not None:
            raise ConflictError("this state is a worker's, so changes must go through that worker")
        try:
            changes = resolver.apply(blocks, judgements)
        except Exception:
            resolver.reload()  # or readers would see a batch that was never stored
            raise
        self._metrics.count(changes)
        return changes
