"""E-mail addresses. A cell may hold several, and names beside them."""

import re
from collections.abc import Sequence

from stream_er.kinds.layout import DIFFERENT, MAX_TOKEN_BYTES, PARTIAL, Corpus, Span
from stream_er.kinds.samples import share_of
from stream_er.kinds.tokens import CHARACTERS, add_value, has_room
from stream_er.kinds.values import best_of_values, mistyped_codes
from stream_er.runtime.kernels import Array, Row, inner, wide

_AT = ord("@")
_TELLING_MAILBOX = 8  # letters; a shorter one may well recur at another domain
_EMAIL = re.compile(r".*\S@\S+\.\w+>?")


@inner
def read(corpus: Corpus, record: Row, step: Row, data: Array, span: Span) -> int:
    """Punctuation is dropped, and so is a `+tag`, which leads to the same mailbox."""
    start, end, at = span
    text, stop, in_domain, in_tag, first = corpus.text, at, False, False, wide(record.count)
    for i in range(start, end + 1):
        byte = wide(data[i])
        parts = byte in (ord(" "), ord(","), ord(";"), ord(":"), ord("|"), ord(">"), ord("<"))
        if i == end or (parts and in_domain) or byte in (ord("<"), ord(":")):
            alone = i == end and record.count == first
            if stop > at and (in_domain or alone) and has_room(record, at):
                add_value(corpus, record, at, stop, wide(step.attribute))
                at = stop
            stop, in_domain, in_tag = at, False, False
        in_tag = (in_tag or byte == ord("+")) and byte != _AT
        in_domain |= byte == _AT
        if (
            i < end
            and (CHARACTERS[byte] or byte == _AT)
            and not in_tag
            and stop - at < MAX_TOKEN_BYTES
        ):
            text[stop] = CHARACTERS[byte] or _AT
            stop += 1
    return at


@inner
def _unequal(
    text: Array, x: Row, x_text: int, y: Row, y_text: int, shared: float
) -> tuple[int, float]:
    """PARTIAL is one mailbox name at two domains."""
    level, nats = mistyped_codes(text, x, x_text, y, y_text, shared)
    one, other, length = x_text + x.start, y_text + y.start, 0
    while length < min(x.length, y.length) and text[one + length] == text[other + length]:
        if text[one + length] == _AT:
            return (
                (PARTIAL, shared / 2)
                if length >= _TELLING_MAILBOX and level == DIFFERENT
                else (level, nats)
            )
        length += 1
    return level, nats


compare = best_of_values(_unequal)


def recognises(sample: Sequence[str]) -> bool:
    return share_of(sample, _EMAIL.fullmatch) > 0.5
