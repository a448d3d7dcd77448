"""`stream-er resolve`"""

import sys
import time
from collections import Counter
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_er.cli.document_options import DocumentOptions, document_options
from stream_er.cli.file_options import file_options
from stream_er.cli.options import READABLE_FILE, WRITABLE_FILE, settings_options
from stream_er.cli.state import open_resolver, remember
from stream_er.ingest.files import InputFile
from stream_er.runtime.allocator import give_back, map_large_blocks

if TYPE_CHECKING:
    from stream_er.config import Settings
    from stream_er.ingest.feed import Feed
    from stream_er.records import Rows
    from stream_er.resolver import Resolver

_GIVE_BACK_EVERY = 100_000  # rows. After each batch, the page faults would cost 4% of the run


@click.command()
@click.option(
    "--out",
    type=WRITABLE_FILE,
    help="Where the result goes: .csv, .tsv, .jsonl, .parquet, .nt or .ttl (owl:sameAs), "
    ".rdf or .xml (an OAEI alignment). Default: CSV on standard output.",
)
@click.option(
    "--state",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the state in this folder, so that a later run continues from it.",
)
@click.option("--with-fields", is_flag=True, help="Put each record's own fields beside its entity.")
@click.option("--report", type=WRITABLE_FILE, help="Also write an overview, as one .html file.")
@click.option("--feedback", type=READABLE_FILE, help="Judgements, in the columns a, b and same.")
@click.option(
    "--hold-back",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.0,
    metavar="SHARE",
    help="Keep this share of the judgements from the model, and measure it on them.",
)
@click.option("--updates", is_flag=True, help="A later row replaces an earlier one of the same id.")
@click.option(
    "--snapshot",
    is_flag=True,
    help="Each file is the whole of its source: delete the stored records that it lacks.",
)
@click.option(
    "--force",
    is_flag=True,
    help="Let --snapshot delete although a file is empty, has bad rows or lacks most records.",
)
@click.option("--quiet", "-q", is_flag=True, help="Show no progress and no summary.")
@document_options
@settings_options
@file_options(stdin_unless="feedback")
def command(
    files: list[InputFile],
    settings: "Settings",
    out: Path | None,
    state: Path | None,
    with_fields: bool,
    report: Path | None,
    feedback: Path | None,
    hold_back: float,
    updates: bool,
    snapshot: bool,
    force: bool,
    quiet: bool,
    documents: DocumentOptions | None,
) -> None:
    """Resolve the records of files into entities.

    Reads CSV, TSV, JSON, JSON Lines, Parquet, Excel, XML and RDF, also gzipped. With - or no
    FILE it reads standard input. Bad rows are reported, and the others are resolved.
    """
    began = time.perf_counter()
    from stream_er.cli._holding_back import HeldBack
    from stream_er.cli._snapshots import Snapshots
    from stream_er.cli.console import Console
    from stream_er.cli.document_run import DocumentRun
    from stream_er.cli.summary import describe_run
    from stream_er.ingest.feed import Feed
    from stream_er.ingest.judgements import read_judgements
    from stream_er.inspection.unused import refuse_unused, unused_settings
    from stream_er.output.assignments import write_assignments
    from stream_er.output.destination import LINK_FORMATS, TABLE_FORMATS, destination

    if force and not snapshot:
        raise click.UsageError("--force is for --snapshot.")
    if hold_back and not feedback:
        raise click.UsageError("--hold-back is for --feedback.")
    if snapshot and documents:
        raise click.UsageError("--snapshot is for files of records, and not for documents.")
    inputs = [feedback, *(file.path for file in files)]
    target = destination(out, TABLE_FORMATS | LINK_FORMATS, inputs)
    page = report and destination(report, {".html": "html", ".htm": "html"}, inputs, "--report")
    held_back = HeldBack(read_judgements(feedback) if feedback else [], hold_back)
    counts: Counter[str] = Counter()
    map_large_blocks()
    with open_resolver(state, settings, quiet) as resolver, closing(Console(quiet)) as console:
        remember(resolver.store, resolver.settings)
        run = documents and DocumentRun(documents, files, resolver, console.reject)
        snapshots = Snapshots(resolver, [] if run else files, wanted=snapshot, forced=force)
        plain = Feed(
            files,
            resolver.settings,
            console.reject,
            allow_updates=updates,
            durable=bool(state),
            expect_times=bool(settings.time) and not len(resolver),
            roll=snapshots.roll,
        )
        feed = run.feed if run else plain
        console.start(feed.files)
        with closing(run.batches() if run else _claimed(plain, resolver)) as batches:
            for blocks in batches:
                changes = resolver.apply(blocks)
                counts.update(changes.counts)
                console.advance(size := sum(map(len, blocks)), feed.accepted.total())
                counts["read"] += size
                if counts["read"] % _GIVE_BACK_EVERY < size:
                    give_back()
        for deletes in snapshots.deletes(plain):
            counts.update(resolver.apply([deletes]).counts)
        counts.update(held_back.measure_before(resolver))
        if judgements := held_back.given:
            changes = resolver.apply([], judgements)
            counts.update(changes.counts, judged=len(judgements) - len(changes.refused))
            for judgement, reason in changes.refused:
                console.reject(f"{feedback}: {judgement} is refused: {reason}")
        counts.update(resolver.settle().counts)
        if run:
            run.finish()
        console.close()
        if console.rejected and not len(resolver):
            raise click.ClickException("no record could be read")
        if not state:
            refuse_unused(resolver.engine.catalog, resolver.settings)
        counts["escaped"] = write_assignments(target, resolver, with_fields)
        if page:
            from stream_er.web.report import report_html

            with page.open() as stream:
                stream.write(report_html(resolver).encode())
        seconds = time.perf_counter() - began
        for line in () if quiet else describe_run(resolver, feed, counts, seconds):
            console.say(line)
        for line in run.describe() if run else ():
            console.say(line)
        if hold_back:
            console.warn(held_back.describe(resolver))
        for unused in unused_settings(resolver.engine.catalog, resolver.settings):
            console.warn(f"Note: {unused.message}")
    for refusal in snapshots.refusals:
        click.echo(refusal, err=True)
    if console.rejected:
        rows = "row was" if console.rejected == 1 else "rows were"
        click.echo(f"{console.rejected:,} {rows} rejected; the rest is resolved.", err=True)
    if console.rejected or snapshots.refusals:
        sys.exit(1)


def _claimed(feed: "Feed", resolver: "Resolver") -> Generator[list["Rows"], None, None]:
    from stream_er.ingest.batching import ReadAhead

    with closing(ReadAhead(feed.batches())) as batches:
        resolver.upcoming = lambda: batches.peek() or ()
        for blocks in batches:
            feed.claim(resolver.store, blocks)
            yield blocks
