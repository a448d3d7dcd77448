"""Rules in the life of a batch. Without rules, neither step does anything."""

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.model.pairs import describe
from stream_er.rules.enforcing import Enforcer
from stream_er.runtime.kernels import Array
from stream_er.runtime.number_sets import union, without
from stream_er.sampler.clusters import members


def follow_rules(engine: Engine, edited: Array, removed: Array, fellows: Array) -> Array:
    """Read the changed records' values. Returns `fellows`, and those whom filler had joined."""
    if not engine.rules.rules:
        return fellows
    freed = engine.read_rules(edited, removed)
    if not len(freed):
        return fellows
    state = engine.sampler.state
    freed = without(members(state, union(state.nodes["cluster"][freed])), edited)
    engine.sampler.part(freed)
    return union(fellows, freed)


def enforce_rules(engine: Engine) -> None:
    """Make the clustering obey the judgements, and then the rules as far as those allow."""
    engine.uphold()
    if not engine.rules.rules:
        return
    free = np.array([*map(engine.settings.is_duplicate_free, engine.catalog.numbers)], bool)

    def exclusive_source(numbers: Array) -> Array:
        sources = engine.records.directory.sources(numbers).astype(np.int64)
        return np.where(free[sources], sources, -1)

    def odds(a: Array, b: Array) -> Array:
        return describe(engine.held.corpus, engine.model, a, b).odds

    judged = engine.judgements.constraints
    Enforcer(engine.sampler.state, engine.rules, judged, exclusive_source, odds).enforce()
