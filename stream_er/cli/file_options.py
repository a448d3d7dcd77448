"""The arguments and options of the commands that read files of records."""

import sys
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from stream_er.cli.options import Command
from stream_er.ingest.files import FORMATS, STDIN, ReadOptions, input_files

_FILE_OPTIONS = [
    click.argument(
        "paths",
        metavar="FILE...",
        nargs=-1,
        type=click.Path(exists=True, allow_dash=True, path_type=Path),
    ),
    click.option(
        "--source", metavar="NAME", help="The source of a single file. Default: the file's name."
    ),
    click.option(
        "--format",
        type=click.Choice(list(FORMATS)),
        metavar="NAME",
        help=f"The input's format, if its extension does not say: {', '.join(FORMATS)}.",
    ),
    click.option("--encoding", metavar="NAME", help="The encoding of text. Default: UTF-8."),
    click.option("--sheet", metavar="NAME", help="Excel: the sheet that holds the records."),
    click.option("--records", metavar="PATH", help="JSON and XML: where the records are."),
    click.option(
        "--type",
        "types",
        multiple=True,
        metavar="IRI",
        help="RDF: read the subjects of this type. Repeatable. Default: every subject.",
    ),
]


def file_options(stdin_unless: str = "") -> Callable[[Command], Command]:
    """Add FILE... and the options for reading it. The command receives them as `files`.

    No FILE means standard input, unless the option that `stdin_unless` names is given.
    """

    def decorate(function: Command) -> Command:
        @wraps(function)
        def with_files(*, paths: tuple[Path, ...], source: str | None, **others: Any) -> Any:
            if not paths and not others.get(stdin_unless):
                if sys.stdin is None or sys.stdin.isatty():
                    raise click.UsageError("Name a FILE, or pipe records to standard input.")
                paths = (STDIN,)
            for folder in filter(Path.is_dir, paths):
                if not click.get_current_context().params.get("documents"):
                    raise click.UsageError(f"{folder} is a folder. Only --documents reads one.")
            paths = tuple(path.resolve() if path.name in ("", "..") else path for path in paths)
            options = ReadOptions(*(others.pop(field.name) for field in fields(ReadOptions)))
            return function(files=input_files(paths, options, source), **others)

        for option in reversed(_FILE_OPTIONS):
            with_files = option(with_files)
        return with_files

    return decorate
