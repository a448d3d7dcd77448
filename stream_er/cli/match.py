"""`stream-er match`"""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_er.cli.file_options import file_options
from stream_er.cli.options import existing_state_option, settings_options, table_out_option
from stream_er.cli.printing import within_option
from stream_er.cli.state import open_resolver
from stream_er.ingest.files import InputFile

if TYPE_CHECKING:
    import pyarrow as pa

    from stream_er.config import Settings


@click.command()
@existing_state_option
@table_out_option
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=1,
    show_default=True,
    help="The most entities to list for one row.",
)
@within_option
@click.option("--quiet", "-q", is_flag=True, help="Show no summary.")
@settings_options
@file_options()
def command(
    files: list[InputFile],
    state: Path,
    out: Path | None,
    limit: int,
    within: str | None,
    quiet: bool,
    settings: "Settings",
) -> None:
    """Look the rows of files up in a state, and store nothing.

    Each row gets the entities that it matches, best first, or one line with no entity.
    """
    from stream_er.cli.console import Console
    from stream_er.cli.summary import describe_escapes
    from stream_er.ingest.batching import ReadAhead
    from stream_er.ingest.feed import Feed
    from stream_er.inspection.matching import Matcher
    from stream_er.output.destination import TABLE_FORMATS, destination
    from stream_er.output.matches import SCHEMA, as_batch
    from stream_er.output.tabular import write_batches

    target = destination(out, TABLE_FORMATS, [file.path for file in files])
    counts: Counter[str] = Counter()
    with open_resolver(state, settings, quiet) as resolver, closing(Console(quiet)) as console:
        matcher = Matcher(resolver.engine, limit, within)
        feed = Feed(files, resolver.settings, console.reject, allow_updates=True)

        def results() -> Iterator["pa.RecordBatch"]:
            with closing(ReadAhead(feed.batches())) as batches:
                for rows in (rows for blocks in batches for rows in blocks):
                    found = matcher.find(rows)
                    counts.update(rows=len(found.mass), matched=len({*found.row.tolist()}))
                    yield as_batch(resolver.engine, rows, found)

        escaped = write_batches(target, SCHEMA, results())
        console.say(f"{counts['matched']:,} of {counts['rows']:,} rows have a match")
        for (source, names), shape in matcher.shapes.items():
            for name, field in zip(names, shape.source.fields, strict=True):
                if field.kind == "ignore":
                    console.say(f"Note: {source}/{name} is not compared.")
                elif name != field.name:
                    console.say(f"Note: {source}/{name} is compared as {field.label}.")
        if escaped:
            console.say(describe_escapes(escaped))
    if console.rejected:
        click.echo(f"{console.rejected:,} rejected; the other rows were looked up.", err=True)
        sys.exit(1)
