"""`stream-er evaluate`"""

import json
from pathlib import Path

import click

from stream_er.cli.options import READABLE_FILE


@click.command()
@click.argument("truth", type=READABLE_FILE)
@click.argument("result", type=READABLE_FILE)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(truth: Path, result: Path, as_json: bool) -> None:
    """Score a result against the truth.

    Both files have the columns source, id and entity.
    """
    from stream_er.inspection.evaluation import evaluate, read_clustering

    found = evaluate(read_clustering(truth), read_clustering(result))
    if as_json:
        scores = {"pairwise": found.pairwise, "b_cubed": found.b_cubed}
        figures = {name: score._asdict() | {"f1": score.f1} for name, score in scores.items()}
        click.echo(json.dumps(found._asdict() | figures))
        return
    click.echo(f"{'':10}{'precision':>10}{'recall':>10}{'F1':>10}")
    for name, score in (("pairwise", found.pairwise), ("B-cubed", found.b_cubed)):
        click.echo(f"{name:10}{score.precision:10.4f}{score.recall:10.4f}{score.f1:10.4f}")
    click.echo(f"{found.records:,} records scored")
    if found.missing:
        click.echo(f"{found.missing:,} of them are not in the result, and count as alone")
    if found.unlabelled:
        click.echo(f"{found.unlabelled:,} of the result are not in the truth, and are left out")
