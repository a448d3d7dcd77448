#!/usr/bin/env python3
"""Measure and draw the plots of the docs, into docs/images. It needs the `plots` extra.

scripts/plots.py cost                   one more mention, against the size of its entity
scripts/plots.py quality FOLDER         the baseline and auto on documents.jsonl and truth.csv
scripts/plots.py decay PEOPLE.csv       the curves learned from dated people
scripts/plots.py speed TABLE.md         the output of `benchmark.py TOOLS people`
"""

import random
import re
import sys
import tempfile
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from bench.whole_runs import b_cubed
from bench.workbench import STREAM_ER, TIMED, measure

from stream_er import Resolver, Settings
from stream_er.config import OptimizerSettings
from stream_er.documents.library import Library
from stream_er.sampler.clusters import set_apart
from stream_er.sampler.optimizer import Optimizer

IMAGES = Path(__file__).parents[1] / "docs/images"
YEAR = 365.25 * 86400
SIZES = (10, 100, 1000, 10_000, 100_000, 300_000)


def save(name: str, x_label: str, y_label: str) -> None:
    plt.xlabel(x_label)
    plt.ylabel(y_label)
    plt.grid(alpha=0.3)
    plt.legend()
    plt.savefig(IMAGES / f"{name}.png", dpi=90, bbox_inches="tight")


def cost() -> None:
    chance, costs = random.Random(0), {}
    words = ["".join(chance.choices("abdegiklmnoprstu", k=7)) for _ in range(300)]

    def documents(ids: range) -> list[dict[str, object]]:
        texts = ("Imogen Tarrow " + " ".join(chance.sample(words, 25)) for _ in ids)
        spans = [{"start": 0, "end": 13}]
        return [
            {"id": str(k), "text": text, "mentions": spans}
            for k, text in zip(ids, texts, strict=True)
        ]

    with Resolver() as resolver:
        library, sampler = Library(resolver), resolver.engine.sampler
        usual = sampler.optimizer
        for size in SIZES:
            while len(resolver) < size:
                library.add(documents(range(len(resolver), min(len(resolver) + 50_000, size))))
            resolver.settle()
            numbers = resolver.engine.records.numbers()
            for plan in ("full", "early-stop", "compress", "auto"):
                other = Optimizer(resolver.store, OptimizerSettings(plan=plan))
                sampler.optimizer = usual if plan == "auto" else other
                latest, spent = numbers[-(5 if plan == "full" else min(size // 2, 50)) :], []
                for _ in range(3 if plan == "full" else 15):
                    set_apart(sampler.state, latest, True)
                    began = time.process_time()
                    resolver.engine.place(latest)
                    spent.append((time.process_time() - began) / len(latest) * 1e6)
                costs.setdefault(plan, []).append(float(np.median(spent)))
            print(size, resolver.summary()["largest"], {p: round(c[-1]) for p, c in costs.items()})
    for plan, microseconds in costs.items():
        plt.loglog(SIZES, microseconds, marker="o", label=plan)
    save("plan-cost", "mentions in the entity", "µs to place one more")


def quality(folder: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "result.csv")
        run = (
            *STREAM_ER,
            "resolve",
            "--documents",
            Path(folder, "documents.jsonl"),
            "--out",
            result,
        )
        for plan, efforts in (("auto", (1, 4, 20)), ("baseline", (1, 4, 16, 64))):
            points = []
            for effort in efforts:
                spent = measure(
                    *run, f"--set=optimizer.plan={plan}", f"--set=index.candidates={effort}"
                )
                points.append((spent.seconds, b_cubed(Path(folder, "truth.csv"), result)))
            print(plan, np.round(points, 3).tolist())
            plt.semilogx(*zip(*points, strict=True), marker="o", label=plan)
    save("plan-quality", "seconds, whole process", "B-cubed F1")


def decay(people: str) -> None:
    with tempfile.TemporaryDirectory() as state:
        measure(*STREAM_ER, "resolve", people, *TIMED, "--state", state)
        with Resolver(state, Settings(time=TIMED[1])) as resolver:
            curves = resolver.decay_curves()
    for name, curve in curves.items():
        print(name, np.interp(YEAR, curve["seconds"], curve["disagreement"]).round(4))
        plt.plot(np.divide(curve["seconds"], YEAR), curve["disagreement"], label=name)
    plt.xlim(0, 12)
    save("decay", "years between two records", "probability that the value has changed")


def speed(table: str) -> None:
    pattern = r"\| (.+?), [\d,]+ people \| ([\d.]+) s .*?, ([\d,]+) MB"
    for name, seconds, megabytes in re.findall(pattern, Path(table).read_text(encoding="utf-8")):
        bar = plt.barh(name, float(seconds), label=f"{name}: {megabytes} MB at its peak")
        plt.bar_label(bar, [f"{float(seconds):.0f} s"], label_type="center", color="white")
    save("speed", "seconds, whole process", "")


if __name__ == "__main__":
    plots = {plot.__name__: plot for plot in (cost, quality, decay, speed)}
    if len(sys.argv) < 2 or sys.argv[1] not in plots:
        sys.exit(__doc__)
    plt.figure(figsize=(7, 4))
    plots[sys.argv[1]](*sys.argv[2:])
