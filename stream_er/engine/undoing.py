"""Undoing a decision: its entities come back with their members and their ids."""

import numpy as np

from stream_er.engine.decisions import set_confidence
from stream_er.engine.parts import Engine
from stream_er.operators.judgements import Former, Ruling
from stream_er.sampler.clusters import STORED_FLAGS, members
from stream_er.sampler.regroup import gather


def undo(engine: Engine, ruling: Ruling) -> None:
    """Later decisions stand. Records that have come or changed since are placed by the score."""
    judgements, state = engine.judgements, engine.sampler.state
    later = [other for other in judgements.connected(ruling.held) if other.serial > ruling.serial]
    later = [other for other in later if other.before]
    if ruling.unites and len(ruling.before) > 1:
        _take_out_of(later, ruling)
    judgements.amend(later, [ruling])
    engine.update_model()

    slots = np.unique(state.nodes["cluster"][sorted(ruling.records)])
    unknown = {*members(state, slots).tolist()}
    for former in ruling.before:
        unknown -= former.records.keys()
        if former.records:
            _bring_back(engine, former)
    if _moved_records(ruling):
        newcomers = np.array(sorted(n for n in unknown if n not in judgements.groups), np.int32)
        engine.sampler.part(newcomers)
        engine.place(newcomers, steps=0)


def _moved_records(ruling: Ruling) -> bool:
    return ruling.unites == (len(ruling.before) > 1)


def _bring_back(engine: Engine, former: Former) -> None:
    state, groups = engine.sampler.state, engine.judgements.groups
    gather(state, np.array(sorted(groups.around(former.records))))
    if former.id:
        engine.retired.want_back(former.id, np.array([*former.records]))
    free = {number: was for number, was in former.records.items() if number not in groups}
    numbers, (confidence, flags) = (
        np.array([*free], np.int32),
        np.reshape([*free.values()], (-1, 2)).T,
    )
    set_confidence(engine, numbers, confidence)
    state.nodes["flags"][numbers] &= ~STORED_FLAGS
    state.nodes["flags"][numbers] |= flags.astype(np.int32)


def _take_out_of(later: list[Ruling], join: Ruling) -> None:
    """Make later decisions read as if the join had never been made.

    They took in whole entities, and would go on holding its parts together.
    """
    part = {number: k for k, side in enumerate(join.sides) for number in side}
    ids = [former.id for former in join.before]
    for ruling in later:
        if ruling.action == "split":
            chosen, *rest = ruling.sides
            ruling.sides = [chosen, *(piece for side in rest for piece in _pieces(side, part))]
            continue
        for side, former in zip(ruling.sides, ruling.before * len(ruling.sides), strict=False):
            own, *others = _pieces(side, part)
            if others:
                former.id = ids[next(part[n] for n in own if n in part)] if former.id in ids else 0
                ruling.drop({number for piece in others for number in piece})
        if ruling.unites and (met := {part[n] for n in ruling.held if n in part}):
            part = {number: min(met) if k in met else k for number, k in part.items()}
            part |= dict.fromkeys(ruling.held, min(met))


def _pieces(side: list[int], part: dict[int, int]) -> list[list[int]]:
    """A side by the parts of a join. Records that it never knew go with the first piece."""
    first = next((part[number] for number in side if number in part), 0)
    pieces: dict[int, list[int]] = {first: []}
    for number in side:
        pieces.setdefault(part.get(number, first), []).append(number)
    return [*pieces.values()]
