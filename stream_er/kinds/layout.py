"""The arrays that hold encoded records, and the numbers that kernels use to read them.

An attribute is a field of the shared schema. The first ones are fixed, because all the fields
of such a kind are pooled: a full name meets a first and a last name in GIVEN and FAMILY.
"""

from typing import NamedTuple

import numpy as np

from stream_er.runtime.kernels import Array, inlined, wide

GIVEN, FAMILY, MIDDLE, SUFFIX, ADDRESS, PHONE, EMAIL, PLACE, OTHER_TEXT, CODES = range(10)
MENTION, ALIAS, DOCUMENT, OTHERS, CONTEXT = MENTION_ATTRIBUTES = range(10, 15)
FIXED_ATTRIBUTES = (
    "given name",
    "family name",
    "middle name",
    "name suffix",
    "address",
    "phone",
    "email",
    "place",
    "other text",  # holds no tokens: it compares the fields that only one record of a pair has
    "model numbers",  # nor does this: it compares the rare codes in two records' titles
    "mention name",
    "mention alias",
    "mention document",
    "other mentions",
    "mention context",
)
MAX_ATTRIBUTES = 128
COMMON_NOUN = "the "  # begins the fullest form of a mention that is not a name

# An attribute's traits.
WORDS = 1  # its tokens count as found wherever in another record they stand
SHORT = 2  # and are looked for under slips and abbreviations too
PROSE = 4  # free text
KEY = 8  # one value belongs to one entity, or to a few
ANCHOR = 16  # its first token is paired with those of other attributes in the index
FEW_VALUED = 32
DATED = 64
NOISE = 128  # it has been found to say nothing, so it is neither looked up nor compared
ATTRIBUTE = np.dtype([("comparator", "u1"), ("traits", "u1")])

# The comparison levels. Each comparator says what the middle four mean for its values.
DIFFERENT, LOOSE, ALIKE, CLOSE, PARTIAL, EQUAL = range(6)
LEVELS = 6

# What a comparator gives: the information that two values share, in nats, and their level. Text
# may lie between two levels. Mentions have three further features.
SHARED, LEVEL = range(2)
FEATURES = 5

# Token flags.
REPEAT = 1  # an earlier attribute of the record has the same token, so it is no new evidence
DIGITS = 2  # holds a digit
NUMERIC = 4  # holds nothing but digits
FILLER = 8  # too many entities share it for it to be a real value
ATTESTED = 16  # several entities have it, so it is hardly a slip for another such token
MINOR = 32  # a stop word or legal form; in an address, a part of the locality; a longitude
JOINED = 64  # only punctuation parts it from the token before
KNOWN = 128  # a known given name; in an address, the postcode; in text, one country's legal form

NATS = 8  # a token's weight is its information in eighths of a nat
MAX_TOKENS = 250
MAX_TOKEN_BYTES = 60
MAX_TEXT_BYTES = 4000
MAX_ADDRESS_WORDS = 60  # a bit each
SEEN_SLOTS = 1024

TOKEN = np.dtype(
    [
        ("hash", "u4"),
        ("start", "u2"),  # from the start of the record's text
        ("letters", "u2"),  # a bit set of its characters: a quick bound on the edit distance
        ("length", "u1"),
        ("attribute", "u1"),
        ("flags", "u1"),
        ("weight", "u1"),
    ]
)
RECORD = np.dtype(
    [
        ("tokens", "i8"),  # its first token; they are sorted by attribute
        ("text", "i8"),
        ("time", "f8"),
        ("postings", "i4"),  # its first posting in the index
        ("digest", "u4"),  # of all its tokens
        ("name", "u4"),  # the digest of its name, or of what stands first
        ("realm", "u4"),  # records of different realms never meet; 0 where there is only one
        ("source", "u2"),
        ("count", "u1"),
        ("textual", "u1"),  # whether any token is free text
        ("generous", "u1"),  # whether it has the further keys that a small state can afford
        ("mention", "u1"),  # whether it is a mention, whose tokens `encode_mentions` lays out
        ("exclusive", "u1"),  # whether its source is duplicate-free
        ("keyed", "u1"),  # how many of its tokens, from the first, give a key each
    ],
    align=True,
)

TRIGRAMS = 37**3


class Corpus(NamedTuple):
    """What a comparison reads."""

    records: Array
    tokens: Array
    text: Array  # normalised tokens, end to end
    attributes: Array
    lexicon: Array
    trigram_weights: Array


class Comparison(NamedTuple):
    """One thread's space for comparing two records. Only the listed attributes are valid."""

    features: Array
    attributes: Array
    evidence: Array  # of each attribute, once the pair is scored
    credit: Array  # for each token of the two records, how far the other record has it
    unmatched: Array  # record, (the information in its fields that the other lacks, of it found)
    codes: Array  # in nats: the rarest that two titles share, and the like of each one's own
    ceiling: Array  # one number: the most information that two texts or addresses can share
    address: Array  # the same for the words of two addresses, and then the information in them
    seen: Array  # a small hash set of one record's tokens
    unfound: Array  # of the words not found as they are: place, letters, length, first byte
    trigram_marks: Array
    clock: Array  # marks older than this are stale, which saves clearing them


def new_comparison() -> Comparison:
    return Comparison(
        np.zeros((MAX_ATTRIBUTES, FEATURES), np.float32),
        np.zeros(MAX_ATTRIBUTES, np.int64),
        np.zeros(MAX_ATTRIBUTES),
        np.zeros((2, MAX_TOKENS), np.float32),
        np.zeros((2, 2)),
        np.zeros(2),
        np.zeros(1),
        np.zeros((2, 2 * MAX_ADDRESS_WORDS), np.float32),
        np.zeros((SEEN_SLOTS, 3), np.int64),
        np.zeros((4, MAX_TOKENS + 1), np.int64),
        np.zeros(TRIGRAMS, np.uint8),
        np.zeros(2, np.int64),
    )


Span = tuple[int, int, int]  # a value's first and last byte in a row, and where its text goes
Spans = tuple[int, int, int, int]  # the range of one attribute's tokens in each of two records


@inlined
def traits_of(corpus: Corpus, attribute: int) -> int:
    return wide(corpus.attributes[attribute].traits)
