"""Record what a release stores, as fixtures that every later version must open.

    PYTHONPATH=RELEASE:RELEASE/scripts python tests/released/record.py RELEASE FOLDER

RELEASE is a checkout of the release. Needs Java and Maven. `format-1` is of commit 24742ca.
"""

import base64
import contextlib
import gzip
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from rig.processes import STREAM_ER, Broker, WorkerProcess
from rig.stream import Stream

from stream_er import Resolver
from stream_er.worker.reading import read_all

JUDGEMENTS = [
    {"a": "customers/c12", "b": "customers/c13", "same": True},  # which retires an id
    {"a": "customers/c03", "b": "customers/c04", "same": False},
]
DELETE = {"op": "d", "before": {"id": "c02"}, "source": {}}
RECORD_FILES = ("orders.csv", "customers.csv", "signups.jsonl")


def run(*arguments):
    subprocess.run([*STREAM_ER, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def make_from_files(examples, state):
    Path("deletes.jsonl").write_text(json.dumps(DELETE) + "\n")
    rows = [f"{one['a']},{one['b']},{one['same']}\n" for one in JUDGEMENTS]
    Path("judgements.csv").write_text("".join(["a,b,same\n", *rows]))
    run("resolve", *(examples / name for name in RECORD_FILES), "--time=ordered", "--state", state)
    watch = "--watch", examples / "watch.toml", "--citations=citations.jsonl"
    run("resolve", "--documents", examples / "articles.jsonl", *watch, "--state", state)
    run("resolve", "deletes.jsonl", "--source=customers", "--state", state)
    run("resolve", "--feedback=judgements.csv", "--state", state)


def make_from_topics(examples, state):
    """Returns the changelog's messages."""
    with Broker(Path("kafka").resolve()) as broker:
        stream, brokers = Stream(broker.address, "released"), f"--brokers={broker.address}"
        for name in RECORD_FILES:
            stream.add_input(Path(name).stem, 1)
            run("send", examples / name, brokers)
        stream.add_documents("articles", 1)
        run("send", "--documents", examples / "articles.jsonl", brokers)
        options = "--time=ordered", f"--watch={examples / 'watch.toml'}"
        worker = WorkerProcess(state, [*stream.worker_arguments(), *options])
        stream.wait_until_resolved()
        stream.send("customers", [("c02", None)])
        stream.send(stream.topics.feedback, [(None, one) for one in JUDGEMENTS])
        stream.wait_until_resolved()
        assert worker.stop() == 0
        return [(m.key(), m.value()) for m in read_all(stream.cluster, stream.topics.changelog)]


def contents(state):
    with Resolver(state) as resolver:
        entities = {entity["id"]: entity for entity in resolver.entities()}
        records = {key: resolver.record(key) for e in entities.values() for key in e["members"]}
        retired = {}
        for number in map(str, range(1, max(map(int, entities)))):
            if number not in entities and resolver.store.get(b"retired/" + number.encode()):
                retired[number] = resolver.entity(number)["id"]
        return {
            "records": {
                key: {name: record[name] for name in ("entity", "time", "fields")}
                for key, record in records.items()
            },
            "versions": {number: entity["version"] for number, entity in entities.items()},
            "retired": retired,
            "judgements": JUDGEMENTS,
        }


def without_owner(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    # RocksDB's log for people names the machine, and nothing reads it back.
    return None if Path(entry.name).name.startswith("LOG") else entry


def main(examples, folder):
    make_from_files(examples, "files")
    messages = make_from_topics(examples, Path("worker"))
    for name in ("files", "worker"):
        with tarfile.open(folder / f"{name}.tar.gz", "w:gz") as archive:
            archive.add(name, filter=without_owner)
        run("backup", folder / f"{name}.backup", "--state", name)
        text = json.dumps(contents(name), ensure_ascii=False, sort_keys=True)
        (folder / f"{name}.json").write_text(text + "\n", encoding="utf-8")
    pairs = [[None if b is None else base64.b64encode(b).decode() for b in m] for m in messages]
    (folder / "changelog.json.gz").write_bytes(gzip.compress(json.dumps(pairs).encode()))


if __name__ == "__main__":
    release, out = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        main(Path(shutil.copytree(release / "examples", "examples")), out)
