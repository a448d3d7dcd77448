"""Short ways to build a resolver and to read its entities."""

import msgspec

from stream_er import Resolver, Settings


def resolver_with(records=(), state=None, **settings):
    """Records are dicts, or a dict of source to dicts. A record without an id gets its place."""
    resolver = Resolver(state, msgspec.convert(settings, Settings))
    for source, rows in records.items() if isinstance(records, dict) else [("default", records)]:
        if rows:
            resolver.add([{"id": str(k)} | row for k, row in enumerate(rows)], source)
    resolver.settle()
    return resolver


def groups(resolver):
    """The entities as sets of ids; with several sources, of `SOURCE/ID`."""
    return {
        frozenset(key.removeprefix("default/") for key in entity["members"])
        for entity in resolver.entities()
    }


def together(resolver, *ids):
    keys = [key if "/" in key else f"default/{key}" for key in map(str, ids)]
    return len({resolver.entity_of(key) for key in keys}) == 1


def apart(resolver, *ids):
    return not any(together(resolver, a, b) for k, a in enumerate(ids) for b in ids[:k])
