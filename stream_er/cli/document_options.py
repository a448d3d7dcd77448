"""The options of the commands that read documents."""

from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from stream_er.cli.options import READABLE_FILE, WRITABLE_FILE, Command


class DocumentOptions(NamedTuple):
    spacy_model: str | None
    watch: Path | None
    citations: Path | None


_DOCUMENT_OPTIONS = [
    click.option(
        "--documents",
        is_flag=True,
        help="The inputs are documents, or folders of text files: resolve their mentions.",
    ),
    click.option(
        "--spacy-model",
        metavar="NAME",
        help="Documents: find mentions with this spaCy model, by its package name or folder.",
    ),
    click.option(
        "--watch", type=READABLE_FILE, help="Documents: a watch list of entities, in TOML."
    ),
    click.option(
        "--citations",
        type=WRITABLE_FILE,
        help="Where the documents that cite the watched entities go, as .jsonl.",
    ),
]


def document_options(function: Command) -> Command:
    """The command receives them as `documents`, which is None without --documents."""

    @wraps(function)
    def with_documents(*, documents: bool, **others: Any) -> Any:
        options = DocumentOptions(*(others.pop(name) for name in DocumentOptions._fields))
        for name, value in options._asdict().items():
            if value and not documents:
                raise click.UsageError(f"--{name.replace('_', '-')} needs --documents.")
        if bool(options.watch) != bool(options.citations):
            raise click.UsageError("--watch and --citations go together.")
        shared = options.citations and options.citations.resolve()
        if shared == (others["out"] or Path("-")).resolve():
            raise click.UsageError("--citations and --out need a file each.")
        return function(documents=options if documents else None, **others)

    for option in reversed(_DOCUMENT_OPTIONS):
        with_documents = option(with_documents)
    return with_documents
