"""Similarity vectors and their scores in bulk, for learning and for explanations."""

from typing import NamedTuple

import numpy as np

from stream_er.kinds.layout import FEATURES, Comparison, Corpus, new_comparison
from stream_er.model.score import (
    LINK,
    PAIR_WIDTH,
    Model,
    gap_bin,
    odds_against,
    score_pair_address,
)
from stream_er.runtime.kernels import Array, call_at, kernel


class Pairs(NamedTuple):
    a: Array
    b: Array
    features: Array  # pair, attribute, feature
    evidence: Array  # pair, attribute; NaN where the attribute could not be compared
    vectors: Array
    against: Array  # pair, rival explanation: the log-odds against it
    gaps: Array

    @property
    def odds(self) -> Array:
        """The log-odds that the model gives, before any constraint."""
        return self.vectors[:, LINK]

    def where(self, chosen: Array) -> "Pairs":
        return Pairs(*(array[chosen] for array in self))


@kernel
def _describe(corpus: Corpus, model: Model, address: int, work: Comparison, out: Pairs) -> None:
    for k in range(len(out.a)):
        a, b = out.a[k], out.b[k]
        out.gaps[k] = gap_bin(abs(corpus.records[a].time - corpus.records[b].time))
        for i in range(call_at(address, (corpus, model, a, b, work, out.vectors[k]))):
            attribute = work.attributes[i]
            out.evidence[k, attribute] = work.evidence[attribute]
            for feature in range(FEATURES):
                out.features[k, attribute, feature] = work.features[attribute, feature]
        for rival in range(len(model.priors)):
            out.against[k, rival] = odds_against(model, out.vectors[k], rival)


def describe(corpus: Corpus, model: Model, a: Array, b: Array) -> Pairs:
    count, attributes = len(a), len(model.channels)
    out = Pairs(
        a.astype(np.int64),
        b.astype(np.int64),
        np.zeros((count, attributes, FEATURES), np.float32),
        np.full((count, attributes), np.nan, np.float32),
        np.zeros((count, PAIR_WIDTH), np.float32),
        np.zeros((count, len(model.priors)), np.float32),
        np.zeros(count, np.int64),
    )
    _describe(corpus, model, score_pair_address(corpus, model), new_comparison(), out)
    return out
