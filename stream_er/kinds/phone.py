"""Telephone numbers. A cell may hold several."""

import re
from collections.abc import Sequence

from stream_er.kinds.layout import EQUAL, Corpus, Span
from stream_er.kinds.lexicon import hash_bytes
from stream_er.kinds.samples import share_of
from stream_er.kinds.tokens import (
    CHARACTERS,
    add_value,
    has_room,
    is_digit,
    is_placeholder,
    is_rounded,
)
from stream_er.kinds.values import best_of_values, is_suffix, mistyped_codes
from stream_er.runtime.kernels import Array, Row, inner, mix, wide

_LEAST_DIGITS, _LOCAL_DIGITS, _NATIONAL_DIGITS, _MOST_DIGITS = 4, 7, 9, 20
_PHONE = re.compile(
    r"\+\d[\d ().-]{8,}|\(\d{2,5}\)[\d .-]{6,}|\d{3}[ .-]\d{3}[ .-]\d{4}|0\d{1,4}[ /][\d ]{6,14}"
)


@inner
def read(corpus: Corpus, record: Row, step: Row, data: Array, span: Span) -> int:
    start, end, at = span
    if is_rounded(data, start, end):
        return at
    if end - start > 2 and data[end - 2] == ord(".") and data[end - 1] == ord("0"):
        end -= 2  # it went through a column of floats
    text, stop, extension = corpus.text, at, False
    for i in range(start, end + 1):
        byte, whole = wide(data[i]), stop - at >= _LOCAL_DIGITS
        if i == end or (whole and byte in (ord(","), ord(";"), ord(":"), ord("|"))):
            if (
                stop - at >= _LEAST_DIGITS
                and not is_placeholder(text, at, stop)
                and has_room(record, at)
            ):
                token = add_value(corpus, record, at, stop, wide(step.attribute))
                # The last digits, so that a country prefix does not matter.
                tail = hash_bytes(text, max(at, stop - _NATIONAL_DIGITS), stop)
                token.hash, at = mix(tail, wide(step.attribute)), stop
            stop, extension = at, False
        elif is_digit(byte):
            if not extension and stop - at < _MOST_DIGITS and (stop > at or byte != ord("0")):
                text[stop] = byte
                stop += 1
        else:
            extension |= whole and wide(CHARACTERS[byte]) in (ord("e"), ord("x"))
    return at


@inner
def _unequal(
    text: Array, x: Row, x_text: int, y: Row, y_text: int, shared: float
) -> tuple[int, float]:
    if is_suffix(text, x, x_text, y, y_text, _LOCAL_DIGITS):
        return EQUAL, shared - 1  # one lacks the area code
    return mistyped_codes(text, x, x_text, y, y_text, shared)


compare = best_of_values(_unequal)


def recognises(sample: Sequence[str]) -> bool:
    return share_of(sample, _PHONE.fullmatch) > 0.4
