"""What is known of each kind of attribute before any record is seen."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from stream_er.operators.mention_priors import MENTION_PRIORS
from stream_er.sampler import score as s


class Prior(NamedTuple):
    channel: int
    weights: tuple[float, float, float, float]  # of SHARED, NEAR, DIFFERENT and CLASH, in nats


PRIORS = {
    "given name": Prior(s.GIVEN_NAME, (1.0, -2.0, -5.5, -4.5)),
    "middle name": Prior(s.GIVEN_NAME, (0.6, -1.0, -1.5, -2.0)),
    "family name": Prior(s.FAMILY_NAME, (1.0, -2.0, -4.0, -3.5)),
    "name suffix": Prior(s.IDENTITY, (0.2, 0.0, -8.0, 0.0)),
    "address": Prior(s.LOCATION, (0.8, -1.0, -4.5, -4.5)),
    "place": Prior(s.LOCATION, (1.0, -0.5, -4.0, -1.0)),
    "phone": Prior(s.TELEPHONE, (1.0, -2.0, -1.5, -2.0)),
    "email": Prior(s.MAILBOX, (1.0, -2.0, -1.5, -2.0)),
    "birth-date": Prior(s.BIRTH, (1.0, -2.5, -5.0, -4.0)),
    "identifier": Prior(s.IDENTITY, (1.0, -2.5, -3.5, -3.0)),
    "date": Prior(s.OTHER, (0.6, -1.0, -0.7, -1.0)),
    "gender": Prior(s.OTHER, (0.8, -1.0, -2.5, 0.0)),
    "category": Prior(s.OTHER, (0.4, -0.5, -0.5, 0.0)),
    "number": Prior(s.OTHER, (0.4, 0.0, -0.7, -0.7)),
    "set": Prior(s.WORDS, (0.8, -0.5, -0.5, 0.0)),
    "organisation": Prior(s.WORDS, (1.0, -1.0, -4.0, -1.0)),
    "text": Prior(s.WORDS, (1.0, -1.0, -3.0, -1.0)),
    "long-text": Prior(s.WORDS, (0.7, 0.0, -0.5, 0.0)),
    "short text": Prior(s.WORDS, (2.0, 1.0, -2.0, -2.0)),
    "all text": Prior(s.WORDS, (1.0, 2.0, -1.5, 0.0)),
    **{name: Prior(*prior) for name, prior in MENTION_PRIORS.items()},
}

# An entity has one given name, birth date and identity, mostly one family name, and a site has
# one place.
FIRMNESS = (1.0, 1.0, 1.0, 0.4, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0)

# The rivals to "one entity": strangers, housemates or neighbours, twins, a parent and child of
# one name. For each, the channels in which agreement earns at most so many nats.
_HOUSEHOLD = {s.FAMILY_NAME: 0.0, s.LOCATION: 0.0, s.TELEPHONE: 0.5, s.MAILBOX: 2.5, s.OTHER: 0.0}
_EXPECTED: tuple[dict[int, float], ...] = (
    {},
    _HOUSEHOLD,
    _HOUSEHOLD | {s.BIRTH: 0.0},
    _HOUSEHOLD | {s.GIVEN_NAME: 0.0},
)
_OWN_LINE_NATS = 1.5  # the most that another phone or mailbox says for a relative
RIVAL_NAMES = ("strangers", "housemates", "twins", "parent and child")
RELATIVES_NATS = np.array([0.7, 3.5, 3.0])  # how much rarer each is than a duplicate


def rival_bounds(lasting: Collection[int]) -> np.ndarray:
    """`lasting` are the channels of which it is known how seldom they change."""
    bounds = np.full((len(_EXPECTED), 2, s.CHANNELS), np.inf, np.float32)
    bounds[:, 0] = -np.inf
    for rival, expected in enumerate(_EXPECTED):
        for channel, most in expected.items():
            # Relatives move house too, so a difference says nothing either.
            bounds[rival, :, channel] = -np.inf if channel == s.OTHER else 0.0, most
    # Relatives have a phone and a mailbox each, where one person seldom has two at a time.
    bounds[1:, 0, [one for one in (s.TELEPHONE, s.MAILBOX) if one in lasting]] = -_OWN_LINE_NATS
    # Strangers who share a name are met at the same time, so only a long gap tells them apart.
    bounds[0, 1, s.TIME] = 0.0
    return bounds


def weight_bounds(kind: str, among_namesakes: bool) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The least and the most for each weight. Whatever is learned, likeness never counts against
    a pair and a difference never for it."""
    # Text chose the matches of mentions and of namesakes, so it would only confirm itself.
    if kind in MENTION_PRIORS or (among_namesakes and kind in ("all text", "short text")):
        return PRIORS[kind].weights, PRIORS[kind].weights
    if kind == "all text":  # its DIFFERENT is always 1: the bias of all that is compared as text
        return (0.0, 0.0, -np.inf, 0.0), (np.inf, np.inf, np.inf, 0.0)
    if kind == "short text":
        return (0.0, 0.0, -np.inf, -np.inf), (np.inf, np.inf, 0.0, 0.0)
    most_shared = 1.0 if kind.endswith(" name") else 1.5  # a name tells no more than its rarity
    most_shared = 0.8 if among_namesakes and kind == "text" else most_shared
    most_clash = -2.5 if kind == "address" else 0.0  # next door is another address
    return (0.0, -np.inf, -np.inf, -np.inf), (most_shared, 0.0, 0.0, most_clash)
