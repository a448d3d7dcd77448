"""Put records where they belong, one neighbourhood at a time.

Where a record's own pairs settle the matter it is placed at once. Otherwise the sampler searches
its neighbourhood, and the best clustering found is kept.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_er.kernels import Array, inner, kernel, mix, prefetch
from stream_er.match.candidates import Ballot, Effort, find_candidates
from stream_er.match.compare import Comparison
from stream_er.match.index import Index
from stream_er.match.layout import Corpus
from stream_er.sampler.clusters import (
    ANNOUNCE,
    BRIDGE,
    QUEUED,
    UNDECIDED,
    Clustering,
    move,
    new_cluster,
    note,
    unfold,
)
from stream_er.sampler.metropolis import BEST, CURRENT, Chain, climb, start, step
from stream_er.sampler.neighbourhood import (
    ACCEPTED,
    PLACED,
    PROPOSALS,
    SAMPLED,
    Workspace,
    adopt_best,
    bond_folded,
    compress,
    fit,
    gather,
    score_row,
)
from stream_er.sampler.score import (
    FORCE,
    PAIR_WIDTH,
    Model,
    pair_odds,
    score_pair,
)

TIE_NATS = 0.25
_CLEAR_NATS = 1.0
_STEPS_PER_NODE = 6
_MAX_STEPS = 150
_NOTICED_CONFIDENCE = 0.05


class Pass(NamedTuple):
    epoch: int  # changes whenever records or the model do; cached pairs last for one
    seed: int
    sample: bool  # False takes the best entity for each record and moves no other
    disturb: bool  # whether records that were moved aside are queued to be placed again


class Shortlist(NamedTuple):
    records: Array  # for each record, its best candidates; -1 after the last
    odds: Array
    least_odds: float


@kernel
def shortlist(
    corpus: Corpus,
    index: Index,
    model: Model,
    nodes: Array,
    numbers: Array,
    effort: Effort,
    space: tuple[Ballot, Comparison],
    out: Shortlist,
) -> int:
    """Score each record's candidates and keep the best. Returns the number of comparisons."""
    (ballot, comparison), pair = space, np.zeros(PAIR_WIDTH, np.float32)
    width, comparisons = out.records.shape[1], 0
    for row in range(len(numbers)):
        number, kept = np.int64(numbers[row]), 0
        count = find_candidates(corpus, index, nodes, number, effort, ballot)
        for k in range(count):
            record = corpus.records[ballot.found[k]]
            prefetch(corpus.text, record.text)
            for token in range(0, 15, 5):
                prefetch(corpus.tokens, record.tokens + token)
        for k in range(count):
            score_pair(corpus, model, number, ballot.found[k], comparison, pair)
            odds = pair_odds(pair)
            if odds < out.least_odds or (kept == width and odds <= out.odds[row, width - 1]):
                continue
            place = min(kept, width - 1)
            while place > 0 and out.odds[row, place - 1] < odds:
                out.records[row, place] = out.records[row, place - 1]
                out.odds[row, place] = out.odds[row, place - 1]
                place -= 1
            out.records[row, place], out.odds[row, place] = ballot.found[k], odds
            kept = min(kept + 1, width)
        for k in range(kept, width):
            out.records[row, k] = -1
        comparisons += count
    return comparisons


class Outlook(NamedTuple):
    """How node 0 stands with the entities around it."""

    own: float  # its gain where it is; 0 if it is alone
    best: float  # in the best other entity
    second: float
    nearest: int  # its nearest node in that best entity
    conflict: float  # the worse of those in its own and in the best entity
    shut_out: bool  # it matches a member of an entity that it cannot join
    log_total: float  # of exp(gain) over all its choices


@inner
def _outlook(model: Model, chain: Chain, size: int, row: int) -> Outlook:
    own, best, second, nearest, log_total = 0.0, -np.inf, -np.inf, -1, 0.0
    own_conflict = best_conflict = 0.0
    shut_out = False
    for j in range(1, size):
        label, leads = chain.labels[row, j], True
        for k in range(1, j):
            leads &= chain.labels[row, k] != label
        if not leads:
            continue
        gain, conflict, near = fit(model, chain, size, row, label)
        log_total = max(log_total, gain) + math.log1p(math.exp(-abs(log_total - gain)))
        if label == chain.labels[row, 0]:
            own, own_conflict = gain, conflict
            continue
        shut_out |= gain < 0 < pair_odds(chain.pairs[0, near])
        second = max(second, min(best, gain))
        if gain > best:
            best, nearest, best_conflict = gain, near, conflict
    conflict = min(own_conflict, best_conflict if best > 0 else 0.0)
    return Outlook(own, best, second, nearest, conflict, shut_out, log_total)


@inner
def _set_confidence(state: Clustering, number: int, confidence: float) -> None:
    node = state.nodes[number]
    if node.flags & ANNOUNCE or abs(confidence - node.confidence) > _NOTICED_CONFIDENCE:
        node.confidence = confidence
        note(state, number, ANNOUNCE)


@inner
def _is_new_ground(state: Clustering, space: Workspace, size: int, epoch: int) -> bool:
    key = 0
    for i in range(size):
        key += mix(space.records[i], np.int64(state.nodes[space.records[i]].cluster))
    slot, mark = key % len(space.sampled), key ^ epoch << 40
    known, space.sampled[slot] = space.sampled[slot] == mark, mark
    return not known


@inner
def _search(model: Model, state: Clustering, space: Workspace, size: int, schedule: Pass) -> None:
    chain, nodes, records = space.chain, state.nodes, space.records
    for i in range(size):
        unfold(state, records[i])  # new evidence reopens a compressed node
    for i in range(size):
        chain.weights[i] = nodes[records[i]].weight
    bond_folded(state, space, size)
    chain.random[0] = mix(records[0], schedule.seed) << 20 | size
    start(model, chain, size)
    climb(model, chain, size)
    steps = min(_STEPS_PER_NODE * size, _MAX_STEPS)
    for _ in range(steps):
        space.work[ACCEPTED] += step(model, chain, size)
    space.work[PROPOSALS] += steps
    space.work[SAMPLED] += 1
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
def _place(
    corpus: Corpus, model: Model, state: Clustering, space: Workspace, size: int, schedule: Pass
) -> None:
    chain, nodes, focus = space.chain, state.nodes, space.records[0]
    score_row(corpus, model, space, 0, size, schedule.epoch)
    view, rows = _outlook(model, chain, size, CURRENT), 1
    alone = state.clusters[nodes[focus].cluster].size == nodes[focus].weight
    partner = space.records[max(view.nearest, 0)]
    if alone:
        plain = view.second < -_CLEAR_NATS and not nodes[partner].flags & UNDECIDED
        clear = view.best < 0 or (plain and nodes[focus].weight == 1)
    else:
        clear = view.own > _CLEAR_NATS and view.best < -_CLEAR_NATS
    clear &= not view.shut_out and view.conflict > -_CLEAR_NATS
    if not schedule.sample or clear:
        if alone and view.best > 0:
            first_pair = state.clusters[nodes[partner].cluster].size == 1
            move(state, focus, np.int64(nodes[partner].cluster))
            view = Outlook(view.best, view.second, -np.inf, -1, 0.0, False, view.log_total)
            if first_pair:
                _set_confidence(state, partner, math.exp(view.own - view.log_total))
    elif _is_new_ground(state, space, size, schedule.epoch) or alone:
        rows = size
        for i in range(1, size):
            score_row(corpus, model, space, i, size, schedule.epoch)
        _search(model, state, space, size, schedule)
        view = _outlook(model, chain, size, BEST)
    tied = view.best > 0 and abs(view.own - view.best) < TIE_NATS and nodes[focus].weight == 1
    for j in range(1, size):
        tied &= chain.pairs[0, j, FORCE] <= 0
    confidence = math.exp(view.own - view.log_total)
    if tied and state.clusters[nodes[focus].cluster].size > 1:
        move(state, focus, new_cluster(state))
        confidence = math.exp(-view.log_total)
    if tied != (nodes[focus].flags & UNDECIDED > 0):
        nodes[focus].flags ^= UNDECIDED
        note(state, focus, 0)
    _set_confidence(state, focus, confidence)
    compress(state, space, size, rows)


@kernel
def place(
    corpus: Corpus,
    model: Model,
    state: Clustering,
    space: Workspace,
    numbers: Array,
    candidates: Array,
    schedule: Pass,
) -> None:
    for row in range(len(numbers)):
        if row + 2 < len(numbers):
            _look_ahead(
                corpus, state, np.int64(candidates[row + 2, 0]), np.int64(candidates[row + 1, 0])
            )
        focus = np.int64(numbers[row])
        unfold(state, focus)
        size = gather(state, space, focus, candidates[row])
        for i in range(1, size):
            record = corpus.records[space.records[i]]
            prefetch(corpus.text, record.text)
            for token in range(0, 15, 5):
                prefetch(corpus.tokens, record.tokens + token)
        _place(corpus, model, state, space, size, schedule)
    space.work[PLACED] += len(numbers)


@inner
def _look_ahead(corpus: Corpus, state: Clustering, later: int, next_one: int) -> None:
    prefetch(state.nodes, later)
    prefetch(corpus.records, later)
    if next_one >= 0:
        prefetch(state.clusters, np.int64(state.nodes[next_one].cluster))
