"""`stream-er map`"""

from pathlib import Path

import click

from stream_er.cli.file_options import file_options
from stream_er.cli.options import READABLE_FILE, table_out_option
from stream_er.errors import InputError
from stream_er.ingest.files import InputFile


@click.command()
@click.option(
    "--known", type=READABLE_FILE, help="Fields mapped by hand, in the columns source,field,label."
)
@table_out_option
@click.option(
    "--dictionary",
    "dictionaries",
    type=(str, READABLE_FILE),
    multiple=True,
    metavar="LABEL FILE",
    help="The values that a label has, one a line. Repeatable.",
)
@click.option(
    "--synonyms", type=READABLE_FILE, help="Words that mean the same in names, one group a line."
)
@click.option(
    "--unique",
    multiple=True,
    metavar="LABEL",
    help="At most one field of a source has this label. Repeatable.",
)
@file_options()
def command(
    files: list[InputFile],
    known: Path | None,
    out: Path | None,
    dictionaries: tuple[tuple[str, Path], ...],
    synonyms: Path | None,
    unique: tuple[str, ...],
) -> None:
    """Propose a label for each field of each file.

    With --known it learns from the sources mapped there. Without, it aligns the sources with each
    other. Correct the result, and hand it to `resolve` or `worker` as --mapping.
    """
    from stream_er.cli.console import Console
    from stream_er.cli.summary import describe_escapes
    from stream_er.ingest.sampling import sample_fields
    from stream_er.output.destination import destination
    from stream_er.output.mappings import write_mapping
    from stream_er.schema.lsd.learner import samples_of
    from stream_er.schema.lsd.name_matcher import parse_synonyms
    from stream_er.schema.mapping_file import read_mapping
    from stream_er.schema.proposals import by_alignment, by_example

    if not known and (dictionaries or synonyms or unique):
        raise click.UsageError("--dictionary, --synonyms and --unique need --known.")
    target = destination(out, inputs=[known, *(file.path for file in files)])
    console, fields = Console(), []
    for file in files:
        values, problems = sample_fields(file)
        fields += samples_of(file.source, values)
        if problems:  # no record is lost by it, so it is not a failure here
            console.say(f"Note: left out {len(problems):,} unreadable, the first at {problems[0]}")
    if known:
        mapping = read_mapping(known)
        if absent := sorted(mapping.keys() - {(field.source, field.field) for field in fields}):
            console.say(
                f"Note: {len(absent):,} of the fields in {known} are in no file, such as "
                f"{'/'.join(absent[0])}. Only their names are learned."
            )
        lists = {label: _text(path).splitlines() for label, path in dictionaries}
        groups = parse_synonyms(_text(synonyms)) if synonyms else []
        proposals = by_example(fields, mapping, groups, lists, unique)
    else:
        proposals = by_alignment(fields)
    escaped = write_mapping(target, proposals)
    labelled = sum(bool(proposal.label) for proposal in proposals)
    console.say(f"{labelled:,} of {len(proposals):,} fields have a label.")
    if escaped:
        console.say(describe_escapes(escaped))


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: the text is not UTF-8") from None
