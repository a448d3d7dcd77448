"""The parts that a resolver holds in memory, and how they are loaded and saved."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from stream_er.config import Settings
from stream_er.entities.golden import Survivor
from stream_er.entities.identity import Outcome, assign_ids
from stream_er.entities.retired import RetiredIds
from stream_er.entities.slots import SlotFinder
from stream_er.entities.tallies import Tallies
from stream_er.match.plan import Plan
from stream_er.match.working_set import WorkingSet
from stream_er.operators import frequencies, rarity
from stream_er.operators.judgements import RULINGS_PREFIX, Judgements
from stream_er.operators.learner import Learner
from stream_er.records import Rows
from stream_er.rules.table import RuleTable
from stream_er.runtime.kernels import Array
from stream_er.runtime.threads import Threads
from stream_er.sampler.clusters import (
    CLUSTERS_USED,
    ENTITIES,
    LOG_LENGTH,
    LOGGED,
    PINNED,
    STORED_FLAGS,
    restore,
    with_capacity,
)
from stream_er.sampler.regroup import Upholder
from stream_er.sampler.schedule import STEPS, Sampler
from stream_er.sampler.scorer import WORK
from stream_er.schema.catalog import Catalog
from stream_er.schema.normalising import normalised
from stream_er.state import pages
from stream_er.state.records import Block, RecordTable
from stream_er.state.store import Store

NEXT_ID_KEY = b"next-entity"
WORK_KEY = b"work"
SHARD_BITS = 40  # an entity id is its shard and then a serial number of so many bits


class Engine:
    """The store has rows, placements and what was learned. Everything else is derived from them."""

    def __init__(self, store: Store, settings: Settings, shard: int) -> None:
        self.store, self.settings = store, settings
        self.catalog = Catalog(store, settings)
        placements = pages.read_placements(store)
        self.records = RecordTable(store, self.catalog, placements)
        self.tallies = Tallies(self.records)
        self.judgements = Judgements(store, shard)
        self.retired, self._upholder = RetiredIds(store), Upholder()
        self.learner = Learner(store, settings)
        self.threads = Threads(settings.threads)
        self.sampler = Sampler(store, settings, self.threads)
        self.work: Counter[str] = Counter(store.get_json(WORK_KEY, dict.fromkeys(WORK, 0)))
        self._survivors: dict[tuple[int, int], Survivor] = {}
        self._first_id = shard << SHARD_BITS
        self._serial: int = store.get_json(NEXT_ID_KEY, 1)
        self.make_room()
        self._restore_clusters(placements)
        self.encode_all(self.records.blocks(placements["source"]))

    def _restore_clusters(self, placements: Array) -> None:
        numbers, state = self.records.numbers(), self.sampler.state
        stored, nodes, clusters = placements[numbers], state.nodes, state.clusters
        ids, slots, sizes = np.unique(stored["entity"], return_inverse=True, return_counts=True)
        nodes["cluster"][numbers] = nodes["published"][numbers] = slots
        for column in ("under", "confidence", "flags"):
            nodes[column][numbers] = stored[column]
        used = clusters[: len(ids)]
        used["id"], used["size"], used["published_size"], used["head"] = ids, sizes, sizes, -1
        np.maximum.at(used["version"], slots, stored["version"])
        state.counters[[CLUSTERS_USED, ENTITIES]] = len(ids)
        restore(state, numbers)
        nodes["flags"] &= ~LOGGED  # the disk has all this, so the next batch need not write it
        state.counters[LOG_LENGTH] = 0
        self.slots = SlotFinder(ids)

    def make_room(self) -> None:
        size = self.records.directory.size + pages.PLACEMENTS_IN_PAGE
        self.sampler.state = with_capacity(self.sampler.state, size)

    @property
    def survivor(self) -> Survivor:
        if (key := (self.catalog.edition, len(self.catalog.sources))) not in self._survivors:
            self._survivors = {key: Survivor(self.catalog, self.settings)}
        return self._survivors[key]

    def pin(self, numbers: Array) -> None:
        self.sampler.state.nodes["flags"][numbers] |= PINNED

    def encode_all(self, blocks: Iterable[Block]) -> None:
        """Build the working set anew."""
        self.held = WorkingSet(Plan(self.settings), self.threads)
        self.rules = RuleTable(self.catalog, self.records, self.settings)
        self.held.plan.update(self.catalog.sources)
        self.learner.follow(self.held.plan.attributes)
        for block in blocks:
            self.encode(block)
        numbers = self.records.numbers()
        self.held.add_to_index(numbers, len(numbers))
        self.recount()
        if self.rules.rules:
            self.read_rules(numbers, numbers[:0])

    def read_rules(self, edited: Array, removed: Array) -> Array:
        """Returns the records whose value under a rule has become filler."""
        freed = self.rules.follow(edited, removed, self.held.corpus.records["realm"])
        self.update_model()
        return freed

    def encode(self, block: Block) -> None:
        data = normalised(self.catalog, self.catalog.sources[block.source], block.data)
        block = block._replace(data=data)
        self.held.encode(*block, self.records.times[block.numbers])
        if self.settings.is_duplicate_free(self.catalog.sources[block.source].name):
            numbers = block.numbers[block.numbers >= 0]
            self.held.corpus.records["exclusive"][numbers] = True
            self.pin(numbers)

    def encode_ahead(self, upcoming: Sequence[Rows]) -> None:
        """Give the other threads work for the time in which this one reads or stores a batch."""
        if upcoming and (source := self.catalog.numbers.get(upcoming[0].source)) is not None:
            self.held.encode_ahead(source, upcoming[0].data)

    def recount(self, unplaced: Array | None = None) -> Array:
        """Count and weigh every token again. Returns the records whose weights fell much."""
        held, numbers = self.held, self.records.numbers()
        order, groups = self.by_entity(unplaced)
        self.take_tally(frequencies.recount(held.corpus, held.index, order, groups, self.threads))
        return numbers[self.weigh(numbers)]

    def by_entity(self, unplaced: Array | None = None) -> tuple[Array, Array]:
        """Every record and its group, in the order of the groups. The unplaced go by name."""
        numbers = self.records.numbers()
        groups = self.sampler.state.nodes["cluster"][numbers].astype(np.int64)
        if unplaced is not None:
            names = self.held.corpus.records["name"][unplaced].astype(np.int64)
            groups[numbers.searchsorted(unplaced)] = -names
        groups <<= 31  # in place, since these are as long as the state
        groups |= numbers
        groups.sort()
        order = groups.astype(np.int32) & (1 << 31) - 1
        groups >>= 31
        return order, groups

    def take_tally(self, tally: frequencies.Tally) -> None:
        corpus = self.held.corpus
        self.rarity = rarity.rarity(corpus.attributes["traits"], self.sampler.entities, tally)
        rarity.weigh_trigrams(corpus, self.records.numbers())
        self.update_model()

    def count_new(self, numbers: Array) -> None:
        """Add the keys of records just placed to the counts."""
        shared = self.held.corpus, self.held.index, self.sampler.state.nodes
        parts = self.threads.parts(len(numbers))
        self.threads.each(lambda part: frequencies.count_new(*shared, numbers[part]), parts)

    def weigh(self, numbers: Array) -> Array:
        shared, parts = (
            (self.held.corpus, self.held.index, self.rarity),
            self.threads.parts(len(numbers)),
        )
        fell = self.threads.each(lambda part: rarity.weigh(*shared, numbers[part]), parts)
        return np.concatenate(fell)

    def update_model(self) -> None:
        sources, entities = [*self.catalog.numbers], self.sampler.entities
        has_mentions = any(source.holds_mentions for source in self.catalog.sources)
        ruled = self.judgements.constraints._replace(
            values=self.rules.values, uniting=self.rules.uniting
        )
        self.model = self.learner.model(sources, entities, has_mentions, ruled)
        self.held.leave_out(
            (self.model.channels == 0) & (self.learner.learned.pair_odds is not None)
        )

    def place(self, numbers: Array, new: bool = False, steps: int = STEPS) -> None:
        self.uphold()
        self.sampler.place(self.held, self.model, numbers, new, steps)

    def uphold(self) -> None:
        """Make the clustering obey what users have decided."""
        realms = self.held.corpus.records["realm"]
        self._upholder.uphold(self.sampler.state, self.judgements.constraints, realms)

    def count(self, work: dict[str, int]) -> None:
        """Add a batch's work to the state's totals. A batch that changed nothing writes nothing."""
        self.work.update(work)
        if self.store.pending:
            self.store.put_json(WORK_KEY, self.work)

    def save(self) -> Outcome:
        """Give out ids, and put what the batch changed among the store's pending writes."""
        self.uphold()
        claims = self.retired.claims(self.sampler.state)
        outcome = assign_ids(self.sampler.state, self._first_id + self._serial, claims)
        if fresh := int(outcome.fresh.sum()):
            self._serial += fresh
            self.store.put_json(NEXT_ID_KEY, self._serial)
        gone = np.concatenate([outcome.retired[:, 0], outcome.deleted])
        ids = self.sampler.state.clusters["id"][outcome.relocated]
        self.slots.update(
            np.append(ids, gone), np.append(outcome.relocated, np.full(len(gone), -1))
        )
        self.retired.save(outcome, ids)
        outcome = outcome._replace(forgotten=self.retired.forget_oldest(self.records.count))
        state = self.sampler.state
        slots, sizes = state.nodes["cluster"][outcome.stored], state.clusters["size"]
        self.tallies.follow(outcome.stored, slots, sizes)
        for numbers in pages.placement_pages(outcome.stored):
            pages.write_placements(self.store, numbers, self._placements(numbers))
        self.catalog.save()
        self.learner.save()
        self.sampler.optimizer.save()
        return outcome

    def _placements(self, numbers: Array) -> Array:
        placements, state = np.zeros(len(numbers), pages.PLACEMENT), self.sampler.state
        nodes = state.nodes.take(numbers)
        clusters = state.clusters.take(nodes["cluster"])
        placements["entity"], placements["version"] = clusters["id"], clusters["version"]
        placements["under"], placements["confidence"] = nodes["under"], nodes["confidence"]
        placements["flags"] = nodes["flags"] & STORED_FLAGS
        # The last page reaches past the last record.
        known = numbers[: numbers.searchsorted(self.records.directory.size)]
        placements["time"][: len(known)] = self.records.times[known]
        placements["source"][: len(known)] = self.records.directory.sources(known)
        placements.view(np.uint8).reshape(len(numbers), -1)[nodes["cluster"] < 0] = 0
        return placements

    @property
    def is_committed(self) -> bool:
        """Whether the disk has all that memory has. Hosts may have pending writes of their own."""
        ours = pages.ROWS_PREFIX, pages.PLACEMENTS_PREFIX, RULINGS_PREFIX
        return not any(key.startswith(ours) for key in self.store.pending)

    def entity_ids(self, numbers: Array) -> Array:
        """0 for a record that was deleted."""
        slots = self.sampler.state.nodes["cluster"][numbers]
        return np.where(slots >= 0, self.sampler.state.clusters["id"][slots], 0)
