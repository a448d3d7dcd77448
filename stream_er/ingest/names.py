"""The names of sources and fields."""

from collections.abc import Collection
from functools import lru_cache

from stream_er.errors import SettingsError


def check_source(name: str) -> str:
    if not name or "/" in name:
        raise SettingsError(
            f"{name!r} cannot name a source: a record's key is SOURCE/ID, "
            "so the name must not be empty or hold '/'"
        )
    return name


def find_field(wanted: str, names: Collection[str]) -> str | None:
    """The field of that name: as written, or else in any letter case and spacing."""
    if wanted in names:
        return wanted
    folded = fold_name(wanted)
    return next((name for name in names if fold_name(name) == folded), None)


def find_id_field(wanted: str | None, names: Collection[str]) -> str | None:
    """By default `id`, which in XML may be an attribute."""
    return find_field(wanted or "id", names) or find_field(f"@{wanted or 'id'}", names)


@lru_cache(maxsize=4096)
def fold_name(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())
