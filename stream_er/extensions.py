"""Normalisers and kinds that users add from Python.

Settings name them and never import them, so no settings file or state folder can run code.
"""

from collections.abc import Callable
from difflib import get_close_matches
from functools import cache
from typing import get_args

from msgspec import structs

from stream_er.config import FieldSettings, KindName
from stream_er.errors import SettingsError

Normaliser = Callable[[str], str | None]

PLUGIN_GROUP = "stream_er.plugins"
_BUILT_IN: tuple[str, ...] = get_args(KindName)
_normalisers: dict[str, Normaliser] = {}
_kinds: dict[str, KindName] = {}


def add_normaliser(name: str, normalise: Normaliser) -> None:
    """Let `fields.NAME.normaliser` name a function from a value to the form that is compared.

    An empty result or None means that the value says nothing. Stored values stay as they came.
    """
    _normalisers[name] = normalise


def add_kind(name: str, normalise: Normaliser, like: KindName = "identifier") -> None:
    """Let `fields.NAME.kind` name values that are normalised so, and then compared as `like`."""
    if name in _BUILT_IN:
        raise SettingsError(f"there is a kind {name!r} already")
    if like not in _BUILT_IN:
        raise SettingsError(f"`like` cannot be {like!r}. {advice(like, [*_BUILT_IN])}")
    add_normaliser(name, normalise)
    _kinds[name] = like


def normaliser_named(name: str) -> Normaliser:
    return _normalisers[name]


def in_built_in_terms(field: str, given: FieldSettings) -> FieldSettings:
    """An added kind becomes a built-in one with a normaliser. Unknown names are refused."""
    if given.kind is not None and given.kind not in _BUILT_IN:
        _require(f"fields.{field}.kind", given.kind, lambda: [*_BUILT_IN, *_kinds])
        normaliser = given.normaliser or given.kind
        given = structs.replace(given, kind=_kinds[given.kind], normaliser=normaliser)
    if given.normaliser is not None:
        _require(f"fields.{field}.normaliser", given.normaliser, lambda: [*_normalisers])
    return given


def advice(word: str, known: list[str], prefix: str = "") -> str:
    for close in get_close_matches(word, known, 1):
        return f"Did you mean {prefix}{close}?"
    return f"The choices are: {', '.join(known)}."


def _require(setting: str, name: str, known: Callable[[], list[str]]) -> None:
    if name not in known():
        _load_plugins()
    if name not in known():
        hint = advice(name, known()) if known() else "Add it with stream_er.add_normaliser."
        raise SettingsError(f"setting {setting} cannot be {name!r}. {hint}")


@cache
def _load_plugins() -> None:
    from importlib.metadata import entry_points

    for plugin in entry_points(group=PLUGIN_GROUP):
        plugin.load()
