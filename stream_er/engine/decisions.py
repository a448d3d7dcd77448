"""Joining entities, splitting one, and keeping two apart.

A decision moves the records that it speaks of and no others, which is why it can be undone exactly.
The model learns from it at the next revision.
"""

import numpy as np

from stream_er.engine.objections import entities_of
from stream_er.engine.parts import Engine
from stream_er.model.pairs import describe
from stream_er.operators.judgements import Former, Ruling
from stream_er.records import Decision
from stream_er.runtime.kernels import Array
from stream_er.sampler.clusters import ANNOUNCE, STORED_FLAGS, UNDECIDED
from stream_er.sampler.regroup import commonest_cluster, gather, note_all


def carry_out(engine: Engine, decision: Decision, numbers: Array) -> None:
    """`numbers` are the records that it names, and it has passed its checks."""
    state, named = engine.sampler.state, numbers.tolist()
    entities = entities_of(engine, numbers)
    before = [_as_it_is(engine, np.array(entity)) for entity in entities]
    if decision.action == "split":
        sides = [named, sorted({*entities[0]}.difference(named))]
        gather(state, np.array(min(sides, key=len)))
    elif len(entities) > 1:
        sides = entities
        if decision.action == "join":
            everyone = np.concatenate(entities)
            gather(state, everyone, commonest_cluster(state, everyone))
    else:  # the user has spoken of these records, and not of the rest of their entity
        sides = [[number] for number in named]
        if decision.action == "apart":
            leaving = _followers(engine, np.array(entities[0]), *named)
            if named[1] in engine.judgements.groups.of(named[0]):
                sides = _divided_group(engine, named, {*leaving.tolist()})
            gather(state, leaving)
    ruling = Ruling(decision.id, decision.action, sides, before)
    engine.judgements.add(ruling)
    held = np.array(ruling.held, np.int32)
    state.nodes["flags"][held] &= ~UNDECIDED
    set_confidence(engine, held, np.ones(len(held)))
    engine.update_model()


def set_confidence(engine: Engine, numbers: Array, confidence: Array) -> None:
    state = engine.sampler.state
    note_all(state, numbers[state.nodes["confidence"][numbers] != confidence], ANNOUNCE)
    note_all(state, numbers, 0)
    state.nodes["confidence"][numbers] = confidence


def _as_it_is(engine: Engine, numbers: Array) -> Former:
    """Its id is the one that readers have seen on most of its records, or 0."""
    state = engine.sampler.state
    nodes = state.nodes[numbers]
    slots, counts = np.unique(nodes["published"][nodes["published"] >= 0], return_counts=True)
    places = zip(
        nodes["confidence"].tolist(), (nodes["flags"] & STORED_FLAGS).tolist(), strict=True
    )
    entity_id = int(state.clusters["id"][slots[counts.argmax()]]) if len(slots) else 0
    return Former(entity_id, dict(zip(numbers.tolist(), places, strict=True)))


def _followers(engine: Engine, entity: Array, a: int, b: int) -> Array:
    """The members that are more like `a` than `b`. Records that are tied together go together."""
    ends = (np.full(len(entity), end) for end in (a, b))
    to_a, to_b = (describe(engine.held.corpus, engine.model, entity, end).odds for end in ends)
    leaning, groups = dict(zip(entity.tolist(), to_a - to_b, strict=True)), engine.judgements.groups
    leaning[a], leaning[b] = np.inf, -np.inf
    leaving, waiting = set[int](), {*leaning}
    while waiting:
        group = groups.of(waiting.pop()) & leaning.keys()
        waiting -= group
        if a in group and b in group:
            leaving.update(number for number in group if leaning[number] > 0)
        elif sum(leaning[number] for number in sorted(group)) > 0:
            leaving |= group
    return np.array(sorted(leaving), np.int32)


def _divided_group(engine: Engine, named: list[int], leaving: set[int]) -> list[list[int]]:
    others = engine.judgements.groups.of(named[0]).difference(named)
    return [[named[0], *sorted(others & leaving)], [named[1], *sorted(others - leaving)]]
