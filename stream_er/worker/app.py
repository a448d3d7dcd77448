"""The worker process, as a Faust application: its services, timers, agent and shutdown.

Faust does not carry the records: an agent costs more for each message than resolving it does, and
a Faust table is not atomic with its offsets. Its own Kafka clients are switched off too, since they
read aborted messages and take none of the user's client settings. So a channel feeds the agent.
"""

import asyncio
import logging
import signal
import socket
import tempfile
from collections.abc import AsyncIterable, Callable
from typing import Any

import faust
from aiohttp import web
from faust.app.base import BootStrategy

from stream_er.config import Settings
from stream_er.worker import http
from stream_er.worker.extractor import Batch
from stream_er.worker.node import Worker
from stream_er.worker.options import WorkerOptions

_MEASURE_EVERY_S = 5.0

log = logging.getLogger(__name__)
_faust_log = logging.getLogger("faust")  # a service would log as this module


class WithoutKafka(BootStrategy):
    enable_kafka = False


class App(faust.App):
    BootStrategy = WithoutKafka
    logger = _faust_log


class HttpService(faust.Service):
    logger = _faust_log

    def __init__(self, worker: Worker, listener: socket.socket, **options: Any) -> None:
        super().__init__(**options)
        self._runner = web.AppRunner(http.application(worker), access_log=None, shutdown_timeout=2)
        self._listener = listener

    async def on_start(self) -> None:
        await self._runner.setup()
        await web.SockSite(self._runner, self._listener).start()

    async def on_stop(self) -> None:
        await self._runner.cleanup()


class DocumentAgent:
    """The agent that turns documents into mentions, and its feed of batches."""

    def __init__(self, app: App, worker: Worker) -> None:
        self._worker = worker
        self._batches = app.channel(maxsize=1)
        app.flow_control.resume()  # which Faust otherwise does when its own consumer has joined
        self._listening = asyncio.Event()  # a channel drops what is put before then

        @app.agent(self._batches)
        async def find_mentions(batches: AsyncIterable[Batch]) -> None:
            self._listening.set()
            async for batch in batches:
                # An error must end the worker: Faust would restart the agent, and skip the batch.
                await self._guarded(worker.extractor.forward, batch)

    async def feed(self) -> None:
        """Until the worker stops."""
        worker = self._worker
        await self._listening.wait()
        while not worker.stopping.is_set():
            if not worker.topics_exist.is_set():
                await asyncio.sleep(0.1)
            elif batch := await self._guarded(worker.extractor.fetch):
                await self._batches.put(batch)
        await self._guarded(worker.extractor.leave)

    async def _guarded(self, work: Callable[..., Any], *arguments: Any) -> Any:
        return await asyncio.to_thread(self._worker.guard, work, *arguments)


def run(options: WorkerOptions, settings: Settings) -> None:
    """Work until SIGTERM or SIGINT, or until an error that a person must look at."""
    listener, url = http.listen(options)
    with listener, tempfile.TemporaryDirectory(prefix="stream-er-faust-") as unused_tables:
        asyncio.run(_serve(Worker(options, settings, url), listener, unused_tables))


async def _serve(worker: Worker, listener: socket.socket, faust_folder: str) -> None:
    loop = asyncio.get_running_loop()
    for stop in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(stop, worker.stopping.set)
    app = App(worker.options.prefix, datadir=faust_folder, web_enabled=False, loop=loop)
    app.add_dependency(HttpService(worker, listener, loop=loop))

    async def measure() -> None:
        await asyncio.to_thread(worker.measure)

    app.timer(_MEASURE_EVERY_S)(measure)
    agents = [DocumentAgent(app, worker)] if worker.options.documents_topics else []
    await app.start()
    feeds = [asyncio.create_task(agent.feed()) for agent in agents]
    log.info("started", extra={"url": worker.url, "topics": worker.options.all_topics})
    try:
        await asyncio.to_thread(worker.run)
    finally:
        worker.stopping.set()
        await asyncio.gather(*feeds)
        await app.stop()
    log.info("stopped")
