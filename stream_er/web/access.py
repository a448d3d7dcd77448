"""Who may ask: the token, and the checks that keep other sites in the user's browser out."""

import hmac
import ipaddress
import os
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import web

from stream_er.errors import SettingsError

TOKEN_VARIABLE = "STREAM_ER_TOKEN"  # not an option, which every user of the machine could read
OPEN_PATHS = ("/healthz", "/readyz", "/metrics")
_SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class Access:
    on_loopback: bool
    token: str | None = field(default=None, repr=False)

    @classmethod
    def for_host(cls, host: str) -> "Access":
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if token and not (
            len(token) >= _SHORTEST_TOKEN and token.isascii() and token.isprintable()
        ):
            raise SettingsError(
                f"{TOKEN_VARIABLE} needs {_SHORTEST_TOKEN} or more printable ASCII characters. "
                "`openssl rand -hex 24` makes one."
            )
        return cls(is_loopback(host), token or None)

    @property
    def is_closed(self) -> bool:
        """Whether nobody can use the API, for want of a token to check."""
        return not self.on_loopback and self.token is None

    def check(self, request: web.Request) -> None:
        if _is_from_another_site(request):
            raise web.HTTPForbidden(text="requests from other sites are refused")
        # A site can point its own name at this machine, and then be "the same origin".
        if self.on_loopback and not self.token and not is_loopback(_host_name(request)):
            raise web.HTTPForbidden(
                text=f"this server answers as localhost only, unless {TOKEN_VARIABLE} is set"
            )
        if request.path in OPEN_PATHS:
            return
        if self.is_closed:
            raise web.HTTPUnauthorized(
                text=f"this server is not on loopback, so it must be started with {TOKEN_VARIABLE}"
            )
        if self.token and not hmac.compare_digest(_credential(request), self.token.encode()):
            raise web.HTTPUnauthorized(
                text="send the token as `Authorization: Bearer TOKEN`, or as a browser's password",
                headers={"WWW-Authenticate": 'Basic realm="stream-er"'},
            )


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def _host_name(request: web.Request) -> str:
    host = request.host
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _is_from_another_site(request: web.Request) -> bool:
    """Browsers say where a request comes from, and no script can change what they say."""
    headers = request.headers
    if site := headers.get("Sec-Fetch-Site"):
        follows_a_link = request.path == "/" and headers.get("Sec-Fetch-Dest") == "document"
        return site not in ("same-origin", "none") and not follows_a_link
    return "Origin" in headers and headers["Origin"].partition("://")[2] != request.host


def _credential(request: web.Request) -> bytes:
    scheme, _, value = request.headers.get("Authorization", "").partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "basic":
            return b64decode(value).partition(b":")[2]
        if scheme.lower() == "bearer":
            return value.strip().encode()
    return b""
