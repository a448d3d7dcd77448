"""The arrays that hold encoded records, and the numbers that kernels use to read them.

An attribute is a field of the shared schema. The first ones are fixed, because all the fields
of such a kind are pooled: a full name meets a first and a last name in GIVEN and FAMILY.
"""

from typing import NamedTuple

import numpy as np

from stream_er.runtime.kernels import Array

GIVEN, FAMILY, MIDDLE, SUFFIX, ADDRESS, PHONE, EMAIL, PLACE, SHORT_TEXT, ALL_TEXT = range(10)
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
    "short text",  # this and the next hold no tokens: they compare whole records
    "all text",
    "mention name",
    "mention alias",
    "mention document",
    "other mentions",
    "mention context",
)
MAX_ATTRIBUTES = 128
COMMON_NOUN = "the "  # begins the fullest form of a mention that is not a name

# How an attribute is compared. The textual ones come last.
AS_NAME, AS_ADDRESS, AS_PHONE, AS_CODE, AS_DATE, AS_CATEGORY, AS_PLACE, AS_WHOLE = range(8)
AS_NUMBER, AS_IDENTIFIER, AS_SET, AS_TEXT, AS_LONG_TEXT = range(8, 13)

# Each attribute gives the similarity vector these four features.
SHARED, NEAR, DIFFERENT, CLASH = range(4)
FEATURES = 4

# Token flags.
REPEAT = 1  # an earlier attribute of the record has the same token, so it is no new evidence
DIGITS = 2  # holds a digit
NUMERIC = 4  # holds nothing but digits
FILLER = 8  # too many entities share it for it to be a real value
ATTESTED = 16  # several entities have it, so it is hardly a slip for another such token
MINOR = 32  # a stop word or legal form; in an address, a part of the locality; a longitude
JOINED = 64  # only punctuation parts it from the token before
KNOWN = 128  # a known given name; in an address, the postcode

NATS = 8  # a token's weight is its information in eighths of a nat
MAX_TOKENS = 250
MAX_TOKEN_BYTES = 60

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
    comparators: Array  # for each attribute
    lexicon: Array
    trigram_weights: Array
