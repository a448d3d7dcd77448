"""Packed rows to normalised tokens."""

import numpy as np

from stream_er.kinds.layout import (
    ADDRESS,
    FAMILY,
    MAX_TEXT_BYTES,
    MAX_TOKENS,
    PROSE,
    REPEAT,
    SHORT,
    Corpus,
    traits_of,
)
from stream_er.kinds.lexicon import GIVEN_NAME, NOTHING, hash_bytes, look_up
from stream_er.kinds.mention.reading import read_mention_cell, seal_mention
from stream_er.kinds.table import READERS, read_as
from stream_er.kinds.tokens import CHARACTERS, copy_code, has_room
from stream_er.runtime.kernels import Array, Row, add_one, inner, kernel, mix, wide

# A step reads one cell, with one of the kinds' readers or else in one of these ways.
READ_REALM, READ_MENTION = len(READERS), len(READERS) + 1
STEP = np.dtype([("cell", "i4"), ("attribute", "u1"), ("reading", "u1"), ("style", "u1")])
# Some rows to encode: the next row, byte of data, token and byte of text, and where each ends.
CURSOR = np.dtype(
    [(name, "i8") for name in ("row", "byte", "token", "text", "rows", "tokens", "texts")]
)
TOKEN_ROOM, TEXT_ROOM = MAX_TOKENS + 2, 2 * MAX_TEXT_BYTES  # that one row may need


@inner
def _says_nothing(corpus: Corpus, data: Array, start: int, end: int, at: int) -> bool:
    if end - start > 16:
        return False
    stop = copy_code(data, start, end, corpus.text, at)
    word = hash_bytes(corpus.text, at, stop)
    if not look_up(corpus.lexicon, word, NOTHING):
        return False
    is_title_case = data[start] < ord("a") <= data[end - 1]  # Nat is a name, and NaT is no time
    return not (is_title_case and look_up(corpus.lexicon, word, GIVEN_NAME))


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
                token.flags |= REPEAT * (tokens[j].attribute != ADDRESS)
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
        record.textual |= traits_of(corpus, attribute) & PROSE > 0
        if named_by < 0 and (
            attribute <= FAMILY or not ~traits_of(corpus, attribute) & (SHORT | PROSE)
        ):
            named_by = max(attribute, FAMILY)
        if attribute == named_by or attribute <= FAMILY:
            name = mix(name, wide(tokens[i].hash))
    record.digest, record.name = digest, name if named_by >= 0 else digest


@kernel
def encode(
    corpus: Corpus, plan: Array, data: Array, numbers: Array, cursors: Array, turns: Array
) -> None:
    """Encode rows into the records `numbers`. Threads that share `turns` share out the cursors.

    A cursor stops early when its room for tokens or text may be too short for a row.
    """
    cells = 1
    for step in plan:
        cells = max(cells, step.cell + 1)
    bounds = np.zeros(cells + 1, np.int64)
    while True:
        turn = add_one(turns, 0)
        if turn >= len(cursors):
            return
        cursor = cursors[turn]
        while cursor.row < cursor.rows:
            if cursor.token + TOKEN_ROOM > cursor.tokens or cursor.text + TEXT_ROOM > cursor.texts:
                break
            _encode_row(corpus, corpus.records[numbers[cursor.row]], plan, data, cursor, bounds)


@inner
def _encode_row(
    corpus: Corpus, record: Row, plan: Array, data: Array, cursor: Row, bounds: Array
) -> None:
    position, text, found = cursor.byte, cursor.text, 0
    while True:
        if data[position] >= 0xFD and data[position] != 0xFE and found < len(bounds):
            bounds[found] = position
            found += 1
        if data[position] == 0xFD:
            break
        position += 1
    record.tokens, record.text, record.count = cursor.token, text, 0
    record.realm, record.mention, record.exclusive = 0, False, False
    for step in plan:
        if step.cell + 1 < found:
            span = (bounds[step.cell] + 1, bounds[step.cell + 1], text)
            text = _read_cell(corpus, record, step, data, span)
    if record.mention:
        seal_mention(corpus, record)
    else:
        _tidy(corpus, record)
    cursor.row, cursor.byte = cursor.row + 1, position + 1
    cursor.token, cursor.text = cursor.token + record.count, text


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
    while start < cell_end and has_room(record, at):
        end = start
        while end < cell_end and data[end] != 0xFE:
            end += 1
        if not _says_nothing(corpus, data, start, end, at):
            at = read_as(wide(step.reading), (corpus, record, step, data, (start, end, at)))
        start = end + 1
    return at
