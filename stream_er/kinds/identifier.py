"""Identifiers: registration, account and model numbers, barcodes, DOIs."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median

from stream_er.kinds.layout import PARTIAL, Corpus, Span
from stream_er.kinds.number import NUMBER
from stream_er.kinds.samples import INTEGER, share_of
from stream_er.kinds.tokens import copy_code, is_rounded, next_token
from stream_er.kinds.values import best_of_values, is_suffix, mistyped_codes
from stream_er.runtime.kernels import Array, Row, inner, wide

_TELLING_SYMBOLS = 7
_CODE = re.compile(r"(?=.*\d)[\w./#-]{5,}|([A-Z]{2} ?)?\d[\d -]{5,}")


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
    if is_suffix(text, x, x_text, y, y_text, _TELLING_SYMBOLS):
        return PARTIAL, shared
    return mistyped_codes(text, x, x_text, y, y_text, shared)


compare = best_of_values(_unequal)


def recognises(sample: Sequence[str]) -> bool:
    return share_of(sample, _is_code) > 0.7 and not _are_amounts(sample)


def _is_code(text: str) -> bool:
    quantity = NUMBER.fullmatch(text) and not (text.isdigit() and len(text) >= 5)
    return bool(_CODE.fullmatch(text)) and not quantity


def _are_amounts(sample: Sequence[str]) -> bool:
    """Counts have a long tail of large values. Codes have one width, or fill their range evenly."""
    numbers = [text for text in sample if INTEGER.fullmatch(text)]
    if len(numbers) < 0.95 * len(sample) or any(n[0] == "0" and len(n) > 1 for n in numbers):
        return False
    widths, values = Counter(map(len, numbers)), [*map(int, numbers)]
    varied = len(widths) > 1 and max(widths.values()) < 0.95 * len(numbers)
    return varied and median(values) < 1e7 and fmean(values) > 1.4 * median(values)
