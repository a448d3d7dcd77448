"""`stream-er curves`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_er.cli.options import WRITABLE_FILE, existing_state_option, settings_options
from stream_er.cli.printing import print_table
from stream_er.cli.state import open_resolver

if TYPE_CHECKING:
    from stream_er.config import Settings
    from stream_er.output.curves import Curves

_DAY, _YEAR = 86_400, 31_557_600
_GAPS = {
    **{"1 second": 1, "1 minute": 60, "1 hour": 3600, "1 day": _DAY, "1 week": 7 * _DAY},
    **{"1 month": _YEAR // 12, "1 year": _YEAR},
    **{f"{years} years": years * _YEAR for years in (2, 5, 10, 20, 50)},
}
_GAPS_SHOWN = 5


@click.command()
@existing_state_option
@click.option(
    "--out",
    type=WRITABLE_FILE,
    help="Write every point: .csv, .tsv, .jsonl, .parquet, or .toml for --config.",
)
@settings_options
def command(state: Path, out: Path | None, settings: "Settings") -> None:
    """Print or export the decay curves.

    Disagreement decay is the chance that an entity's value has changed after a gap in time.
    Agreement decay is the chance that two entities share a value across that gap.
    """
    from stream_er.output.curves import CURVE_FORMATS, write_curves
    from stream_er.output.destination import destination

    target = destination(out, CURVE_FORMATS)
    with open_resolver(state, settings) as resolver:
        curves = resolver.decay_curves()
    if not curves:
        raise click.ClickException(
            f"{state} has no decay curves. They are learned from entities that were seen at "
            "several times, so name the time field with `resolve --time`."
        )
    if out:
        write_curves(target, curves)
    else:
        _print(curves)


def _print(curves: "Curves") -> None:
    import numpy as np

    longest = max(max(curve["seconds"], default=1) for curve in curves.values())
    gaps = [name for name, seconds in _GAPS.items() if seconds <= longest][-_GAPS_SHOWN:]
    seconds = [_GAPS[name] for name in gaps]
    rows = (
        (name, kind, *(f"{p:.3f}" for p in np.interp(seconds, curve["seconds"], curve[kind])))
        for name, curve in curves.items()
        for kind in ("disagreement", "agreement")
    )
    print_table(("attribute", "decay", *gaps), rows, numeric={*gaps})
