"""The worker's HTTP server: the API, the page, liveness, readiness and metrics."""

import socket

from aiohttp import web

from stream_er.web import listening, server
from stream_er.web.access import Access
from stream_er.worker.api import WorkerBackend
from stream_er.worker.node import Worker
from stream_er.worker.options import WorkerOptions


def listen(options: WorkerOptions) -> tuple[socket.socket, str]:
    """The bound socket, and the URL to give to other workers."""
    listener, url = listening.listen(options.host, options.port)
    return listener, options.advertised_url or url


def application(worker: Worker) -> web.Application:
    access = Access.for_host(worker.options.host)
    return server.application(WorkerBackend(worker, access.token), access)
