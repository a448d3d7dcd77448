"""An index of one source alone. In the whole index, later records can crowd a list's out."""

from copy import copy
from weakref import WeakKeyDictionary

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.errors import InputError
from stream_er.extensions import advice
from stream_er.match.index import Index
from stream_er.match.working_set import WorkingSet
from stream_er.operators.frequencies import recount
from stream_er.runtime.kernels import Array

# The latest, with the first token of each of its records, which moves when the record changes.
_latest: WeakKeyDictionary[WorkingSet, tuple[Array, Index]] = WeakKeyDictionary()


def check_source(engine: Engine, name: str | None) -> None:
    if name and name not in engine.catalog.numbers:
        raise InputError(f"there is no source {name!r}. {advice(name, [*engine.catalog.numbers])}")


def working_set(engine: Engine, source: str | None) -> WorkingSet:
    """Where to seek the candidates of queries that have been entered. None is everywhere."""
    if not source:
        return engine.held
    numbers, view = engine.records.numbers_of(source), copy(engine.held)
    versions = np.stack([numbers, view.corpus.records["tokens"][numbers]])
    if engine.held not in _latest or not np.array_equal(_latest[engine.held][0], versions):
        _latest[engine.held] = versions, _index_of(engine, numbers)
    view.index, view.size = _latest[engine.held][1], len(numbers)
    return view


def _index_of(engine: Engine, numbers: Array) -> Index:
    apart = WorkingSet(engine.held.plan, engine.threads)
    # Indexing writes to the records, so it gets a copy of them.
    apart.corpus = engine.held.corpus._replace(
        records=engine.held.corpus.records[: numbers.max(initial=0) + 1].copy()
    )
    apart.add_to_index(numbers, len(numbers))
    recount(apart.corpus, apart.index, numbers, numbers.astype(np.int64), engine.threads)
    return apart.index
