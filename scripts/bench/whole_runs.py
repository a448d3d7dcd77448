"""`stream-er resolve` as a whole process: beside the peer, at scale, on data sets, and starting."""

import json
import subprocess
import tomllib
from itertools import islice
from pathlib import Path

from bench.workbench import STREAM_ER, Figures, Workbench, measure, read_rows, write_rows

DATA_SETS = {
    "historical_50k": "people",
    "amazon_google": "long text",
    "chicago_sites": "wide sparse rows",
    "spimbench": "RDF",
}
_NOT_INPUT = ("truth.csv", "about.json")
_REPEATS = 5  # of a short run, of which the quickest counts


def beside_the_peer(bench: Workbench) -> Figures:
    count, people = bench.records, bench.people(bench.records)
    peer_result = bench.scratch / "peer.csv"
    bench.tool(bench.peer, bench.people(5000), peer_result)  # which may have to install it
    peer = bench.tool(bench.peer, people, peer_result)
    tenth, ours = (bench.resolve_people(records) for records in (count // 10, count))
    truth = people.with_name("truth.csv")
    for name, cost, result in (("The peer", peer, peer_result), ("stream-er", ours, bench.result)):
        rate, f1 = count / cost.seconds, b_cubed(truth, result)
        yield f"{name}, {count:,} people", f"{cost}, {rate:,.0f} records/s, B-cubed F1 {f1:.4f}"
    speed, memory = peer.seconds / ours.seconds, ours.peak_bytes / peer.peak_bytes
    yield "stream-er against the peer", f"{speed:.2f}x its speed, {memory:.2f}x its memory"
    further = (ours.peak_bytes - tenth.peak_bytes) / (count - count // 10)
    yield "Peak memory for each further record", f"{further:,.0f} bytes"


def b_cubed(truth: Path, result: Path) -> float:
    printed = subprocess.check_output([*STREAM_ER, "evaluate", truth, result, "--json"])
    return json.loads(printed)["b_cubed"]["f1"]


def ten_times_the_records(bench: Workbench) -> Figures:
    few, many = (bench.resolve_people(bench.records * factor) for factor in (1, 10))
    yield f"{10 * bench.records:,} people", str(many)
    ratio = many.seconds / few.seconds / 10
    yield f"Time for each record, against {bench.records:,}", f"{ratio:.2f}x"


def data_sets(bench: Workbench) -> Figures:
    suite = tomllib.loads((bench.data / "suite.toml").read_text(encoding="utf-8"))
    for name, what in DATA_SETS.items():
        paths = sorted((bench.data / name).iterdir())
        files = [path for path in paths if path.is_file() and path.name not in _NOT_INPUT]
        yield f"{name} ({what})", str(bench.resolve(*files, *suite[name].get("args", [])))
    count = bench.records // 10
    marked = bench.generated("mentions", "--mentions", count) / "documents.jsonl"
    plain = bench.scratch / "documents.jsonl"
    with marked.open("rb") as lines, plain.open("w", encoding="utf-8") as out:
        for document in map(json.loads, lines):
            print(json.dumps({"id": document["id"], "text": document["text"]}), file=out)
    for how, path in (("given", marked), ("to be found", plain)):
        yield f"{count:,} mentions, {how}", str(bench.resolve("--documents", path))


def small_file(bench: Workbench) -> Path:
    return write_rows(bench.scratch / "small.csv", islice(read_rows(bench.people(5000)), 100))


def start_up(bench: Workbench) -> Figures:
    small = small_file(bench)
    yield "`--help`", str(min(measure(*STREAM_ER, "--help") for _ in range(_REPEATS)))
    yield "A 100-row file", str(min(bench.resolve(small) for _ in range(_REPEATS)))
    first = bench.resolve(small, STREAM_ER_CACHE=str(bench.scratch / "no-kernels"))
    yield "The first run ever, which compiles", str(first)
