"""Whether two names could be one entity's: short forms, initials, nicknames, acronyms, slips."""

from typing import NamedTuple

from stream_er.kinds.distance import is_prefix, token_distance
from stream_er.kinds.layout import (
    ALIAS,
    DIGITS,
    FAMILY,
    KNOWN,
    MENTION,
    MIDDLE,
    MINOR,
    NATS,
    PROSE,
    SHORT,
    SUFFIX,
    Corpus,
    traits_of,
)
from stream_er.kinds.lexicon import are_nicknames
from stream_er.kinds.mention.reading import ACRONYM, PERSONAL, PROPER, name_end
from stream_er.runtime.kernels import Array, Row, inner, wide

# In place of a cost: the names share a word but contradict each other, or they share nothing.
CONTRARY, UNRELATED = 100.0, 200.0

# In nats. A short form fits more people than a full name does, even where just one is known.
SURNAME_DOUBT, INITIAL_DOUBT = 3.0, 2.0
PRONOUN_DOUBT = 30.0  # it could be anyone, whatever the context
# The costs of a difference. `_PART` is `Bank` for `Bank of Ghana`; `_OTHER_WORDS` qualify a noun.
_INITIAL, _SHORTER, _OTHER_WORDS, _OTHER_ORDER = 0.25, 0.25, 1.0, 1.0
_ALIAS, _NICKNAME, _ACRONYM, _SLIP, _PART = 1.0, 1.5, 3.0, 5.0, 7.0
_MOST_WORDS = 30


class Name(NamedTuple):
    first: int  # of its words' tokens
    end: int
    head: int  # the token of the family name, or of the last word
    text: int
    flags: int
    generation: int
    doubt: float


@inner
def name_at(tokens: Array, mention: Row, whole: int) -> Name:
    end, name = name_end(tokens, mention, whole), tokens[whole]
    flags, generation = wide(name.flags), wide(name.letters)
    return Name(whole + 1, end, end - 1, mention.text, flags, generation, name.weight / NATS)


@inner
def record_name(corpus: Corpus, record: Row) -> Name:
    """A record's personal name if it has one, else its first short text."""
    tokens, first, last = corpus.tokens, record.tokens, record.tokens + record.count
    end = head = first
    while end < last and tokens[end].attribute <= MIDDLE:
        head = end if tokens[end].attribute <= FAMILY else head
        end += 1
    if end > first:
        suffixed = end < last and tokens[end].attribute == SUFFIX
        generation = wide(tokens[end].hash) & 0xFFFF if suffixed else 0
        return Name(first, end, head, record.text, PROPER | PERSONAL, generation, 0.0)
    while first < last and ~traits_of(corpus, tokens[first].attribute) & (SHORT | PROSE):
        first += 1
    end = min(name_end(tokens, record, first), first + _MOST_WORDS)
    flags = PROPER | (ACRONYM if end - first == 1 else 0)
    return Name(first, end, end - 1, record.text, flags, 0, 0.0)


@inner
def _word_cost(corpus: Corpus, x: Row, x_text: int, y: Row, y_text: int) -> float:
    if x.hash == y.hash:
        return 0.0
    if (x.flags | y.flags) & DIGITS:
        return CONTRARY
    shorter = min(x.length, y.length)
    if shorter == 1:
        return _INITIAL if is_prefix(corpus.text, x, x_text, y, y_text) else CONTRARY
    if x.flags & y.flags & KNOWN:
        known = are_nicknames(corpus.lexicon, wide(x.hash), wide(y.hash))
        return _NICKNAME if known else CONTRARY
    if shorter >= 5 and token_distance(corpus.text, x, x_text, y, y_text, 1) == 1:
        return _SLIP
    return CONTRARY


@inner
def _spells(corpus: Corpus, short: Name, full: Name) -> bool:
    """Whether `short` is the initials of `full`."""
    tokens, acronym, spelt = corpus.tokens, corpus.tokens[short.first], 0
    if not (short.flags & ACRONYM and full.flags & PROPER):
        return False
    for i in range(full.first, full.end):
        if not tokens[i].flags & MINOR:
            letter = corpus.text[short.text + acronym.start + spelt]
            if spelt == acronym.length or corpus.text[full.text + tokens[i].start] != letter:
                return False
            spelt += 1
    return spelt == acronym.length and spelt > 1


@inner
def name_tag(whole: Row) -> int:
    """A short hash of a whole name; never 0."""
    return whole.hash % 0xFFFF + 1


@inner
def _is_alias(tokens: Array, alias: Name, name: Name) -> bool:
    mentions = tokens[alias.first].attribute in (MENTION, ALIAS)
    mentions &= tokens[name.first].attribute in (MENTION, ALIAS)
    return mentions and tokens[alias.first - 1].start == name_tag(tokens[name.first - 1])


@inner
def _words(tokens: Array, name: Name) -> int:
    count = 0
    for i in range(name.first, name.end):
        count += not tokens[i].flags & MINOR
    return count


@inner
def name_cost(corpus: Corpus, one: Name, other: Name) -> float:
    """In nats, what the difference between two ways to write a name takes from their match."""
    tokens, sizes = corpus.tokens, (_words(corpus.tokens, one), _words(corpus.tokens, other))
    short, full = (one, other) if sizes[0] <= sizes[1] else (other, one)
    if min(sizes) == 0 or max(one.doubt, other.doubt) >= PRONOUN_DOUBT:
        return UNRELATED
    if _is_alias(tokens, one, other) or _is_alias(tokens, other, one):
        return _ALIAS
    if _spells(corpus, short, full):
        return _ACRONYM if max(sizes) > 2 else 2 * _ACRONYM
    if not (one.flags | other.flags) & PROPER and max(sizes) > 1:
        if tokens[one.head].hash != tokens[other.head].hash:
            return UNRELATED
        return _OTHER_WORDS * (tokens[one.first - 1].hash != tokens[other.first - 1].hash)
    cost, taken, missed, spelt_out = 0.0, 0, 0, False
    for i in range(short.first, short.end):
        if tokens[i].flags & MINOR:
            continue
        least, best = CONTRARY, -1
        for j in range(full.first, full.end):
            if not taken >> (j - full.first) & 1:
                found = _word_cost(corpus, tokens[i], short.text, tokens[j], full.text)
                least, best = (found, j) if found < least else (least, best)
        if best < 0:
            missed += 1
            continue
        cost, taken = cost + least, taken | 1 << (best - full.first)
        both_spelt = min(tokens[i].length, tokens[best].length) > 1
        spelt_out |= both_spelt or (max(sizes) == 1 and least == 0)
        # `Henry James` may not be `James Henry`, and `Ann` is not enough for `Ann Lee`.
        if full.flags & PERSONAL and (i == short.head) != (best == full.head):
            cost += (_OTHER_ORDER if sizes[0] == sizes[1] else _PART) if both_spelt else CONTRARY
    if not spelt_out:
        return UNRELATED
    if missed or (one.generation != other.generation and min(one.generation, other.generation)):
        return CONTRARY
    if sizes[0] != sizes[1]:
        cost += _SHORTER if full.flags & PERSONAL else _PART
    return min(cost, CONTRARY)


@inner
def name_doubt(corpus: Corpus, one: Name, other: Name) -> float:
    """In nats, how much less two mentions' names say than they would if no one else had them."""
    tokens = corpus.tokens
    for swapped in range(2):
        short, full = (other, one) if swapped else (one, other)
        if full.flags & PERSONAL:
            if short.end - short.first == 1 and not short.flags & ACRONYM:
                return max(SURNAME_DOUBT, full.doubt) + tokens[full.head].weight / NATS
            if tokens[short.first].length == 1 < tokens[full.first].length:
                return max(INITIAL_DOUBT, full.doubt) + tokens[full.first].weight / NATS
    return max(one.doubt, other.doubt)


@inner
def record_doubt(corpus: Corpus, mention: Name, record: Name, unique_nats: float) -> float:
    """The same against a record, whose words are weighed by how many entities have them."""
    tokens, nats = corpus.tokens, 0.0
    short = mention.end - mention.first == 1 or tokens[mention.first].length == 1
    if record.flags & PERSONAL and short:
        shared = max(unique_nats - tokens[record.head].weight / NATS, 0.0)
        return max(mention.doubt, SURNAME_DOUBT + 1 + shared)
    for i in range(record.first, record.end):
        nats += tokens[i].weight / NATS
    return max(mention.doubt, unique_nats + 1 - nats)
