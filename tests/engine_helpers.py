"""Short ways to build a resolver and to read its entities."""

from collections import Counter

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


def truth(key):
    """The true entity of a record whose id is ENTITY-COPY."""
    return key.rpartition("/")[2].partition("-")[0]


def share_right(resolver):
    """The share of the true entities that came out whole, and with no other record."""
    found = [[*map(truth, entity["members"])] for entity in resolver.entities()]
    sizes = Counter(member for members in found for member in members)
    return sum(members == members[:1] * sizes[members[0]] for members in found) / len(sizes)


def pair_f1(resolver):
    """Over pairs of records. Unlike `share_right`, it lets a large entity lose a stray."""
    entities = enumerate(resolver.entities())
    both = [(k, truth(key)) for k, entity in entities for key in entity["members"]]
    right, found, true = (
        sum(count * (count - 1) for count in Counter(labels).values())
        for labels in (both, *zip(*both, strict=True))
    )
    return 2 * right / (found + true)
