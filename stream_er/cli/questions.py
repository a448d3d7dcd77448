"""`stream-er questions`"""

from pathlib import Path
from typing import TYPE_CHECKING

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

    from stream_er.cli._pair_tables import write_pairs
    from stream_er.output.destination import destination

    target = destination(out)
    with open_resolver(state, settings) as resolver:
        rows = [
            {"a": pair["a"], "b": pair["b"], "same": None, "probability": pair["probability"]}
            | {f"{side}_fields": resolver.record(pair[side])["fields"] for side in "ab"}
            for pair in resolver.questions(limit)
        ]
    write_pairs(target, rows, probability=pa.float64())
