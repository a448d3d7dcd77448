"""`stream-er explain`"""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stream_er.cli.options import existing_state_option, settings_options
from stream_er.cli.printing import harmless, json_option, print_json, print_table
from stream_er.cli.state import entity_named, open_resolver

if TYPE_CHECKING:
    from stream_er.config import Settings


@click.command()
@click.argument("first", metavar="SOURCE/ID|ENTITY")
@click.argument("second", metavar="[SOURCE/ID]", required=False)
@existing_state_option
@json_option
@settings_options
def command(
    first: str, second: str | None, state: Path, as_json: bool, settings: "Settings"
) -> None:
    """Say why two records are or are not one entity.

    Given an entity, or just one of its records, say how the entity came together.
    """
    from stream_er.inspection.formation import explain_entity

    if second is not None and not ("/" in first and "/" in second):
        raise click.UsageError("A pair is two records, each named SOURCE/ID.")
    with open_resolver(state, settings) as resolver:
        if second is not None:
            answer, show = resolver.explain(first, second), _print_pair
        else:
            entity_id = entity_named(resolver, first)
            answer, show = explain_entity(resolver.engine, entity_id), _print_entity
    (print_json if as_json else show)(answer)


def _print_pair(answer: dict[str, Any]) -> None:
    click.echo(f"{answer['summary']}\n")
    rows = [
        (
            term.get("title", term["name"]),
            f"{term['weight']:+.2f}",
            *(f"{term[part]:.2f}" if term.get(part) else "" for part in ("rarity", "decay")),
            *map(", ".join, term.get("values", ([], []))),
        )
        for term in answer["evidence"]
    ]
    print_table(
        ("evidence", "nats", "rarity", "decay", "a", "b"), rows, {"nats", "rarity", "decay"}
    )
    click.echo(f"\nScore {answer['score']:+.2f} nats: probability {answer['probability']:.4f}.")
    if answer["path"]:
        _print_links("The chain between them:", answer["path"])
    if answer["conflict"]:
        _print_links("The pair that keeps their entities apart:", [answer["conflict"]])


def _print_entity(answer: dict[str, Any]) -> None:
    first, size, shown = answer["records"][0], answer["size"], len(answer["records"])
    click.echo(harmless(f"Entity {answer['entity']} starts from {first['source']}/{first['id']}."))
    if answer["steps"]:
        which = f"Its {size:,} records" if shown == size else f"{shown} of its {size:,} records"
        _print_links(f"{which} join, best link first:", answer["steps"])
    if answer["neighbours"]:
        _print_links("Its closest links to others:", (one["link"] for one in answer["neighbours"]))


def _print_links(heading: str, links: Iterable[dict[str, Any]]) -> None:
    click.echo(f"\n{heading}")
    rows = (
        (
            link["a"],
            link["b"],
            f"{link['score']:+.2f}" if link["judgement"] is None else "judged",
            ", ".join(link["agree"]),
            ", ".join(link["differ"]),
        )
        for link in links
    )
    print_table(("record", "with", "nats", "agree", "differ"), rows, {"nats"})
