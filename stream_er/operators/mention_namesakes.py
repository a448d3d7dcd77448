"""How often the mentions of one person's name are of different people.

In the news a name is nearly always one person's. In the results of a search for it, or in a list of
authors, it is several people's. One person's mentions mostly have related contexts, and namesakes'
do not, so the share that are related gives the odds of a name.
"""

import math

import numpy as np

from stream_er.kinds.layout import CONTEXT, DOCUMENT, FEATURES, SHARED, Corpus
from stream_er.kinds.mention.comparing import DIFFERENT, NEAR, SAME_NAME_NATS, overlap
from stream_er.kinds.mention.reading import name_end
from stream_er.model.priors import RELATED_CONTEXTS, RELATED_PAIRS, USUALLY_RELATED
from stream_er.operators.mention_frequencies import Vocabulary, is_personal, weigh_context
from stream_er.runtime.kernels import Array, Row, inner, kernel

_MOST_PAIRS = 5000


@inner
def _start_of(tokens: Array, record: Row, attribute: int) -> int:
    at = record.tokens
    while at < record.tokens + record.count and tokens[at].attribute < attribute:
        at += 1
    return int(at)


@kernel
def _relate(corpus: Corpus, words: Vocabulary, a: Array, b: Array, out: Array) -> None:
    """The features of each pair's contexts, if it is of a person's name in two documents."""
    tokens = corpus.tokens
    for k in range(len(a)):
        one, other = corpus.records[a[k]], corpus.records[b[k]]
        here = _start_of(tokens, one, CONTEXT), one.tokens + one.count
        there = _start_of(tokens, other, CONTEXT), other.tokens + other.count
        if here[0] == here[1] or there[0] == there[1]:
            continue
        ours, theirs = _start_of(tokens, one, DOCUMENT), _start_of(tokens, other, DOCUMENT)
        if tokens[ours].attribute == DOCUMENT and tokens[ours].hash == tokens[theirs].hash:
            continue
        if is_personal(tokens, words.listed, one.tokens, name_end(tokens, one, one.tokens)):
            weigh_context(corpus, words, one)
            weigh_context(corpus, words, other)
            overlap(corpus, here, there, out, k)


def with_namesakes(corpus: Corpus, words: Vocabulary, numbers: Array) -> Vocabulary:
    """The vocabulary, with the doubt that these records cast on any person's name."""
    records = corpus.records
    if len(words.bearers) == 1:  # there are no mentions
        return words
    numbers = numbers[(records["mention"][numbers] > 0) & (records["count"][numbers] > 0)]
    numbers = numbers[np.lexsort((records["digest"][numbers], records["name"][numbers]))]
    names = records["name"][numbers]
    firsts = np.flatnonzero(names[1:] == names[:-1])
    firsts = firsts[:: len(firsts) // _MOST_PAIRS + 1]
    found = np.zeros((len(firsts), FEATURES), np.float32)
    _relate(corpus, words, numbers[firsts], numbers[firsts + 1], found)

    # A famous person is in many stories, so each of a name's pairs counts for less.
    _, name, pairs = np.unique(names[firsts], return_inverse=True, return_counts=True)
    say = pairs[name] ** -0.25 * (found[:, DIFFERENT] == 1)  # a short context may share nothing
    is_related = found[:, [SHARED, NEAR]].any(axis=1)
    related = (say @ is_related + RELATED_PAIRS * USUALLY_RELATED) / (say.sum() + RELATED_PAIRS)
    same = related / RELATED_CONTEXTS
    odds = math.log(same / (1 - same)) if same < 1 else math.inf
    return words._replace(namesake_doubt=min(max(SAME_NAME_NATS - odds, 0.0), SAME_NAME_NATS))
