"""Put records where they belong, one neighbourhood at a time.

Where a record's outlook settles the matter it is placed at once. Otherwise the sampler searches
its neighbourhood, and the best clustering found is kept.
"""

import math
from typing import NamedTuple

from stream_er.kinds.layout import Corpus
from stream_er.model.score import Model
from stream_er.runtime.kernels import (
    Array,
    Row,
    add_one,
    inlined,
    inner,
    kernel,
    mix,
    prefetch,
    wide,
)
from stream_er.sampler.clusters import (
    ANNOUNCE,
    BRIDGE,
    ENTITIES,
    QUEUED,
    SETTLED,
    TICK,
    UNDECIDED,
    Clustering,
    move,
    new_cluster,
    note,
    unfold,
)
from stream_er.sampler.compression import NODES_KEPT, fold_arrival, fold_surplus
from stream_er.sampler.lanes import Lanes
from stream_er.sampler.metropolis import BEST, climb, start, step
from stream_er.sampler.neighbourhood import Workspace, adopt_best, gather, score_all
from stream_er.sampler.optimizer import Policy
from stream_er.sampler.scorer import ACCEPTED, MAX_NODES, PLACED, PROPOSALS, SAMPLED, Scorer
from stream_er.sampler.survey import Survey, look

TIE_NATS = 0.25
_CLEAR_NATS = 1.0
_SETTLED_NATS = 4.5
_STEPPED_NODES = 8
_SMALL_ENTITY = NODES_KEPT // 2
_NOTICED_CONFIDENCE = 0.05


class Pass(NamedTuple):
    epoch: int  # changes whenever records or the model do
    seed: int
    steps: int  # proposals for each node; 0 takes the best entity for a record and moves no other
    disturb: bool  # whether records that were moved aside are queued to be placed again
    eager: bool = False  # early binding


@inner
def _set_confidence(state: Clustering, number: int, confidence: float) -> None:
    node = state.nodes[number]
    if node.flags & ANNOUNCE or abs(confidence - node.confidence) > _NOTICED_CONFIDENCE:
        node.confidence = confidence
        note(state, number, ANNOUNCE)


@inner
def _digest(state: Clustering, focus: int, found: Array, contenders: int, epoch: int) -> int:
    """Of a neighbourhood. It stays the same until one of the entities has changed.

    A large entity counts as changed when it has grown by a quarter, and beside large entities a
    lone record changes nothing.
    """
    key = counted = large = 0
    for k in range(len(found), -1, -1):
        if k > 0 and not contenders >> (k - 1) & 1:
            continue
        slot = wide(state.nodes[found[k - 1] if k else focus].cluster)
        size, seen = state.clusters[slot].size, False
        for other in range(k, len(found)):
            seen |= contenders >> other & 1 > 0 and state.nodes[found[other]].cluster == slot
        if seen or (k == 0 and size == 1 and large == counted):
            continue
        is_large = size > _SMALL_ENTITY
        key += mix(slot, int(3 * math.log2(size)) if is_large else size << 8 ^ epoch << 12)
        counted, large = counted + 1, large + is_large
    return key


@inlined
def _is_new_ground(key: int, sampled: Array, recent: Array) -> bool:
    """Whether no lane has sampled this neighbourhood lately. This one is then taken to have."""
    known = key in (sampled[key % len(sampled)], recent[key % len(recent)])
    recent[key % len(recent)] = key
    return not known


@inner
def _search(
    model: Model, state: Clustering, space: Workspace, size: int, schedule: Pass, work: Array
) -> None:
    chain, nodes, records = space.chain, state.nodes, space.records
    chain.random[0] = mix(records[0], schedule.seed) << 20 | size
    start(model, chain, size)
    climb(model, chain, size)
    steps = schedule.steps * min(size, _STEPPED_NODES)
    for _ in range(steps):
        work[ACCEPTED] += step(model, chain, size)
    work[PROPOSALS] += steps
    work[SAMPLED] += 1
    best = chain.labels[BEST]
    for i in range(1, size):
        lost = gained = False
        for j in range(size):
            were_mates = nodes[records[i]].cluster == nodes[records[j]].cluster
            lost |= were_mates and best[i] != best[j]
            gained |= j > 0 and not were_mates and best[i] == best[j]
        if gained and best[i] == best[0] and not nodes[records[0]].flags & BRIDGE:
            note(state, records[0], BRIDGE)
        alone = state.clusters[nodes[records[i]].cluster].size == 1
        if schedule.disturb and (lost or (alone and (gained or best[i] == best[0]))):
            note(state, records[i], QUEUED)
    adopt_best(state, space, size)


@inner
def _is_clear(state: Clustering, focus: int, view: Row) -> bool:
    if view.shut_out or view.conflict < -_CLEAR_NATS:
        return False
    if view.mate >= 0:
        return bool(view.own > _CLEAR_NATS and view.best < -_CLEAR_NATS)
    if view.best < 0:
        return True
    contested = view.second > -_CLEAR_NATS or state.nodes[view.partner].flags & UNDECIDED
    return not contested and state.nodes[focus].weight == 1


@inner
def _take_best(state: Clustering, focus: int, view: Row) -> None:
    """Move the record alone, if it gains by that."""
    nodes = state.nodes
    if max(view.best, 0.0) <= view.own or (nodes[focus].weight > 1 and view.mate >= 0):
        return
    unfold(state, focus)
    if view.best <= 0:
        move(state, focus, new_cluster(state))
        view.own, view.mate = 0.0, -1
        return
    slot = wide(nodes[view.partner].cluster)
    if state.clusters[slot].size == 1:
        _set_confidence(state, wide(view.partner), math.exp(view.best - view.log_total))
    move(state, focus, slot)
    view.own, view.best, view.mate = view.best, max(view.second, view.own), view.partner


@inner
def _conclude(
    corpus: Corpus, state: Clustering, focus: int, view: Row, eager: bool, work: Array
) -> None:
    """A record that fits two entities equally joins neither.

    An eager pass never tries whether those two are one, so it takes either.
    """
    node, confidence = state.nodes[focus], math.exp(view.own - view.log_total)
    tied = view.best > 0 and abs(view.own - view.best) < TIE_NATS
    tied &= node.weight == 1 and not view.judged and not eager
    if tied and view.mate >= 0:
        unfold(state, focus)
        move(state, focus, new_cluster(state))
        confidence = math.exp(-view.log_total)
    elif view.mate >= 0:
        fold_arrival(corpus, state, focus, wide(view.mate), work)
    if tied != (node.flags & UNDECIDED > 0):
        node.flags ^= UNDECIDED
        note(state, focus, 0)
    settled = view.best < -_SETTLED_NATS and (view.mate < 0 or view.own > _SETTLED_NATS)
    node.flags = node.flags | SETTLED if settled else node.flags & ~SETTLED
    _set_confidence(state, focus, confidence)


@inner
def _is_stale(state: Clustering, focus: int, found: Array) -> bool:
    """Whether an entity that the survey weighed has changed since."""
    for k in range(-1, len(found)):
        number = focus if k < 0 else wide(found[k])
        if number < 0:
            break
        if state.clusters[state.nodes[number].cluster].touched == state.counters[TICK]:
            return True
    return False


@kernel
def place(
    corpus: Corpus,
    model: Model,
    whole: Clustering,
    policy: Policy,
    scorer: Scorer,
    space: Workspace,
    numbers: Array,
    surveyed: Survey,
    lanes: Lanes,
    schedule: Pass,
) -> None:
    """Take lanes until none is left, and place their rows of the survey."""
    while True:
        taken = add_one(lanes.taken, 0)
        if taken >= len(lanes.lanes):
            return
        lane, recent = lanes.lanes[taken], lanes.recent[taken]
        state = Clustering(
            whole.nodes, whole.clusters, lanes.log[lane.log :], lanes.counters[taken]
        )
        rows, done = lanes.rows[lane.start : lane.end], 0
        while done < len(rows) and state.counters[ENTITIES] + MAX_NODES < lane.most_entities:
            _look_ahead(corpus, state, surveyed.records, rows, done)
            row, done = rows[done], done + 1
            focus, view, found = wide(numbers[row]), surveyed.outlooks[row], surveyed.records[row]
            if not view.known or _is_stale(state, focus, found):
                look(corpus, model, state, policy, scorer, focus, surveyed, row)
            contenders = wide(view.contenders)
            searches = schedule.steps > 0 and not _is_clear(state, focus, view)
            if searches and not view.judged:
                key = _digest(state, focus, found, contenders, schedule.epoch)
                searches = _is_new_ground(key, space.sampled, recent)
            if searches:
                size = gather(state, space, focus, found, contenders)
                score_all(corpus, model, state, scorer, space, size)
                _search(model, state, space, size, schedule, scorer.work)
                fold_surplus(corpus, state, space.records, space.chain.pairs, size, scorer.work)
                look(corpus, model, state, policy, scorer, focus, surveyed, row)
            else:
                _take_best(state, focus, view)
            _conclude(corpus, state, focus, view, schedule.eager, scorer.work)
        lane.done = done
        scorer.work[PLACED] += done


@inlined
def _look_ahead(corpus: Corpus, state: Clustering, found: Array, rows: Array, done: int) -> None:
    """Ask for the entities of the next rows' best candidates, one step further for each."""
    if done + 6 < len(rows):
        prefetch(state.nodes, wide(found[rows[done + 6], 0]))
        prefetch(state.clusters, wide(state.nodes[max(found[rows[done + 4], 0], 0)].cluster))
        slot = state.nodes[max(found[rows[done + 2], 0], 0)].cluster
        prefetch(state.nodes, wide(state.clusters[max(slot, 0)].head))
        prefetch(corpus.records, wide(state.clusters[max(slot, 0)].head))
