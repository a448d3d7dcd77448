"""Follows the entities of a watch list.

Each name of a target is resolved as a mention whose context is the target's description. The
documents that cite the target are those with a mention in the entity of any of its names.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np
import orjson

from stream_er.documents.citations import Citation, Cited, citation
from stream_er.documents.document import Document
from stream_er.documents.following import mentions_among
from stream_er.documents.forms import parse_name
from stream_er.documents.mentions import mention_id, mention_rows, split_mention_id
from stream_er.documents.watchlist import WATCH_SOURCE, WatchList
from stream_er.engine.messages import Message
from stream_er.engine.publishing import Changes
from stream_er.errors import InputError
from stream_er.records import MENTION_FIELDS, Judgement, Key, Rows
from stream_er.resolver import Resolver
from stream_er.runtime.kernels import Array
from stream_er.sampler.clusters import members

SENT_PREFIX = b"watch/"


class Watcher:
    def __init__(self, resolver: Resolver, watch_list: WatchList) -> None:
        self._resolver, self._slots = resolver, watch_list.slots
        self._keys: dict[str, list[Key]] = defaultdict(list)  # of each target's names
        self._bearers: dict[frozenset[str], list[tuple[str, Key]]] = defaultdict(list)
        self._rows: list[bytes] = []
        for target in watch_list.targets:
            for place, name in enumerate(target.names):
                span, text = (0, len(name)), f"{name}: {target.description}"
                document = Document(f"{target.id}/{place}", text, spans=[span])
                key = Key(WATCH_SOURCE, mention_id(document.id, span))
                self._rows.append(mention_rows(document, cased=False))
                self._keys[target.id].append(key)
                self._bearers[frozenset(parse_name(name).words)].append((target.id, key))
        resolver.watched = [key for keys in self._keys.values() for key in keys]
        self._records: object = None
        self._citing: dict[str, Array] = {}  # each target's mentions, as of the last messages
        self._documents: dict[Cited, set[int]] = defaultdict(set)

    @property
    def keys(self) -> list[str]:
        """The records of the targets, for `Resolver.focus`."""
        return [*map(str, self._resolver.watched)]

    def blocks(self) -> list[Rows]:
        """The changes that make the state's targets these. Stage them first, with `judgements`."""
        engine = self._resolver.engine
        numbers = engine.records.numbers()
        numbers = numbers[self._are_targets(numbers)]
        if len(mentions_among(engine, numbers)) < len(numbers):
            raise InputError(
                f"the source {WATCH_SOURCE!r} holds records, and is needed for targets"
            )
        stale = sorted(set(engine.records.keys(numbers)) - set(self.keys))
        removed = Rows.of(WATCH_SOURCE, [(Key.parse(key).id, None) for key in stale])
        return [removed] * bool(stale) + [Rows(WATCH_SOURCE, MENTION_FIELDS, b"".join(self._rows))]

    def judgements(self) -> list[Judgement]:
        """Two targets are two entities, even if they have a name in common."""
        pairs = (pair for group in self._bearers.values() for pair in combinations(group, 2))
        return [Judgement(a, b, False) for (one, a), (other, b) in pairs if one != other]

    def citations(self) -> Iterator[Citation]:
        """All that hold now: by target, source and document."""
        for target in self._keys:
            numbers, confidence = self._mentions(target)
            documents: dict[Cited, dict[int, float]] = defaultdict(dict)
            for (number, cited), p in zip(self._cited(target, numbers), confidence, strict=True):
                documents[cited][number] = float(p)
            for cited in sorted(documents):
                yield citation(self._resolver.engine, cited, documents[cited], self._slots)

    def messages(self, changes: Changes) -> list[Message]:
        """The citations that a staged batch made, changed or withdrew. Ask before its commit."""
        engine, store = self._resolver.engine, self._resolver.store
        news: dict[bytes, bytes | None] = {}
        restarted = engine.records is not self._records
        if restarted:  # the records have new numbers, so all that was sent is checked
            self._records, self._citing, self._documents = engine.records, {}, defaultdict(set)
            news = {key.removeprefix(SENT_PREFIX): None for key, _ in store.scan(SENT_PREFIX)}
        for target in self._keys:
            for cited, found in self._changed(target, changes.outcome.announced):
                news[str(cited).encode()] = orjson.dumps(found) if found else None
        messages = []
        for key, value in news.items():
            digest = value and hashlib.blake2b(value, digest_size=8).digest()
            if store.get(SENT_PREFIX + key) != digest:
                store.put(SENT_PREFIX + key, digest)
                messages.append((key, value))
        return messages

    def _changed(self, target: str, announced: Array) -> Iterator[tuple[Cited, Citation | None]]:
        numbers, confidence = self._mentions(target)
        before, self._citing[target] = self._citing.get(target, numbers[:0]), numbers
        fresh = numbers[np.isin(numbers, announced) | ~np.isin(numbers, before)]
        touched: dict[Cited, None] = {}
        for number, cited in self._cited(target, np.setdiff1d(before, numbers, True)):
            self._documents[cited].discard(number)
            touched[cited] = None
        for number, cited in self._cited(target, fresh):
            self._documents[cited].add(number)
            touched[cited] = None
        for cited in touched:
            if held := sorted(self._documents[cited]):
                own = dict(zip(held, confidence[numbers.searchsorted(held)].tolist(), strict=True))
                yield cited, citation(self._resolver.engine, cited, own, self._slots)
            else:
                del self._documents[cited]
                yield cited, None

    def _mentions(self, target: str) -> tuple[Array, Array]:
        """A target's mentions in order, each no surer than the target's own place among them."""
        engine = self._resolver.engine
        state, sure = engine.sampler.state, dict[int, float]()
        for number in map(engine.records.find, self._keys[target]):
            if number >= 0:
                slot, confidence = state.nodes[["cluster", "confidence"]][number].item()
                sure[slot] = max(sure.get(slot, 0.0), confidence)
        slots = np.array(sorted(sure), np.int32)
        numbers = mentions_among(engine, np.sort(members(state, slots)))
        numbers = numbers[~self._are_targets(numbers)]
        most = np.array([sure[slot] for slot in slots.tolist()])
        nodes = state.nodes[numbers]
        return numbers, np.minimum(nodes["confidence"], most[slots.searchsorted(nodes["cluster"])])

    def _are_targets(self, numbers: Array) -> Array:
        engine = self._resolver.engine
        source = engine.catalog.numbers.get(WATCH_SOURCE, -1)
        return np.asarray(engine.records.directory.sources(numbers) == source)

    def _cited(self, target: str, numbers: Array) -> Iterable[tuple[int, Cited]]:
        records = self._resolver.engine.records
        columns = numbers.tolist(), records.source_names(numbers), records.directory.ids(numbers)
        for number, source, key in zip(*columns, strict=True):
            yield number, Cited(target, source, split_mention_id(key)[0])
