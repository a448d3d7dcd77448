"""`stream-er search`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_er.cli.options import existing_state_option, settings_options
from stream_er.cli.printing import joined, json_option, print_json, print_table, within_option
from stream_er.cli.state import open_resolver

if TYPE_CHECKING:
    from stream_er.config import Settings


@click.command()
@click.argument("terms", metavar="FIELD=VALUE...", nargs=-1, required=True)
@existing_state_option
@click.option(
    "--limit", type=click.IntRange(min=1), default=10, show_default=True, help="The most to list."
)
@within_option
@json_option
@settings_options
def command(
    terms: tuple[str, ...],
    state: Path,
    limit: int,
    within: str | None,
    as_json: bool,
    settings: "Settings",
) -> None:
    """List the entities that some fields could belong to, best first."""
    fields: dict[str, list[str]] = {}
    for term in terms:
        name, equals, value = term.partition("=")
        if not equals:
            raise click.UsageError(f"a search takes FIELD=VALUE, as in name=Ada, not {term!r}")
        fields.setdefault(name, []).append(value)

    with open_resolver(state, settings) as resolver:
        matches = resolver.search({**fields}, limit, within)
    if as_json:
        print_json({"matches": matches})
    elif matches:
        rows = (
            (
                m["entity"],
                f"{m['probability']:.3f}",
                str(m["size"]),
                m["record"],
                ", ".join(map(joined, m["fields"].values())),
            )
            for m in matches
        )
        columns = "entity", "probability", "size", "closest record", "its values"
        print_table(columns, rows, numeric={"probability", "size"})
    else:
        click.echo("No entity shares a telling value with the search.", err=True)
