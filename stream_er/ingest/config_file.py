"""Settings from a TOML file and `--set`, and back to TOML."""

import tomllib
from collections.abc import Iterable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

import msgspec
import tomli_w
from msgspec import inspect
from msgspec.structs import replace

from stream_er.config import FieldSettings, Settings
from stream_er.errors import SettingsError
from stream_er.extensions import advice, in_built_in_terms

Tree = dict[str, Any]


def load_settings(
    path: Path | None = None,
    overrides: Iterable[str] = (),
    base: Tree | None = None,
    **options: Any,
) -> Settings:
    """Each beats the one before: the file (or else `base`), `KEY=VALUE` overrides, options."""
    tree = _read(path) if path else deepcopy(base or {})
    for override in overrides:
        _override(tree, override)
    return settings_from(tree | {key: value for key, value in options.items() if value is not None})


def settings_from(tree: Tree) -> Settings:
    _check(tree, inspect.type_info(Settings), ())
    try:
        settings = msgspec.convert(tree, Settings)
    except msgspec.ValidationError as error:
        cause, _, where = str(error).partition(" - at `$.")
        raise SettingsError(f"setting {where.rstrip('`')}: {cause.replace('`', '')}") from error
    for name, given in settings.fields.items():
        in_built_in_terms(name, given)
    return settings


def with_labels(settings: Settings, labels: Mapping[tuple[str, str], str]) -> Settings:
    """Add a mapping of (source, field) to label. An empty label leaves the field to inference."""
    fields = dict(settings.fields)
    for (source, field), label in labels.items():
        key = f"{source}/{field}"
        known = fields.get(key) or fields.get(field) or FieldSettings()
        if label or key in fields:
            fields[key] = replace(known, label=label or None)
    return replace(settings, fields=fields)


def to_toml(settings: Settings) -> str:
    return tomli_w.dumps(to_tree(settings))


def to_tree(settings: Settings) -> Tree:
    return _without_unset(msgspec.to_builtins(settings.without_secrets()))


def changed_from_defaults(tree: Tree, defaults: Tree | None = None) -> Tree:
    defaults = to_tree(Settings()) if defaults is None else defaults
    return {
        key: changed_from_defaults(value, defaults.get(key, {}))
        if isinstance(value, dict)
        else value
        for key, value in tree.items()
        if value != defaults.get(key)
    }


def _without_unset(tree: Tree) -> Tree:
    pruned = {
        key: _without_unset(value) if isinstance(value, dict) else value
        for key, value in tree.items()
    }
    return {key: value for key, value in pruned.items() if value is not None and value != {}}


def _read(path: Path) -> Tree:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SettingsError(f"{path} is not a TOML file in UTF-8: {error}") from error


def _override(tree: Tree, override: str) -> None:
    key, equals, text = override.partition("=")
    if not equals:
        raise SettingsError(f"--set takes KEY=VALUE, as in match.threshold=0.9, not {key!r}")
    parts = key.strip().split(".")
    expected = inspect.type_info(Settings)
    path: list[str] = []
    while parts:
        taken = 1
        if isinstance(expected, inspect.DictType):
            # A free key, such as a nested field or `sasl.username`, may hold dots itself.
            taken = max(1, len(parts) - isinstance(_bare(expected.value_type), inspect.StructType))
        name, parts = ".".join(parts[:taken]), parts[taken:]
        expected = _child(expected, name, tuple(path))
        path.append(name)
    for name in path[:-1]:
        tree = tree.setdefault(name, {})
        if not isinstance(tree, dict):
            raise SettingsError(f"setting {name} must be a table")
    tree[path[-1]] = _parse_value(text, expected)


def _parse_value(text: str, expected: inspect.Type) -> Any:
    """A TOML value, where text needs no quotes and a list no brackets."""
    choices = expected.types if isinstance(expected, inspect.UnionType) else (expected,)
    for choice in choices:
        if isinstance(choice, inspect.VarTupleType) and (text.startswith("[") or "," in text):
            expected, choices = choice, (choice,)
    if any(isinstance(choice, inspect.StrType | inspect.LiteralType) for choice in choices):
        return text
    if isinstance(expected, inspect.VarTupleType) and not text.startswith("["):
        items = filter(None, map(str.strip, text.split(",")))
        return [_parse_value(item, _bare(expected.item_type)) for item in items]
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _check(value: Any, expected: inspect.Type, path: tuple[str, ...]) -> None:
    """Suggest the right word for a misspelt key or choice, which msgspec would only refuse."""
    if isinstance(value, dict) and isinstance(expected, inspect.StructType | inspect.DictType):
        for name, inner in value.items():
            _check(inner, _child(expected, name, path), (*path, name))
    elif isinstance(expected, inspect.LiteralType) and value not in (*expected.values, None):
        hint = advice(str(value), [str(choice) for choice in expected.values])
        raise SettingsError(f"setting {'.'.join(path)} cannot be {value!r}. {hint}")


def _child(parent: inspect.Type, name: str, path: tuple[str, ...]) -> inspect.Type:
    if isinstance(parent, inspect.DictType):
        return _bare(parent.value_type)
    if not isinstance(parent, inspect.StructType):
        raise SettingsError(f"setting {'.'.join(path)} is one value, and has no part {name!r}")
    for field in parent.fields:
        if field.encode_name == name:
            return _bare(field.type)
    known = [field.encode_name for field in parent.fields]
    prefix = "".join(f"{part}." for part in path)
    raise SettingsError(f"there is no setting {prefix}{name}. {advice(name, known, prefix)}")


def _bare(expected: inspect.Type) -> inspect.Type:
    """The type without its annotations and its `| None`."""
    if isinstance(expected, inspect.Metadata):
        return _bare(expected.type)
    if isinstance(expected, inspect.UnionType):
        rest = [choice for choice in expected.types if not isinstance(choice, inspect.NoneType)]
        if len(rest) == 1:
            return _bare(rest[0])
    return expected
