"""What there is to own: each shard, and with a shard key the router."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from stream_er.config import Settings
from stream_er.documents.watchlist import read_watch_list
from stream_er.output.metrics import EngineMetrics
from stream_er.state.store import Store
from stream_er.worker.cluster import Partition
from stream_er.worker.options import WorkerOptions
from stream_er.worker.payloads import Payloads
from stream_er.worker.router import Router
from stream_er.worker.shard import Shard
from stream_er.worker.topics import Topics
from stream_er.worker.transactions import Output

ROUTER = "router"


class Stage(Protocol):
    payloads: Payloads

    @property
    def batch_messages(self) -> int: ...

    @property
    def unsettled(self) -> bool:
        """Whether `process` has work to do even with no messages."""

    def process(self, messages: list[Any], compacted: Collection[str]) -> Output:
        """Work in memory, and leave the writes pending in the store. It may empty the list."""

    def commit(self) -> None: ...


@dataclass(frozen=True)
class Duty:
    name: str  # the `shard` of logs and metrics
    seat: int  # whoever is elected for this shard has the duty
    folder: Path
    changelog: Partition
    inputs: Mapping[str, int | None]  # one partition of a topic, or None for all
    load: Callable[[Store], Stage]


def duties(
    options: WorkerOptions, settings: Settings, topics: Topics, metrics: EngineMetrics
) -> list[Duty]:
    everything: dict[str, int | None] = dict.fromkeys(
        (*options.topics, topics.records, topics.feedback)
    )
    if options.documents_topics:
        everything[topics.mentions] = None
    watch_list = read_watch_list(options.watch) if options.watch else None
    shards = [
        Duty(
            str(n),
            n,
            options.shard_folder(n),
            (topics.changelog, n),
            {topics.routed: n} if options.shard_key else everything,
            partial(
                Shard,
                n,
                settings=settings,
                options=options,
                topics=topics,
                metrics=metrics,
                watch_list=watch_list,
            ),
        )
        for n in range(options.shards)
    ]
    if not options.shard_key:
        return shards
    router = Duty(
        ROUTER,
        0,
        options.state / ROUTER,
        (topics.routes, 0),
        {**everything, topics.routed: options.shards},  # the last partition has the shards' replies
        partial(Router, settings=settings, options=options, topics=topics),
    )
    return [*shards, router]
