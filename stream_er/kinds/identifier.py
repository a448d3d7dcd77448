"""Identifiers: registration, account and model numbers, barcodes, DOIs."""

from stream_er.kinds.distance import same_bytes
from stream_er.kinds.layout import PARTIAL, Corpus, Span
from stream_er.kinds.tokens import copy_code, is_rounded, next_token
from stream_er.kinds.values import best_of_values, mistyped_codes
from stream_er.runtime.kernels import Array, Row, inner, wide

_TELLING_SYMBOLS = 7


@inner
def read(corpus: Corpus, record: Row, step: Row, data: Array, span: Span) -> int:
    """The token keeps its plain hash, so that it is found in another record's text too."""
    start, end, at = span
    stop = at if is_rounded(data, start, end) else copy_code(data, start, end, corpus.text, at)
    if stop > at:
        next_token(corpus, record, at, stop, wide(step.attribute))
        record.count += 1
    return stop


@inner
def _unequal(
    text: Array, x: Row, x_text: int, y: Row, y_text: int, shared: float
) -> tuple[int, float]:
    """PARTIAL is a code without its prefix, as a VAT number is without its country."""
    shorter = wide(min(x.length, y.length))
    x_tail, y_tail = x_text + x.start + x.length - shorter, y_text + y.start + y.length - shorter
    if shorter >= _TELLING_SYMBOLS and same_bytes(text, x_tail, y_tail, shorter):
        return PARTIAL, shared
    return mistyped_codes(text, x, x_text, y, y_text, shared)


compare = best_of_values(_unequal)
