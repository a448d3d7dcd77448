"""Packed rows to normalised tokens."""

import html
import re
from functools import lru_cache

import numpy as np
from anyascii import anyascii

from stream_er.match.encode_mentions import name_word, read_mention_cell, seal_mention
from stream_er.match.layout import (
    ADDRESS,
    AS_NUMBER,
    AS_SET,
    AS_TEXT,
    FAMILY,
    GIVEN,
    JOINED,
    KNOWN,
    MAX_TOKEN_BYTES,
    MAX_TOKENS,
    MIDDLE,
    MINOR,
    REPEAT,
    SUFFIX,
    Corpus,
)
from stream_er.match.lexicon import (
    GENERATION,
    GIVEN_NAME,
    HONORIFIC,
    MINOR_WORD,
    NOTHING,
    STREET_WORD,
    hash_bytes,
    look_up,
)
from stream_er.match.parse import (
    CHARACTERS,
    copy_code,
    copy_date,
    copy_email,
    copy_number,
    copy_phone,
    is_rounded,
)
from stream_er.match.tokens import next_token
from stream_er.runtime.kernels import Array, Row, inner, kernel, mix, wide

# How a cell is read. The first ones split it into words; the rest take it whole.
READ_PERSON, READ_GIVEN, READ_FAMILY, READ_MIDDLE, READ_STREET, READ_LOCALITY = range(6)
READ_TEXT, READ_POSTCODE, READ_PHONE, READ_EMAIL, READ_DATE, READ_CODE = range(6, 12)
READ_NUMBER, READ_LONGITUDE, READ_REALM, READ_MENTION = range(12, 16)

STEP = np.dtype([("cell", "i4"), ("attribute", "u1"), ("reading", "u1"), ("style", "u1")])
MAX_TEXT_BYTES = 4000
MAX_WORDS_IN_CELL = 120

# Bytes outside ASCII, or an HTML entity. Beginning with one class lets the search skip ahead.
_TO_FOLD = re.compile(rb"[&\x80-\xfc](?:(?<=&)#?\w{2,8};|(?<!&)[\x80-\xfc]*)")
_PLAIN = bytes(range(0x80)).replace(b"&", b"") + b"\xfd\xfe\xff"


def folded(data: bytes) -> bytes:
    """Rows with every script, accent and HTML entity written in ASCII."""
    if not data.translate(None, _PLAIN):
        return data
    return _TO_FOLD.sub(lambda found: _fold(found[0]), data)


@lru_cache(maxsize=1 << 16)
def _fold(run: bytes) -> bytes:
    text = html.unescape(run.decode())
    # Each Han or Hangul character is a syllable, which Latin spellings write apart.
    return anyascii("".join(f" {c} " if "\u3400" <= c <= "\ud7af" else c for c in text)).encode()


@inner
def _read_words(corpus: Corpus, record: Row, step: Row, data: Array, span: tuple[int, ...]) -> int:
    position, end, at = span
    text, first, joined, comma = corpus.text, wide(record.count), False, -1
    limit = min(MAX_TOKENS, first + MAX_WORDS_IN_CELL)
    is_name = step.reading <= READ_MIDDLE
    while position < end and record.count < limit and at - record.text < MAX_TEXT_BYTES:
        start = at
        while position < end and (CHARACTERS[data[position]] or data[position] == 39):
            if data[position] != 39 and at - start < MAX_TOKEN_BYTES:  # O'Hare is one word
                text[at] = CHARACTERS[data[position]]
                at += 1
            position += 1
        if at > start:
            token = next_token(corpus, record, start, at, wide(step.attribute))
            token.flags |= JOINED if joined else 0
            if _classify(corpus.lexicon, token, wide(step.reading)):
                record.count += 1
            else:
                at = start
        if position < end:
            joined = at > start and 45 <= data[position] <= 47
            if data[position] == 44 and comma < 0:
                comma = wide(record.count)
        position += 1
    if is_name:
        _assign_name_parts(corpus.tokens, record, wide(step.reading), first, comma)
    return at


@inner
def _classify(lexicon: Array, token: Row, reading: int) -> bool:
    """Apply what the word lists say of a word. False drops it."""
    word = wide(token.hash)
    if reading <= READ_MIDDLE:
        line = look_up(lexicon, word, GENERATION)
        if line:
            token.hash, token.attribute = mix(line, GENERATION), SUFFIX
        elif look_up(lexicon, word, GIVEN_NAME):
            token.flags |= KNOWN
        elif look_up(lexicon, word, HONORIFIC) or look_up(lexicon, word, NOTHING):
            return token.length == 2 and reading == READ_FAMILY
    elif reading == READ_TEXT:
        token.hash = name_word(lexicon, word)
        token.flags |= MINOR if look_up(lexicon, word, MINOR_WORD) else 0
    else:
        line = look_up(lexicon, word, STREET_WORD) if reading == READ_STREET else 0
        token.hash = mix(line, STREET_WORD) if line else mix(word, ADDRESS)
        token.flags |= MINOR if reading == READ_LOCALITY else 0
        token.flags |= KNOWN if line else 0
    return True


@inner
def _assign_name_parts(tokens: Array, record: Row, reading: int, first: int, comma: int) -> None:
    last = wide(record.count) - 1
    while last > first and tokens[record.tokens + last].attribute == SUFFIX:
        last -= 1
    family_first = reading == READ_PERSON and first < comma <= last
    given = comma if family_first else first
    for i in range(first, last + 1):
        token = tokens[record.tokens + i]
        if token.attribute == SUFFIX:
            continue
        ends_name = i == last or (i + 1 == last and tokens[record.tokens + last].flags & JOINED)
        if reading == READ_FAMILY or (family_first and i < comma):
            token.attribute = FAMILY
        elif reading != READ_MIDDLE and i == given:
            token.attribute = GIVEN
        elif reading == READ_PERSON and not family_first and ends_name:
            token.attribute = FAMILY
        else:
            token.attribute = MIDDLE


@inner
def _read_whole(corpus: Corpus, record: Row, step: Row, data: Array, span: tuple[int, ...]) -> int:
    start, end, at = span
    text, reading, style = corpus.text, step.reading, wide(step.style)
    if reading in (READ_PHONE, READ_CODE) and is_rounded(data, start, end):
        stop = at
    elif reading == READ_PHONE:
        stop = copy_phone(data, start, end, text, at)
    elif reading == READ_EMAIL:
        stop = copy_email(data, start, end, text, at)
    elif reading == READ_DATE:
        stop = copy_date(data, start, end, text, at, style, corpus.lexicon)
    elif reading >= READ_NUMBER:
        stop = copy_number(data, start, end, text, at, style)
    else:
        stop = copy_code(data, start, end, text, at)
    if stop > at:
        token = next_token(corpus, record, at, stop, wide(step.attribute))
        comparator = corpus.comparators[step.attribute]
        if reading == READ_PHONE:  # the last digits, so that a country prefix does not matter
            token.hash = hash_bytes(text, max(at, stop - 10), stop)
        if comparator < AS_NUMBER or comparator == AS_SET:
            token.hash = mix(wide(token.hash), wide(step.attribute))
        token.flags |= MINOR | KNOWN if reading == READ_POSTCODE else 0
        token.flags |= MINOR if reading == READ_LONGITUDE else 0
        record.count += 1
    return stop


@inner
def _says_nothing(corpus: Corpus, data: Array, start: int, end: int, at: int) -> bool:
    if end - start > 16:
        return False
    stop = copy_code(data, start, end, corpus.text, at)
    return look_up(corpus.lexicon, hash_bytes(corpus.text, at, stop), NOTHING) > 0


@inner
def _tidy(corpus: Corpus, record: Row) -> None:
    """Sort the tokens by attribute, and drop or mark those that the record says twice."""
    tokens, first = corpus.tokens, record.tokens
    spare, kept, digest = first + record.count, first, 1
    for i in range(first, spare):
        tokens[spare] = tokens[i]
        token, dropped = tokens[spare], False
        for j in range(first, kept):
            if tokens[j].hash == token.hash:
                dropped |= tokens[j].attribute == token.attribute
                token.flags |= REPEAT
        if dropped:
            continue
        place = kept
        while place > first and tokens[place - 1].attribute > token.attribute:
            tokens[place] = tokens[place - 1]
            place -= 1
        tokens[place] = token
        kept += 1
    record.count, record.keyed, record.textual = kept - first, kept - first, 0
    name, named_by = 1, -1
    for i in range(first, kept):
        attribute = wide(tokens[i].attribute)
        digest = mix(digest, wide(tokens[i].hash) ^ attribute)
        record.textual |= corpus.comparators[attribute] >= AS_TEXT
        if named_by < 0 and (attribute <= FAMILY or corpus.comparators[attribute] == AS_TEXT):
            named_by = max(attribute, FAMILY)
        if attribute == named_by or attribute <= FAMILY:
            name = mix(name, wide(tokens[i].hash))
    record.digest, record.name = digest, name if named_by >= 0 else digest


@kernel
def encode(corpus: Corpus, plan: Array, data: Array, numbers: Array, cursor: Array) -> None:
    """Encode rows into the records `numbers`, where a negative number skips its row.

    The cursor is the next row, byte of `data`, token and byte of text. The kernel stops early
    when the token or text array may be too short for a row.
    """
    cells = 1
    for step in plan:
        cells = max(cells, step.cell + 1)
    bounds = np.zeros(cells + 2, np.int64)
    while cursor[0] < len(numbers):
        if cursor[2] + MAX_TOKENS + 2 > len(corpus.tokens):
            return
        if cursor[3] + 2 * MAX_TEXT_BYTES > len(corpus.text):
            return
        position, found = cursor[1], 0
        while True:
            if data[position] >= 0xFD and data[position] != 0xFE and found <= cells:
                bounds[found] = position
                found += 1
            if data[position] == 0xFD:
                break
            position += 1
        if numbers[cursor[0]] >= 0:
            record = corpus.records[numbers[cursor[0]]]
            record.tokens, record.text, record.count = cursor[2], cursor[3], 0
            record.realm, record.mention = 0, False
            for step in plan:
                if step.cell + 1 < found:
                    span = (bounds[step.cell] + 1, bounds[step.cell + 1], cursor[3])
                    cursor[3] = _read_cell(corpus, record, step, data, span)
            if record.mention:
                seal_mention(corpus, record)
            else:
                _tidy(corpus, record)
            cursor[2] += record.count
        cursor[0], cursor[1] = cursor[0] + 1, position + 1


@inner
def _read_cell(corpus: Corpus, record: Row, step: Row, data: Array, span: tuple[int, ...]) -> int:
    start, cell_end, at = span
    if step.reading == READ_MENTION:
        return read_mention_cell(corpus, record, wide(step.style), data, span)
    if step.reading == READ_REALM:
        for i in range(start, cell_end):
            if data[i] != 32:
                record.realm = mix(wide(record.realm), wide(CHARACTERS[data[i]] or data[i]))
        return at
    while start < cell_end and record.count < MAX_TOKENS and at - record.text < MAX_TEXT_BYTES:
        end = start
        while end < cell_end and data[end] != 0xFE:
            end += 1
        if not _says_nothing(corpus, data, start, end, at):
            if step.reading <= READ_TEXT:
                at = _read_words(corpus, record, step, data, (start, end, at))
            else:
                at = _read_whole(corpus, record, step, data, (start, end, at))
        start = end + 1
    return at
