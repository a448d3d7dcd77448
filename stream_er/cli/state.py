"""Opening a state folder from a command, under the settings of the run before.

Were they forgotten, a run that only adds judgements or exports would match under other rules.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_er.cli.options import settings_over

if TYPE_CHECKING:
    from stream_er.config import Settings
    from stream_er.resolver import Resolver
    from stream_er.state.store import Store

SETTINGS_KEY = b"command/settings"
# They describe a file or a machine, and not the entities.
FOR_ONE_RUN = ("id", "batch_size", "day_first", "threads")
_FIRST_RUN = "The first run compiles stream-er for this machine. Later runs start at once."


@contextmanager
def open_resolver(
    folder: Path | None, given: "Settings | None" = None, quiet: bool = False
) -> Iterator["Resolver"]:
    """For a command that has `settings_options`, which made `given`, or that takes no settings."""
    from stream_er.engine.precompile import compile_aside
    from stream_er.ingest.config_file import settings_from
    from stream_er.resolver import Resolver
    from stream_er.runtime.kernels import compiled
    from stream_er.state.store import Store

    store = Store(folder)
    try:
        if not compiled():
            compile_aside()
            if not quiet:
                click.echo(_FIRST_RUN, err=True)
        remembered = store.get_json(SETTINGS_KEY)
        if remembered:
            given = settings_over(remembered) if given else settings_from(remembered)
        resolver = Resolver(store, given)
    except BaseException:
        store.close()
        raise
    with resolver:
        yield resolver


def entity_named(resolver: "Resolver", name: str) -> str:
    """Commands take an entity by its id, or by one of its records."""
    return resolver.entity_of(name) if "/" in name else name


def remember(store: "Store", settings: "Settings") -> None:
    """Commits with the next batch."""
    from stream_er.ingest.config_file import changed_from_defaults, to_tree

    tree = changed_from_defaults(to_tree(settings))
    store.put_json(SETTINGS_KEY, {key: tree[key] for key in tree if key not in FOR_ONE_RUN})
