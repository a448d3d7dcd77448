"""The entities to look at first: the largest, and those with the least certain member."""

from typing import Any

import numpy as np

from stream_er.engine import publishing
from stream_er.engine.parts import Engine
from stream_er.inspection.titles import Titles
from stream_er.runtime.kernels import Array
from stream_er.sampler.clusters import CLUSTERS_USED, members

_DOUBTFUL_RECORDS_FOR_EACH = 20  # one entity may hold many of them


def largest(engine: Engine, limit: int) -> list[dict[str, Any]]:
    state = engine.sampler.state
    sizes = state.clusters["size"][: state.counters[CLUSTERS_USED]]
    slots = np.flatnonzero(sizes > 1)
    return briefs(engine, slots[_lowest(-sizes[slots], limit)])


def least_certain(engine: Engine, limit: int) -> list[dict[str, Any]]:
    nodes = engine.sampler.state.nodes
    numbers = np.flatnonzero((nodes["confidence"] < 0.9999) & (nodes["cluster"] >= 0))
    doubtful = numbers[_lowest(nodes["confidence"][numbers], limit * _DOUBTFUL_RECORDS_FOR_EACH)]
    slots = [*dict.fromkeys(nodes["cluster"][doubtful].tolist())]
    return briefs(engine, np.array(slots[:limit], np.int64))


def _lowest(values: Array, count: int) -> Array:
    """The places of the lowest values, in order."""
    places = (
        np.argpartition(values, count)[:count] if count < len(values) else np.arange(len(values))
    )
    return places[np.lexsort((places, values[places]))]


def briefs(engine: Engine, slots: Array) -> list[dict[str, Any]]:
    state, titles = engine.sampler.state, Titles(engine)
    confidences = (state.nodes["confidence"][members(state, slot)] for slot in slots[:, None])
    return [
        {
            "id": entity["id"],
            "title": titles.of(entity["fields"]),
            "size": entity["size"],
            "confidence": round(float(confidence.min()), 4),
        }
        for entity, confidence in zip(publishing.entities(engine, slots), confidences, strict=True)
    ]
