"""How far each word is found in another record: as it is, misspelt, run together or as initials.

A word counts wherever in the other record it stands, so that text compares well even when two
sources divide it differently between their fields.
"""

from stream_er.kinds.distance import few_differ, same_bytes, word_likeness
from stream_er.kinds.layout import (
    ADDRESS,
    DIGITS,
    MINOR,
    NUMERIC,
    SEEN_SLOTS,
    SHORT,
    Comparison,
    Corpus,
    traits_of,
)
from stream_er.runtime.kernels import Array, Row, inlined, inner, wide

_ABBREVIATED = 0.7  # as for a word that is cut short


@inlined
def _credit_equal(corpus: Corpus, a: Row, b: Row, work: Comparison) -> None:
    tokens, credit, seen = corpus.tokens, work.credit, work.seen
    work.clock[0] += 1
    now = work.clock[0]
    for j in range(b.count):
        credit[1, j] = 0.0
        slot = tokens[b.tokens + j].hash & (SEEN_SLOTS - 1)
        while seen[slot, 0] == now:
            slot = (slot + 1) & (SEEN_SLOTS - 1)
        seen[slot, 0], seen[slot, 1], seen[slot, 2] = now, tokens[b.tokens + j].hash, j
    for i in range(a.count):
        credit[0, i] = 0.0
        slot = tokens[a.tokens + i].hash & (SEEN_SLOTS - 1)
        while seen[slot, 0] == now:
            if seen[slot, 1] == tokens[a.tokens + i].hash:
                credit[0, i] = credit[1, seen[slot, 2]] = 1.0
            slot = (slot + 1) & (SEEN_SLOTS - 1)


@inner
def _credit_alike(corpus: Corpus, a: Row, b: Row, side: int, work: Comparison) -> None:
    """Credit a's short text for slips, words run together or apart, and short forms."""
    tokens, text = corpus.tokens, corpus.text
    credit, unfound = work.credit, work.unfound
    count = last = text_end = 0
    for j in range(b.count):
        y = tokens[b.tokens + j]
        if traits_of(corpus, y.attribute) & SHORT or y.attribute <= ADDRESS:
            last, text_end = j + 1, max(text_end, b.text + y.start + y.length)
            unfound[0, count], unfound[1, count] = j, y.letters
            unfound[2, count], unfound[3, count] = y.length, text[b.text + y.start]
            count += credit[1 - side, j] < 1
    for i in range(a.count if count else 0):
        x = tokens[a.tokens + i]
        if credit[side, i] == 1 or not traits_of(corpus, x.attribute) & SHORT:
            continue
        if x.flags & MINOR:
            continue
        best, start, length = 0.0, a.text + x.start, wide(x.length)
        letters, initial, is_code = wide(x.letters), text[start], x.flags & DIGITS > 0
        for k in range(count):
            # Nearly all pairs of words fail these quick tests.
            same_start, inside = unfound[3, k] == initial, letters & ~unfound[1, k] == 0
            close = (abs(unfound[2, k] - length) <= 2) & few_differ(letters, unfound[1, k], 2)
            if not (same_start | inside | close | is_code):
                continue
            j = unfound[0, k]
            y = tokens[b.tokens + j]
            if not (same_start | close):
                pass
            elif not (x.flags | y.flags) & DIGITS:
                best = max(best, word_likeness(text, x, a.text, y, b.text))
            elif not x.flags & y.flags & NUMERIC and min(x.length, y.length) >= 5:
                best = max(best, 0.6 * word_likeness(text, x, a.text, y, b.text))
            word = b.text + y.start
            starts = y.length if is_code or (inside and length >= 4) else 1
            for at in range(word, min(word + starts, text_end - length + 1) if length >= 3 else 0):
                if text[at] == initial and same_bytes(text, at, start, length):
                    best = max(best, 0.9)
            if same_start & inside and not is_code and _abbreviates(text, start, length, word, y):
                best = max(best, _ABBREVIATED)
                credit[1 - side, j] = max(credit[1 - side, j], _ABBREVIATED)
            if 2 <= length <= 6 and same_start:
                for spelt in range(j, _acronym_end(corpus, start, length, b, j, last)):
                    initials = 0.8 if length == 2 else 0.9  # two letters often meet by chance
                    best = max(best, initials)
                    credit[1 - side, spelt] = max(credit[1 - side, spelt], initials)
        credit[side, i] = max(credit[side, i], best)


@inner
def _abbreviates(text: Array, start: int, length: int, word: int, whole: Row) -> bool:
    """Whether the span is a much longer word with letters left out, as Mfg and Spk are."""
    spelt = 0
    for at in range(word, word + whole.length if 3 <= length < whole.length - 1 else 0):
        spelt += spelt < length and text[at] == text[start + spelt]
    return spelt == length


@inner
def _acronym_end(corpus: Corpus, start: int, length: int, b: Row, first: int, last: int) -> int:
    """The end of the words from `first` whose initials spell the span, or 0."""
    spelt = 0
    for j in range(first, last):
        y = corpus.tokens[b.tokens + j]
        if corpus.text[b.text + y.start] == corpus.text[start + spelt] and not y.flags & DIGITS:
            spelt += 1
            if spelt == length:
                return j + 1
        elif not y.flags & MINOR:
            break
    return 0


@inlined
def credit_words(corpus: Corpus, a: Row, b: Row, work: Comparison) -> None:
    _credit_equal(corpus, a, b, work)
    for side in range(2):
        _credit_alike(corpus, b if side else a, a if side else b, side, work)
