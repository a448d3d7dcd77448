"""`stream-er serve`"""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_er.cli.options import settings_options
from stream_er.cli.state import open_resolver, remember
from stream_er.errors import SettingsError, StateError

if TYPE_CHECKING:
    from stream_er.config import Settings


@click.command()
@click.option(
    "--state",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A state folder. A new or empty one starts with no records.",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="Where HTTP listens.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0: a free one."
)
@settings_options
def command(state: Path, host: str, port: int, settings: "Settings") -> None:
    """Serve a state folder's HTTP API and its review page."""
    from aiohttp import web

    from stream_er.resolver import warm_up
    from stream_er.web.access import TOKEN_VARIABLE, Access
    from stream_er.web.listening import listen
    from stream_er.web.local import LocalBackend
    from stream_er.web.server import application

    access = Access.for_host(host)
    if access.is_closed:
        raise SettingsError(f"--host {host} is not loopback, so set a token in {TOKEN_VARIABLE}.")
    if state.is_dir() and any(state.iterdir()) and not (state / "rocksdb").is_dir():
        raise SettingsError(f"{state} holds other files, and no state. Give another --state.")
    listener, url = listen(host, port)
    with listener, open_resolver(state, settings) as resolver:
        remember(resolver.store, resolver.settings)
        with suppress(OSError, StateError):  # it writes, and reading must work on a full disk
            warm_up()
        web.run_app(
            application(LocalBackend(resolver), access),
            sock=listener,
            access_log=None,
            shutdown_timeout=10,
            print=lambda _: click.echo(f"Serving {len(resolver):,} records at {url}", err=True),
        )
