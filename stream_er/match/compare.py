"""Two records to their similarity vector: the features of each attribute that both have."""

from stream_er.kinds.layout import (
    ADDRESS,
    CODES,
    NOISE,
    OTHER_TEXT,
    SHORT,
    Comparison,
    Corpus,
    traits_of,
)
from stream_er.kinds.mention.comparing import compare_mention
from stream_er.kinds.table import compare_as
from stream_er.kinds.text import add_unmatched, compare_codes, compare_unmatched
from stream_er.kinds.word_credit import credit_words
from stream_er.runtime.kernels import inlined, wide

_AFTER_ALL = 1 << 8
_BEYOND_UNIQUE_NATS = 5.0  # past this, more in common is a sign of a copy, and no more of a match


@inlined
def compare(corpus: Corpus, one: int, other: int, work: Comparison, unique_nats: float) -> int:
    """Compare two records, and return the number of attributes listed in `work`.

    `unique_nats` is the information that singles out one entity.
    """
    a, b, tokens, features = (
        corpus.records[one],
        corpus.records[other],
        corpus.tokens,
        work.features,
    )
    if a.mention or b.mention:
        return compare_mention(corpus, a, b, features, work.attributes, unique_nats)
    textual = a.textual or b.textual
    work.ceiling[0] = unique_nats + _BEYOND_UNIQUE_NATS
    if textual:
        credit_words(corpus, a, b, work)
        work.codes[0] = -1.0
        for side in range(2):
            work.unmatched[side, 0] = work.unmatched[side, 1] = 0.0
    i, a_end, j, b_end, count = a.tokens, a.tokens + a.count, b.tokens, b.tokens + b.count, 0
    while i < a_end or j < b_end:
        ours = wide(tokens[i].attribute) if i < a_end else _AFTER_ALL
        attribute = min(ours, wide(tokens[j].attribute) if j < b_end else _AFTER_ALL)
        a_start, b_start = i, j
        while i < a_end and tokens[i].attribute == attribute:
            i += 1
        while j < b_end and tokens[j].attribute == attribute:
            j += 1
        if traits_of(corpus, attribute) & NOISE:
            continue
        if i > a_start and j > b_start:
            comparator = wide(corpus.attributes[attribute].comparator)
            attribute = compare_as(comparator, (corpus, a, b, (a_start, i, b_start, j), work))
            work.attributes[count] = attribute
            count += attribute >= 0
        elif textual and (traits_of(corpus, attribute) & SHORT or attribute == ADDRESS):
            side = wide(j > b_start)
            add_unmatched(
                corpus, b if side else a, b_start if side else a_start, j if side else i, work, side
            )
    work.attributes[count] = CODES
    count += textual and not traits_of(corpus, CODES) & NOISE and compare_codes(work)
    work.attributes[count] = OTHER_TEXT
    return count + (textual and compare_unmatched(work))
