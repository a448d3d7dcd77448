"""What a worker is told on its command line. The engine's own settings are in `config.py`."""

from dataclasses import dataclass
from pathlib import Path

DEFAULT_PREFIX = "stream-er"
MAX_SHARDS = 1024  # an entity id has ten bits for its shard


@dataclass(frozen=True, kw_only=True)
class WorkerOptions:
    brokers: str
    state: Path
    topics: tuple[str, ...] = ()
    documents_topics: tuple[str, ...] = ()
    spacy_model: str | None = None
    watch: Path | None = None
    prefix: str = DEFAULT_PREFIX
    host: str = "127.0.0.1"
    port: int = 0  # any free one
    advertised_url: str | None = None
    shards: int = 1
    shard_key: str | None = None
    standby: bool = True
    kafka_time: bool = False
    skip_expired: bool = False
    min_free_disk_mib: int = 256
    memory_limit_mib: int | None = None  # default: 90% of the container's or the machine's

    @property
    def all_topics(self) -> tuple[str, ...]:
        return *self.topics, *self.documents_topics

    def shard_folder(self, shard: int) -> Path:
        # A lone shard's folder is an ordinary state, which `resolve` can seed and `serve` can read.
        return self.state / f"shard-{shard}" if self.shard_key else self.state
