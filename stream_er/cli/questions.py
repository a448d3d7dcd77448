"""`stream-er questions`"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stream_er.cli.options import existing_state_option, settings_options, table_out_option
from stream_er.cli.state import open_resolver

if TYPE_CHECKING:
    from stream_er.config import Settings


@click.command()
@existing_state_option
@table_out_option
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True, metavar="N")
@settings_options
def command(state: Path, out: Path | None, limit: int, settings: "Settings") -> None:
    """List the pairs whose judgements would help most.

    Fill the column `same` with true or false, and hand the file to `resolve --feedback`.
    """
    import pyarrow as pa

    from stream_er.cli.summary import describe_escapes
    from stream_er.output.destination import destination
    from stream_er.output.tabular import write_objects

    target = destination(out)
    with open_resolver(state, settings) as resolver:
        rows = [
            {"a": pair["a"], "b": pair["b"], "same": None, "probability": pair["probability"]}
            | {f"{side}_fields": resolver.record(pair[side])["fields"] for side in "ab"}
            for pair in resolver.questions(limit)
        ]
    leading = {"a": pa.string(), "b": pa.string(), "same": pa.bool_(), "probability": pa.float64()}
    if escaped := write_objects(target, lambda: rows, pa.schema(leading), _side_by_side):
        click.echo(describe_escapes(escaped), err=True)


def _side_by_side(row: Mapping[str, Any]) -> Iterator[tuple[str, str | list[str]]]:
    for name in row["a_fields"] | row["b_fields"]:
        for side in "ab":
            yield f"{side}:{name}", row[f"{side}_fields"].get(name, "")
