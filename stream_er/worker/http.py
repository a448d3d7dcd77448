"""The worker's HTTP server: liveness, readiness and metrics."""

import socket

from aiohttp import web

from stream_er.errors import StreamErError
from stream_er.metrics import CONTENT_TYPE
from stream_er.worker.node import Worker
from stream_er.worker.options import WorkerOptions


def listen(options: WorkerOptions) -> tuple[socket.socket, str]:
    """The bound socket, and the URL to give to other workers."""
    is_ipv6 = ":" in options.host
    try:
        listener = socket.create_server(
            (options.host, options.port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET
        )
    except OSError as error:
        raise StreamErError(
            f"cannot listen on {options.host} port {options.port}: {error.strerror}. "
            "Choose another with --host and --port."
        ) from None
    host = f"[{options.host}]" if is_ipv6 else options.host
    if options.host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return listener, options.advertised_url or f"http://{host}:{listener.getsockname()[1]}"


def application(worker: Worker) -> web.Application:
    async def healthz(_request: web.Request) -> web.Response:
        alive = worker.alive()
        return web.json_response({"alive": alive}, status=200 if alive else 503)

    async def readyz(_request: web.Request) -> web.Response:
        readiness = worker.readiness()
        return web.json_response(readiness, status=200 if readiness["ready"] else 503)

    async def metrics(_request: web.Request) -> web.Response:
        return web.Response(body=worker.metrics.render(), headers={"Content-Type": CONTENT_TYPE})

    app = web.Application()
    app.add_routes(
        [web.get("/healthz", healthz), web.get("/readyz", readyz), web.get("/metrics", metrics)]
    )
    return app
