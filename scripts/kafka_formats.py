"""Time a worker on the same records as JSON and as Avro, with a real Schema Registry.

    python scripts/kafka_formats.py people.csv [WORKER OPTIONS]

Every column is an optional string, and the keys are Avro too.
"""

import csv
import json
import sys
import tempfile
import time
from io import BytesIO
from pathlib import Path
from typing import Any

import fastavro
import psutil
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from rig.processes import Broker, WorkerProcess, until
from rig.registry import running_registry
from rig.stream import Stream

PATIENCE_S = 3600


def as_avro(url: str, subject: str, schema: Any, values: list[Any]) -> list[bytes]:
    registered = Schema(json.dumps(schema), "AVRO")
    frame = b"\0" + SchemaRegistryClient({"url": url}).register_schema(
        subject, registered
    ).to_bytes(4)
    parsed, messages = fastavro.parse_schema(schema), []
    for value in values:
        fastavro.schemaless_writer(data := BytesIO(), parsed, value)
        messages.append(frame + data.getvalue())
    return messages


def measure(stream: Stream, folder: Path, messages: list[Any], options: list[str]) -> list[float]:
    """Seconds on the clock and of the worker's CPU, from when it owns its shard."""
    stream.send(stream.add_input(f"{stream.prefix}-people"), messages)
    worker = WorkerProcess(folder / stream.prefix, [*stream.worker_arguments(), *options])
    try:
        until(worker.owned, "the worker", PATIENCE_S)
        process = psutil.Process(worker.process.pid)
        began = time.monotonic(), sum(process.cpu_times()[:2])
        while worker.metric("stream_er_messages_total") < len(messages):
            time.sleep(0.1)
        assert worker.metric("stream_er_dead_letters_total") == 0
        return [time.monotonic() - began[0], sum(process.cpu_times()[:2]) - began[1]]
    finally:
        worker.kill()


def main(path: str, *options: str) -> None:
    with Path(path).open(newline="", encoding="utf-8") as file:
        rows = [{name: cell or None for name, cell in row.items()} for row in csv.DictReader(file)]
    keys = [row["id"] for row in rows]
    fields = [{"name": name, "type": ["null", "string"]} for name in rows[0]]
    schema = {"type": "record", "name": "Row", "fields": fields}
    with (
        tempfile.TemporaryDirectory() as folder,
        Broker(Path(folder, "kafka")) as broker,
        running_registry(Path(folder, "registry.log")) as url,
    ):
        in_avro = as_avro(url, "key", "string", keys), as_avro(url, "value", schema, rows)
        found = []
        for name, parts, more in [
            ("json", (keys, rows), []),
            ("avro", in_avro, [f"--schema-registry={url}"]),
        ]:
            messages = [*zip(*parts, strict=True)]
            found.append(
                measure(Stream(broker.address, name), Path(folder), messages, [*options, *more])
            )
            print(f"{name}: {found[-1][0]:.1f} s, {found[-1][1]:.1f} s of the worker's CPU")
    clock, cpu = (avro / plain for plain, avro in zip(*found, strict=True))
    print(f"Avro takes {clock:.2f} times as long as JSON, and {cpu:.2f} times the CPU.")


if __name__ == "__main__":
    main(*sys.argv[1:])
