"""FTRLIM's training-set generator: pairs that the engine draws from its own clustering.

The paper takes every unique pair for a match. Here each pair is checked: a match counts as far
as the sampler is sure of it, and the close calls and strangers around it are the negatives.
"""

from typing import NamedTuple

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.operators.tolls import NEARLY_FREE_NATS, learn_tolls
from stream_er.runtime.kernels import Array
from stream_er.sampler.clusters import members
from stream_er.sampler.describe import Pairs, describe

SAMPLE = 2500
WIDTH = 6
_MATES_DRAWN_FROM = 30


class TrainingSet(NamedTuple):
    matches: Pairs  # a record and another of its entity
    rivals: Pairs  # a record and a candidate in another entity
    strangers: Pairs
    duplicates: float  # for each entity
    feasible: Array  # of each rival: whether duplicate-free sources let the two entities join
    share: Array  # of each rival: 1 over the number of its entity's records among the candidates


def generate(engine: Engine, numbers: Array, random: np.random.Generator) -> TrainingSet:
    corpus, model = engine.held.corpus, engine.model
    source, cluster = corpus.records["source"], engine.sampler.state.nodes["cluster"]
    sample = np.sort(random.choice(numbers, min(SAMPLE, len(numbers)), replace=False))
    untolled = model._replace(same_source=np.zeros_like(model.same_source))
    near = engine.sampler.candidates(engine.held, untolled, sample, 2 * WIDTH, -np.inf)
    free = learn_tolls(engine, sample, near) >= NEARLY_FREE_NATS

    def could_match(a: Array, b: Array) -> Array:
        apart: Array = (b >= 0) & (cluster[a] != cluster[b])
        return apart & ~(free[source[a]] & (source[a] == source[b]))

    usable = could_match(sample[:, None], near.records)
    usable &= usable.cumsum(axis=1) <= WIDTH
    a, b = sample[np.nonzero(usable)[0]], near.records[usable]
    others = random.choice(numbers, len(sample))
    unrelated = could_match(sample, others)
    taken = np.zeros(len(engine.sampler.state.clusters), np.int64)  # a bit for each such source
    single = numbers[free[source[numbers]]]
    np.bitwise_or.at(taken, cluster[single], 1 << source[single].astype(np.int64) % 62)
    _, which, counts = np.unique(
        a.astype(np.int64) << 32 | cluster[b], return_inverse=True, return_counts=True
    )
    entities = np.count_nonzero(np.bincount(cluster[numbers]))
    strangers = describe(corpus, model, sample[unrelated], others[unrelated])
    return TrainingSet(
        describe(corpus, model, *mates(engine, sample, random)),
        describe(corpus, model, a, b),
        strangers.where(strangers.odds < 0),  # in a tiny state a random pair may well be a match
        (len(numbers) - entities + 5) / (entities + 5),
        taken[cluster[a]] & taken[cluster[b]] == 0,
        1 / counts[which],
    )


def mates(engine: Engine, sample: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """A random fellow for each record that has one. Many are harder than its best candidate."""
    state = engine.sampler.state
    joined = sample[engine.sampler.sizes(sample) > 1]
    sizes = np.minimum(engine.sampler.sizes(joined), _MATES_DRAWN_FROM)
    everyone = members(state, state.nodes["cluster"][joined], _MATES_DRAWN_FROM)
    first = np.cumsum(sizes) - sizes
    drawn = everyone[first + (random.random(len(joined)) * (sizes - 1)).astype(int)]
    return joined, np.where(drawn == joined, everyone[first + sizes - 1], drawn)
