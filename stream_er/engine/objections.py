"""Why a piece of feedback cannot be taken. Asking changes nothing."""

from collections.abc import Sequence

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.errors import ConflictError, NotFoundError
from stream_er.operators.judgements import Ruling
from stream_er.records import Decision, Feedback, Judgement, Key, Undo
from stream_er.runtime.kernels import Array
from stream_er.sampler.clusters import members


def check(engine: Engine, feedback: Feedback) -> Array:
    """Raises the objection if there is one. Returns the records that the feedback names."""
    match feedback:
        case Undo():
            if feedback.id not in engine.judgements.rulings:
                raise NotFoundError(f"there is no decision {feedback.id}; it may have been undone")
            return np.array(engine.judgements.rulings[feedback.id].held, np.int32)
        case Judgement():
            numbers = numbers_of(engine, feedback.records)
            _check_pair(engine, numbers, feedback.same)
        case Decision():
            if feedback.id in engine.judgements.rulings:
                raise ConflictError(f"there is a decision {feedback.id} already")
            numbers = numbers_of(engine, feedback.records)
            _check_decision(engine, feedback, numbers)
    return numbers


def is_in_effect(engine: Engine, feedback: Feedback) -> bool:
    judgements = engine.judgements
    if isinstance(feedback, Undo):
        return feedback.id not in judgements.rulings
    numbers = numbers_of(engine, feedback.records).tolist()
    if isinstance(feedback, Judgement):
        return numbers[0] != numbers[1] and judgements.of_pair(*numbers) == feedback.same
    ruling = judgements.rulings.get(feedback.id)
    return bool(ruling and ruling.action == feedback.action and ruling.records.issuperset(numbers))


def numbers_of(engine: Engine, keys: Sequence[Key]) -> Array:
    numbers = [*map(engine.records.find, keys)]
    if min(numbers) < 0:
        raise NotFoundError(f"there is no record {keys[numbers.index(-1)]}")
    return np.array(numbers, np.int32)


def entities_of(engine: Engine, numbers: Array) -> list[list[int]]:
    """Each entity that these records are in, beginning with the first of them that it holds."""
    state, firsts = engine.sampler.state, dict[int, int]()
    for number, slot in zip(numbers.tolist(), state.nodes["cluster"][numbers], strict=True):
        firsts.setdefault(slot, number)
    return [
        [first, *sorted({*members(state, np.array([slot])).tolist()} - {first})]
        for slot, first in firsts.items()
    ]


def _check_pair(engine: Engine, numbers: Array, same: bool | None) -> None:
    judgements, (a, b) = engine.judgements, numbers.tolist()
    if a == b:
        raise ConflictError("it names the same record twice")
    if same is None or same == judgements.of_pair(a, b):
        return
    one, other = judgements.tied_to(a, b), judgements.tied_to(b, a)
    if same:
        _check_realms(engine, numbers)
        against = [] if b in one else judgements.against_uniting([one, other])
    else:
        against = [r for r in judgements.about(one) if _ties(r, one)] if b in one else []
    if against := [ruling for ruling in against if ruling.id != judgements.pair_id(a, b)]:
        named = " and ".join(engine.records.keys(numbers))
        raise ConflictError(
            f"earlier judgements make {named} {'different' if same else 'the same'}; "
            f"withdraw one of them first, or overrule them with a {'join' if same else 'split'}",
            [ruling.id for ruling in against],
        )


def _ties(ruling: Ruling, group: set[int]) -> bool:
    sides = [ruling.held] if ruling.unites else ruling.sides
    return any(len(group.intersection(side)) > 1 for side in sides)


def _check_decision(engine: Engine, decision: Decision, numbers: Array) -> None:
    judgements, named = engine.judgements, {*numbers.tolist()}
    entities = entities_of(engine, numbers)
    repeated: list[Ruling] = []
    if decision.action == "split":
        if len(entities) > 1:
            keys = engine.records.keys(np.array([entity[0] for entity in entities[:2]], np.int32))
            raise ConflictError(f"{' and '.join(keys)} are not in one entity")
        if not (rest := {*entities[0]} - named):
            raise ConflictError("these records are a whole entity already")
        against = judgements.against_dividing(named, rest)
    elif decision.action == "join":
        _check_realms(engine, numbers)
        against = judgements.against_uniting(entities)
        if len(entities) == 1:
            repeated = [r for r in judgements.about(named) if named.issubset(r.vouched)]
    elif len(entities) == 1:
        group = judgements.groups.of(int(numbers[0]))
        tied = judgements.about(group) if named <= group else []
        against = [ruling for ruling in tied if len(group.intersection(ruling.vouched)) > 1]
    else:
        against, repeated = [], judgements.against_uniting(entities)
    if repeated:
        raise ConflictError("that has been decided already", [repeated[-1].id])
    if against and not decision.overrule:
        raise ConflictError(
            "it goes against an earlier decision; undo that one, or send this with `overrule`",
            [ruling.id for ruling in against],
            can_overrule=True,
        )


def _check_realms(engine: Engine, numbers: Array) -> None:
    if len(set(engine.held.corpus.records["realm"][numbers])) > 1:
        raise ConflictError(
            f"the records differ in {engine.settings.separate_by!r}, which keeps them apart"
        )
