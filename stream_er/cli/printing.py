"""How the commands that read a state print their answers."""

from collections.abc import Iterable, Sequence
from typing import Any

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
within_option = click.option(
    "--within", metavar="SOURCE", help="Look only among the records of this source."
)


def print_json(answer: Any) -> None:
    import orjson

    click.echo(orjson.dumps(answer, option=orjson.OPT_INDENT_2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]], numeric: set[str]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for name in columns:
        table.add_column(name, justify="right" if name in numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(harmless, row))
    console = Console(markup=False, highlight=False, emoji=False)
    with console.capture() as drawn:
        console.print(table)
    click.echo("\n".join(map(str.rstrip, drawn.get().splitlines())))


def joined(value: str | list[str]) -> str:
    return value if isinstance(value, str) else "; ".join(value)


def harmless(text: str) -> str:
    """A record's values must not be able to steer the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)
