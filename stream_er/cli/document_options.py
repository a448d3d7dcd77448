"""The options of the commands that read documents."""

from functools import wraps
from typing import Any, NamedTuple

import click

from stream_er.cli.options import Command


class DocumentOptions(NamedTuple):
    spacy_model: str | None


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
]


def document_options(function: Command) -> Command:
    """The command receives them as `documents`, which is None without --documents."""

    @wraps(function)
    def with_documents(*, documents: bool, **others: Any) -> Any:
        options = DocumentOptions(*(others.pop(name) for name in DocumentOptions._fields))
        for name, value in options._asdict().items():
            if value and not documents:
                raise click.UsageError(f"--{name.replace('_', '-')} needs --documents.")
        return function(documents=options if documents else None, **others)

    for option in reversed(_DOCUMENT_OPTIONS):
        with_documents = option(with_documents)
    return with_documents
