"""Time a worker on a file of records: throughput, latency, restart, rebuild and takeover.

    python scripts/kafka_benchmark.py people.csv [--truth truth.csv] [WORKER OPTIONS]

The broker runs on this machine. The file's last records are held back for the latency run.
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
LATENCY_RECORDS = 20_000
PATIENCE_S = 3600


def seconds_until(look: Callable[[], object]) -> float:
    started_at = time.monotonic()
    until(look, "the benchmark", PATIENCE_S)
    return time.monotonic() - started_at


def throughput(worker: WorkerProcess, count: int) -> None:
    started_at = time.monotonic()
    until(worker.owned, "the worker", PATIENCE_S)
    starting_s = time.monotonic() - started_at
    while worker.metric("stream_er_messages_total") < count:
        time.sleep(0.25)
    seconds = time.monotonic() - started_at
    process = psutil.Process(worker.process.pid)
    print(
        f"Resolving {count:,}: {seconds:.1f} s, of which {starting_s:.1f} s to start. "
        f"{count / seconds:,.0f} records a second, {sum(process.cpu_times()[:2]):.1f} s of the "
        f"worker's CPU, {process.memory_info().rss / 1e6:,.0f} MB resident."
    )
    for step in ("process", "commit"):
        print(f"  {step}: {worker.metric('stream_er_batch_seconds_sum', step=step):.1f} s")
    print(f"  in the engine: {worker.metric('stream_er_stage_seconds_total'):.1f} s")


def latency(stream: Stream, topic: str, messages: Sequence[Message]) -> None:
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
        f"Latency at {LATENCY_RATE:,} records a second: "
        f"p50 {p50:.0f} ms, p99 {p99:.0f} ms, at most {worst:.0f} ms."
    )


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
    sys.stdout.reconfigure(line_buffering=True)
    options, worker_arguments = parser.parse_known_args()
    topic = source_of(options.file)
    file = InputFile(options.file, topic)
    messages = list(file_messages(file, Settings(), print, allow_updates=True))
    backlog = len(messages) - min(LATENCY_RECORDS, len(messages) // 5)

    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder, "kafka")) as broker:
        stream = Stream(broker.address, "benchmark")
        send(stream.cluster, stream.add_input(topic, 6), islice(messages, backlog), partitions=6)
        del messages[:backlog]
        workers: list[WorkerProcess] = []

        def add_worker(name: str) -> WorkerProcess:
            arguments = [*stream.worker_arguments(), *worker_arguments]
            workers.append(WorkerProcess(Path(folder, name), arguments))
            return workers[-1]

        try:
            throughput(add_worker("first"), backlog)
            latency(stream, topic, messages)
            logs = Path(folder).glob(f"kafka/data/{stream.topics.changelog}-*/*.log")
            print(f"Changelog: {sum(log.stat().st_size for log in logs) / 1e6:,.0f} MB.")
            recovery(workers[0], add_worker)
        finally:
            for worker in workers:
                worker.kill()
        if options.truth:
            result = {Key.parse(key): entity for key, entity in stream.assignments().items()}
            scores = evaluate(read_clustering(options.truth), result)
            print(f"Pairwise F1 {scores.pairwise.f1:.4f}, B-cubed F1 {scores.b_cubed.f1:.4f}.")


if __name__ == "__main__":
    main()
