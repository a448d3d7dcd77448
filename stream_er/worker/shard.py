"""The stage that resolves: one shard's messages in, its assignments and entities out."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import compress
from typing import Any

import orjson

from stream_er.config import Settings
from stream_er.documents.library import Library
from stream_er.documents.watching import Watcher
from stream_er.documents.watchlist import WatchList
from stream_er.engine.publishing import Changes
from stream_er.ingest.unavailable import last_fields
from stream_er.output.metrics import EngineMetrics
from stream_er.records import ROW, Feedback, Rows
from stream_er.resolver import Resolver
from stream_er.state.store import Store
from stream_er.worker import routed
from stream_er.worker.changelog import Pair
from stream_er.worker.cluster import MAX_MESSAGE_BYTES
from stream_er.worker.dead_letters import DeadLetter, Origin
from stream_er.worker.extracted import read_documents
from stream_er.worker.key_changes import KeyChanges
from stream_er.worker.key_sweep import KeySweep
from stream_er.worker.messages import Batch, MessageReader
from stream_er.worker.options import WorkerOptions
from stream_er.worker.routed import Block, Departure, Expiry
from stream_er.worker.router import block_rows
from stream_er.worker.topics import Topics
from stream_er.worker.transactions import BY_KEY, Output

_OF_KNOWN_RECORDS = ("replaced", "unchanged", "removed")
_MESSAGES_AT_ONCE = 4000

Work = tuple[list[Rows], list[tuple[Feedback, Origin]]]


class Shard:
    def __init__(
        self,
        number: int,
        store: Store,
        settings: Settings,
        options: WorkerOptions,
        topics: Topics,
        metrics: EngineMetrics,
        watch_list: WatchList | None = None,
    ) -> None:
        self.resolver = Resolver(store, settings, shard=number, worker=True)
        self._number = number
        self._questions: list[Expiry] = []
        self._key_sweep = KeySweep(store, self._holds)
        self._is_routed = options.shard_key is not None
        self._batch_messages = settings.batch_size // (
            block_rows(settings) if self._is_routed else 1
        )
        self._topics = topics
        self._to_router = (topics.routed, options.shards)
        self._reader = MessageReader(
            store, settings, topics, options, self._ids_of, self.resolver.fields_of
        )
        self._key_changes = KeyChanges(self.resolver.fields_of)
        self.payloads = self._reader.payloads
        self._documents_topics = options.documents_topics
        self._library = Library(self.resolver) if options.documents_topics else None
        self._watcher = watch_list and Watcher(self.resolver, watch_list)
        self._targets_due = bool(watch_list)
        self._metrics = metrics
        self._staged: Changes | None = None

    @property
    def batch_messages(self) -> int:
        # The targets go first and alone, so that their names are known in the first document.
        return 0 if self._targets_due else self._batch_messages

    @property
    def unsettled(self) -> bool:
        return self._targets_due or self.resolver.unsettled

    def process(self, messages: list[Any], compacted: Collection[str]) -> Output:
        output = Output()
        if self._is_routed:
            blocks, judgements = self._read_routed(messages, output)
        else:
            blocks, judgements = self._read_direct(messages, compacted, output)
        verdicts: Sequence[Feedback] = [judgement for judgement, _ in judgements]
        if self._watcher and self._targets_due:
            blocks, verdicts = self._watcher.blocks(), self._watcher.judgements()
            self._targets_due = False
        changes = self._staged = self.resolver.stage(blocks, verdicts)
        if self._is_routed:
            output.messages.append((self._to_router, self._expiries(changes)))
        else:  # what the router does otherwise
            output.unmatched_deletes += changes.counts["missing"]
            self._key_sweep.step(sum(map(changes.counts.__getitem__, _OF_KNOWN_RECORDS)))
        origins = dict(judgements)
        for judgement, reason in changes.refused:
            if judgement in origins:
                output.dead_letters.append(DeadLetter(origins[judgement], str(reason), "refused"))
        for topic, pairs in self.publications(changes):
            output.messages.append(((topic, BY_KEY), pairs))
        if self._watcher:
            citations = _fitting(self._watcher.messages(changes))
            output.messages.append(((self._topics.citations, BY_KEY), citations))
        return output

    def commit(self) -> None:
        self.resolver.commit()
        if self._staged is not None:
            self._metrics.count(self._staged)
        self._staged = None

    def publications(self, changes: Changes) -> list[tuple[str, Iterator[Pair]]]:
        return [
            (self._topics.entities, _fitting(self.resolver.entity_messages(changes))),
            (self._topics.assignments, self.resolver.assignment_messages(changes)),
        ]

    def _read_direct(self, messages: list[Any], compacted: Collection[str], output: Output) -> Work:
        blocks = []
        if self._library and (own := [m for m in messages if m.topic() == self._topics.mentions]):
            messages[:] = [m for m in messages if m.topic() != self._topics.mentions]
            documents = read_documents(own, self.resolver.store, self._reader.keys, output)
            blocks = self._library.blocks(documents)
            self._key_sweep.owe(sum(map(len, documents.values())))  # some may have no mention
        # A piece at a time: the other threads encode one meanwhile, and its objects are freed.
        batch, pieces = Batch(), defaultdict[str, list[Rows]](list)
        while some := messages[:_MESSAGES_AT_ONCE]:
            del messages[:_MESSAGES_AT_ONCE]
            self._reader.read(some, compacted, batch)
            output.timestamps_ms += [message.timestamp()[1] for message in some]
            for source, arrivals in batch.arrivals.items():
                pieces[source].append(self._reader.layout(source).rows(source, arrivals))
                self.resolver.engine.encode_ahead(pieces[source][-1:])
            batch.arrivals.clear()
        output.dead_letters += batch.dead_letters
        output.unmatched_deletes += batch.unmatched_deletes
        for source, own_pieces in pieces.items():
            rows = self._reader.layout(source).joined(own_pieces)
            blocks.append(self._key_changes.fill(rows, batch.leaving[source]))
        return blocks, batch.judgements

    def _holds(self, source: str, ids: list[str]) -> list[bool]:
        if source in self._documents_topics and self._library:
            return self._library.holds(source, ids)
        return self.resolver.engine.records.holds(source, ids)

    def _expiries(self, changes: Changes) -> list[Pair]:
        """The answers to the router's questions, and what has expired in this batch."""
        expiries, self._questions = self._questions, []
        for one in expiries:
            one.held = [*compress(one.ids, self._holds(one.source, one.ids))]
        for rows in changes.expired:
            ids = [record_id.decode() for record_id in rows.data.split(ROW)[:-1]]
            parts = routed.slices(ids, routed.MAX_EXPIRY_IDS)
            expiries += [Expiry(rows.source, ids[part], self._number) for part in parts]
        return [(b"", routed.encode(one)) for one in expiries]

    def _ids_of(self, source: str) -> list[str]:
        records = self.resolver.engine.records
        return records.directory.ids(records.numbers_of(source))

    def _read_routed(self, messages: Sequence[Any], output: Output) -> Work:
        blocks, judgements = list[Rows](), []
        for message in messages:
            match routed.decode(message):
                case Block() as block:
                    blocks.append(block.rows())
                    output.timestamps_ms += block.timestamps_ms
                case Departure(source, ids) as answer:
                    if answer.fields is not None:
                        answer.fields = last_fields(blocks, source, ids[0], self.resolver.fields_of)
                    blocks.append(Rows.of(source, [(record_id, None) for record_id in ids]))
                    output.messages.append((self._to_router, [(None, _fitting_answer(answer))]))
                case Expiry() as question:
                    self._questions.append(question)
                case verdict:
                    judgements.append((verdict.judgement, verdict.origin))
        return blocks, judgements


def _fitting_answer(answer: Departure) -> bytes:
    value = routed.encode(answer)
    fits = len(value) <= MAX_MESSAGE_BYTES
    return value if fits else routed.encode(Departure(answer.source, answer.ids))


def _fitting(pairs: Iterable[Pair]) -> Iterator[Pair]:
    """An entity or a citation that no topic would take must not stop the stream."""
    return (
        (pair[0], _abridged(value))
        if (value := pair[1]) and len(value) > MAX_MESSAGE_BYTES
        else pair
        for pair in pairs
    )


def _abridged(value: bytes) -> bytes:
    whole = {**orjson.loads(value), "abridged": True}
    if "fields" in whole:
        whole["fields"] = {}
    for name in ("members", "merged_from", "mentions", "slots"):
        if name in whole and len(orjson.dumps(whole)) > MAX_MESSAGE_BYTES:
            whole[name] = whole[name][:100]
    return orjson.dumps(whole)
