"""Looking rows up in a large state, and what the estimate of quality adds to a run."""

import random
import time
from collections import defaultdict

from bench.workbench import STREAM_ER, TIMED, Figures, Workbench, measure, read_rows, write_rows
from stream_er import Resolver, Settings


def match_and_quality(bench: Workbench) -> Figures:
    """The rows that are looked up are further records of the stored people, never stored ones."""
    asked = bench.records // 10
    people = bench.people(bench.records + asked)
    truth = {row["id"]: row["entity"] for row in read_rows(people.with_name("truth.csv"))}
    ids = defaultdict(list)
    for record_id, person in truth.items():
        ids[person].append(record_id)
    chance = random.Random(bench.seed)
    held_out = {*chance.sample([chance.choice(own) for own in ids.values() if len(own) > 1], asked)}
    stored, queries = (
        write_rows(
            bench.scratch / name, (r for r in read_rows(people) if (r["id"] in held_out) == out)
        )
        for name, out in (("stored.csv", False), ("asked.csv", True))
    )
    one = write_rows(bench.scratch / "one.csv", [next(read_rows(queries))])
    state = bench.scratch / "screening"
    run = bench.resolve(stored, *TIMED, "--state", state)
    opening, whole = (
        measure(*STREAM_ER, "match", file, "--state", state, "--out", bench.result)
        for file in (one, queries)
    )
    results = [*read_rows(bench.result)]
    right = sum(truth.get(r["record"].partition("/")[2]) == truth[r["id"]] for r in results)
    none = sum(not row["entity"] for row in results)
    yield f"`match` of {asked:,} rows in a state of {bench.records:,}", f"{whole}"
    yield "Of that, starting and opening the state", f"{opening}"
    yield (
        "Rows a second of CPU, beyond that",
        f"{asked / (whole.cpu_seconds - opening.cpu_seconds):,.0f}",
    )
    yield "The right entity first; no entity", f"{right / asked:.2%}; {none / asked:.2%}"
    with Resolver(state, Settings(time=TIMED[1])) as resolver:
        began = time.process_time()
        resolver.quality()
        seconds = time.process_time() - began
    yield (
        "The estimate of quality",
        f"{seconds:.2f} s of CPU, {seconds / run.cpu_seconds:.1%} of the run's",
    )
