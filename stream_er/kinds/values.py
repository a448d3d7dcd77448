"""Comparing attributes whose tokens are whole values, of which a record may have several."""

from collections.abc import Callable

from stream_er.kinds.distance import same_bytes, token_distance
from stream_er.kinds.layout import (
    ALIKE,
    CLOSE,
    DIFFERENT,
    EQUAL,
    FILLER,
    LEVEL,
    NATS,
    REPEAT,
    SHARED,
    Comparison,
    Corpus,
    Spans,
)
from stream_er.runtime.kernels import Array, Row, inlined, inner, wide

# The level of two unequal values, and the information that they share, given the lesser's own.
Unequal = Callable[[Array, Row, int, Row, int, float], tuple[int, float]]
Comparator = Callable[[Corpus, Row, Row, Spans, Comparison], int]

_SYMBOL_NATS = 1.8  # the most that one symbol of a code tells


def best_of_values(unequal: Unequal) -> Comparator:
    """A comparator that takes the best agreement of any value with any of the other record's."""

    @inlined
    def compare(corpus: Corpus, a: Row, b: Row, spans: Spans, work: Comparison) -> int:
        tokens, best, best_shared = corpus.tokens, -1, -1.0
        for i in range(spans[0], spans[1]):
            for j in range(spans[2], spans[3]):
                x, y = tokens[i], tokens[j]
                if (x.flags | y.flags) & FILLER or x.flags & y.flags & REPEAT:
                    continue
                level, shared = EQUAL, min(x.weight, y.weight) / NATS
                if x.hash != y.hash:
                    level, shared = unequal(corpus.text, x, a.text, y, b.text, shared)
                if level > best or (level == best and shared > best_shared):
                    best, best_shared = level, shared
        attribute = wide(tokens[spans[0]].attribute)
        work.features[attribute, LEVEL], work.features[attribute, SHARED] = best, best_shared
        return attribute if best >= 0 else -1

    return compare


@inner
def is_suffix(text: Array, x: Row, x_text: int, y: Row, y_text: int, least: int) -> bool:
    """Whether the longer value ends in the shorter, and that has at least so many symbols."""
    shorter = wide(min(x.length, y.length))
    x_tail, y_tail = x_text + x.start + x.length - shorter, y_text + y.start + y.length - shorter
    return shorter >= least and same_bytes(text, x_tail, y_tail, shorter)


@inner
def mistyped_codes(
    text: Array, x: Row, x_text: int, y: Row, y_text: int, shared: float
) -> tuple[int, float]:
    """CLOSE is one slip and ALIKE two. Codes are issued in sequence, so a different end is none."""
    shorter = wide(min(x.length, y.length))
    if shorter < 5:
        return DIFFERENT, 0.0
    distance, shared = (
        token_distance(text, x, x_text, y, y_text, 2),
        min(shared, _SYMBOL_NATS * shorter),
    )
    if distance == 1:
        one, other = x_text + x.start, y_text + y.start
        if x.length == y.length and same_bytes(text, one, other, shorter - 2):
            return DIFFERENT if text[one + shorter - 2] == text[other + shorter - 2] else ALIKE, 0.0
        return CLOSE, max(shared - 3, 0.0)
    if distance == 2 and shorter >= 7:
        return ALIKE, max(shared - 8, 0.0) / 2
    return DIFFERENT, 0.0
