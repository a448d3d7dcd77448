"""The optimizer's plans as whole processes, on generated mentions."""

from bench.whole_runs import b_cubed
from bench.workbench import Figures, Workbench

_FULL_UP_TO = 50_000  # mentions; its time grows with the square of the largest entity


def _run(bench: Workbench, mentions: int, plan: str) -> tuple[str, str]:
    folder = bench.generated("mentions", "--mentions", mentions)
    cost = bench.resolve("--documents", folder / "documents.jsonl", f"--set=optimizer.plan={plan}")
    rate, f1 = mentions / cost.seconds, b_cubed(folder / "truth.csv", bench.result)
    return f"{mentions:,} mentions, `{plan}`", f"{cost}, {rate:,.0f} a second, B-cubed F1 {f1:.4f}"


def each_plan(bench: Workbench) -> Figures:
    for mentions in (bench.records // 200, bench.records // 5):
        for plan in ("auto", "compress", "early-stop", "full"):
            if plan != "full" or mentions <= _FULL_UP_TO:
                yield _run(bench, mentions, plan)


def many_mentions(bench: Workbench) -> Figures:
    yield _run(bench, 2 * bench.records, "auto")
