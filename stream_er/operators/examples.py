"""FTRLIM's training-set generator: a sample of records, each with its close and its random pairs.

The paper takes every unique pair for a match. Here no pair is labelled, and each is weighed by
one over its chance of being drawn, so that the sample stands for all pairs.
"""

import numpy as np

from stream_er.kinds.layout import Corpus
from stream_er.match.working_set import WorkingSet
from stream_er.model.pairs import describe
from stream_er.model.score import Model
from stream_er.model.training_set import TrainingSet
from stream_er.operators.copies import excess_copies
from stream_er.runtime.kernels import Array
from stream_er.sampler.clusters import Clustering, members
from stream_er.sampler.schedule import Sampler

_RECORDS, _CANDIDATES, _RANDOM_PAIRS = 3000, 12, 5000
_HALVED_FROM = 60_000  # records: such a state is estimated beside its stream, which must keep up
_GROUPED, _MOST_ENLARGED = 0.1, 3  # with fewer, the sample has too few matches for a steady model
_NAMESAKES_DRAWN = 2  # for each record, since its candidates are the likeliest of a common name
# Limits on what those stand for and on the sample, so that one huge entity is not the whole lesson.
_MOST_NAMESAKES, _MOST_OF_ONE_NAME = 50, 8
_MATES_DRAWN_FROM = 30


def generate(
    held: WorkingSet,
    sampler: Sampler,
    model: Model,
    numbers: Array,
    sample: Array,
    lists: Array,
    left_out: Array,
    without_copies: bool,
    random: np.random.Generator,
) -> TrainingSet | None:
    """None if no two of the records may be one entity.

    The `lists` are the sources with few duplicates. Pairs inside those `left_out` are not drawn.
    """
    records = held.corpus.records
    near = sampler.candidates(held, model, sample, _CANDIDATES, -np.inf, by_entity=False).records
    close = sample[np.nonzero(near >= 0)[0]], near[near >= 0]
    strata = [
        (*close, np.ones(len(close[0]))),
        _namesakes(records["name"], numbers, sample, random),
        _strangers(records["name"], numbers, sample, random),
    ]
    a, b, weights = map(np.concatenate, zip(*strata, strict=True))
    weights /= 1 + len(sample) / len(numbers)  # a pair may be drawn from either end
    stratum = np.repeat(np.arange(3), [len(one[0]) for one in strata])
    keys = a.astype(np.int64) << 32 | b
    usable = (stratum == 0) | ((a != b) & ~np.isin(keys, keys[stratum == 0]))
    usable &= (records["source"][a] != records["source"][b]) | ~left_out[records["source"][a]]
    usable &= (records["realm"][a] == records["realm"][b]) & (records["mention"][b] == 0)
    if not usable.any():
        return None
    pairs = describe(held.with_every_attribute(), model, a[usable], b[usable])
    # In a list, a copy is needed to win its contest.
    left = (
        ~excess_copies(held.corpus, pairs, model.unique_nats, without_copies)
        | lists[records["source"][pairs.b]]
    )
    pairs, usable = pairs if left.all() else pairs.where(left), np.flatnonzero(usable)[left]
    a, b, is_random = a[usable], b[usable], stratum[usable] == 2
    sources, contests = records["source"][b].astype(int), np.full(len(a), -1)
    contested = lists[sources] & ~is_random
    contests[contested] = np.unique(
        (a.astype(np.int64) << 16 | sources)[contested], return_inverse=True
    )[1]
    compared = np.ascontiguousarray(~np.isnan(pairs.evidence.T))
    digests = _digests(held.corpus, sample, len(compared))
    return TrainingSet(
        a,
        b,
        weights[usable],
        is_random,
        pairs.features,
        compared,
        pairs.gaps,
        contests,
        digests,
        len(numbers),
        not left.all(),
    )


def sample_of(records: Array, numbers: Array, grouped: float, random: np.random.Generator) -> Array:
    """Drawn by their values, so that the order of the rows does not matter.

    Where there are few entities of several records (`grouped`, or 0 if not known) it is larger.
    """
    size = _RECORDS // 2 if len(numbers) > _HALVED_FROM else _RECORDS
    size = int(size * np.clip(_GROUPED / (grouped or 1), 1, _MOST_ENLARGED))
    ranks = records["digest"][numbers] * np.uint32(random.integers(1 << 31) * 2 + 1)
    drawn = np.argpartition(ranks, min(8 * size, len(ranks) - 1))[: 8 * size]
    drawn = drawn[np.lexsort((drawn, ranks[drawn], records["name"][numbers[drawn]]))]
    names = records["name"][numbers[drawn]]
    drawn = drawn[np.arange(len(drawn)) - np.searchsorted(names, names) < _MOST_OF_ONE_NAME]
    return numbers[drawn[np.lexsort((drawn, ranks[drawn]))[:size]]]


def _namesakes(
    names: Array, numbers: Array, sample: Array, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    sieve = np.zeros(1 << 20, bool)  # in a large state, `isin` alone would hold the stream up
    sieve[names[sample] >> 12] = True
    numbers = numbers[sieve[names[numbers] >> 12]]
    bearers = numbers[np.isin(names[numbers], names[sample])]
    bearers = bearers[np.argsort(names[bearers], kind="stable")]
    a = np.repeat(sample, _NAMESAKES_DRAWN)
    first, end = (np.searchsorted(names[bearers], names[a], side) for side in ("left", "right"))
    b = bearers[random.integers(first, end)]
    return a, b, np.minimum(end - first, _MOST_NAMESAKES) / _NAMESAKES_DRAWN


def _strangers(
    names: Array, numbers: Array, sample: Array, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    count = min(_RANDOM_PAIRS, len(numbers) ** 2)
    a, b = random.choice(sample, count), random.choice(numbers, count)
    apart = names[a] != names[b]
    return a[apart], b[apart], np.full(apart.sum(), len(sample) * len(numbers) / count)


def _digests(corpus: Corpus, numbers: Array, attributes: int) -> Array:
    """By record and attribute, the sum of the tokens' hashes."""
    counts, firsts = corpus.records["count"][numbers].astype(int), corpus.records["tokens"][numbers]
    tokens = corpus.tokens[
        np.repeat(firsts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
    ]
    digests = np.zeros((len(numbers), attributes), np.int64)
    np.add.at(
        digests,
        (np.repeat(np.arange(len(numbers)), counts), tokens["attribute"]),
        tokens["hash"].astype(np.int64),
    )
    return digests


def mates(state: Clustering, sample: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """A random fellow for each record that has one. Many are harder than its best candidate."""
    sizes = state.clusters["size"][state.nodes["cluster"][sample]]
    joined, sizes = sample[sizes > 1], np.minimum(sizes[sizes > 1], _MATES_DRAWN_FROM)
    everyone = members(state, state.nodes["cluster"][joined], _MATES_DRAWN_FROM)
    first = np.cumsum(sizes) - sizes
    drawn = everyone[first + (random.random(len(joined)) * (sizes - 1)).astype(int)]
    return joined, np.where(drawn == joined, everyone[first + sizes - 1], drawn)
