"""A state folder kept equal to its changelog partition."""

import logging
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import orjson

from stream_er.state.database import DATABASE_FOLDER
from stream_er.state.store import FORMAT_KEY, FORMAT_VERSION, Store
from stream_er.worker.changelog import ChangelogReader, Stretch
from stream_er.worker.checkpoint import (
    CHECKPOINT_KEY,
    Binding,
    Checkpoint,
    read_binding,
    read_checkpoint,
)
from stream_er.worker.cluster import Cluster, Partition
from stream_er.worker.errors import RefusalError
from stream_er.worker.reading import read

# A page that is rewritten within this much of the changelog reaches the disk only once.
_WRITE_EVERY_BYTES = 256 << 20
_NOTE_TIME_EVERY_S = 60
_COPY_MARK = Path(DATABASE_FOLDER, "COPY_OF")

log = logging.getLogger(__name__)

Watcher = Callable[[int], None]  # hears how many messages remain, and may raise to interrupt


class Mirror:
    def __init__(self, cluster: Cluster, changelog: Partition, folder: Path) -> None:
        self.changelog = changelog
        self._cluster = cluster
        self._reader: ChangelogReader | None = None
        topic, partition = changelog
        facts = cluster.describe([topic]).get(topic)
        if facts is None:
            raise RefusalError(f"the topic {topic} was deleted while this worker ran.")
        self._retention_s = cluster.tombstone_seconds(topic)
        self._blank = (topic, facts.id, partition)
        self.store = Store(folder)
        try:
            self.binding = self._bind()
            self.mark_copy()
        except BaseException:
            self.store.close()
            raise

    def checkpoint(self) -> Checkpoint | None:
        return read_checkpoint(self.store.get(CHECKPOINT_KEY))

    def mark_copy(self) -> None:
        """Note, where damage to the database cannot hide it, if the changelog has all of it."""
        mark, whose = self.store.folder / _COPY_MARK, _name_of(self.changelog, self._blank[1])
        with suppress(OSError):  # on a full disk, the next start makes up for it
            if self.binding.seed:
                mark.unlink(missing_ok=True)
            elif not mark.exists() or mark.read_bytes() != whose:
                mark.write_bytes(whose)

    def catch_up(self, watch: Watcher, *, fenced: bool = False) -> None:
        """Replay the changelog to its end. Once `fenced`, wait for the last owner's last word."""
        end = self._end(fenced)
        try:
            if self.binding.seed:
                self._check_seed(end, watch)
            elif fenced or end >= self.binding.position:  # or its last commit is still on its way
                self._replay(end, watch)
                # An end that was named while leaders changed may be early, and an owner that
                # trusted it would publish the last batch again.
                while fenced and (end := self._end(fenced)) > self.binding.position:
                    self._replay(end, watch)
        except BaseException:
            self.stop_reading()
            self.store.rollback()
            raise
        watch(0)

    def stop_reading(self) -> None:
        if self._reader:
            self._reader.close()
            self._reader = None

    def close(self) -> None:
        self.stop_reading()
        self.store.close()

    def _end(self, fenced: bool) -> int:
        return self._cluster.end_offsets([self.changelog], open_transactions=fenced)[self.changelog]

    def _bind(self) -> Binding:
        binding = read_binding(self.store)
        if binding is None:
            made_from_files = any(key != FORMAT_KEY for key, _ in self.store.scan())
            return Binding(*self._blank, time.time(), seed=uuid4().hex if made_from_files else None)
        if (binding.topic, binding.topic_id, binding.partition) != self._blank:
            topic, _, partition = self._blank
            whose = (
                f"another cluster, or to a {topic} that was deleted since"
                if (binding.topic, binding.partition) == (topic, partition)
                else f"{binding.topic} partition {binding.partition}"
            )
            raise RefusalError(
                f"{self.store.folder} belongs to {whose}. "
                "Use the --brokers and --name that wrote it, or another --state."
            )
        return binding

    def _replay(self, end: int, watch: Watcher) -> None:
        started_at = time.time()
        age_s = started_at - self.binding.synced_at
        # The one offset after a position is its transaction's marker. Half leaves time to read.
        if 0 < self.binding.position < end - 1 and age_s > self._retention_s / 2:
            self._start_again("it may have missed deletes")
        if self.binding.unconfirmed and self.binding.position < end and not self._confirm(watch):
            self._start_again("its last commit is not in the changelog")
        if self.binding.position == end:
            if age_s > _NOTE_TIME_EVERY_S:
                self.binding.synced_at = started_at
                self._write(end)
            return
        if self.binding.position == 0:
            self.binding.synced_at = started_at
        self._reader = self._reader or self._reader_from(self.binding.position)
        unwritten_bytes = 0
        for stretch in _read_to(end, self._reader, watch):
            self._check_format(stretch.entries.get(FORMAT_KEY))
            self.store.pending.update(stretch.entries)
            unwritten_bytes += stretch.size_bytes
            if stretch.reached_end:
                self.binding.synced_at = started_at
            if stretch.reached_end or unwritten_bytes > _WRITE_EVERY_BYTES:
                self._write(stretch.position)
                unwritten_bytes = 0

    def _write(self, position: int) -> None:
        self.binding.position = position
        self.binding.save(self.store)
        self.store.commit()

    def _confirm(self, watch: Watcher) -> bool:
        """Whether Kafka holds the last commit. A broker that lost its newest writes may not."""
        last, after = ({self.changelog: self.binding.position - back} for back in (1, 0))
        for messages in read(self._cluster, last, after):
            if messages:
                self.binding.unconfirmed = False
                return True
            watch(1)
        return False

    def _start_again(self, reason: str) -> None:
        folder = self.store.folder
        self.close()
        discard(folder, reason)
        self.store = Store(folder)
        self.binding = Binding(*self._blank, time.time())
        self.mark_copy()

    def _check_seed(self, end: int, watch: Watcher) -> None:
        """A seed may only go to a changelog that is empty, or holds the start of this seed."""
        self.stop_reading()
        self._reader = self._reader_from(0)
        for stretch in _read_to(end, self._reader, watch):
            found = read_checkpoint(stretch.entries.get(CHECKPOINT_KEY))
            if found and (found.seed is None or found.seed.id != self.binding.seed):
                raise RefusalError(
                    f"{self.store.folder} holds a state that was made from files, and "
                    f"{self.changelog[0]} already holds another. Use an empty --state to join "
                    "those workers, or another --name to start from this state."
                )
            if found and found.seed and found.seed.uploaded:
                self.binding.seed = None  # the last commit reached Kafka and missed this disk
        self.stop_reading()
        if self.binding.seed is None:
            self.mark_copy()
            self._replay(end, watch)

    def _check_format(self, value: bytes | None) -> None:
        if value is not None and orjson.loads(value) != FORMAT_VERSION:
            raise RefusalError(
                f"{self.changelog[0]} holds a state of format {orjson.loads(value)}, and this "
                f"stream-er reads format {FORMAT_VERSION}. Use the stream-er that wrote it."
            )

    def _reader_from(self, position: int) -> ChangelogReader:
        return ChangelogReader(self._cluster, self.changelog, position)


def is_copy(cluster: Cluster, changelog: Partition, folder: Path) -> bool:
    """Whether this changelog holds all that the folder does. It need not open."""
    facts, mark = cluster.describe([changelog[0]]).get(changelog[0]), folder / _COPY_MARK
    return bool(facts and mark.exists() and mark.read_bytes() == _name_of(changelog, facts.id))


def discard(folder: Path, reason: str) -> None:
    log.warning("the folder is rebuilt", extra={"state": folder, "reason": reason})
    # Renamed first, because a half-deleted database would not open after a crash.
    stale = folder / "stale"
    shutil.rmtree(stale, ignore_errors=True)
    shutil.rmtree((folder / DATABASE_FOLDER).rename(stale))


def _name_of(changelog: Partition, topic_id: str) -> bytes:
    return f"{changelog[0]} {changelog[1]} {topic_id}\n".encode()


def _read_to(end: int, reader: ChangelogReader, watch: Watcher) -> Iterator[Stretch]:
    while True:
        stretch = reader.read(end)
        yield stretch
        if stretch.reached_end:
            return
        watch(max(0, end - stretch.position))
