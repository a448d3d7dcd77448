"""What every reader needs: bytes of a cell to tokens."""

import numpy as np

from stream_er.kinds.layout import (
    DIGITS,
    JOINED,
    MAX_TEXT_BYTES,
    MAX_TOKEN_BYTES,
    MAX_TOKENS,
    NUMERIC,
    Corpus,
    Span,
)
from stream_er.kinds.lexicon import hash_bytes
from stream_er.runtime.kernels import Array, Row, inlined, inner, mix, wide

# Letters in lower case and digits; 0 for any other byte.
CHARACTERS = np.array(
    [ord(chr(b).lower()) if b < 128 and chr(b).isalnum() else 0 for b in range(256)], np.uint8
)
_APOSTROPHE = ord("'")


@inlined
def is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@inlined
def has_room(record: Row, at: int) -> bool:
    return bool(record.count < MAX_TOKENS and at - record.text < MAX_TEXT_BYTES)


@inner
def next_token(corpus: Corpus, record: Row, start: int, end: int, attribute: int) -> Row:
    """Describe text[start:end] in the record's next token. The caller counts it in."""
    token = corpus.tokens[record.tokens + record.count]
    letters = digits = 0
    for i in range(start, end):
        letters |= 1 << (corpus.text[i] & 15)
        digits += 48 <= corpus.text[i] <= 57
    significant = start
    while digits == end - start and significant < end - 1 and corpus.text[significant] == 48:
        significant += 1  # spreadsheets lose leading zeros
    token.hash = hash_bytes(corpus.text, significant, end)
    token.start, token.length = significant - record.text, end - significant
    token.letters, token.attribute, token.weight = letters, attribute, 0
    token.flags = (DIGITS if digits else 0) | (NUMERIC if digits == end - start else 0)
    return token


@inner
def add_value(corpus: Corpus, record: Row, start: int, end: int, attribute: int) -> Row:
    """Count text[start:end] in as one token, which is equal to none of another attribute."""
    token = next_token(corpus, record, start, end, attribute)
    token.hash = mix(wide(token.hash), attribute)
    record.count += 1
    return token


@inner
def next_word(corpus: Corpus, record: Row, attribute: int, data: Array, span: Span) -> Span:
    """Describe the span's first word in the record's next token, which the caller counts in.

    Returns the rest of the span. If there is no word, or no room, the text has not grown.
    """
    position, end, start = span
    at = start
    while position < end and not CHARACTERS[data[position]]:
        position += 1
    joined = position == span[0] + 1 and ord("-") <= data[span[0]] <= ord("/")
    while position < end and (CHARACTERS[data[position]] or data[position] == _APOSTROPHE):
        if data[position] != _APOSTROPHE and at - start < MAX_TOKEN_BYTES:  # O'Hare is one word
            corpus.text[at] = CHARACTERS[data[position]]
            at += 1
        position += 1
    if at == start or not has_room(record, start):
        return end, end, start
    next_token(corpus, record, start, at, attribute).flags |= JOINED * joined
    return position, end, at


@inlined
def last_token(corpus: Corpus, record: Row) -> Row:
    """The token that `next_word` has described."""
    return corpus.tokens[record.tokens + record.count]


@inner
def copy_code(data: Array, start: int, end: int, text: Array, at: int) -> int:
    """Letters and digits. Of a longer value, such as an IRI, the end, which tells most."""
    if end - start > 2 and data[end - 2] == 46 and data[end - 1] == 48:
        end -= 2  # 1234.0 is a code that went through a column of floats
    if end - start > 4 and data[start + 3] == ord("."):
        start += 4 * (data[start] == data[start + 1] == data[start + 2] == ord("w"))
    stop = at
    for i in range(max(start, end - MAX_TOKEN_BYTES), end):
        if CHARACTERS[data[i]]:
            text[stop] = CHARACTERS[data[i]]
            stop += 1
    return at if is_placeholder(text, at, stop) else stop


@inner
def is_placeholder(text: Array, start: int, end: int) -> bool:
    """A long run of one digit, or the digits counted up from 1."""
    same, counting, i = end - start >= 7, end - start >= 9, start
    while i < end and (same or counting):
        same &= text[i] == text[start]
        counting &= text[i] == 48 + (i - start + 1) % 10
        i += 1
    return same or counting


@inner
def is_rounded(data: Array, start: int, end: int) -> bool:
    """Whether a spreadsheet has made a long code into the like of 4.15555E+11, losing its end."""
    if not 7 <= end - start <= 14 or not is_digit(data[start]) or data[start + 1] not in (44, 46):
        return False
    return CHARACTERS[data[end - 4]] == 101 and data[end - 3] == 43 and is_digit(data[end - 1])
