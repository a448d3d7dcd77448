"""With a shard key, the stage that sends each change to its shard.

Only one shard at a time may publish a record's assignment, or an old shard's tombstone could land
after the new shard's answer. So whatever follows a move or a delete waits here, in the `waiting`
table, until the old shard says that the record has left.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from stream_er.config import Settings
from stream_er.ingest.names import fold_name
from stream_er.ingest.unavailable import MARK, fill
from stream_er.records import CELL, ITEM, PAIR_ID, Decision, Fields, Judgement, Undo, unpack
from stream_er.state.store import Store
from stream_er.worker import routed
from stream_er.worker.cluster import MAX_MESSAGE_BYTES
from stream_er.worker.dead_letters import DeadLetter, Origin
from stream_er.worker.expiries import Expiries
from stream_er.worker.key_sweep import KeySweep
from stream_er.worker.messages import Arrival, MessageReader
from stream_er.worker.options import WorkerOptions
from stream_er.worker.routed import Block, Departure, Expiry, Verdict
from stream_er.worker.topics import Topics
from stream_er.worker.transactions import Output

HOMES_TABLE = b"router/homes/"  # SOURCE/ID -> its shard, or LEAVING
WAITING_TABLE = b"router/waiting/"
DECISIONS_TABLE = b"router/decisions/"  # ID -> its shard, for its undo
LEAVING = b"leaving"
SHARD_OF_NO_KEY = 0
MAX_CELLS_BYTES = 750_000  # leaves a message room for the source's field names


def shard_for(value: str, shards: int) -> int:
    folded = value.strip().casefold()
    return zlib.crc32(folded.encode()) % shards if folded else SHARD_OF_NO_KEY


class Version(NamedTuple):
    id: str
    cells: bytes
    time: float
    shard: int
    timestamp_ms: int


class Waiting(msgspec.Struct):
    version: Version | None = None  # None if the record's last change was a delete
    verdicts: list[Verdict] = []


class Router:
    unsettled = False

    def __init__(
        self, store: Store, settings: Settings, options: WorkerOptions, topics: Topics
    ) -> None:
        self.batch_messages = settings.batch_size
        self._store = store
        self._shard_key = options.shard_key or ""
        self._shards = options.shards
        self._topic = topics.routed
        self._block_rows = block_rows(settings)
        self._reader = MessageReader(store, settings, topics, options, self._ids_of)
        self.payloads = self._reader.payloads
        self._expiries = Expiries(store)
        self._key_sweep = KeySweep(store, self._have_homes)
        self._start_batch()

    def process(self, messages: Sequence[Any], compacted: Collection[str]) -> Output:
        self._start_batch()
        released: list[Verdict] = []
        for message in messages:
            if message.topic() != self._topic:
                continue
            if isinstance(reply := routed.decode(message), Expiry):
                self._expire(reply, message.offset())
            else:
                released += self._release(reply)
        batch = self._reader.read([m for m in messages if m.topic() != self._topic], compacted)
        self._output.dead_letters += batch.dead_letters
        self._output.unmatched_deletes += batch.unmatched_deletes
        for source, arrivals in batch.arrivals.items():
            self._route_arrivals(source, arrivals)
        for verdict in released + [Verdict(*pair) for pair in batch.judgements]:
            self._route_verdict(verdict)
        self._key_sweep.step(self._changed)
        self._output.messages = [
            ((self._topic, shard), [(None, value)]) for shard, value in self._in_order()
        ]
        return self._output

    def commit(self) -> None:
        self._store.commit()

    def _ids_of(self, source: str) -> Iterator[str]:
        start = HOMES_TABLE + f"{source}/".encode()
        return (key[len(start) :].decode() for key, _ in self._store.scan(start))

    def _have_homes(self, source: str, ids: list[str]) -> list[bool]:
        keys = [HOMES_TABLE + f"{source}/{record_id}".encode() for record_id in ids]
        return [home is not None for home in self._store.get_many(keys)]

    def _expire(self, expiry: Expiry, offset: int) -> None:
        if expiry.question is None:
            self._questions.append(self._expiries.ask(expiry, offset))
            return
        for name in self._expiries.confirmed(expiry):
            if self._store.get(HOMES_TABLE + name) == b"%d" % expiry.shard:
                self._store.put(HOMES_TABLE + name, None)
                self._changed += 1

    def _start_batch(self) -> None:
        self._questions: list[Expiry] = []
        self._changed = 0  # records that were replaced or removed
        self._output = Output()
        self._versions: dict[tuple[int, str], list[Version]] = defaultdict(list)
        self._departures: dict[tuple[int, str], list[str]] = defaultdict(list)
        self._fetches: list[tuple[int, Departure]] = []  # whose answers bring the record
        self._verdicts: list[tuple[int, Verdict]] = []

    def _route_arrivals(self, source: str, arrivals: Sequence[Arrival]) -> None:
        names = [f"{source}/{arrival[0]}".encode() for arrival in arrivals]
        fields = self._reader.layout(source).names
        key_places = [n for n, f in enumerate(fields) if fold_name(f) == fold_name(self._shard_key)]
        stored = self._store.get_many([HOMES_TABLE + name for name in names])
        for (record_id, cells, time, message), name, home in zip(
            arrivals, names, stored, strict=True
        ):
            home = self._store.pending.get(HOMES_TABLE + name, home)
            version = None
            self._changed += home is not None
            if cells is not None:
                value = _first_filled(cells.split(CELL), key_places)
                if ITEM in value:
                    self._refuse(Origin.of(message), "the shard key holds several values")
                    continue
                if len(cells) > MAX_CELLS_BYTES:
                    self._refuse(Origin.of(message), "the record is too large to route")
                    continue
                shard = shard_for(value.decode(), self._shards)
                version = Version(record_id, cells, time, shard, message.timestamp()[1])
            if version and home in (None, b"%d" % version.shard):
                self._send(source, name, version, new=home is None)
            elif home is None:
                self._output.unmatched_deletes += 1
            else:
                waiting = self._waiting(name)
                if version and waiting.version:
                    row = record_id.encode() + CELL + waiting.version.cells
                    version = self._completed(source, version, unpack(row, [*fields])[1])
                if home != LEAVING:
                    if version and MARK in version.cells:
                        self._fetches.append((int(home), Departure(source, [record_id], {})))
                    else:
                        self._departures[int(home), source].append(record_id)
                    self._store.put(HOMES_TABLE + name, LEAVING)
                self._wait(name, Waiting(version, waiting.verdicts))

    def _completed(self, source: str, version: Version, last: Fields) -> Version:
        """The version with its unavailable values, which its new shard could not know."""
        if MARK not in version.cells:
            return version
        rows = fill(self._reader.layout(source).rows(source, [version]), lambda *_: last)
        cells = rows.data[:-1].partition(CELL)[2]
        return version._replace(cells=cells) if len(cells) <= MAX_CELLS_BYTES else version

    def _route_verdict(self, verdict: Verdict) -> None:
        if isinstance(feedback := verdict.judgement, Undo):
            self._verdicts.append((self._shard_of(feedback.id), verdict))
            return
        names = [str(key).encode() for key in feedback.records]
        homes = self._store.get_many([HOMES_TABLE + name for name in names])
        if LEAVING in homes:
            name = names[homes.index(LEAVING)]
            waiting = self._waiting(name)
            self._wait(name, Waiting(waiting.version, [*waiting.verdicts, verdict]))
        elif None in homes:
            self._refuse(verdict.origin, f"there is no record {names[homes.index(None)].decode()}")
        elif len(routed.encode(verdict)) > MAX_MESSAGE_BYTES:
            self._refuse(verdict.origin, "the message is too large to route")
        elif len(shards := sorted({int(home or 0) for home in homes})) == 1:
            self._verdicts.append((shards[0], verdict))
            if isinstance(feedback, Decision):
                self._store.put(DECISIONS_TABLE + feedback.id.encode(), b"%d" % shards[0])
        elif not _only_separates(feedback):  # records of two shards are apart already
            self._refuse(
                verdict.origin,
                f"the records are in shards {shards[0]} and {shards[1]}, and no entity "
                f"spans shards. Give them the same {self._shard_key!r} first",
            )

    def _shard_of(self, decision_id: str) -> int:
        """Any shard can say that there is no such decision."""
        if of_pair := re.match(rf"{PAIR_ID}(\d+)-", decision_id):
            return int(of_pair[1]) % self._shards
        return int(self._store.get(DECISIONS_TABLE + decision_id.encode()) or 0)

    def _release(self, departure: routed.Routed) -> list[Verdict]:
        assert isinstance(departure, Departure)
        verdicts = []
        for record_id in departure.ids:
            name = f"{departure.source}/{record_id}".encode()
            waiting = self._waiting(name)
            self._store.put(WAITING_TABLE + name, None)
            self._store.put(HOMES_TABLE + name, None)
            if waiting.version:
                version = self._completed(departure.source, waiting.version, departure.fields or {})
                self._send(departure.source, name, version, new=True)
            verdicts += waiting.verdicts
        return verdicts

    def _send(self, source: str, name: bytes, version: Version, *, new: bool) -> None:
        self._versions[version.shard, source].append(version)
        self._expiries.withdraw(name)
        if new:
            self._store.put(HOMES_TABLE + name, b"%d" % version.shard)

    def _waiting(self, name: bytes) -> Waiting:
        value = self._store.get(WAITING_TABLE + name)
        return msgspec.msgpack.decode(value, type=Waiting) if value else Waiting()

    def _wait(self, name: bytes, waiting: Waiting) -> None:
        self._store.put(WAITING_TABLE + name, routed.encode(waiting))

    def _refuse(self, origin: Origin, reason: str) -> None:
        self._output.dead_letters.append(DeadLetter(origin, reason, "refused"))

    def _in_order(self) -> Iterator[tuple[int, bytes]]:
        """Within a batch nothing follows a record's departure, so departures can go last."""
        for (shard, source), versions in self._versions.items():
            for part in routed.slices(versions, self._block_rows):
                yield from ((shard, block) for block in self._blocks(source, versions[part]))
        for (shard, source), ids in self._departures.items():
            for part in routed.slices(ids, min(self._block_rows, 200)):  # 200 of the longest fit
                yield shard, routed.encode(Departure(source, ids[part]))
        for shard, departure in self._fetches:
            yield shard, routed.encode(departure)
        for question in self._questions:
            yield question.shard, routed.encode(question)
        for shard, verdict in self._verdicts:
            yield shard, routed.encode(verdict)

    def _blocks(self, source: str, versions: Sequence[Version]) -> list[bytes]:
        rows = self._reader.layout(source).rows(source, versions)
        times = None if rows.times is None else rows.times.tolist()
        timestamps_ms = [version.timestamp_ms for version in versions]
        block = routed.encode(Block(source, rows.fields, rows.data, times, timestamps_ms))
        if len(block) <= MAX_MESSAGE_BYTES or len(versions) == 1:
            return [block]
        half = len(versions) // 2
        return self._blocks(source, versions[:half]) + self._blocks(source, versions[half:])


def _only_separates(feedback: Judgement | Decision) -> bool:
    return feedback.action == "apart" if isinstance(feedback, Decision) else not feedback.same


def block_rows(settings: Settings) -> int:
    return min(settings.batch_size, routed.MAX_BLOCK_ROWS)


def _first_filled(cells: list[bytes], places: list[int]) -> bytes:
    for place in places:
        if place < len(cells) and cells[place]:
            return cells[place]
    return b""
