"""`stream-er evaluate`"""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stream_er.cli.options import READABLE_FILE, WRITABLE_FILE, optional_state_option
from stream_er.cli.printing import harmless, joined
from stream_er.errors import InputError

if TYPE_CHECKING:
    from stream_er.inspection.checking import Labels
    from stream_er.inspection.evaluation import Clustering, Score
    from stream_er.records import Judgement
    from stream_er.resolver import Resolver

_ERRORS_SHOWN = 5
_ERRORS_IN_JSON = 100


@click.command()
@click.argument("truth", type=READABLE_FILE)
@click.argument("result", type=READABLE_FILE)
@click.option("--errors", type=WRITABLE_FILE, help="Write every error, as a pair with its fields.")
@click.option("--thresholds", is_flag=True, help="Show what other thresholds would give.")
@optional_state_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    truth: Path,
    result: Path,
    errors: Path | None,
    thresholds: bool,
    state: Path | None,
    as_json: bool,
) -> None:
    """Score a result against labelled pairs, or against a truth for all or some records.

    Pairs have the columns a, b and same. A truth and a result have source, id and entity. Errors
    are shown with their fields if the result has them or --state is given.
    """
    from stream_er.inspection import checking
    from stream_er.inspection.evaluation import read_clustering
    from stream_er.output.destination import TABLE_FORMATS, destination

    target = errors and destination(errors, TABLE_FORMATS, [truth, result], "--errors")
    labels, found = checking.read_labels(truth), read_clustering(result)
    with ExitStack() as opened:
        resolver, taught = None, 0
        if state:
            from stream_er.cli.state import open_resolver

            resolver = opened.enter_context(open_resolver(state))
            labels, taught = _without_judged(labels, resolver)
        figures = _figures(labels, found) | {"judged": taught}
        wrong = checking.errors(labels, found)
        listed = wrong if target else wrong[:_ERRORS_IN_JSON]
        rows = _with_fields(listed, result, resolver)
        figures |= {"error_count": len(wrong), "errors": rows[:_ERRORS_IN_JSON]}
        if thresholds:
            figures["thresholds"] = _thresholds(labels, found, result, resolver)
    if target:
        from stream_er.cli._pair_tables import write_pairs

        write_pairs(target, rows)
    if as_json:
        click.echo(json.dumps(figures))
    else:
        _print(figures)


def _without_judged(labels: "Labels", resolver: "Resolver") -> tuple["Labels", int]:
    """A pair that the state was told about would flatter it."""
    if not isinstance(labels, list):
        return labels, 0
    find, judgements = resolver.engine.records.find, resolver.engine.judgements
    fresh = [pair for pair in labels if judgements.of(find(pair.a), find(pair.b)) is None]
    if not fresh:
        raise InputError(
            "the state was given every one of these pairs as a judgement, so they cannot measure "
            "it. Keep some back with `resolve --feedback FILE --hold-back 0.25`"
        )
    return fresh, len(labels) - len(fresh)


def _figures(labels: "Labels", found: "Clustering") -> dict[str, Any]:
    from stream_er.inspection.checking import count_pairs
    from stream_er.inspection.evaluation import evaluate

    if not isinstance(labels, list):
        whole = evaluate(labels, found)
        scores = {"pairwise": _shown(whole.pairwise), "b_cubed": _shown(whole.b_cubed)}
        return whole._asdict() | scores
    keys = {key for pair in labels for key in pair.records}
    if (missing := sum(key not in found for key in keys)) == len(keys):
        raise InputError("the pairs and the result have no record, by source and id, in common")
    counts = count_pairs(labels, found)
    sizes = {"pairs": len(labels), "records": len(keys), "missing": missing}
    return {"pairwise": _shown(counts.score), **sizes, **counts._asdict()}


def _shown(score: "Score") -> dict[str, float]:
    return score._asdict() | {"f1": score.f1}


def _with_fields(
    pairs: list["Judgement"], result: Path, resolver: "Resolver | None"
) -> list[dict[str, Any]]:
    from stream_er.inspection.checking import read_fields

    keys = {key for pair in pairs for key in pair.records}
    if resolver is not None:
        fields = {key: resolver.fields_of(*key) or {} for key in keys}
    else:
        fields = read_fields(result, keys) if keys else {}
    return [
        {"a": str(a), "b": str(b), "same": same}
        | {"a_fields": fields.get(a, {}), "b_fields": fields.get(b, {})}
        for a, b, same in pairs
    ]


def _thresholds(
    labels: "Labels", found: "Clustering", result: Path, resolver: "Resolver | None"
) -> list[dict[str, float]]:
    from stream_er.inspection.checking import at_thresholds, pairwise, read_confidences

    near = None
    if resolver is not None:
        from stream_er.inspection.questions import near_misses

        near = near_misses(resolver.engine)
    if not (confidences := read_confidences(result)):
        raise InputError(f"{result} has no column 'confidence', which --thresholds needs")
    return [
        {"threshold": least} | _shown(pairwise(labels, clustering))
        for least, clustering in at_thresholds(found, confidences, near)
    ]


def _print(figures: dict[str, Any]) -> None:
    scores = {"pairwise": figures["pairwise"], "B-cubed": figures.get("b_cubed")}
    _print_scores("", {name: score for name, score in scores.items() if score})
    if "pairs" in figures:
        click.echo(
            f"{figures['pairs']:,} pairs scored: {figures['joined_wrongly']:,} wrongly joined, "
            f"{figures['missed']:,} missed"
        )
    else:
        click.echo(f"{figures['records']:,} records scored")
    for name, words in (
        ("missing", "of the records are not in the result, and count as alone"),
        ("unlabelled", "of the result are not in the truth, and are left out"),
        ("judged", "more pairs are settled by the state's judgements, and are left out"),
    ):
        if figures.get(name):
            click.echo(f"{figures[name]:,} {words}")
    if "thresholds" in figures:
        click.echo()
        _print_scores("threshold", {str(row["threshold"]): row for row in figures["thresholds"]})
    errors = figures["errors"]
    for same, heading in ((False, "Wrongly joined"), (True, "Missed")):
        for error in [error for error in errors if error["same"] == same][:_ERRORS_SHOWN]:
            click.echo(f"\n{heading}:")
            for side in "ab":
                values = " | ".join(map(joined, error[f"{side}_fields"].values()))
                click.echo(harmless(f"  {error[side]}  {values}").rstrip())
    if figures["error_count"] > _ERRORS_SHOWN:
        click.echo(f"\n{figures['error_count']:,} errors in all. --errors FILE lists them.")


def _print_scores(heading: str, scores: dict[str, dict[str, float]]) -> None:
    click.echo(f"{heading:10}{'precision':>10}{'recall':>10}{'F1':>10}")
    for name, score in scores.items():
        click.echo(f"{name:10}{score['precision']:10.4f}{score['recall']:10.4f}{score['f1']:10.4f}")
