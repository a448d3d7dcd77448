"""`stream-er lookup`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_er.cli.options import as_of_option, existing_state_option, moment_of, settings_options
from stream_er.cli.printing import print_json
from stream_er.cli.state import entity_named, open_resolver

if TYPE_CHECKING:
    from stream_er.config import Settings


@click.command()
@click.argument("what", metavar="SOURCE/ID|ENTITY")
@existing_state_option
@as_of_option
@settings_options
def command(what: str, state: Path, as_of: str | None, settings: "Settings") -> None:
    """Print a record or an entity, as JSON.

    A record comes with its entity's id, and an entity with its golden record. With --as-of, a
    record stands for its entity. `related` has the entities that share an address or the like.
    """
    moment = moment_of(as_of, settings)
    with open_resolver(state, settings) as resolver:
        if "/" in what and moment is None:
            print_json(
                resolver.record(what) | {"related": resolver.related(resolver.entity_of(what))}
            )
        else:
            entity = resolver.entity(entity_named(resolver, what), moment)
            print_json(entity | {"related": resolver.related(entity["id"])})
