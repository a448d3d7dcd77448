"""The worker's side of the HTTP API: reads go to each shard's owner, and changes to Kafka."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import aiohttp
import msgspec
import orjson
from confluent_kafka import KafkaError, KafkaException, Producer

from stream_er.errors import InputError, StreamErError
from stream_er.ingest.changes import Change
from stream_er.ingest.ids import with_id
from stream_er.ingest.judgements import as_json
from stream_er.records import Feedback
from stream_er.web.backend import BusyError
from stream_er.web.reads import Read
from stream_er.web.server import STATUSES
from stream_er.worker.cluster import MAX_MESSAGE_BYTES
from stream_er.worker.errors import UnavailableError
from stream_er.worker.node import Worker

_PATIENCE_S = 10.0
_READERS = 16
_ERRORS = {status: kind for kind, status in reversed(STATUSES.items())}

Message = tuple[bytes | None, list[tuple[str, Any]]]  # its value and its headers


class WorkerBackend:
    def __init__(self, worker: Worker, token: str | None) -> None:
        self.shards, self.settings = worker.options.shards, worker.settings
        self.alive, self.readiness = worker.alive, worker.readiness
        self._worker = worker
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        # Readers that wait for a batch must not take the threads that the worker itself needs.
        self._threads = ThreadPoolExecutor(_READERS)
        self._owners: dict[int, str] = {}
        self._finding_owners: asyncio.Future[dict[int, str]] | None = None
        self._session: aiohttp.ClientSession | None = None

    async def read(self, shard: int, read: Read, *, forward: bool = True) -> Any:
        try:
            if self._worker.owns(shard) or not forward:
                return await self._in_thread(self._read_own, shard, read)
            if shard in self._owners:
                try:
                    return await self._ask(self._owners[shard], shard, read)
                except BusyError:
                    pass  # the shard may have moved
            self._owners = await self._find_owners()
        except UnavailableError as error:
            raise BusyError(str(error)) from None
        if shard not in self._owners:
            raise BusyError(f"shard {shard} has no owner yet. Try again.")
        return await self._ask(self._owners[shard], shard, read)

    async def change(self, source: str, changes: Sequence[Change]) -> bool:
        messages: list[Message] = []
        id_fields = self.settings.for_source(source).id
        for record_id, fields, _ in changes:
            row = with_id(fields or {}, id_fields, str(record_id))
            value = None if fields is None else orjson.dumps(row)
            if len(value or b"") > MAX_MESSAGE_BYTES:
                raise InputError(f"the record {record_id} is too large for a Kafka message")
            messages.append((value, [("source", source), ("id", record_id)]))
        await asyncio.to_thread(self._send, self._worker.topics.records, messages)
        return False

    async def decide(self, feedback: Feedback) -> bool:
        value = as_json(feedback)
        if 3 * len(value) > MAX_MESSAGE_BYTES:  # the router sends it on with a copy
            raise InputError("the decision names too many records for a Kafka message")
        await asyncio.to_thread(self._send, self._worker.topics.feedback, [(value, [])])
        return False

    async def metrics(self) -> bytes:
        return self._worker.metrics.render()

    async def close(self) -> None:
        if self._session:
            await self._session.close()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _in_thread(self, work: Any, *arguments: Any) -> asyncio.Future[Any]:
        return asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    def _read_own(self, shard: int, read: Read) -> Any:
        with self._worker.reading(shard, _PATIENCE_S) as resolver:
            return read.answer(resolver)

    async def _find_owners(self) -> dict[int, str]:
        """Requests that need to know at the same time share one look at Kafka."""
        if self._finding_owners is None or self._finding_owners.done():
            self._finding_owners = self._in_thread(self._worker.owner_urls)
        return await asyncio.shield(self._finding_owners)

    async def _ask(self, owner: str, shard: int, read: Read) -> Any:
        self._session = self._session or aiohttp.ClientSession(
            headers=self._headers, timeout=aiohttp.ClientTimeout(_PATIENCE_S + 2, connect=2)
        )
        url, body = f"{owner.rstrip('/')}/internal/shards/{shard}", msgspec.json.encode(read)
        try:
            async with self._session.post(url, data=body, allow_redirects=False) as reply:
                answer = orjson.loads(await reply.read())
        except (aiohttp.ClientError, TimeoutError, ValueError):
            raise BusyError(f"the owner of shard {shard}, {owner}, does not answer.") from None
        if reply.status == 200:
            return answer
        if reply.status in (401, 403):
            raise BusyError(f"{owner} refuses this worker. Give every worker the same token.")
        raise _ERRORS.get(reply.status, StreamErError)(answer["error"])

    @cached_property
    def _producer(self) -> Producer:
        timing = {"linger.ms": 0, "message.timeout.ms": int(_PATIENCE_S * 1000)}
        return self._worker.cluster.producer(**timing)

    def _send(self, topic: str, messages: Sequence[Message]) -> None:
        """Returns once the broker has them all."""
        reports: list[KafkaError | None] = []
        try:
            for value, headers in messages:
                self._producer.produce(
                    topic,
                    value,
                    headers=headers,
                    on_delivery=lambda error, _: reports.append(error),
                )
            while len(reports) < len(messages):
                self._producer.poll(0.005)  # another thread's poll may deliver these reports
            for error in filter(None, reports):
                raise KafkaException(error)
        except BufferError:
            raise BusyError("too many changes are waiting for Kafka. Try again.") from None
        except KafkaException as error:
            raise BusyError(f"{self._worker.cluster.why(error)}. Send it again.") from None
