"""A real browser, and short ways to find things on the page."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 30_000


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


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name)


def notice(page):
    return page.get_by_role("status")
