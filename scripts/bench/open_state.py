"""A large state that stays open: adding to it from Python, and reading it over HTTP."""

import http.client
import json
import random
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import psutil

from bench.workbench import STREAM_ER, TIMED, Figures, Row, Workbench, read_rows
from stream_er import Resolver, Settings

ARRIVALS_A_SECOND = 5000
_ARRIVALS_IN_A_REQUEST = 250
_LOADED_S = 10
_READS = 1000
_SAMPLE = 100_000
_SEARCHES = (("first_name", "last_name"), ("last_name", "dob"), ("first_name", "street", "city"))

T = TypeVar("T")


def changes_and_reads(bench: Workbench) -> Figures:
    state, people = bench.state(bench.records), bench.people(bench.records)
    if not state.is_dir():
        bench.resolve_people(bench.records)
    stored = list(islice(read_rows(people), 0, None, max(bench.records // _SAMPLE, 1)))
    random.Random(bench.seed).shuffle(stored)
    # Stored people are seen again, later and with one value less.
    arrivals = (
        row | {"id": f"new-{number}", TIMED[1]: "2026-06-01", "email": ""}
        for number, row in zip(count(), cycle(stored))
    )
    yield from _from_python(state, arrivals)
    with _serving(state) as address:
        yield from _over_http(address, stored, arrivals)


def _from_python(state: Path, arrivals: Iterator[Row]) -> Figures:
    with Resolver() as warm:  # so that the kernels are not counted as the state's memory
        warm.add([*islice(arrivals, 100)])
    before, began = psutil.Process().memory_info().rss, time.perf_counter()
    with Resolver(state, Settings(time=TIMED[1])) as resolver:
        seconds, held = time.perf_counter() - began, len(resolver)
        each = (psutil.Process().memory_info().rss - before) / held
        yield f"Opening a state of {held:,}", f"{seconds:.2f} s, {each:,.0f} bytes a record"
        for size, repeats in ((1000, 20), (1, 1000)):
            batches = [[*islice(arrivals, size)] for _ in range(repeats)]
            taken = _times(lambda batch: resolver.add(batch, "people"), batches)
            yield f"`Resolver.add` of {size:,}", _percentiles(taken)
    with Resolver(None, Settings(time=TIMED[1])) as resolver:
        resolver.add([*islice(arrivals, _SAMPLE)])
        resolver.settle()
        taken = _times(resolver.add, [*islice(arrivals, 1000)])
        yield "The same in a temporary state, which does not wait for the disk", _percentiles(taken)


def _over_http(address: str, stored: list[Row], arrivals: Iterator[Row]) -> Figures:
    reader, writer = (http.client.HTTPConnection(address) for _ in range(2))
    searches = cycle(_SEARCHES)
    reads: dict[str, Callable[[Row], object]] = {
        "Look-up": lambda row: _ask(reader, f"/v1/records/people/{row['id']}"),
        "Search": lambda row: _ask(reader, "/v1/search", {k: row[k] for k in next(searches)}),
    }
    asked = [row for row in stored if row["first_name"] and row["last_name"]]
    for name, read in reads.items():
        yield f"{name} over HTTP", _percentiles(_times(read, asked[:_READS]))

    pause_s = _ARRIVALS_IN_A_REQUEST / ARRIVALS_A_SECOND
    bodies = [[*islice(arrivals, _ARRIVALS_IN_A_REQUEST)] for _ in range(int(_LOADED_S / pause_s))]

    def send() -> float:
        began = time.perf_counter()
        for sent, body in enumerate(bodies, 1):
            _ask(writer, "/v1/records/people", body)
            time.sleep(max(began + sent * pause_s - time.perf_counter(), 0))
        return len(bodies) * _ARRIVALS_IN_A_REQUEST / (time.perf_counter() - began)

    taken: dict[str, list[float]] = {name: [] for name in reads}
    with ThreadPoolExecutor(1) as pool:
        rate, rows = pool.submit(send), cycle(asked)
        while not rate.done():
            for name, read in reads.items():
                taken[name] += _times(read, [next(rows)])
                time.sleep(0.005)
    for name, seconds in taken.items():
        yield f"{name} while {rate.result():,.0f} records a second arrive", _percentiles(seconds)


@contextmanager
def _serving(state: Path) -> Iterator[str]:
    command = [*STREAM_ER, "serve", f"--state={state}", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stderr or () if "http://" in line).split("//")[1][
                :-1
            ]
        finally:
            server.terminate()


def _ask(connection: http.client.HTTPConnection, path: str, body: Any = None) -> None:
    connection.request("POST" if body else "GET", path, body and json.dumps(body).encode())
    reply = connection.getresponse()
    answer = reply.read()
    if reply.status != 200:
        raise RuntimeError(f"{path} answered {reply.status}: {answer.decode()}")


def _times(work: Callable[[T], object], items: Iterable[T]) -> list[float]:
    taken = []
    for item in items:
        began = time.perf_counter()
        work(item)
        taken.append(time.perf_counter() - began)
    return taken


def _percentiles(seconds: list[float]) -> str:
    median, tail = 1000 * np.percentile(seconds, [50, 99])
    return f"median {median:.2f} ms, p99 {tail:.2f} ms"
