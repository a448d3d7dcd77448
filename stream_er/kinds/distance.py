"""How alike two words are."""

import numpy as np

from stream_er.runtime.kernels import Array, Row, bit_count, inlined, inner, wide

FAR = 3  # any edit distance above 2
_SOUNDS = np.zeros(256, np.int64)
for _sound, _letters in enumerate(
    ["b", "ckq", "d", "fvw", "g", "l", "m", "n", "p", "r", "sxz", "t"], 1
):
    _SOUNDS[[*_letters.encode()]] = _sound


@inlined
def _within_one(text: Array, a: int, a_end: int, b: int, b_end: int) -> bool:
    while a < a_end and b < b_end and text[a] == text[b]:
        a, b = a + 1, b + 1
    while a < a_end and b < b_end and text[a_end - 1] == text[b_end - 1]:
        a_end, b_end = a_end - 1, b_end - 1
    if a_end - a == 2 and b_end - b == 2:
        return text[a] == text[b + 1] and text[a + 1] == text[b]
    return a_end - a <= 1 and b_end - b <= 1


@inner
def edit_distance(text: Array, a: int, a_end: int, b: int, b_end: int) -> int:
    """The optimal string alignment distance of two spans, or FAR."""
    if abs((a_end - a) - (b_end - b)) > 2:
        return FAR
    while a < a_end and b < b_end and text[a] == text[b]:
        a, b = a + 1, b + 1
    if a == a_end or b == b_end:
        return a_end - a + b_end - b
    swapped = a + 1 < a_end and b + 1 < b_end and text[a] == text[b + 1] and text[a + 1] == text[b]
    # No edit at the first difference, then each edit that could explain it.
    for edit in range(5 if swapped else 4):
        skip_a, skip_b = (2, 2) if edit == 4 else (edit & 1, edit >> 1)
        if _within_one(text, a + skip_a, a_end, b + skip_b, b_end):
            return 2 if edit else 1
    return FAR


@inlined
def few_differ(letters: int, others: int, edits: int) -> bool:
    """Whether two sets of letters could belong to words that are so many edits apart."""
    return bit_count(letters ^ others) <= 2 * edits


@inlined
def token_distance(text: Array, x: Row, x_text: int, y: Row, y_text: int, most: int) -> int:
    """Exact up to `most`, which is 1 or 2."""
    close = abs(wide(x.length) - wide(y.length)) <= most
    if not close & few_differ(wide(x.letters), wide(y.letters), most):
        return FAR
    a, b = x_text + x.start, y_text + y.start
    return edit_distance(text, a, a + x.length, b, b + y.length)


@inner
def same_bytes(text: Array, a: int, b: int, length: int) -> bool:
    i = 0
    while i < length and text[a + i] == text[b + i]:
        i += 1
    return i == length


@inner
def is_prefix(text: Array, x: Row, x_text: int, y: Row, y_text: int) -> bool:
    """Whether the shorter token begins the longer."""
    return same_bytes(text, x_text + x.start, y_text + y.start, wide(min(x.length, y.length)))


@inlined
def word_likeness(text: Array, x: Row, x_text: int, y: Row, y_text: int) -> float:
    """From 1 for equal words down to 0, through slips and abbreviations."""
    if x.hash == y.hash:
        return 1.0
    shorter = min(x.length, y.length)
    if shorter >= 3:
        distance = token_distance(text, x, x_text, y, y_text, 1 + (shorter >= 6))
        # The longer a word, the less often another is so near it by chance.
        if distance == 1:
            return 1 - 0.75 / wide(shorter) if shorter >= 5 else 0.6
        # Two slips seldom take in the first letter. Northwest is no Southwest.
        if distance == 2 and shorter >= 6 and text[x_text + x.start] == text[y_text + y.start]:
            return 1 - 2 / wide(shorter)
    if is_prefix(text, x, x_text, y, y_text):
        return 0.7 if shorter >= 3 else 0.4
    return 0.0


@inlined
def may_be_alike(x: Row, y: Row) -> bool:
    """A quick test, with no branch, that all words with any likeness pass and few others."""
    ours, theirs, edits = wide(x.letters), wide(y.letters), 1 + (min(x.length, y.length) >= 6)
    close = (abs(wide(x.length) - wide(y.length)) <= edits) & few_differ(ours, theirs, edits)
    return close | (ours & ~theirs == 0) | (theirs & ~ours == 0)


@inner
def consonants(text: Array, token: Row, record_text: int) -> int:
    """How a word sounds without its vowels, at five bits a sound. Spellings of a name that came
    from another script mostly agree in this."""
    sounds = 0
    for at in range(record_text + token.start, record_text + token.start + min(token.length, 12)):
        if text[at] == ord("x"):
            sounds = sounds << 5 | _SOUNDS[ord("k")]
        sound = _SOUNDS[text[at]]
        if sound and sound != sounds & 31:
            sounds = sounds << 5 | sound
    return sounds
