"""All that is believed before any record is seen. A few rows are enough to overrule it.

The formulas that use these are in the files that each heading names.
"""

from typing import NamedTuple

# What an attribute may be to an entity.
NAMES = 1  # it may be the entity's name
LASTS = 2  # it may be something that an entity never has a second of
FIRM = 4  # it is such a thing, whatever the rows show


class Levels(NamedTuple):
    """For the comparison levels from LOOSE to EQUAL."""

    m: tuple[float, ...]  # the share of the carried-over values that are at each
    u: tuple[float, ...]  # the chance of each, over exp(-shared information)


class Prior(NamedTuple):
    miss: float  # the share of matches in which the two values are unrelated
    levels: Levels
    personal: float  # the share of its evidence that still counts between members of one group
    role: int = 0


# A slip is about one value in ten. An initial or a bare year is rare, among strangers too.
_NAME = Levels((0.012, 0.03, 0.08, 0.05, 0.83), (1.0, 0.04, 0.7, 0.4, 1.0))
_CODE = Levels((0.001, 0.01, 0.05, 0.04, 0.9), (1.0, 0.5, 0.5, 0.5, 1.0))
_DATE = Levels((0.015, 0.015, 0.06, 0.03, 0.88), (1.0, 1.0, 0.8, 0.03, 1.0))
_NUMBER = Levels((0.03, 0.03, 0.03, 0.03, 0.88), (0.2, 0.05, 0.05, 0.01, 1.0))
_ADDRESS = Levels((0.03, 0.015, 0.005, 0.2, 0.75), (1.0, 1.0, 1.0, 0.5, 1.0))
# Each step away from equal text is about half as likely as the last.
_TEXT = Levels((0.03, 0.08, 0.15, 0.24, 0.5), (1.0,) * 5)
_SET = Levels((0.001, 0.001, 0.3, 0.3, 0.4), (1.0,) * 5)

PRIORS = {
    "given name": Prior(0.005, _NAME, 1.0, FIRM),
    "family name": Prior(0.02, _NAME, 0.0),  # changes with marriage, and relatives share it
    "middle name": Prior(0.1, _NAME, 1.0),
    "name suffix": Prior(0.0001, _CODE, 1.0, FIRM),  # Jr and Sr exist to tell two people apart
    "birth-date": Prior(0.007, _DATE, 1.0, FIRM),
    "identifier": Prior(0.05, _CODE, 1.0, FIRM | LASTS),  # some number the row, not the entity
    "email": Prior(0.25, _CODE, 0.3),  # people have several, and families share some
    "phone": Prior(0.25, _CODE, 0.05),
    "address": Prior(0.15, _ADDRESS, 0.0),
    "place": Prior(0.03, _TEXT, 0.0),
    "gender": Prior(0.08, _CODE, 1.0),
    # Of a column of any other kind it is even odds whether it describes the entity or the row.
    "category": Prior(0.5, _CODE, 0.0),
    "date": Prior(0.5, _DATE, 0.5, LASTS),
    "number": Prior(0.5, _NUMBER, 0.5, LASTS),
    "set": Prior(0.5, _SET, 0.5),
    "organisation": Prior(0.3, _TEXT, 0.0, NAMES),
    "text": Prior(0.3, _TEXT, 0.5, NAMES | LASTS),
    "long-text": Prior(0.6, _TEXT, 0.5, NAMES | LASTS),  # each seller or editor writes their own
    # A typing error, or a shop's own number. The title already counts what two codes share.
    "model numbers": Prior(0.03, _TEXT, 0.0),
    "other text": Prior(0.5, _TEXT, 1.0),
}
VAGUE_FROM = 0.3  # a prior `miss` from which an attribute may well be noise
VAGUE_ATTRIBUTES = 4  # a wide table has no more useful ones among those than a narrow one

# The weights of the features between mentions, which `kinds.mention.comparing` describes.
MENTION_WEIGHTS = {
    "mention name": (1.0, 0.0, -1.0, -0.5, -8.0),
    "mention alias": (0.0, 0.0, 0.0, 0.0, 0.0),  # it is scored as the name
    "mention document": (8.0, 0.0, 0.0, -2.0, 0.0),
    "other mentions": (0.0, 0.0, 12.0, 0.0, 0.0),
    "mention context": (1.5, 0.0, 100.0, -1.5, 0.0),
}

# mention_namesakes.py: the share of one person's mentions, in pairs, whose contexts are related.
RELATED_CONTEXTS, USUALLY_RELATED = 0.6, 0.75  # at least, and as a rule
RELATED_PAIRS = 20  # what the second is worth

# levels.py: how many pairs each prior is worth.
M_PAIRS = 10
U_PAIRS = 3
PUREST_PAIRS = 20
# An entity mostly keeps its name, or it would be no name.
NAME_MISS, MOST_NAME_MISS = 0.02, 0.25
MOST_BIRTH_MISS = 0.05  # more than that are namesakes, each of which makes the next look a match
LASTING_MISS = 0.06  # of what only the rows show to last
# Where a firm or school mostly keeps its address, one in another street is another branch.
SITE_MISS, SITE_MOVES_NEARBY = 0.03, 1e-5

# rivals.py: the log-odds of a duplicate against each rival, where a record has one duplicate.
HOUSEMATES_NATS = 0.7  # half as many records have a housemate
SIBLINGS_NATS = -2.5  # more have another branch, model or paper of one author, with a like name
GROUP_NATS = 1.5  # where no header says what the name is, nothing suggests a group either
PARENT_NATS = 3.0  # one child in twenty has a parent's name
BRANCH_NATS = 1.0  # a third as many records have another site or company under their name
TWINS_NATS = 3.5  # one person in thirty is a twin
# One false link ties two whole entities together. This is the cost where so many of the equal
# names are namesakes: about the log of the number of a name's records, each a chance to err.
NAMESAKE_NATS, MANY_NAMESAKES = 4.2, 0.3

# text_names.py
LEAST_EQUAL_NAMES = 0.12  # of the matches. With fewer, like names are a catalogue's variants
MOST_CATALOGUE_NATS = 3.0  # since the equal rows may have been removed beforehand
NEAR_NAME_MATCHES = 0.9  # where nothing but a name is known, so many nearly equal ones are matches

# witnesses.py
DUPLICATES_OF_A_LIST = 0.5  # fewer, for each record with a match elsewhere, leave it one partner
CONFIRMED_DUPLICATES = 0.55  # some are parted, since each finds a closer copy of itself elsewhere
RARE_DUPLICATE_NATS = 2.0  # where duplicates are this much rarer, an entity seldom has a third
MOST_SIBLING_NATS = 25.0  # more than that in common is a copy

# sizes.py
UNSEEN_ENTITIES = 100  # a small file is a sample of a larger world
LARGER_ENTITY_ODDS = 3.0  # an entity of n + 1 records can be made in n + 1 ways, from 3 on
LEAST_MERGE_NATS = 1.0  # below the odds of any pair: entities still in pieces are all small

# entity.py
COHESION_SHARE = 0.25  # the pairs of an entity are far from independent
LEAST_COHESION, MOST_COHESION = -8.0, 0.75  # in nats, so that no one pair decides
DOUBT, DOUBT_NATS = (
    2.0,
    3.0,
)  # a pair repels by at most so many times its evidence against, and this
# The members of a large entity are often each other's weak matches. Among namesakes, whose other
# fields agree only along chains, most are.
SLACK_NATS, NAMESAKE_SLACK_NATS = 4.0, 8.0
SURE_NATS = 3.0  # an entity's size adds to a link only up to this, or size alone would merge two
IDENTICAL_NATS = 8.0  # equal records that say enough are one entity
FAMILY_FIRMNESS = 0.4  # a second family name is a conflict, unless it came with a marriage
