"""The aiohttp application: requests to the routes' arguments, and every failure to JSON."""

import html
import logging
import traceback
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from http import HTTPStatus
from typing import Any

import msgspec
import orjson
from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError

from stream_er.errors import ConflictError, InputError, NotFoundError, SettingsError, StreamErError
from stream_er.ingest.judgements import in_plain_words
from stream_er.ingest.objects import parse_json
from stream_er.output.metrics import CONTENT_TYPE
from stream_er.web import openapi
from stream_er.web.access import Access
from stream_er.web.assets import CONTENT_TYPES, assets
from stream_er.web.backend import Backend, BusyError
from stream_er.web.routes import ROUTES, Route

MAX_BODY_BYTES = 8 << 20
STATUSES: dict[type[StreamErError], int] = {
    ConflictError: 409,
    InputError: 400,
    SettingsError: 400,
    NotFoundError: 404,
    BusyError: 503,
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # the records may be personal
}
_NOT_HTTP = (HttpProcessingError, web.RequestPayloadError)
_CAUSES = {
    404: "there is no such route; /openapi.json lists them",
    405: "this route takes another method",
    413: f"the body is larger than the limit of {MAX_BODY_BYTES >> 20} MiB",
}
_REFUSAL_PAGE = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>stream-er</title>
<h1>This page cannot be shown</h1>
<p>{cause}.</p>
<p><a href="">Try again</a></p>
"""

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

log = logging.getLogger(__name__)
# aiohttp refuses what is not HTTP, and would log a traceback that quotes it, token and all.
logging.getLogger("aiohttp.server").addFilter(
    lambda entry: not (entry.exc_info and isinstance(entry.exc_info[1], _NOT_HTTP))
)


def application(backend: Backend, access: Access) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            access.check(request)
            response = await handler(request)
        except Exception as error:
            response = _failure(request, error)
        response.headers.update(_HEADERS)
        return response

    async def healthz(_request: web.Request) -> web.Response:
        return _json({"alive": (alive := backend.alive())}, 200 if alive else 503)

    async def readyz(_request: web.Request) -> web.Response:
        return _json(readiness := backend.readiness(), 200 if readiness["ready"] else 503)

    async def metrics(_request: web.Request) -> web.Response:
        return web.Response(body=await backend.metrics(), headers={"Content-Type": CONTENT_TYPE})

    app = web.Application(middlewares=[guard], client_max_size=MAX_BODY_BYTES)
    app.on_cleanup.append(lambda _app: backend.close())
    app.add_routes(web.get(f"/{probe.__name__}", probe) for probe in (healthz, readyz, metrics))
    app.router.add_get("/openapi.json", _description)
    for name in assets():
        app.router.add_get("/" if name == "index.html" else f"/{name}", partial(_asset, name))
    for route in ROUTES:
        # A record's id is the rest of the path, slashes and all.
        path = route.path.replace("{source}/{id}", r"{source}/{id:[\s\S]+}")
        path = path.replace("{source}", "{source:[^/]+}")
        app.router.add_route(route.method, path, partial(_answer, backend, route))
    return app


async def _description(_request: web.Request) -> web.Response:
    return _json(openapi.description())


async def _asset(name: str, _request: web.Request) -> web.Response:
    return web.Response(text=assets()[name], content_type=CONTENT_TYPES[name.rpartition(".")[2]])


async def _answer(backend: Backend, route: Route, request: web.Request) -> web.Response:
    given: dict[str, Any] = {**request.query, **request.match_info}
    if "body" in route.parameters:
        given["body"] = parse_json(await request.read())
    answer = await route.handler(backend, **_arguments(route, given))
    return _json(answer, 202 if "wait" in route.parameters and not answer["applied"] else 200)


def _arguments(route: Route, given: Mapping[str, Any]) -> dict[str, Any]:
    arguments = {}
    for name, parameter in route.parameters.items():
        what = "the body" if name == "body" else f"the parameter {name!r}"
        if name not in given:
            if parameter.default is parameter.empty:
                raise InputError(f"{what} is missing")
            continue
        try:
            # A peer's numbers arrive as text too, since `parse_json` keeps their spelling.
            strict = name == "body" and route.shape is not None
            arguments[name] = msgspec.convert(given[name], parameter.annotation, strict=strict)
        except msgspec.ValidationError as error:
            raise InputError(f"{what} is wrong: {in_plain_words(error)}") from None
    return arguments


def _json(answer: Any, status: int = 200) -> web.Response:
    body = orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)
    return web.Response(body=body, status=status, content_type="application/json")


def _failure(request: web.Request, error: Exception) -> web.Response:
    headers = {}
    match error:
        case web.HTTPException():
            status, cause = error.status, _CAUSES.get(error.status, str(error.text))
            headers = {k: v for k in ("Allow", "WWW-Authenticate") if (v := error.headers.get(k))}
        case StreamErError():
            status = next((code for kind, code in STATUSES.items() if isinstance(error, kind)), 500)
            cause = str(error)
        case _ if isinstance(error, (*_NOT_HTTP, ConnectionError)):
            status, cause = 400, "the body is cut short, or is not in the encoding that it names"
        case _:
            status, cause = 500, f"a fault in stream-er ({type(error).__name__})"
            # Neither the path nor the message, which may hold a record's values.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            log.error("%s in %s %s:%s", cause, request.method, frame.filename, frame.lineno)
    code = HTTPStatus(status).name.lower().replace("_", "-")
    answer: dict[str, Any] = {"error": cause.encode(errors="replace").decode(), "code": code}
    if isinstance(error, ConflictError):
        answer |= {"decisions": error.decisions, "can_overrule": error.can_overrule}
    response = _json(answer, status)
    if request.path == "/" and "text/html" in request.headers.get("Accept", ""):
        response = _refusal_page(status, answer["error"], "WWW-Authenticate" in headers)
    response.headers.update(headers | ({"Retry-After": "1"} if status == 503 else {}))
    return response


def _refusal_page(status: int, cause: str, wants_token: bool) -> web.Response:
    """For a person who has opened the page in a browser, and would otherwise be shown JSON."""
    if wants_token:
        cause = "the token is missing or wrong. Give it as the password, with any user name"
    page = _REFUSAL_PAGE.format(cause=html.escape(cause[:1].upper() + cause[1:]))
    return web.Response(text=page, status=status, content_type="text/html")
