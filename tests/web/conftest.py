"""Real servers on loopback, and a real browser."""

import asyncio
import shutil
import threading
from contextlib import ExitStack, contextmanager

import pytest
import requests
from aiohttp import web
from playwright.sync_api import expect, sync_playwright
from review_cases import PEOPLE

from stream_er import Resolver
from stream_er.web.access import Access
from stream_er.web.listening import listen
from stream_er.web.local import LocalBackend
from stream_er.web.server import application

PATIENCE_MS = 30_000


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


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("the page's tests need Chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """Fails its test if a script fails, or if anything is asked of another machine."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: faults.append(error))
    near = ("http://127.0.0.1:", "file:", "data:")
    page.on("request", lambda request: request.url.startswith(near) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []
