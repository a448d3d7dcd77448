"""Taking users' feedback in: each piece is checked, and then takes effect whole or not at all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stream_er.engine import decisions, undoing
from stream_er.engine.learning import learn_from_judgements
from stream_er.engine.objections import check
from stream_er.engine.parts import Engine
from stream_er.engine.ruling import enforce_rules
from stream_er.errors import StreamErError
from stream_er.records import Decision, Feedback, Judgement, Undo


class Taken(NamedTuple):
    refused: list[tuple[Feedback, StreamErError]]
    taught: bool  # whether a pair's judgement has changed


def take_feedback(engine: Engine, feedback: Sequence[Feedback]) -> Taken:
    refused, pairs, taught = [], list[tuple[int, int, bool | None]](), False
    for piece in feedback:
        if not isinstance(piece, Judgement):  # it speaks of the entities as they now are
            _act_on(engine, pairs)
            enforce_rules(engine)
        try:
            numbers = check(engine, piece)
        except StreamErError as error:
            refused.append((piece, error))
            continue
        match piece:
            case Decision():
                decisions.carry_out(engine, piece, numbers)
            case Undo() if (ruling := engine.judgements.rulings[piece.id]).before:
                undoing.undo(engine, ruling)
            case _:
                a, b = numbers.tolist()
                same = piece.same if isinstance(piece, Judgement) else None
                if engine.judgements.set_pair(a, b, same):
                    pairs.append((a, b, same))
                    taught = True
    _act_on(engine, pairs)
    return Taken(refused, taught)


def _act_on(engine: Engine, pairs: list[tuple[int, int, bool | None]]) -> None:
    """Learn from these judgements, place their records anew, and empty the list."""
    if not pairs:
        return
    numbers = np.unique(np.array([pair[:2] for pair in pairs], np.int32))
    lessons = np.array([pair for pair in pairs if pair[2] is not None], int).reshape(-1, 3)
    learn_from_judgements(engine, *lessons.T)
    engine.update_model()
    engine.place(engine.sampler.reopen(numbers))
    pairs.clear()
