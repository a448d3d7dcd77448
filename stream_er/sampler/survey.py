"""How each record stands with the entities around it. It only reads, so threads share the work."""

import math
from typing import NamedTuple

import numpy as np

from stream_er.kinds.layout import Corpus
from stream_er.match.candidates import GROUP, IN_CACHE_ENTITIES, Ballot, Effort, find_candidates
from stream_er.match.index import Index
from stream_er.model.score import JUDGED_NATS, Model, pair_odds
from stream_er.runtime.kernels import Array, Row, add_one, inlined, inner, kernel, prefetch, wide
from stream_er.sampler.clusters import ENTITIES, PINNED, Clustering
from stream_er.sampler.fit import fit, target_of
from stream_er.sampler.optimizer import (
    ALWAYS_FULL,
    DRAWN,
    LESSON_WIDTH,
    NODES,
    SIZE,
    Policy,
    choose_plan,
    is_lesson,
)
from stream_er.sampler.scorer import COMPRESS, EARLY_STOP, Scorer, prefetch_values, scored

_CONTENDS_NATS = -3.0
_ROWS_IN_TURN = 4 * GROUP  # that a thread takes at a time
_NODES_AHEAD = 16

OUTLOOK = np.dtype(
    [
        ("own", "f4"),  # the record's gain where it is; 0 if it is alone
        ("best", "f4"),  # in the best other entity
        ("second", "f4"),
        ("log_total", "f4"),  # of exp(gain) over all its choices
        ("conflict", "f4"),  # the worse of those in its own and in the best entity
        ("mate", "i4"),  # its nearest record where it is, or -1
        ("partner", "i4"),  # and in the best other entity
        ("contenders", "u1"),  # a bit for each candidate whose entity is worth sampling
        ("shut_out", "u1"),  # it matches a member of an entity that it cannot join
        ("judged", "u1"),  # a judgement ties it to one of them
        ("known", "u1"),  # whether this outlook has been filled in
    ]
)


class Survey(NamedTuple):
    records: Array  # for each record, its best candidates; -1 after the last
    odds: Array
    least_odds: float
    outlooks: Array  # empty if only the candidates are wanted
    lessons: Array  # for the optimizer


def new_survey(count: int, width: int, least: float, with_outlooks: bool) -> Survey:
    return Survey(
        np.full((count, width), -1, np.int32),
        np.zeros((count, width), np.float32),
        least,
        np.zeros(count * with_outlooks, OUTLOOK),
        np.zeros((count * with_outlooks, LESSON_WIDTH), np.float32),
    )


@inlined
def _read_entities_ahead(corpus: Corpus, state: Clustering, ballot: Ballot, rows: int) -> None:
    """Walk the entities of a group's best candidates side by side, so that the misses overlap."""
    ahead, walks = ballot.ahead, 0
    for row in range(rows):
        if ballot.counts[row]:
            ahead[walks] = state.clusters[state.nodes[ballot.chosen[row, 0]].cluster].head
            prefetch(state.nodes, ahead[walks])
            walks += 1
    met, count = ballot.places, 0
    for _ in range(_NODES_AHEAD):
        going = 0
        for k in range(walks):
            node = state.nodes[ahead[k]]
            prefetch(corpus.records, ahead[k])
            prefetch(state.nodes, wide(node.next))
            prefetch(state.nodes, wide(node.peer))
            met[count] = ahead[k]
            count += state.clusters[node.cluster].size <= _NODES_AHEAD // 2
            ahead[going] = node.peer
            going += node.peer >= 0
        walks = going
    for k in range(count):  # the members of a small entity are all compared
        prefetch_values(corpus, met[k])


@kernel
def survey(
    corpus: Corpus,
    index: Index,
    model: Model,
    state: Clustering,
    policy: Policy,
    numbers: Array,
    effort: Effort,
    ballot: Ballot,
    scorer: Scorer,
    out: Survey,
    turns: Array,
) -> None:
    """Score each record's candidates, keep the best, and weigh their entities.

    Threads that share `turns` take the records from each other.
    """
    width, row = out.records.shape[1], -1
    while True:
        row = row + 1 if (row + 1) % _ROWS_IN_TURN else add_one(turns, 0) * _ROWS_IN_TURN
        if row >= len(numbers):
            return
        number, kept, turn = wide(numbers[row]), 0, row % GROUP
        if turn == 0:
            group = numbers[row : row + GROUP]
            find_candidates(corpus, index, state.nodes, group, effort, ballot)
            for later in range(len(group)):
                for k in range(ballot.counts[later]):
                    prefetch_values(corpus, wide(ballot.chosen[later, k]))
                    prefetch(state.clusters, wide(state.nodes[ballot.chosen[later, k]].cluster))
            if len(out.outlooks) and effort.entities > IN_CACHE_ENTITIES:
                _read_entities_ahead(corpus, state, ballot, len(group))
        for k in range(ballot.counts[turn]):
            candidate = wide(ballot.chosen[turn, k])
            odds = pair_odds(scorer.pairs[scored(corpus, model, scorer, number, candidate)])
            if odds < out.least_odds or (kept == width and odds <= out.odds[row, width - 1]):
                continue
            place = min(kept, width - 1)
            while place > 0 and out.odds[row, place - 1] < odds:
                out.records[row, place] = out.records[row, place - 1]
                out.odds[row, place] = out.odds[row, place - 1]
                place -= 1
            out.records[row, place], out.odds[row, place] = candidate, odds
            kept = min(kept + 1, width)
        if len(out.outlooks):
            look(corpus, model, state, policy, scorer, number, out, row)


@inner
def look(
    corpus: Corpus,
    model: Model,
    state: Clustering,
    policy: Policy,
    scorer: Scorer,
    focus: int,
    out: Survey,
    row: int,
) -> None:
    """Fill in one outlook from the record's candidates."""
    nodes, found, lesson = state.nodes, out.records[row], out.lessons[row]
    view: Row = out.outlooks[row]
    view.own, view.best, view.second, view.log_total = 0.0, -np.inf, -np.inf, 0.0
    view.mate = view.partner = -1
    view.contenders = view.shut_out = view.judged = 0
    view.known, own_conflict, best_conflict = 1, 0.0, 0.0
    for k in range(-1, len(found)):
        if k >= 0 and found[k] < 0:
            break
        slot = wide(nodes[focus if k < 0 else found[k]].cluster)
        leads = k < 0 or slot != nodes[focus].cluster
        for earlier in range(k):
            if nodes[found[earlier]].cluster == slot:
                leads = False
                view.contenders |= (view.contenders >> earlier & 1) << k
        if not leads:
            view.contenders |= (slot == nodes[focus].cluster) << k
            continue
        target = target_of(state, slot, focus)
        if target.size == 0:
            continue
        odds, entities = out.odds[row, max(k, 0)], state.counters[ENTITIES]
        plan = choose_plan(policy, target, focus, odds, entities, lesson)
        if plan == EARLY_STOP and nodes[focus].flags & PINNED:
            plan = COMPRESS  # a sample could miss the record that a constraint names
        gain, conflict, nearest, odds, visited = fit(
            corpus, model, state, scorer, focus, found, target, plan, policy.stopping
        )
        if target.size > ALWAYS_FULL:
            teaches = plan == EARLY_STOP and is_lesson(policy, target, focus)
            lesson[SIZE], lesson[NODES], lesson[DRAWN] = (
                target.size,
                target.nodes,
                visited * teaches,
            )
        total = view.log_total
        view.log_total = max(total, gain) + math.log1p(math.exp(-abs(total - gain)))
        view.judged |= odds > JUDGED_NATS / 2
        if k < 0:
            view.own, view.mate, own_conflict = gain, nearest, conflict
            continue
        view.shut_out |= gain < 0 < odds
        view.contenders |= (gain > _CONTENDS_NATS or odds > 0) << k
        view.second = max(view.second, min(view.best, gain))
        if gain > view.best:
            view.best, view.partner, best_conflict = gain, nearest, conflict
    view.conflict = min(own_conflict, best_conflict if view.best > 0 else 0.0)
