"""One thread's means of scoring pairs: scratch space, a small cache, and its count of work."""

from typing import NamedTuple

import numpy as np

from stream_er.kinds.layout import Comparison, Corpus, new_comparison
from stream_er.model.score import PAIR_WIDTH, Model, score_pair_address
from stream_er.runtime.kernels import Array, call_at, inlined, mix, prefetch, wide

WORK = (
    "plan_full",
    "plan_early_stop",
    "plan_compress",
    "comparisons",
    "comparisons_saved",
    "proposals",
    "accepted",
    "neighbourhoods",
    "placed",
    "folded",
)
FULL, EARLY_STOP, COMPRESS, COMPARISONS, SAVED, PROPOSALS, ACCEPTED, SAMPLED, PLACED, FOLDED = (
    range(len(WORK))
)
MAX_NODES = 128


class Scorer(NamedTuple):
    comparison: Comparison
    keys: Array  # slot, (pair, epoch); the last row has score_pair's address and the epoch
    pairs: Array
    pooled: Array  # the best evidence in each channel
    cursors: Array  # node, (its next member to draw, how many are left)
    random: Array
    work: Array


def new_scorer(slots: int) -> Scorer:
    """`slots` is a power of two."""
    return Scorer(
        new_comparison(),
        np.zeros((slots + 1, 2), np.int64),
        np.zeros((slots, PAIR_WIDTH), np.float32),
        np.zeros((3, PAIR_WIDTH), np.float32),
        np.zeros((MAX_NODES, 2), np.int64),
        np.zeros(1, np.uint64),
        np.zeros(len(WORK) + 16, np.int64)[8:-8],  # in cache lines that no other thread writes to
    )


def begin_epoch(scorer: Scorer, corpus: Corpus, model: Model) -> None:
    """Call before scoring, and whenever records or the model have changed."""
    scorer.keys[-1] = score_pair_address(corpus, model), scorer.keys[-1, 1] + 1


@inlined
def scored(corpus: Corpus, model: Model, scorer: Scorer, a: int, b: int) -> int:
    """The row of `scorer.pairs` that has the pair's vector, until the next call."""
    keys, key = scorer.keys, min(a, b) << 32 | max(a, b)
    slot, epoch = mix(min(a, b), max(a, b)) & len(scorer.pairs) - 1, keys[len(keys) - 1, 1]
    if keys[slot, 0] != key or keys[slot, 1] != epoch:
        pair = (wide(a), wide(b), scorer.comparison, scorer.pairs[slot])
        call_at(keys[len(keys) - 1, 0], (corpus, model, *pair))
        keys[slot, 0], keys[slot, 1] = key, epoch
    scorer.work[COMPARISONS] += 1  # cached or not, which depends on the threads
    return slot


@inlined
def prefetch_values(corpus: Corpus, number: int) -> None:
    record = corpus.records[number]
    prefetch(corpus.text, record.text)
    for token in range(0, min(record.count + 4, 30), 5):
        prefetch(corpus.tokens, record.tokens + token)
