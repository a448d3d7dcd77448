"""A mention's row to tokens.

In order: its name, an alias, its document, the other names there, and the words of its context.
A name is one token for the whole, then one for each word. The other names and the context are
sorted by hash, so two mentions compare in one pass, and the first few are a fair sample for keys.
"""

import numpy as np

from stream_er.kinds.layout import (
    ALIAS,
    COMMON_NOUN,
    CONTEXT,
    DOCUMENT,
    KNOWN,
    MAX_TOKEN_BYTES,
    MAX_TOKENS,
    MENTION,
    OTHERS,
    Corpus,
)
from stream_er.kinds.lexicon import (
    GENERATION,
    GIVEN_NAME,
    HONORIFIC,
    MINOR_WORD,
    SHORT_FORM,
    hash_bytes,
    look_up,
)
from stream_er.kinds.tokens import CHARACTERS, next_token
from stream_er.runtime.kernels import Array, Row, inner, mix, wide

_FULLEST, _WRITTEN, _OTHERS, _BEFORE, _AFTER, _TOPIC = range(6)
MENTION_CELLS = {  # the attribute that each column feeds, and how it is read
    "fullest": (MENTION, _FULLEST),
    "mention": (ALIAS, _WRITTEN),
    "topic": (DOCUMENT, _TOPIC),
    "others": (OTHERS, _OTHERS),
    "before": (CONTEXT, _BEFORE),
    "after": (CONTEXT, _AFTER),
}

# The flags of a whole name. Its `letters` hold its generation, as in Jr, and its weight its doubt.
# It has no text, so its `start` holds the tag of the name that it is known as an alias of.
PROPER, ACRONYM, COMPOUND, PERSONAL, CAPITALS = 1, 2, 4, 16, 32

# The `letters` of a context word hold its emphasis: PLAIN, or more if it is near the mention.
PLAIN = 16
_NEAREST, _REACH_BYTES = 44, 200
_MOST_NAME_WORDS = 12
_MOST_KEYED = 32
_COMMON_NOUN = np.frombuffer(COMMON_NOUN.encode(), np.uint8).copy()


@inner
def name_end(tokens: Array, record: Row, first: int) -> int:
    """The end of the run of tokens that have the attribute of `first`."""
    end = first
    while end < record.tokens + record.count and tokens[end].attribute == tokens[first].attribute:
        end += 1
    return end


@inner
def name_word(lexicon: Array, word: int) -> int:
    """The hash that a word has in a record's text too, where `Univ` is `University`."""
    line = look_up(lexicon, word, SHORT_FORM)
    return mix(line, SHORT_FORM) if line else word


@inner
def whole_hash(total: int) -> int:
    """From the sum of the words' hashes, so it is the same in any order."""
    return mix(total & 0xFFFFFFFF, MENTION)


@inner
def _copy_word(data: Array, position: int, end: int, text: Array, at: int) -> tuple[int, int, int]:
    """Copy the word at `position`. Returns its end there and here, and its number of capitals."""
    start, capitals = at, 0
    while position < end and (CHARACTERS[data[position]] or data[position] == 39):
        if data[position] != 39 and at - start < MAX_TOKEN_BYTES:
            text[at] = CHARACTERS[data[position]]
            capitals += 65 <= data[position] <= 90
            at += 1
        position += 1
    return position, at, capitals


@inner
def _read_name(
    corpus: Corpus, record: Row, attribute: int, data: Array, span: tuple[int, ...]
) -> int:
    position, end, at = span
    lexicon, first = corpus.lexicon, wide(record.count)
    whole = next_token(corpus, record, at, at, attribute)
    record.count += 1
    flags = total = 0
    for k in range(len(_COMMON_NOUN)):
        flags |= PROPER if position + k >= end or data[position + k] != _COMMON_NOUN[k] else 0
    while position < end and record.count <= first + _MOST_NAME_WORDS:
        position, stop, capitals = _copy_word(data, position, end, corpus.text, at)
        position += 1
        if stop == at or (attribute == ALIAS and not capitals):
            continue
        token = next_token(corpus, record, at, stop, attribute)
        word, leading = wide(token.hash), record.count == first + 1
        generation = 0 if leading else look_up(lexicon, word, GENERATION)
        if generation:
            whole.letters = mix(generation, GENERATION) & 0xFFFF
        elif look_up(lexicon, word, MINOR_WORD) and not (leading and capitals == stop - at):
            flags |= 0 if leading else COMPOUND
        elif not (leading and position < end and look_up(lexicon, word, HONORIFIC)):
            token.hash = name_word(lexicon, word)
            token.flags |= KNOWN if look_up(lexicon, word, GIVEN_NAME) else 0
            flags = flags & ~ACRONYM | (CAPITALS if capitals else 0)
            flags |= ACRONYM if leading and capitals >= max(stop - at - 1, 2) else 0
            record.count, total, at = record.count + 1, total + token.hash, stop
    whole.hash, whole.flags = whole_hash(total), flags
    whole.start = 0
    if record.count == first + 1:
        record.count = first
    return at


@inner
def _is_name_word(tokens: Array, record: Row, word: int) -> bool:
    for i in range(record.tokens, record.tokens + record.count):
        if tokens[i].attribute > MENTION:
            break
        if tokens[i].hash == word:
            return True
    return False


@inner
def _read_alias(corpus: Corpus, record: Row, data: Array, span: tuple[int, ...]) -> int:
    """The mention as it is written, unless that is only a part of its fullest form."""
    first, longest, shared = wide(record.count), 0, False
    at = _read_name(corpus, record, ALIAS if first else MENTION, data, span)
    for i in range(record.tokens + first + 1, record.tokens + record.count):
        shared |= _is_name_word(corpus.tokens, record, wide(corpus.tokens[i].hash))
        longest = max(longest, corpus.tokens[i].length)
    if first and (shared or longest < 2):
        record.count, at = first, span[2]
    return at


@inner
def _insert(corpus: Corpus, record: Row, attribute: int, word: int, emphasis: int) -> None:
    """Put a token in its sorted place, or raise the emphasis of the one that is there."""
    tokens, end = corpus.tokens, record.tokens + record.count
    low, high, rank = record.tokens, end, attribute << 32 | word
    while low < high:
        middle = (low + high) >> 1
        before = (wide(tokens[middle].attribute) << 32 | tokens[middle].hash) < rank
        low, high = (middle + 1, high) if before else (low, middle)
    if low < end and tokens[low].hash == word and tokens[low].attribute == attribute:
        tokens[low].letters = max(tokens[low].letters, emphasis)
    elif record.count < MAX_TOKENS:
        for i in range(end, low, -1):
            tokens[i] = tokens[i - 1]
        token = tokens[low]
        token.hash, token.attribute, token.letters = word, attribute, emphasis
        token.start = token.length = token.flags = token.weight = 0
        record.count += 1


@inner
def _read_context(
    corpus: Corpus, record: Row, part: int, data: Array, span: tuple[int, ...]
) -> None:
    start, end, at = span
    position, total = start, 0
    while position < end:
        position, stop, _ = _copy_word(data, position, end, corpus.text, at)
        word = hash_bytes(corpus.text, at, stop)
        total += word if stop > at else 0
        if part == _OTHERS:
            if position == end or data[position] == 0xFE:
                _insert(corpus, record, OTHERS, mix(total & 0xFFFFFFFF, OTHERS), PLAIN)
                total = 0
        elif stop - at > 1 and not _is_name_word(corpus.tokens, record, word):
            away = min(end - position if part == _BEFORE else position - start, _REACH_BYTES)
            near = _NEAREST - (_NEAREST - PLAIN) * away // _REACH_BYTES
            _insert(corpus, record, CONTEXT, word, PLAIN if part == _TOPIC else near)
        position += 1
    if part == _TOPIC and total:  # a copy of a document is that document
        _insert(corpus, record, DOCUMENT, mix(total & 0xFFFFFFFF, DOCUMENT), PLAIN)


@inner
def read_mention_cell(
    corpus: Corpus, record: Row, part: int, data: Array, span: tuple[int, ...]
) -> int:
    """Read data[start:end], where `span` is (start, end, the next byte of text)."""
    record.mention = True
    if part == _FULLEST:
        return _read_name(corpus, record, MENTION, data, span)
    if part == _WRITTEN:
        return _read_alias(corpus, record, data, span)
    if record.count:  # with no name, there is nothing to match
        _read_context(corpus, record, part, data, span)
    return span[2]


@inner
def seal_mention(corpus: Corpus, record: Row) -> None:
    digest = 1
    for i in range(record.tokens, record.tokens + record.count):
        digest = mix(digest, wide(corpus.tokens[i].hash) ^ corpus.tokens[i].letters)
    record.digest, record.textual, record.keyed = digest, 0, min(record.count, _MOST_KEYED)
    record.name = corpus.tokens[record.tokens].hash if record.count else digest
