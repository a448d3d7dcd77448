"""The index keys of a mention.

A word of the context is a key only together with the last word of the name. So the key stays
rare in a large state, and leads from `Smith` to the one Smith of whom the same was said.
"""

from stream_er.kinds.layout import ALIAS, Corpus
from stream_er.kinds.lexicon import hash_bytes
from stream_er.kinds.mention.reading import PROPER, name_end
from stream_er.runtime.kernels import Array, Row, inner, mix, wide

MOST_INITIALS = 8


@inner
def mention_keys(corpus: Corpus, record: Row, keys: Array, count: int) -> int:
    """Tie the tokens' keys to the name, and add those that lead to acronyms and to records."""
    tokens, first = corpus.tokens, record.tokens + 1
    end = name_end(tokens, record, first)
    head = wide(tokens[end - 1].hash)
    for i in range(record.keyed):
        if tokens[record.tokens + i].attribute > ALIAS:
            keys[i] = mix(head, keys[i])
    if end - first < 2 or not tokens[record.tokens].flags & PROPER:
        return count
    leader = wide(tokens[first].hash)
    keys[count] = mix(min(leader, head), max(leader, head))  # a record's given and family name
    second = wide(tokens[first + 1].hash)
    count += 1
    if mix(leader, second) != keys[count - 1]:
        keys[count] = mix(leader, second)  # the first words of a record's text
        count += 1
    if end - first > MOST_INITIALS:
        return count
    spare = len(keys) - MOST_INITIALS
    for i in range(first, end):
        keys[spare + i - first] = corpus.text[record.text + tokens[i].start]
    keys[count] = hash_bytes(keys, spare, spare + end - first)
    return count + 1
