"""One worker: its replicas' threads and its place in the election."""

import hashlib
import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
from confluent_kafka import KafkaException

from stream_er.config import Settings
from stream_er.documents.spacy_finder import spacy_finder
from stream_er.errors import SettingsError
from stream_er.output.metrics import EngineMetrics
from stream_er.resolver import Resolver, warm_up
from stream_er.worker import resources
from stream_er.worker.cluster import MOST_SHARDS_IN_A_WORKER, Cluster
from stream_er.worker.duties import ROUTER, duties
from stream_er.worker.election import Election, owner_urls
from stream_er.worker.errors import RefusalError, UnavailableError
from stream_er.worker.extractor import Extractor
from stream_er.worker.metrics import WorkerMetrics
from stream_er.worker.options import WorkerOptions
from stream_er.worker.replica import Replica, Surroundings
from stream_er.worker.shard import Shard
from stream_er.worker.topics import Topics, check_name, ensure, own_topics

_HAND_OVER_S = 60.0  # after this the next owner fences the batch
_TOO_MANY_SHARDS = resources.Stall(
    "shards", f"one worker runs at most {MOST_SHARDS_IN_A_WORKER} shards. Start another worker."
)

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, options: WorkerOptions, settings: Settings, url: str) -> None:
        """`url` is where the other workers reach this one."""
        self.options = options
        if options.shard_key and settings.separate_by not in (None, options.shard_key):
            raise SettingsError("--shard-key is what separates records. Leave out separate_by.")
        if options.shard_key:  # two of its values can share a shard, and must not mix there
            settings = msgspec.structs.replace(settings, separate_by=options.shard_key)
        self.settings = settings
        self.url = url
        self.topics = Topics.under(options.prefix)
        _check_options(options, self.topics)
        options.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.cluster = Cluster(options.brokers, settings.kafka)
        self.metrics = EngineMetrics()
        self.stopping = threading.Event()
        self.topics_exist = threading.Event()
        self._waiting_for = "the worker is starting"
        self._failure: BaseException | None = None
        self._seats: list[int] = []  # the shards that it is elected for, oldest first
        place = f"{socket.gethostname()} {options.state.resolve()} {url}"
        instance = hashlib.sha256(place.encode()).hexdigest()[:32]
        self._election = Election(
            self.cluster, self.topics.owners, instance, self._gain, self._lose
        )
        metrics = WorkerMetrics(self.metrics.registry)
        metrics.memory_limit.set(resources.memory_limit_bytes(options))
        surroundings = Surroundings(options, self.topics, self.cluster, url, metrics, self.stopping)
        finder = spacy_finder(options.spacy_model) if options.spacy_model else None
        self.extractor = Extractor(surroundings, settings, finder)
        self._replicas = [
            Replica(duty, surroundings)
            for duty in duties(options, settings, self.topics, self.metrics)
        ]

    def run(self) -> None:
        """Work until `stopping` is set. Raises whatever ended a replica."""
        self._prepare_topics()
        if self.stopping.is_set():
            return
        self._waiting_for = "the kernels are loading"
        warm_up()
        resources.calm_the_collector()
        self._waiting_for = "the state is being restored"
        threads = [threading.Thread(target=self.guard, args=[r.run]) for r in self._replicas]
        for thread in threads:
            thread.start()
        self.guard(self._stand_for_election)
        for thread in threads:
            thread.join()
        self._election.leave()  # last, so that no successor fences the final batch
        if self._failure:
            raise self._failure

    def guard(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """The result of the work. If it raises, the worker stops, and `run` raises that error."""
        try:
            return work(*arguments)
        except BaseException as error:
            self._failure = self._failure or error
            self.stopping.set()
            return None

    @contextmanager
    def reading(self, shard: int, timeout_s: float = 30.0) -> Iterator[Resolver]:
        """An owned shard's resolver, between two batches. It blocks, so call it from a thread."""
        with self._replicas[shard].reading(timeout_s) as stage:
            assert isinstance(stage, Shard)
            yield stage.resolver

    def owns(self, shard: int) -> bool:
        return self._replicas[shard].status.role == "owner"

    def owner_urls(self) -> dict[int, str]:
        """The URL of each shard's latest owner, read from Kafka. That one may have just gone."""
        try:
            return owner_urls(self.cluster, self.topics.owners)
        except KafkaException as error:
            raise UnavailableError(self.cluster.why(error)) from None

    def alive(self) -> bool:
        return not any(replica.hung for replica in self._replicas)

    def readiness(self) -> dict[str, Any]:
        joined = self._election.joined and not self.stopping.is_set()
        return {
            "ready": joined and all(replica.ready for replica in self._replicas),
            **({} if self._election.joined else {"waiting": self._waiting_for}),
            "shards": {replica.duty.name: replica.status.describe() for replica in self._replicas},
        }

    def measure(self) -> None:
        """Refresh the metrics that are too costly to keep up with every batch."""
        self.metrics.measure_folder(self.options.state)
        for shard in range(self.options.shards):
            if not self.owns(shard):
                self.metrics.forget(shard)
                continue
            with suppress(UnavailableError), self.reading(shard, timeout_s=2) as resolver:
                self.metrics.measure(resolver, shard)

    def _prepare_topics(self) -> None:
        wanted = own_topics(self.topics, self.options)
        while not self.stopping.is_set():
            try:
                ensure(self.cluster, wanted)
                self.topics_exist.set()
                return
            except KafkaException as error:
                self._waiting_for = self.cluster.why(error)
                log.error("waiting for Kafka", extra={"detail": self._waiting_for})
                self.stopping.wait(1)

    def _stand_for_election(self) -> None:
        # A worker that joined before it was restored would take shards that it cannot serve yet.
        while not all(replica.ready for replica in self._replicas):
            if self.stopping.wait(0.02):
                return
        self._waiting_for = "the election"
        self._election.join()
        while not self.stopping.is_set():
            self._election.poll()

    def _gain(self, shards: list[int]) -> None:
        self._seats += [seat for seat in shards if seat not in self._seats]
        for replica in self._replicas:
            if replica.duty.seat in self._seats[:MOST_SHARDS_IN_A_WORKER]:
                replica.elected.set()
            elif replica.duty.seat in self._seats:
                replica.status.stall(_TOO_MANY_SHARDS)

    def _lose(self, shards: list[int]) -> None:
        losing = [replica for replica in self._replicas if replica.duty.seat in shards]
        for replica in losing:
            replica.elected.clear()
            if replica.status.stalled == _TOO_MANY_SHARDS:
                replica.status.stall(None)
        for replica in losing:
            if replica.tenure.acquire(timeout=_HAND_OVER_S):
                replica.tenure.release()
        self._seats = [seat for seat in self._seats if seat not in shards]
        if not self.stopping.is_set():
            self._gain([])  # those that were waiting for room


def _check_options(options: WorkerOptions, topics: Topics) -> None:
    if options.shards > 1 and not options.shard_key:
        raise SettingsError("--shards needs --shard-key, the field that says where a record goes.")
    if options.standby and options.shards > MOST_SHARDS_IN_A_WORKER:
        raise SettingsError(
            f"one worker can keep copies of at most {MOST_SHARDS_IN_A_WORKER} shards. "
            "Give every worker --no-standby, and run enough of them."
        )
    if (options.watch or options.spacy_model) and not options.documents_topics:
        raise SettingsError("--watch and --spacy-model need --documents-topic.")
    if options.shard_key and options.documents_topics:
        raise SettingsError("a mention has no shard key, so documents need a worker without one.")
    for topic in options.all_topics:
        if check_name(topic) in topics:
            raise SettingsError(f"{topic} is one of the worker's own topics, and cannot be input.")
        if topic in options.topics and topic in options.documents_topics:
            raise SettingsError(f"{topic} can hold records or documents, but not both.")
    if (options.state / ("rocksdb" if options.shard_key else ROUTER)).exists():
        raise RefusalError(
            f"{options.state} holds a state {'with no' if options.shard_key else 'with a'} shard "
            "key, and it cannot be divided anew. Use the options that wrote it, or another --state."
        )
