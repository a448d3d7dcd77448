"""Seeded samples of records and of joined pairs."""

from typing import NamedTuple

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.runtime.kernels import Array
from stream_er.sampler.clusters import CLUSTERS_USED, members

PAIRS = 600
_LEAST_RECORDS, _MOST_RECORDS = 250, 2000  # and otherwise a tenth, so that it costs little


class Sample(NamedTuple):
    records: Array  # each record is as likely as any other
    a: Array  # and each pair of records that are one entity. They are distinct, in random order
    b: Array
    joined_pairs: int  # in the whole state


def draw(engine: Engine) -> Sample:
    random, numbers = (
        np.random.default_rng(engine.settings.seed & 0xFFFFFFFF),
        engine.records.numbers(),
    )
    count = min(max(len(numbers) // 10, _LEAST_RECORDS), _MOST_RECORDS, len(numbers))
    records = np.sort(random.choice(numbers, count, replace=False))
    state = engine.sampler.state
    clusters = state.clusters[: state.counters[CLUSTERS_USED]]
    slots = np.flatnonzero(clusters["size"] > 1)
    slots = slots[np.argsort(clusters["id"][slots])]  # the same order once the state is reopened
    sizes = clusters["size"][slots].astype(np.int64)
    pairs = sizes * (sizes - 1) // 2
    total, ends = int(pairs.sum()), pairs.cumsum()
    drawn = random.choice(total, min(PAIRS, total), replace=False)
    entity = ends.searchsorted(drawn, "right")
    rank = drawn - (ends - pairs)[entity]
    later = ((1 + np.sqrt(1 + 8 * rank)) // 2).astype(np.int64)
    earlier = rank - later * (later - 1) // 2
    chosen, which = np.unique(entity, return_inverse=True)
    places = np.repeat(np.arange(len(chosen)), sizes[chosen])
    everyone = np.sort(places << 32 | members(state, slots[chosen])).astype(np.int32)
    starts = (sizes[chosen].cumsum() - sizes[chosen])[which]
    return Sample(records, everyone[starts + earlier], everyone[starts + later], total)
