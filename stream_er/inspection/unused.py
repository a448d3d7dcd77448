"""Settings that name a field or a source which the state does not have."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from stream_er.config import Settings
from stream_er.errors import SettingsError
from stream_er.extensions import advice
from stream_er.ingest.ids import find_id_fields
from stream_er.ingest.names import find_field
from stream_er.schema.catalog import Catalog

# A run that went on without one of these would not be the run that was asked for.
_ESSENTIAL = ("only", "reference", "rules.same", "rules.different")
_FIELDS_LISTED = 5


class Unused(NamedTuple):
    setting: str
    message: str


def unused_settings(catalog: Catalog, settings: Settings) -> Iterator[Unused]:
    """A name that matches nothing may be meant for a later file, or may be misspelt."""
    sources = {
        "duplicate_free": set(settings.duplicate_free) - {"all"},
        "reference": set(settings.reference),
        "sources": set(settings.sources),
        "golden.source_priority": set(settings.golden.source_priority),
    }
    for key, wanted in sources.items():
        for name in sorted(wanted - catalog.numbers.keys()):
            said = "--duplicate-free" if key == "duplicate_free" else f"the setting {key}"
            hint = advice(name, [*catalog.numbers])
            yield Unused(key, f"{said} names {name!r}, and there is no such source. {hint}")
    fields = [(source.name, field) for source in catalog.sources for field in source.fields]
    labels = [*dict.fromkeys(field.label for _, field in fields)]
    plain = {*labels, *(field.name for _, field in fields)}
    lacking = {
        "only": [name for name in settings.only if not catalog.named(name)],
        "rules.same": [name for name in settings.rules.same if not catalog.named(name)],
        "rules.different": [name for name in settings.rules.different if not catalog.named(name)],
        "separate_by": [n for n in [settings.separate_by] if n and not find_field(n, plain)],
        "decay.histories": [n for n in [settings.decay.histories] if n and not catalog.named(n)],
        "index.keys": [name for name in chain(*settings.index.keys) if name not in plain],
    }
    for key, names in lacking.items():
        for name in names:
            cause = f"the setting {key} names {name!r}, and no record has such a field"
            yield Unused(key, f"{cause}. {advice(name, labels)}")
    known = {name for source, f in fields for name in (f.name, f"{source}/{f.name}")}
    # A mapping may list the id, which is not among a record's fields.
    if absent := [n for n in sorted(settings.fields.keys() - known) if not _is_id(settings, n)]:
        listed = ", ".join(absent[:_FIELDS_LISTED]) + ", ..." * (len(absent) > _FIELDS_LISTED)
        cause = "the settings or the mapping name fields that no record has"
        yield Unused("fields", f"{cause}: {listed}.")


def refuse_unused(catalog: Catalog, settings: Settings) -> None:
    """For a run that has seen all the records that it ever will."""
    for unused in unused_settings(catalog, settings) if catalog.sources else ():
        if unused.setting in _ESSENTIAL:
            raise SettingsError(unused.message)


def _is_id(settings: Settings, name: str) -> bool:
    source, _, field = name.rpartition("/")
    return any(find_id_fields(settings.for_source(source).id, [field]))
