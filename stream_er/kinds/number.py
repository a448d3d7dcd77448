"""Quantities: prices, years, counts."""

import re
from collections.abc import Sequence

from stream_er.kinds.distance import token_distance
from stream_er.kinds.layout import ALIKE, CLOSE, DIFFERENT, LOOSE, PARTIAL, Corpus, Span
from stream_er.kinds.samples import share_of
from stream_er.kinds.tokens import add_value, is_digit
from stream_er.kinds.values import best_of_values
from stream_er.runtime.kernels import Array, Row, inner, wide

DECIMAL_COMMA = 1  # the style of a column
NUMBER = re.compile(
    r"[^\w\s]{0,2} ?-?(\d{1,3}(\s\d{3})+[,.]\d+|\d[\d,.]*)( ?[^\w\s]|( ?[A-Za-z]{3}))?\W?"
)


@inner
def _is_group(data: Array, start: int, end: int) -> bool:
    """Whether exactly three digits follow, as after the space in 2 046."""
    i = start
    while i < end and is_digit(data[i]):
        i += 1
    return i - start == 3


@inner
def copy_number(data: Array, start: int, end: int, text: Array, at: int, style: int) -> int:
    """The first number, without grouping marks and needless zeros."""
    point, grouping = (44, 46) if style == DECIMAL_COMMA else (46, 44)
    i, stop, fraction = start, at, False
    while i < end and not is_digit(data[i]):
        i += 1
    if start < i < end and data[i - 1] == 45:
        text[stop] = 45
        stop += 1
    while i < end and stop - at < 24:
        if is_digit(data[i]) or (data[i] == point and not fraction):
            fraction |= data[i] == point
            text[stop] = 46 if data[i] == point else data[i]
            stop += 1
        elif data[i] != grouping and not (data[i] == 32 and _is_group(data, i + 1, end)):
            break
        i += 1
    while fraction and text[stop - 1] <= 48:
        stop -= 1
        fraction = text[stop] != 46
    return stop


@inner
def read(corpus: Corpus, record: Row, step: Row, data: Array, span: Span) -> int:
    start, end, at = span
    stop = copy_number(data, start, end, corpus.text, at, wide(step.style))
    if stop > at:
        add_value(corpus, record, at, stop, wide(step.attribute))
    return stop


@inner
def value_of(text: Array, token: Row, record_text: int) -> float:
    start, value, scale = record_text + token.start, 0.0, 0.0
    for i in range(start, start + token.length):
        if text[i] == ord("."):
            scale = 1.0
        elif text[i] != ord("-"):
            value, scale = value * 10 + (text[i] - 48), scale * 10
    return (-value if text[start] == ord("-") else value) / max(scale, 1.0)


@inner
def _unequal(
    text: Array, x: Row, x_text: int, y: Row, y_text: int, shared: float
) -> tuple[int, float]:
    """PARTIAL is a rounding, CLOSE a slip, ALIKE within a twentieth and LOOSE within a third."""
    one, other = value_of(text, x, x_text), value_of(text, y, y_text)
    apart = abs(one - other) / max(abs(one), abs(other), 1e-12)
    if apart <= 0.001:
        return PARTIAL, 0.0
    if min(x.length, y.length) >= 2 and token_distance(text, x, x_text, y, y_text, 1) == 1:
        return CLOSE, 0.0
    return ALIKE if apart <= 1 / 20 else LOOSE if apart <= 1 / 3 else DIFFERENT, 0.0


compare = best_of_values(_unequal)


def recognises(sample: Sequence[str]) -> bool:
    return share_of(sample, NUMBER.fullmatch) > 0.7
