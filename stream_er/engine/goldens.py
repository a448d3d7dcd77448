"""The golden records of some entities, from as few of their members' rows as will do."""

from functools import partial

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.entities.golden import Survivor
from stream_er.entities.sightings import Members, Sightings, read_members, sightings
from stream_er.entities.tallies import narrowed
from stream_er.runtime.kernels import Array
from stream_er.runtime.number_sets import union
from stream_er.sampler.clusters import members

_EVERYONE = 1 << 30


class Contenders:
    """The rows that can give these entities a value. They are read once, for all the parts."""

    def __init__(self, engine: Engine, slots: Array, as_of: float | None = None) -> None:
        self.survivor, self._finalists = engine.survivor, np.zeros(0, np.int64)
        large = engine.sampler.state.clusters["size"][slots] > engine.tallies.largest_untallied
        if as_of is None and large.any():
            numbers, places, self._finalists = _contenders(engine, slots, large, self.survivor)
            self._members = read_members(
                engine.records, numbers, places, len(slots), engine.threads
            )
        else:
            self._members = all_members(engine, slots, as_of)

    def chosen(self, part: slice = slice(None)) -> Sightings:
        """The surviving values of these of the entities. Threads may ask side by side."""
        seen = sightings(self._members.part(part), self.survivor.labelling)
        return self.survivor.choose(narrowed(seen, self._finalists))


def sorted_members(engine: Engine, slots: Array, limit: int = _EVERYONE) -> tuple[Array, Array]:
    """At most so many records of each cluster, by number, and the place of each one's cluster."""
    state = engine.sampler.state
    places = np.repeat(np.arange(len(slots)), np.minimum(state.clusters["size"][slots], limit))
    return np.sort(places << 32 | members(state, slots, limit)).astype(np.int32), places


def all_members(engine: Engine, slots: Array, as_of: float | None = None) -> Members:
    numbers, places = sorted_members(engine, slots)
    if as_of is not None:
        known = ~(engine.records.times[numbers] > as_of)
        numbers, places = numbers[known], places[known]
    return read_members(engine.records, numbers, places, len(slots), engine.threads)


def _contenders(
    engine: Engine, slots: Array, large: Array, survivor: Survivor
) -> tuple[Array, Array, Array]:
    """Every member of the small entities, and of the large ones those that have a finalist.

    Returns them, the place of each one's entity, and the finalists.
    """
    state, finalists = engine.sampler.state, []
    numbers, places = sorted_members(engine, slots[~large])
    pairs = [np.flatnonzero(~large)[places] << 32 | numbers]
    for place in np.flatnonzero(large).tolist():
        everyone = partial(members, state, slots[place : place + 1])
        finalists.append(
            engine.tallies.finalists(int(slots[place]), survivor, state.nodes["cluster"], everyone)
        )
        pairs.append(place << 32 | finalists[-1] >> 32)
        if survivor.listed.any():  # every value of a reference record can win
            held = everyone().astype(np.int64)
            listed = held[survivor.listed[engine.records.directory.sources(held)]]
            finalists[-1] = finalists[-1][~np.isin(finalists[-1] >> 32, listed)]
            pairs.append(place << 32 | listed)
    both = union(*pairs)
    return both.astype(np.int32), both >> 32, np.concatenate(finalists)
