"""Time a worker on a file of records: throughput, latency, restart, rebuild and takeover.

    python scripts/kafka_benchmark.py people.csv [--truth truth.csv] [WORKER OPTIONS]

The broker runs on this machine. The file's last records are held back for two latency runs.
Before the second, records are sent again with a change, until a revision is about to begin.
"""

import argparse
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import orjson
import psutil
from rig.processes import Broker, WorkerProcess, until
from rig.stream import Stream

from stream_er.config import Settings
from stream_er.ingest.files import InputFile, source_of
from stream_er.inspection.evaluation import evaluate, read_clustering
from stream_er.records import Key
from stream_er.worker.reading import read
from stream_er.worker.sending import Message, file_messages, send

LATENCY_RATE = 1000
LATENCY_RECORDS = 20_000  # of each run
REVISED_AFTER = 2000  # records of the second
METRICS_REFRESH_S = 6
CAUGHT_UP_S = 2  # by when the worker has given back what its large batches needed
PATIENCE_S = 3600


def seconds_until(look: Callable[[], object]) -> float:
    started_at = time.monotonic()
    until(look, "the benchmark", PATIENCE_S)
    return time.monotonic() - started_at


def trimmed(value: bytes) -> bytes:
    """orjson leaves kilobytes of room behind each value."""
    return bytes(memoryview(value))


def wait_for_messages(worker: WorkerProcess, count: int) -> None:
    while worker.metric("stream_er_messages_total") < count:
        time.sleep(0.25)


def resident_bytes(worker: WorkerProcess) -> int:
    return psutil.Process(worker.process.pid).memory_info().rss


def throughput(worker: WorkerProcess, count: int, peer_s: float | None) -> None:
    started_at = time.monotonic()
    until(worker.owned, "the worker", PATIENCE_S)
    starting_s = time.monotonic() - started_at
    wait_for_messages(worker, count)
    seconds = time.monotonic() - started_at
    process = psutil.Process(worker.process.pid)
    print(
        f"Resolving {count:,}: {seconds:.1f} s, of which {starting_s:.1f} s to start. "
        f"{count / seconds:,.0f} records a second, {sum(process.cpu_times()[:2]):.1f} s of the "
        f"worker's CPU, {resident_bytes(worker) / 1e6:,.0f} MB resident."
    )
    if peer_s:
        running = peer_s / (seconds - starting_s)
        print(f"  {peer_s / seconds:.2f}x the peer's records a second, {running:.2f}x once started")
    time.sleep(CAUGHT_UP_S)
    print(f"  {resident_bytes(worker) / 1e6:,.0f} MB resident once it has caught up")
    for step in ("process", "commit"):
        print(f"  {step}: {worker.metric('stream_er_batch_seconds_sum', step=step):.1f} s")
    print(f"  in the engine: {worker.metric('stream_er_stage_seconds_total'):.1f} s")


def latency(stream: Stream, topic: str, messages: Sequence[Message], when: str = "") -> None:
    """From `produce` until a read_committed consumer has the record's assignment."""
    sent_at: dict[bytes, float] = {}

    def produce() -> None:
        producer = stream.cluster.producer(**{"linger.ms": 1})
        started_at = time.monotonic() + 1
        for number, (key, value) in enumerate(messages):
            time.sleep(max(0, started_at + number / LATENCY_RATE - time.monotonic()))
            sent_at[f"{topic}/{key}".encode()] = time.monotonic()
            producer.produce(topic, value, key)
        producer.flush()

    ends = stream.cluster.end_offsets(stream.cluster.partitions([stream.topics.assignments]))
    threading.Thread(target=produce).start()
    seconds: list[float] = []
    for batch in read(stream.cluster, ends):
        now = time.monotonic()
        seconds += [now - sent_at.pop(m.key()) for m in batch if m.key() in sent_at]
        if len(seconds) == len(messages):
            break
    p50, p99, worst = np.percentile(seconds, [50, 99, 100]) * 1000
    print(
        f"Latency at {LATENCY_RATE:,} records a second{when}: "
        f"p50 {p50:.0f} ms, p99 {p99:.0f} ms, at most {worst:.0f} ms."
    )


def changes_until_revision(worker: WorkerProcess) -> int:
    time.sleep(METRICS_REFRESH_S)
    return int(worker.metric("stream_er_changes_until_revision"))


def approach_revision(worker: WorkerProcess, stream: Stream, stored: Sequence[Message]) -> None:
    """Send records again, each with a space after its last value."""
    while (count := min(changes_until_revision(worker) - REVISED_AFTER, len(stored))) > 0:
        before, updates = worker.metric("stream_er_messages_total"), []
        for key, value in stored[:count]:
            fields = orjson.loads(value)
            fields[[*fields][-1]] += " "
            updates.append((key, trimmed(orjson.dumps(fields))))
        send(stream.cluster, stream.inputs[0], updates, partitions=6)
        wait_for_messages(worker, int(before) + count)
        stored = [*stored[count:], *updates]


def recovery(first: WorkerProcess, add_worker: Callable[[str], WorkerProcess]) -> None:
    first.kill()
    first.start()
    print(f"Restart after kill -9: {seconds_until(first.owned):.1f} s.")
    first.stop()
    second = add_worker("second")
    print(f"Rebuild on an empty disk: {seconds_until(second.owned):.1f} s.")
    first.start()
    first.wait_until_ready()
    second.kill()
    print(f"Takeover after kill -9: {seconds_until(first.owned):.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--truth", type=Path)
    parser.add_argument("--peer-seconds", type=float, help="what the peer takes for the file")
    parser.add_argument("--no-recovery", action="store_true", help="leave the restarts out")
    sys.stdout.reconfigure(line_buffering=True)
    options, worker_arguments = parser.parse_known_args()
    topic = source_of(options.file)
    file = InputFile(options.file, topic)
    read_in = file_messages(file, Settings(), print, allow_updates=True)
    messages = [(key, value and trimmed(value)) for key, value in read_in]
    run = min(LATENCY_RECORDS, len(messages) // 10)
    backlog = len(messages) - 2 * run

    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder, "kafka")) as broker:
        stream = Stream(broker.address, "benchmark")
        send(stream.cluster, stream.add_input(topic, 6), islice(messages, backlog), partitions=6)
        workers: list[WorkerProcess] = []

        def add_worker(name: str) -> WorkerProcess:
            arguments = [*stream.worker_arguments(), *worker_arguments]
            workers.append(WorkerProcess(Path(folder, name), arguments))
            return workers[-1]

        try:
            worker, peer_s = add_worker("first"), options.peer_seconds
            throughput(worker, backlog, peer_s and peer_s * backlog / len(messages))
            latency(stream, topic, messages[backlog:-run])
            approach_revision(worker, stream, messages[:backlog])
            latency(stream, topic, messages[-run:], f", while {len(messages):,} are revised")
            if changes_until_revision(worker) <= REVISED_AFTER:
                print("  The revision went on beyond that run.")
            logs = Path(folder).glob(f"kafka/data/{stream.topics.changelog}-*/*.log")
            print(f"Changelog: {sum(log.stat().st_size for log in logs) / 1e6:,.0f} MB.")
            if not options.no_recovery:
                recovery(worker, add_worker)
        finally:
            for worker in workers:
                worker.kill()
        if options.truth:
            result = {Key.parse(key): entity for key, entity in stream.assignments().items()}
            scores = evaluate(read_clustering(options.truth), result)
            print(f"Pairwise F1 {scores.pairwise.f1:.4f}, B-cubed F1 {scores.b_cubed.f1:.4f}.")


if __name__ == "__main__":
    main()
