"""The options that several commands share."""

import math
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stream_er.errors import InputError

if TYPE_CHECKING:
    from stream_er.config import Settings

Command = Callable[..., Any]

READABLE_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
WRITABLE_FILE = click.Path(dir_okay=False, path_type=Path)

_SETTINGS_OPTIONS = [
    click.option(
        "--id",
        "id_field",
        metavar="FIELD",
        help="The field that identifies a record. Default: 'id' in any letter case.",
    ),
    click.option(
        "--time", "time_field", metavar="FIELD", help="The field that says when it was observed."
    ),
    click.option(
        "--duplicate-free",
        multiple=True,
        metavar="SOURCE",
        help="No entity has two records of this source. Repeatable; 'all' for every source.",
    ),
    click.option(
        "--reference",
        multiple=True,
        metavar="SOURCE",
        help="A fixed list: its records never join each other, and its values win. Repeatable.",
    ),
    click.option(
        "--only",
        multiple=True,
        metavar="FIELD",
        help="Compare this field, and none that is not named so. Repeatable.",
    ),
    click.option(
        "--batch-size",
        type=click.IntRange(min=1),
        metavar="N",
        help="The most records that the resolver sees at once.",
    ),
    click.option(
        "--threads",
        type=click.IntRange(min=1),
        metavar="N",
        help="How many threads work. Default: the cores that the process may use.",
    ),
    click.option(
        "--mapping",
        type=READABLE_FILE,
        help="A CSV file of source,field,label. Fields with one label are compared.",
    ),
    click.option("--config", type=READABLE_FILE, help="A TOML file of settings."),
    click.option(
        "--set",
        "overrides",
        multiple=True,
        metavar="KEY=VALUE",
        help="One setting, by its dotted key. Repeatable.",
    ),
]
_SETTINGS_NAMES = frozenset(
    ("id_field", "time_field", "duplicate_free", "batch_size", "mapping", "config", "overrides")
) | {"registry_url", "reference", "only", "threads"}


def settings_options(function: Command) -> Command:
    """Add the shared options to a command, which receives them as one `settings` argument."""

    @wraps(function)
    def with_settings(*arguments: Any, **given: Any) -> Any:
        others = {name: value for name, value in given.items() if name not in _SETTINGS_NAMES}
        return function(*arguments, settings=settings_over({}), **others)

    for option in reversed(_SETTINGS_OPTIONS):
        with_settings = option(with_settings)
    return with_settings


def settings_over(base: dict[str, Any]) -> "Settings":
    """The running command's shared options, laid over `base` unless --config takes its place."""
    from stream_er.ingest.config_file import load_settings, with_labels

    given = click.get_current_context().params
    url = given.get("registry_url")
    settings = load_settings(
        given["config"],
        [*given["overrides"], *([f"schema_registry.url={url}"] if url else [])],
        base,
        id=given["id_field"],
        time=given["time_field"],
        duplicate_free=given["duplicate_free"] or None,
        reference=given["reference"] or None,
        only=given["only"] or None,
        batch_size=given["batch_size"],
        threads=given["threads"],
    )
    if given["mapping"]:
        from stream_er.schema.mapping_file import read_mapping

        settings = with_labels(settings, read_mapping(given["mapping"]))
    return settings


table_out_option = click.option(
    "--out",
    type=WRITABLE_FILE,
    help="A .csv, .tsv, .jsonl or .parquet file. Default: CSV on standard output.",
)
as_of_option = click.option(
    "--as-of", metavar="TIME", help="Make the golden record of the records observed by this time."
)


def moment_of(as_of: str | None, settings: "Settings") -> float | None:
    from stream_er.ingest.times import parse_time

    try:
        moment = None if as_of is None else parse_time(as_of, settings.day_first)
        if moment is not None and math.isnan(moment):
            raise InputError("it names no time")
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="--as-of") from error
    return moment


def _holding_a_state(
    _context: click.Context, _option: click.Parameter, folder: Path | None
) -> Path | None:
    # Opening would create an empty state, and answer as if the records were gone.
    if folder and not (folder / "rocksdb").is_dir():
        raise click.BadParameter(f"{folder} holds no state. `stream-er resolve --state` makes one.")
    return folder


_state_option = partial(
    click.option,
    "--state",
    type=click.Path(file_okay=False, path_type=Path),
    callback=_holding_a_state,
    help="A state folder that `resolve` or `worker` wrote.",
)
existing_state_option, optional_state_option = _state_option(required=True), _state_option()
