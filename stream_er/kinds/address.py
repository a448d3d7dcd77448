"""Addresses, whether written in one line or in parts."""

import re
from collections.abc import Sequence

from stream_er.kinds.distance import may_be_alike, token_distance, word_likeness
from stream_er.kinds.layout import (
    ADDRESS,
    ALIKE,
    CLOSE,
    DIFFERENT,
    DIGITS,
    EQUAL,
    KNOWN,
    LEVEL,
    LOOSE,
    MAX_ADDRESS_WORDS,
    MINOR,
    NATS,
    NUMERIC,
    PARTIAL,
    SHARED,
    Comparison,
    Corpus,
    Span,
    Spans,
)
from stream_er.kinds.lexicon import STREET_WORD, look_up
from stream_er.kinds.samples import mean_words, share_of, words_of
from stream_er.kinds.tokens import add_value, copy_code, last_token, next_word
from stream_er.runtime.kernels import Array, Row, inlined, inner, lowest_bit, mix, wide
from stream_er.words import word_set

_CREDIT, _SHARED = range(2)
_ABSENT = -1.0  # in place of the share of a part that agrees
POSTCODE = re.compile(
    r"(?i)[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d|\d{5}-\d{4}|[1-9]\d{3} ?[a-z]{2}"
)
_HOUSE = r"\d{1,5}[a-zA-Z]?([-/]\d{1,4})?"
_STREET_NAME = r"[^\W\d_][^\d]{3,50}"
_NUMBER_THEN_NAME = re.compile(rf"{_HOUSE},? {_STREET_NAME}(\d.{{0,30}})?")
_NAME_THEN_NUMBER = re.compile(rf"{_STREET_NAME} {_HOUSE}([ ,].{{0,20}}\d)?")
_STREET_ENDINGS = ("strasse", "str", "weg", "gasse", "allee", "platz", "straat", "laan", "gatan")


@inner
def _read_words(corpus: Corpus, record: Row, data: Array, span: Span, flags: int) -> int:
    while True:
        at, span = span[2], next_word(corpus, record, ADDRESS, data, span)
        if span[2] == at:
            return at
        token = last_token(corpus, record)
        line = 0 if flags & MINOR else look_up(corpus.lexicon, wide(token.hash), STREET_WORD)
        if not flags & MINOR:  # a town keeps its plain hash, and so is found in a name too
            token.hash = mix(line, STREET_WORD) if line else mix(wide(token.hash), ADDRESS)
        token.flags |= KNOWN if line else flags
        record.count += 1


@inner
def read_street(corpus: Corpus, record: Row, step: Row, data: Array, span: Span) -> int:
    return _read_words(corpus, record, data, span, wide(0))


@inner
def read_locality(corpus: Corpus, record: Row, step: Row, data: Array, span: Span) -> int:
    return _read_words(corpus, record, data, span, wide(MINOR))


@inner
def read_postcode(corpus: Corpus, record: Row, step: Row, data: Array, span: Span) -> int:
    start, end, at = span
    stop = copy_code(data, start, end, corpus.text, at)
    if stop > at:
        add_value(corpus, record, at, stop, wide(step.attribute)).flags |= MINOR | KNOWN
    return stop


@inlined
def _credit(words: Array, place: int, likeness: float, x: Row, y: Row) -> None:
    if likeness > words[_CREDIT, place]:
        words[_CREDIT, place] = likeness
        words[_SHARED, place] = likeness * min(x.weight, y.weight) / NATS


@inlined
def _pair_words(corpus: Corpus, a: Row, b: Row, spans: Spans, words: Array) -> None:
    """Equal words first, and then slips and abbreviations among those that are left."""
    tokens, text = corpus.tokens, corpus.text
    ours, theirs = spans[1] - spans[0], spans[3] - spans[2]
    ours_left = theirs_left = 0
    for j in range(theirs):
        words[_CREDIT, MAX_ADDRESS_WORDS + j] = words[_SHARED, MAX_ADDRESS_WORDS + j] = 0.0
        theirs_left |= (tokens[spans[2] + j].length >= 3) << j
    for i in range(ours):
        x, equal = tokens[spans[0] + i], 0
        words[_CREDIT, i] = words[_SHARED, i] = 0.0
        for j in range(theirs):
            equal |= (x.hash == tokens[spans[2] + j].hash) << j
        ours_left, theirs_left = (
            ours_left | ((equal == 0) & (x.length >= 3)) << i,
            theirs_left & ~equal,
        )
        if equal:
            j = lowest_bit(equal)
            _credit(words, i, 1.0, x, tokens[spans[2] + j])
            _credit(words, MAX_ADDRESS_WORDS + j, 1.0, x, tokens[spans[2] + j])
    while ours_left and theirs_left:
        i, ours_left, alike = lowest_bit(ours_left), ours_left & ours_left - 1, 0
        x = tokens[spans[0] + i]
        for j in range(theirs):
            y = tokens[spans[2] + j]
            alike |= (((x.flags ^ y.flags) & NUMERIC == 0) & may_be_alike(x, y)) << j
        alike &= theirs_left
        while alike:
            j, alike = lowest_bit(alike), alike & alike - 1
            y = tokens[spans[2] + j]
            if x.flags & NUMERIC:
                likeness = 0.5 * (token_distance(text, x, a.text, y, b.text, 1) == 1)
            else:
                likeness = word_likeness(text, x, a.text, y, b.text)
            _credit(words, i, likeness, x, y)
            _credit(words, MAX_ADDRESS_WORDS + j, likeness, x, y)


@inner
def _confirmed(
    tokens: Array, start: int, end: int, words: Array, first: int
) -> tuple[float, float, float, float, float]:
    """What the other address confirms: information, and the share of each of four parts.

    The parts are the street, the house number, any further numbers, and the locality.
    """
    street = street_found = street_shared = 0.0
    locality = locality_found = locality_shared = 0.0
    number = unit = _ABSENT
    for i in range(end - start):
        x, credit, shared = tokens[start + i], words[_CREDIT, first + i], words[_SHARED, first + i]
        weight = min(x.weight / NATS, 6.0)  # a slip is rare, but matters no more than its word
        if x.flags & MINOR:
            locality, locality_found = locality + weight, locality_found + credit * weight
            # City, state and postcode imply each other, so only the rarest counts.
            locality_shared = max(locality_shared, shared)
        elif x.flags & NUMERIC and number < 0:
            number, street_shared = credit, street_shared + shared
        elif x.flags & DIGITS and x.length <= 4 and street > 0 and number >= 0:
            unit, street_shared = credit if unit < 0 else min(unit, credit), street_shared + shared
        elif not x.flags & KNOWN:
            street, street_found = street + weight, street_found + credit * weight
            street_shared += shared
    street_share = street_found / street if street else _ABSENT
    locality_share = locality_found / locality if locality else _ABSENT
    if 0 <= street_share < 0.3:  # the same number in another street is no evidence
        street_shared *= street_share
    shared = max(street_shared, locality_shared) + 0.6 * min(street_shared, locality_shared)
    return shared, street_share, number, unit, locality_share


@inner
def _agreement(one_way: float, other_way: float) -> float:
    return max(one_way, other_way) if min(one_way, other_way) >= 0 else _ABSENT


@inlined
def compare(corpus: Corpus, a: Row, b: Row, spans: Spans, work: Comparison) -> int:
    """PARTIAL has slips or lacks a street, CLOSE is another flat, ALIKE another house, and LOOSE
    another street in the town."""
    words = work.address
    a_end = min(spans[1], spans[0] + MAX_ADDRESS_WORDS)
    b_end = min(spans[3], spans[2] + MAX_ADDRESS_WORDS)
    _pair_words(corpus, a, b, (spans[0], a_end, spans[2], b_end), words)
    there = _confirmed(corpus.tokens, spans[0], a_end, words, 0)
    back = _confirmed(corpus.tokens, spans[2], b_end, words, MAX_ADDRESS_WORDS)
    street, number = _agreement(there[1], back[1]), _agreement(there[2], back[2])
    unit, locality = _agreement(there[3], back[3]), _agreement(there[4], back[4])
    shared = min(there[0], back[0], work.ceiling[0])
    if street < 0 and locality < 0:
        return -1
    if street < 0:
        level = PARTIAL if locality > 0.7 else LOOSE if locality > 0.3 else DIFFERENT
    elif street < 0.4:
        level = LOOSE if locality > 0.5 or shared > 6 else DIFFERENT
    elif number == 0:
        level, shared = ALIKE, shared / 2  # neighbours, however rare the street's name is
    elif unit == 0:
        level, shared = CLOSE, shared / 2
    else:
        level = EQUAL if min(street, abs(number), abs(locality)) > 0.8 else PARTIAL
    work.features[ADDRESS, LEVEL], work.features[ADDRESS, SHARED] = level, shared
    return ADDRESS


def recognises_street(sample: Sequence[str]) -> bool:
    streets = share_of(sample, _is_street)
    if streets > 0.5 or (streets > 0.15 and share_of(sample, has_house_number) > 0.75):
        return True
    if share_of(sample, _NUMBER_THEN_NAME.fullmatch) < 0.85:
        return False
    names = {text.partition(" ")[2] for text in sample}  # few after a quantity, as in `12 months`
    return len(names) >= min(10, 0.6 * len(sample)) and 1.5 < mean_words([*names]) < 6


def recognises_postcode(sample: Sequence[str]) -> bool:
    return share_of(sample, POSTCODE.fullmatch) > 0.6


def has_house_number(text: str) -> bool:
    return bool(_NUMBER_THEN_NAME.fullmatch(text) or _NAME_THEN_NUMBER.fullmatch(text))


def _is_street(text: str) -> bool:
    words = words_of(text)
    if not 0 < len(words) <= 14:
        return False
    if any(len(word) > 1 and word in word_set("streets") for word in words[1:]):
        return words[0].isdigit() or len(words) <= 3 or has_house_number(text)
    typed = (w in word_set("street-types") or w.endswith(_STREET_ENDINGS) for w in words)
    return any(typed) and has_house_number(text)
