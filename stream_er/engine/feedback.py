"""Taking users' judgements in: check each, keep it as a constraint, and learn from it at once."""

from collections.abc import Sequence

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.operators.judgements import MAX_LINKED
from stream_er.operators.training import learn_judgements
from stream_er.records import Judgement
from stream_er.sampler.clusters import JUDGED


def take_judgements(engine: Engine, judgements: Sequence[Judgement]) -> list[tuple[Judgement, str]]:
    """Returns those that were refused, each with the reason."""
    refused, taken = [], []
    for judgement in judgements:
        a, b = engine.records.find(judgement.a), engine.records.find(judgement.b)
        if reason := objection(engine, judgement, a, b):
            refused.append((judgement, reason))
        elif engine.judgements.of(a, b) != judgement.same:
            engine.judgements.set(a, b, judgement.same)
            taken.append((a, b, judgement.same))
    if taken:
        numbers = np.unique(np.array([pair[:2] for pair in taken], np.int32))
        engine.pin(numbers, JUDGED)
        lessons = np.array([pair for pair in taken if pair[2] is not None], int).reshape(-1, 3)
        if engine.settings.ftrl.learn:
            learn_judgements(engine, *lessons.T)
        engine.update_model()
        engine.place(engine.sampler.reopen(numbers))
    return refused


def objection(engine: Engine, judgement: Judgement, a: int, b: int) -> str | None:
    if min(a, b) < 0:
        return f"there is no record {judgement.a if a < 0 else judgement.b}"
    if a == b:
        return "it names the same record twice"
    if judgement.same is None:
        return None
    if pair := engine.judgements.contradiction(a, b, judgement.same):
        one, other = engine.records.keys(np.array(pair, np.int32))
        said = "different" if judgement.same else "the same"
        return f"earlier judgements make {one} and {other} {said}; withdraw one of them first"
    if not judgement.same:
        return None
    if len(set(engine.held.corpus.records["realm"][[a, b]])) > 1:
        return f"the records differ in {engine.settings.separate_by!r}, which keeps them apart"
    if len(engine.judgements.linked(a, (a, b)) | engine.judgements.linked(b, (a, b))) > MAX_LINKED:
        return f"judgements can tie at most {MAX_LINKED} records together"
    return None
