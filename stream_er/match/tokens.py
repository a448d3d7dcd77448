"""A word of normalised text as a token."""

from stream_er.match.layout import DIGITS, NUMERIC, Corpus
from stream_er.match.lexicon import hash_bytes
from stream_er.runtime.kernels import Row, inner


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
