"""Streaming entity resolution with no labels and no configuration."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stream_er.config import Settings
    from stream_er.errors import StreamErError
    from stream_er.extensions import add_kind, add_normaliser
    from stream_er.resolver import Resolver
    from stream_er.tables import resolve

__all__ = ["Resolver", "Settings", "StreamErError", "add_kind", "add_normaliser", "resolve"]

_HOMES = {
    "Resolver": "resolver",
    "Settings": "config",
    "StreamErError": "errors",
    "add_kind": "extensions",
    "add_normaliser": "extensions",
    "resolve": "tables",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `stream-er --help` does not wait for numba.
    if name not in _HOMES:
        raise AttributeError(f"module 'stream_er' has no attribute {name!r}")
    return getattr(import_module(f"stream_er.{_HOMES[name]}"), name)
