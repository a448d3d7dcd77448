"""Labels from a short list: a gender, a status, a country."""

from collections.abc import Sequence

from stream_er.kinds.distance import is_prefix, token_distance
from stream_er.kinds.layout import CLOSE, DIFFERENT, EQUAL, Corpus, Span
from stream_er.kinds.samples import share_of
from stream_er.kinds.tokens import add_value, copy_code, is_digit, is_rounded
from stream_er.kinds.values import best_of_values
from stream_er.runtime.kernels import Array, Row, inner, wide

_GENDERS = frozenset({"m", "f", "male", "female", "u", "w", "x", "man", "woman"})


@inner
def read(corpus: Corpus, record: Row, step: Row, data: Array, span: Span) -> int:
    start, end, at = span
    stop = at if is_rounded(data, start, end) else copy_code(data, start, end, corpus.text, at)
    if stop > at:
        add_value(corpus, record, at, stop, wide(step.attribute))
    return stop


@inner
def _unequal(
    text: Array, x: Row, x_text: int, y: Row, y_text: int, shared: float
) -> tuple[int, float]:
    if is_prefix(text, x, x_text, y, y_text) and not is_digit(text[x_text + x.start]):
        return EQUAL, shared  # F and Female
    close = min(x.length, y.length) >= 3 and token_distance(text, x, x_text, y, y_text, 1) == 1
    return (CLOSE, shared) if close else (DIFFERENT, 0.0)


compare = best_of_values(_unequal)


def recognises_gender(sample: Sequence[str]) -> bool:
    lower = [text.lower() for text in sample]
    return share_of(lower, _GENDERS.__contains__) > 0.9 and len(set(lower)) > 1
