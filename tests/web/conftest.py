"""Real servers on loopback, and a real browser."""

import asyncio
import threading
from contextlib import ExitStack, contextmanager

import pytest
import requests
from aiohttp import web
from browsing import browser, page  # noqa: F401
from review_cases import PEOPLE

from stream_er import Resolver
from stream_er.web.access import Access
from stream_er.web.listening import listen
from stream_er.web.local import LocalBackend
from stream_er.web.server import application


class Client(requests.Session):
    def __init__(self, url):
        super().__init__()
        self.url, self.trust_env = url, False

    def request(self, method, path, **options):
        return super().request(method, self.url + path, **options)

    def entity_of(self, key):
        return self.get(f"/v1/records/{key}").json()["entity"]


@contextmanager
def _running(app):
    listener, url = listen("127.0.0.1", 0)
    loop, runner = asyncio.new_event_loop(), web.AppRunner(app, shutdown_timeout=1)
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    def call(work):
        asyncio.run_coroutine_threadsafe(work, loop).result()

    try:
        call(runner.setup())
        call(web.SockSite(runner, listener).start())
        with Client(url) as client:
            yield client
    finally:
        call(runner.cleanup())
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@pytest.fixture
def resolver():
    with Resolver() as resolver:
        resolver.add(PEOPLE, "crm")
        yield resolver


@pytest.fixture
def host(resolver):
    """Runs an application on a thread, and gives its client. It stops before the resolver."""
    with ExitStack() as stack:
        yield lambda app: stack.enter_context(_running(app))


@pytest.fixture
def serve(resolver, host):
    def serve(served=resolver, on_loopback=True, token=None):
        return host(application(LocalBackend(served), Access(on_loopback, token)))

    return serve


@pytest.fixture
def api(serve):
    return serve()
