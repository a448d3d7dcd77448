#!/usr/bin/env python3
"""Time stream-er through every interface but Kafka, with a peer in the same run.

    scripts/benchmark.py TOOLS [GROUP...] [--records 1000000] [--seed 1] [--work DIR]

The groups, of which all but `scale` run by default:

    people     a whole run beside the peer: time, memory and B-cubed F1
    threads    the same run on 1, 2, 4 and 8 threads; the share on one thread; how evenly it divides
    shapes     50 columns, product titles and one column of names, against the people
    sources    1,000 small sources against 100
    open       adding to an open state; look-up and search over HTTP, idle and under load
    match      looking a tenth as many rows up in a state, and estimating its quality
    formats    each input format, the table API and a mapped source, against CSV
    sets       public data sets, and mention finding
    start      --help, a small file, and the first run ever
    growth     updates, deletes and the bad cases, at two sizes
    plans      each plan of the optimizer, on few and on many mentions
    mentions   twice as many mentions as there are records
    scale      ten times the records

TOOLS is a folder with three scripts, which are not part of this project:

    make_people.py OUT --records N --seed S       writes OUT/people.csv and OUT/truth.csv
    make_mentions.py OUT --mentions N --seed S    writes OUT/documents.jsonl
    splink_people.py PEOPLE.csv RESULT.csv        the peer; --peer names another

They run under --python, which must have their packages. The default, `uv run`, installs them.
--peer-python runs the peer under another.
--data is the folder of the data sets, by default TOOLS/../data. --work keeps the generated input
for the next run. The rest needs this project's `dev` packages.
"""

import argparse
import multiprocessing
import os
import shlex
import sys
import tempfile
from pathlib import Path
from pkgutil import resolve_name

from bench.workbench import Workbench

GROUPS = {
    "people": "whole_runs:beside_the_peer",
    "threads": "threads:on_any_number",
    "shapes": "shapes:against_people",
    "sources": "shapes:many_sources",
    "open": "open_state:changes_and_reads",
    "match": "screening:match_and_quality",
    "formats": "formats:against_csv",
    "sets": "whole_runs:data_sets",
    "start": "whole_runs:start_up",
    "growth": "growth:at_two_sizes",
    "plans": "plans:each_plan",
    "mentions": "plans:many_mentions",
    "scale": "whole_runs:ten_times_the_records",
}


def run_group(group: str, bench: Workbench) -> None:
    for work, figure in resolve_name(f"bench.{GROUPS[group]}")(bench):
        print(f"| {work} | {figure} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("tools", type=Path)
    parser.add_argument("groups", nargs="*", default=[*GROUPS][:-1])
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--peer", default="splink_people.py")
    parser.add_argument("--python", default="uv run --quiet --no-project")
    parser.add_argument("--peer-python", help="if the peer needs another than --python")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--work", type=Path)
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"there is no group {min(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Workbench(
            tools=options.tools,
            data=options.data or options.tools.resolve().parent / "data",
            python=shlex.split(options.python),
            peer=options.peer,
            peer_python=shlex.split(options.peer_python or options.python),
            records=options.records,
            seed=options.seed,
            inputs=options.work or Path(scratch),
            scratch=Path(scratch),
        )
        bench.warm_up()
        print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, seed {bench.seed}\n")
        print("| Work | Measured |\n|---|---|", flush=True)
        for group in options.groups:
            # A process of its own, because a child's peak memory starts from its parent's size.
            process = multiprocessing.get_context("spawn").Process(
                target=run_group, args=(group, bench)
            )
            process.start()
            process.join()
            if process.exitcode:
                sys.exit(f"the group {group} failed")


if __name__ == "__main__":
    main()
