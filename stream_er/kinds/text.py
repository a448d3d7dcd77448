"""Free text: titles, names of organisations and products, descriptions."""

import math
from typing import NamedTuple

import numpy as np

from stream_er.kinds.layout import (
    ADDRESS,
    CODES,
    DIGITS,
    EQUAL,
    JOINED,
    KNOWN,
    LEVEL,
    MINOR,
    NATS,
    NUMERIC,
    OTHER_TEXT,
    REPEAT,
    SHARED,
    SHORT,
    TRIGRAMS,
    Comparison,
    Corpus,
    Span,
    Spans,
    traits_of,
)
from stream_er.kinds.lexicon import MINOR_WORD, NATIONAL_FORM, NUMERAL, hash_bytes, look_up
from stream_er.kinds.mention.reading import name_word
from stream_er.kinds.tokens import CHARACTERS, last_token, next_token, next_word
from stream_er.runtime.kernels import Array, Row, inlined, inner, mix, wide

_SYMBOLS = np.array([0] * 48 + [*range(1, 11)] + [0] * 39 + [*range(11, 37)] + [0] * 133, np.int64)
_MOST_WORDS = 120  # of one cell
_TRIGRAMS, _WORDS, _CONTAINED = 0.25, 0.45, 0.3  # their shares in the likeness of two texts
_OTHER_LETTERS = 0.25  # at most this is lost where words are found as initials or in other fields
_HALVED_AT = 6  # a text says first what the thing is, so a word this far in counts half
_OTHER_WORD = 0.3  # is lost where each has a word of its own, rarer than any that they share
_OTHER_MODEL = 0.5  # and where that is a code of letters and digits, and they share none as rare
_OTHER_LAW = 0.45  # and where their legal forms are of two countries, as a firm's subsidiaries are
_OTHER_CODE = 0.15  # of the likeness is lost where each text has a number that the other lacks
_ONLY_DIFFERENCE = 0.55  # and this too where nothing else differs, as in Fund II and Fund III
# A shared code names the thing, however the rest is worded. Each nat of it forgives so much of the
# unlikeness. A series has a code too, so it counts only beyond a share of what each text alone has.
_SAME_CODE, _MOST_FORGIVEN, _OWN_WORDS = 0.14, 0.75, 0.65
_BEYOND_RAREST_NATS = 3.0
_MODEL_NUMBER_NATS = 3.0  # a commoner code is a size or a unit
_PHRASE = 0.5  # how far a phrase is rarer than its words make it look


@inner
def _law_of(corpus: Corpus, word: int) -> int:
    return look_up(corpus.lexicon, word, NATIONAL_FORM)


@inner
def _end_with_a_form(corpus: Corpus, data: Array, rest: Span, letters: int) -> bool:
    """Whether the last letters that were read spell a legal form, and no further letter follows."""
    position, end, at = rest
    goes_on = position + 1 < end and data[position] == ord(".") and CHARACTERS[data[position + 1]]
    return not goes_on and _law_of(corpus, hash_bytes(corpus.text, at - letters, at)) > 0


@inner
def read(corpus: Corpus, record: Row, step: Row, data: Array, span: Span) -> int:
    letters = 0  # that stand alone in a row, as in S.p.A.
    for _ in range(_MOST_WORDS):
        at, span = span[2], next_word(corpus, record, wide(step.attribute), data, span)
        if span[2] == at:
            break
        token = last_token(corpus, record)
        letters = (letters * (token.flags & JOINED > 0) + 1) * (span[2] == at + 1)
        if letters > 1 and _end_with_a_form(corpus, data, span, letters):
            record.count -= letters - 1
            token = next_token(corpus, record, span[2] - letters, span[2], wide(step.attribute))
            letters = 0
        word = wide(token.hash)
        numeral = look_up(corpus.lexicon, word, NUMERAL) if token.length <= 6 else 0
        token.hash = mix(numeral, NUMERAL) if numeral else name_word(corpus.lexicon, word)
        token.flags |= (
            DIGITS if numeral else MINOR if look_up(corpus.lexicon, word, MINOR_WORD) else 0
        )
        token.flags |= KNOWN if token.flags & MINOR and _law_of(corpus, word) else 0
        record.count += 1
    return span[2]


@inner
def next_trigram(symbols: int, byte: int) -> tuple[int, int]:
    """The last three symbols, a byte each, and the number of their trigram."""
    symbols = (symbols << 8 | _SYMBOLS[byte]) & 0xFFFFFF
    return symbols, (symbols >> 16) * 37 * 37 + (symbols >> 8 & 255) * 37 + (symbols & 255)


@inlined
def _trigram_cosine(corpus: Corpus, a: Row, b: Row, spans: Spans, work: Comparison) -> float:
    marks, weights = work.trigram_marks, corpus.trigram_weights
    if work.clock[1] > 250:  # a mark is one byte, so that the table stays in the cache
        work.clock[1] = 0
        for trigram in range(TRIGRAMS):
            marks[trigram] = 0
    work.clock[1] += 2
    dot = a_norm = b_norm = 0.0
    for side in range(2):
        text, now, symbols = b.text if side else a.text, work.clock[1] - 1 + side, 0
        a_norm, b_norm = b_norm, 0.0
        for i in range(spans[2] if side else spans[0], spans[3] if side else spans[1]):
            token = corpus.tokens[i]
            if token.flags & MINOR:
                continue
            for at in range(text + token.start, text + token.start + token.length):
                symbols, trigram = next_trigram(symbols, corpus.text[at])
                mark, square = marks[trigram], weights[trigram] ** 2
                b_norm += square * (mark != now)
                dot += square * (side & (mark == now - 1))
                marks[trigram] = now
    return dot / math.sqrt(a_norm * b_norm) if a_norm and b_norm else -1.0


class Found(NamedTuple):
    """What the other record has of one text. Words that repeat an earlier field are left out."""

    total: float  # nats
    found: float
    squares: float  # the share found of the squares of the words' information
    code: float  # the nats of the rarest code found
    plain: float  # the share found of the words that are no code
    missed_code: float  # how surely a code was not found
    rarest: float  # the nats of the rarest word found
    rarest_missed: float
    rarest_missed_code: float
    laws: int  # a bit for the country of each legal form


@inner
def _found(corpus: Corpus, record: Row, start: int, end: int, credit: Array, side: int) -> Found:
    total = found = squares = found_squares = code = missed_code = plain = plain_found = 0.0
    rarest = rarest_missed = rarest_missed_code = 0.0
    laws = 0
    for i in range(start, end):
        token = corpus.tokens[i]
        if token.flags & REPEAT:
            continue
        if token.flags & KNOWN and token.attribute != ADDRESS:
            laws |= 1 << _law_of(corpus, wide(token.hash))
        weight, share = token.weight / NATS, credit[side, i - record.tokens]
        total, found = total + weight, found + weight * share
        square = weight**2 / (1 + (i - start) / _HALVED_AT)
        squares, found_squares = squares + square, found_squares + square * share
        rarest = max(rarest, weight * share)
        rarest_missed = max(rarest_missed, weight * (1 - share) ** 2)
        if token.flags & DIGITS:
            code = max(code, weight * (share > 0.8) * (token.length >= 3))
            missed_code = max(missed_code, 1.0 - share)
            is_model = token.length >= 3 and not token.flags & NUMERIC
            rarest_missed_code = max(rarest_missed_code, weight * (1.0 - share) * is_model)
        else:
            plain, plain_found = plain + weight, plain_found + weight * share
    return Found(
        total,
        found,
        found_squares / max(squares, 1e-6),
        code,
        plain_found / max(plain, 1e-6),
        missed_code,
        rarest,
        rarest_missed,
        rarest_missed_code,
        laws,
    )


@inner
def compare(corpus: Corpus, a: Row, b: Row, spans: Spans, work: Comparison) -> int:
    """The level is the likeness of their trigrams and words, and of one within the other."""
    there = _found(corpus, a, spans[0], spans[1], work.credit, 0)
    back = _found(corpus, b, spans[2], spans[3], work.credit, 1)
    if there.total == 0 or back.total == 0:
        return -1
    attribute, words = (
        wide(corpus.tokens[spans[0]].attribute),
        math.sqrt(there.squares * back.squares),
    )
    is_short = traits_of(corpus, attribute) & SHORT
    trigrams = _trigram_cosine(corpus, a, b, spans, work) if is_short else -1.0
    contained = max(there.found / there.total, back.found / back.total)
    likeness = (
        _TRIGRAMS * (words if trigrams < 0 else max(trigrams, words - _OTHER_LETTERS))
        + _WORDS * words
        + _CONTAINED * contained
    )
    own_nats = min(there.rarest_missed, back.rarest_missed) - max(there.rarest, back.rarest)
    likeness *= 1 - _OTHER_WORD * min(max((own_nats + 2) / 3, 0.0), 1.0)
    same_code = min(there.code, back.code)
    own_code = min(there.rarest_missed_code, back.rarest_missed_code)
    if is_short and work.codes[0] < 0:
        work.codes[0], work.codes[1] = same_code, own_code
    own_nats = own_code - max(same_code - 1, 2)
    likeness *= 1 - _OTHER_MODEL * min(max(own_nats / 2, 0.0), 1.0)
    only_there = (
        _ONLY_DIFFERENCE * (there.plain * back.plain) ** 2 * (same_code < work.ceiling[0] / 2.5)
    )
    likeness = min(likeness, 1.0) * (
        1 - (_OTHER_CODE + only_there) * min(there.missed_code, back.missed_code)
    )
    code = same_code - _OWN_WORDS * min(there.rarest_missed, back.rarest_missed)
    likeness += (1 - likeness) * min(_SAME_CODE * max(code, 0.0), _MOST_FORGIVEN)
    if there.laws and back.laws and not there.laws & back.laws:
        likeness *= 1 - _OTHER_LAW
    # Words come in phrases, so the information that two unlike texts share does not add up.
    shared = min(there.found, back.found, work.ceiling[0])
    shared = likeness**2 * (shared + _PHRASE * likeness * (work.ceiling[0] - shared))
    if (
        max(spans[1] - spans[0], spans[3] - spans[2]) == 1
    ):  # a slip in a word is about as rare as it
        shared = likeness * min(there.total, back.total, work.ceiling[0])
    if not is_short:  # a long text with no rare word is one that many entities repeat
        shared = min(shared, likeness**2 * (max(there.rarest, back.rarest) + _BEYOND_RAREST_NATS))
    work.features[attribute, LEVEL], work.features[attribute, SHARED] = EQUAL * likeness, shared
    return attribute


@inner
def add_unmatched(
    corpus: Corpus, record: Row, start: int, end: int, work: Comparison, side: int
) -> None:
    """Note the words of a field that the other record lacks."""
    words = _found(corpus, record, start, end, work.credit, side)
    work.unmatched[side, 0] += words.total
    work.unmatched[side, 1] += words.found


@inner
def compare_unmatched(work: Comparison) -> bool:
    """Compare what was noted, as OTHER_TEXT. One side's words alone can only speak for a pair."""
    ours, theirs = work.unmatched[0], work.unmatched[1]
    found = max(ours[1], theirs[1])
    likeness = min(max(ours[1] / max(ours[0], 1e-6), theirs[1] / max(theirs[0], 1e-6)), 1.0)
    work.features[OTHER_TEXT, LEVEL] = EQUAL * likeness
    work.features[OTHER_TEXT, SHARED] = min(found, work.ceiling[0]) * likeness
    return bool(found >= 1 or min(ours[0], theirs[0]) > 0)


@inner
def compare_codes(work: Comparison) -> bool:
    """Compare the first titles as CODES: they agree if the rarest code is one that they share."""
    same, own = work.codes[0], work.codes[1]
    agreement = min(max((same - own + 1) / 2, 0.0), 1.0)
    work.features[CODES, LEVEL], work.features[CODES, SHARED] = EQUAL * agreement, same * agreement
    return bool(same >= 0 and max(same, own) > _MODEL_NUMBER_NATS)
