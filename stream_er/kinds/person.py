"""People's names: slips, nicknames, initials, and parts in another order."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from stream_er.kinds.distance import consonants, is_prefix, token_distance
from stream_er.kinds.layout import (
    ALIKE,
    ATTESTED,
    CLOSE,
    DIFFERENT,
    EQUAL,
    FAMILY,
    GIVEN,
    JOINED,
    KNOWN,
    LEVEL,
    LOOSE,
    MIDDLE,
    NATS,
    PARTIAL,
    REPEAT,
    SHARED,
    SUFFIX,
    Comparison,
    Corpus,
    Span,
    Spans,
)
from stream_er.kinds.lexicon import (
    GENERATION,
    GIVEN_NAME,
    HONORIFIC,
    NOTHING,
    are_nicknames,
    look_up,
)
from stream_er.kinds.samples import has_digit, words_of
from stream_er.kinds.tokens import last_token, next_word
from stream_er.runtime.kernels import Array, Row, inlined, inner, mix, wide
from stream_er.words import given_names, word_set

ABSENT = -1  # in place of a level
_WHOLE = -1  # in place of a part
_FOUR_SOUNDS = 1 << 15
_INITIAL_NATS = 2.5
_NICKNAME_NATS = 1.5  # how much likelier a chance nickname is than the name itself
ONE_WORD = re.compile(r"[^\W\d_]+([-'][^\W\d_]+)*")
_FIRST_IDEOGRAPH = "\u3040"


@inner
def _assign_parts(tokens: Array, record: Row, part: int, first: int, comma: int) -> None:
    last = wide(record.count) - 1
    while last > first and tokens[record.tokens + last].attribute == SUFFIX:
        last -= 1
    family_first = part == _WHOLE and first < comma <= last
    given = comma if family_first else first
    for i in range(first, last + 1):
        token = tokens[record.tokens + i]
        if token.attribute == SUFFIX:
            continue
        ends_name = i == last or (i + 1 == last and tokens[record.tokens + last].flags & JOINED)
        if part == FAMILY or (family_first and i < comma):
            token.attribute = FAMILY
        elif part != MIDDLE and i == given:
            token.attribute = GIVEN
        elif part == _WHOLE and not family_first and ends_name:
            token.attribute = FAMILY
        else:
            token.attribute = MIDDLE


@inner
def _is_no_name(lexicon: Array, word: int) -> bool:
    return look_up(lexicon, word, HONORIFIC) + look_up(lexicon, word, NOTHING) > 0


@inner
def _read(corpus: Corpus, record: Row, data: Array, span: Span, part: int) -> int:
    first, comma = wide(record.count), -1
    while True:
        if comma < 0 and data[span[0]] == ord(","):
            comma = wide(record.count)
        at, span = span[2], next_word(corpus, record, GIVEN, data, span)
        if span[2] == at:
            _assign_parts(corpus.tokens, record, part, first, comma)
            return at
        token = last_token(corpus, record)
        word = wide(token.hash)
        line = look_up(corpus.lexicon, word, GENERATION)
        # Spelt out and in first place, Junior is a given name.
        if line and not (record.count == first and part <= GIVEN and token.length > 4):
            token.hash, token.attribute = mix(line, GENERATION), SUFFIX
        elif look_up(corpus.lexicon, word, GIVEN_NAME):
            token.flags |= KNOWN
        elif (token.length != 2 or part != FAMILY) and _is_no_name(corpus.lexicon, word):
            span = span[0], span[1], at
            continue
        record.count += 1


@inner
def read_whole(corpus: Corpus, record: Row, step: Row, data: Array, span: Span) -> int:
    return _read(corpus, record, data, span, wide(_WHOLE))


@inner
def read_part(corpus: Corpus, record: Row, step: Row, data: Array, span: Span) -> int:
    return _read(corpus, record, data, span, wide(step.attribute))


@inlined
def _likeness(corpus: Corpus, x: Row, a: Row, y: Row, b: Row) -> tuple[int, float]:
    """PARTIAL is a nickname, CLOSE a slip, ALIKE an initial, LOOSE two slips or a like sound."""
    shared = min(x.weight, y.weight) / NATS
    shorter = min(x.length, y.length)
    if shorter == 1:
        agree = is_prefix(corpus.text, x, a.text, y, b.text)
        return (ALIKE, min(shared, _INITIAL_NATS)) if agree else (DIFFERENT, 0.0)
    if x.hash == y.hash:
        return EQUAL, shared
    both = x.flags & y.flags
    if both & KNOWN and are_nicknames(corpus.lexicon, wide(x.hash), wide(y.hash)):
        return PARTIAL, max(shared - _NICKNAME_NATS, 0.0)
    distance = token_distance(corpus.text, x, a.text, y, b.text, 1 + (shorter >= 5))
    # Two names in their own right, like Mary and Mark, are seldom a slip for each other.
    if distance == 1 and not (both & (KNOWN | ATTESTED) and shorter < 7):
        return CLOSE, shared
    if distance == 1 or (distance == 2 and shorter >= 5):
        return LOOSE, max(shared - 2, 0.0)
    if shorter >= 3 and is_prefix(corpus.text, x, a.text, y, b.text):
        return LOOSE, max(shared - 1, 0.0)
    if shorter >= 6 and corpus.text[a.text + x.start] == corpus.text[b.text + y.start]:
        sounds = consonants(corpus.text, x, a.text)
        if sounds >= _FOUR_SOUNDS and sounds == consonants(corpus.text, y, b.text):
            return LOOSE, shared
    return DIFFERENT, 0.0


@inner
def _best(corpus: Corpus, a: Row, a_parts: int, b: Row, b_parts: int) -> tuple[int, float]:
    """The best agreement between some parts of two names; the parts are bit sets."""
    tokens, level, shared = corpus.tokens, ABSENT, 0.0
    for i in range(a.tokens, a.tokens + a.count):
        x = tokens[i]
        if x.attribute > MIDDLE:
            break
        if not a_parts >> x.attribute & 1 or x.flags & REPEAT:
            continue
        for j in range(b.tokens, b.tokens + b.count):
            y = tokens[j]
            if y.attribute > MIDDLE:
                break
            if b_parts >> y.attribute & 1 and not y.flags & REPEAT:
                found, information = _likeness(corpus, x, a, y, b)
                if found > level or (found == level and information > shared):
                    level, shared = found, information
    return level, shared


@inner
def _is_other_part(corpus: Corpus, a: Row, b: Row, part: int) -> bool:
    """Whether this part of either name is the other's family name, for a given, or the reverse."""
    own, other = 1 << part, 1 << GIVEN + FAMILY - part
    return max(_best(corpus, a, own, b, other)[0], _best(corpus, a, other, b, own)[0]) >= CLOSE


@inlined
def compare(corpus: Corpus, a: Row, b: Row, spans: Spans, work: Comparison) -> int:
    """Returns the part whose features it has filled in, or -1."""
    x, y = corpus.tokens[spans[0]], corpus.tokens[spans[2]]
    part = wide(x.attribute)
    own = 1 << part
    single = (spans[1] - spans[0] == 1) & (spans[3] - spans[2] == 1)
    if single & ((x.flags | y.flags) & REPEAT == 0):
        level, shared = _likeness(corpus, x, a, y, b)
    else:
        level, shared = _best(corpus, a, own, b, own)
    if level == ABSENT:
        return -1
    if level == DIFFERENT and part != MIDDLE:
        others = (1 << GIVEN | 1 << FAMILY | 1 << MIDDLE) ^ own
        there, shared_there = _best(corpus, a, own, b, others)
        back, shared_back = _best(corpus, a, others, b, own)
        if min(there, back) >= ALIKE and max(there, back) >= CLOSE:  # the parts are swapped
            level, shared = CLOSE, (shared_there + shared_back) / 2
        elif (
            min(there, back) == ABSENT
            and max(there, back) >= CLOSE
            and _is_other_part(corpus, a, b, part)
        ):
            # A name of one word could be either part.
            part, level, shared = (
                GIVEN + FAMILY - part,
                max(there, back),
                max(shared_there, shared_back),
            )
        elif max(there, back) >= CLOSE:  # a middle name may stand in for either
            there, shared_there = _best(corpus, a, own, b, 1 << MIDDLE)
            back, shared_back = _best(corpus, a, 1 << MIDDLE, b, own)
            if max(there, back) >= CLOSE:
                level, shared = LOOSE, max(shared_there, shared_back)
    work.features[part, SHARED], work.features[part, LEVEL] = shared, level
    return part


def is_ideographic(text: str) -> bool:
    return text[-1] >= _FIRST_IDEOGRAPH and text[-1].isalpha()


@cache
def _given_names() -> frozenset[str]:
    return given_names() | word_set("given-names")


def name_words(text: str) -> list[str]:
    return [word for word in words_of(text) if word not in word_set("honorifics")]


def has_given_name(text: str) -> bool:
    """Whether it is one person's name, to judge by a known given name in its place."""
    words = name_words(text)
    if not 0 < len(words) <= 5 or text.count(",") > 1 or ";" in text:
        return False
    if any(word.isdigit() or word in word_set("minor") for word in words):
        return False
    if "," in text:
        return len(words) <= 3 and not _given_names().isdisjoint(words[1:])
    return len(text) <= 4 if is_ideographic(text) else words[0] in _given_names()


def has_family_name(text: str) -> bool:
    words = name_words(text.partition(",")[0])
    return bool(words) and words[-1] in word_set("family-names")


def is_known_name(text: str) -> bool:
    return has_given_name(text) or (is_shaped_as_name(text) and has_family_name(text))


def is_shaped_as_name(text: str) -> bool:
    words = name_words(text)
    spelt = [word for word in words if len(word) > 2]  # less initials and particles
    listed = any(word in word_set(one) for word in spelt for one in ("minor", "designators"))
    several = ";" in text or text.count(",") > 1 or ("," in text and len(words) > 3)
    return 2 <= len(words) <= 4 and len(spelt) <= 3 and not (listed or several or has_digit(text))


def end_alike(sample: Sequence[str]) -> bool:
    """Names of places and firms in Chinese or Japanese end in a word for what they are."""
    ends = Counter(text[-1] for text in sample if is_ideographic(text))
    return len(sample) >= 20 and sum(count for _, count in ends.most_common(3)) > len(sample) / 2
