"""Lists, such as co-authors or tags. Each item is read as a label."""

from stream_er.kinds.layout import (
    CLOSE,
    DIFFERENT,
    EQUAL,
    LEVEL,
    NATS,
    SHARED,
    Comparison,
    Corpus,
    Spans,
)
from stream_er.runtime.kernels import Row, inner, wide

_FURTHER_ITEMS = 0.3  # items come in company, so each after the rarest tells this share of its own


@inner
def compare(corpus: Corpus, a: Row, b: Row, spans: Spans, work: Comparison) -> int:
    """With an item in common the level is CLOSE, and rises with the Jaccard index."""
    tokens = corpus.tokens
    common, total, most = 0, 0.0, 0.0
    for i in range(spans[0], spans[1]):
        for j in range(spans[2], spans[3]):
            if tokens[i].hash == tokens[j].hash:
                weight = min(tokens[i].weight, tokens[j].weight) / NATS
                common, total, most = common + 1, total + weight, max(most, weight)
    attribute = wide(tokens[spans[0]].attribute)
    jaccard = common / (spans[1] - spans[0] + spans[3] - spans[2] - common)
    work.features[attribute, SHARED] = most + min(_FURTHER_ITEMS * (total - most), most / 2)
    work.features[attribute, LEVEL] = CLOSE + (EQUAL - CLOSE) * jaccard if common else DIFFERENT
    return attribute
