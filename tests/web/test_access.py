"""The token, and other sites."""

import pytest
from aiohttp import web

from stream_er.errors import SettingsError
from stream_er.web.access import OPEN_PATHS, TOKEN_VARIABLE, Access
from stream_er.web.routes import ROUTES

TOKEN = "a-token-for-the-tests"
GUARDED = [("GET", "/"), ("GET", "/openapi.json")] + [
    (route.method, route.path.format(source="crm", id="1", shard=0)) for route in ROUTES
]


@pytest.mark.parametrize(
    ("host", "is_closed"),
    [("127.0.0.1", False), ("::1", False), ("localhost", False), ("0.0.0.0", True), ("", True)],
)
def test_only_loopback_is_open_without_a_token(monkeypatch, host, is_closed):
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)
    assert Access.for_host(host).is_closed == is_closed


def test_a_short_token_is_refused(monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "secret")
    with pytest.raises(SettingsError, match="16 or more"):
        Access.for_host("127.0.0.1")


@pytest.mark.parametrize("token", [TOKEN, None])
def test_off_loopback_all_but_the_probes_need_the_token(serve, token):
    api = serve(on_loopback=False, token=token)
    assert {api.get(path).status_code for path in OPEN_PATHS} == {200}
    for sent in (None, "Bearer ", "Bearer wrong", "Basic é", f"Other {TOKEN}"):
        replies = [api.request(*route, headers={"Authorization": sent}) for route in GUARDED]
        assert {reply.status_code for reply in replies} == {401}


def test_the_token_is_a_bearer_token_or_a_password(serve):
    api = serve(on_loopback=False, token=TOKEN)
    assert api.get("/v1/records/crm/q1", headers={"Authorization": f"Bearer {TOKEN}"}).ok
    assert api.get("/", auth=("anyone", TOKEN)).ok


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example", "Sec-Fetch-Site": "same-origin"},
        {"Host": "localhost.other.example"},
    ],
)
def test_another_site_is_refused(api, headers):
    assert {api.request(*route, headers=headers).status_code for route in GUARDED} == {403}


def test_another_site_in_the_browser_can_neither_read_nor_change(api, host, page):
    async def other_site(_request):
        return web.Response(text=f'<a href="{api.url}/">a link</a>', content_type="text/html")

    site = web.Application()
    site.router.add_get("/", other_site)
    page.goto(host(site).url)
    read = page.evaluate(
        """async (url) => {
            const body = JSON.stringify({id: "planted", name: "Kasimir Voss"});
            await fetch(`${url}/v1/records/crm`, {method: "POST", mode: "no-cors", body})
                .catch(() => null);
            return fetch(`${url}/v1/records/crm/q1`).then((reply) => reply.text(), () => null);
        }""",
        api.url,
    )
    assert read is None
    assert api.get("/v1/records/crm/planted").status_code == 404
    page.get_by_text("a link").click()
    page.get_by_role("heading", name="Overview").wait_for()


def test_the_page_works_once_the_browser_has_the_token(serve, browser):
    api = serve(on_loopback=False, token=TOKEN)
    with browser.new_context(http_credentials={"username": "", "password": TOKEN}) as context:
        page = context.new_page()
        page.goto(api.url)
        assert page.get_by_role("link", name="Olivia Quill").first.get_attribute("href")
