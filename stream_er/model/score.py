"""The match weight of a pair of records: the log-odds, in nats, that they are one entity.

Each attribute's evidence is a log-likelihood ratio, as in Fellegi and Sunter (1969), under the
hit-miss model of Copas and Hilton (1990). In a match, the value is either carried over, at a
comparison level whose probability is `m`, or else missed, and then agrees only by chance, `u`:

    evidence = log(kept(gap) * m(level) / u(level, value) + miss(gap))

Time acts through `kept` and `miss`, so decay is part of the ratio. The weight of the pair is then
its log-odds against the strongest rival explanation: that the two are strangers, or that they are
alike for another reason, as colleagues or relatives are. Each weighs the evidence its own way.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_er.kinds.layout import FEATURES, LEVEL, SHARED, Comparison, Corpus, new_comparison
from stream_er.match.compare import compare
from stream_er.model.constraints import Constraints, force, ruled
from stream_er.model.priors import (
    COHESION_SHARE,
    DOUBT,
    DOUBT_NATS,
    IDENTICAL_NATS,
    LEAST_COHESION,
    MOST_COHESION,
    RARE_DUPLICATE_NATS,
)
from stream_er.runtime.kernels import Array, address_of, inlined, inner, shared, wide

# A pair's vector: what an entity's score needs of the pair, and then the evidence in each channel.
# A channel holds one attribute, except the first, which holds the gap in time.
LINK, CONFLICT, COHESION, FORCE, LEAST_LINK, TIME = range(6)
PAIR_WIDTH = 32

UNKNOWN = -1e9  # the evidence in a channel that one of the records lacks
JUDGED_NATS = 1e5
FORBIDDEN_NATS = 1e3
RULED_NATS = 100.0  # above any evidence, and below whatever forbids a match

GAP_BINS = 144
KEPT, MISS, STILL_RARE, FIRM = range(4)
FOR, AGAINST = range(2)

_SOFTPLUS_STEPS, _SOFTPLUS_NATS = 32, 8
_SOFTPLUS = np.log1p(
    np.exp(-(np.arange(_SOFTPLUS_STEPS * _SOFTPLUS_NATS + 1) + 0.5) / _SOFTPLUS_STEPS)
).astype(np.float32)
_SOFTPLUS[-1] = 0.0


class Tables(NamedTuple):
    """What turns an attribute's features into evidence."""

    weights: Array  # attribute, feature
    levels: Array  # attribute, level: log(m / u), to which the shared information is added
    decay: Array  # attribute, gap, (KEPT and MISS as logarithms, STILL_RARE and FIRM as shares)


class Cohesion(NamedTuple):
    offset: float  # from the prior odds of a first link to those of any two records
    slack: float  # how far below even odds a pair must be to repel


class Model(NamedTuple):
    tables: Tables
    continuity: Array  # the evidence of each gap
    channels: Array  # of each attribute; 0 if it counts for nothing
    rivals: Array  # rival, channel, (the weight of evidence FOR, and of evidence AGAINST)
    priors: Array  # the log-odds against each rival before any evidence
    growth: Array  # what those gain for each nat of an entity's size
    pooling: Array  # channel, (FIRMNESS, CHANCES): see `entity`
    same_source: Array  # the log-odds for two records of each source to be in one entity
    constraints: Constraints
    unique_nats: float
    later_link: float  # what the prior odds of an entity's later links add to those of its first
    cohesion: Cohesion


@inner
def gap_bin(seconds: float) -> int:
    """Four bins to a doubling, from a second to centuries. Bin 0 is a gap that is not known."""
    if math.isnan(seconds):
        return 0
    return min(1 + int(4 * math.log2(np.float32(max(seconds, 1.0)))), GAP_BINS - 1)


@inlined
def width_of(model: Model) -> int:
    """How much of a pair's vector is in use."""
    return int(model.rivals.shape[1])


@inlined
def attribute_evidence(tables: Tables, features: Array, attribute: int, gap: int) -> float:
    level, levels, weights = wide(features[attribute, LEVEL]), tables.levels, tables.weights
    between, decay = features[attribute, LEVEL] - level, tables.decay[attribute, gap]
    hit = (1 - between) * levels[attribute, level] + between * levels[attribute, level + 1]
    hit += (
        decay[KEPT] + weights[attribute, SHARED] * features[attribute, SHARED] * decay[STILL_RARE]
    )
    for feature in range(LEVEL + 1, FEATURES):
        hit += weights[attribute, feature] * features[attribute, feature]
    apart = min(abs(hit - decay[MISS]), _SOFTPLUS_NATS)
    return float(max(hit, decay[MISS]) + _SOFTPLUS[int(apart * _SOFTPLUS_STEPS)])


@inlined
def odds_against(model: Model, evidence: Array, rival: int) -> float:
    nats = model.priors[rival]
    for channel in range(TIME, width_of(model)):
        known = evidence[channel] if evidence[channel] > np.float32(UNKNOWN) else np.float32(0)
        nats += known * model.rivals[rival, channel, wide(known < 0)]
    return float(nats)


@inner
def log_odds(model: Model, evidence: Array) -> float:
    least = math.inf
    for rival in range(len(model.priors)):
        least = min(least, odds_against(model, evidence, rival))
    return least


@shared
def score_pair(corpus: Corpus, model: Model, a: int, b: int, work: Comparison, pair: Array) -> int:
    """Fill in the pair's vector. Returns the number of attributes that `work` lists."""
    a, b = min(a, b), max(a, b)
    one, other = corpus.records[a], corpus.records[b]
    gap = gap_bin(abs(one.time - other.time))
    for channel in range(TIME, width_of(model)):
        pair[channel] = UNKNOWN
    pair[TIME] = model.continuity[gap]
    against = conflict = 0.0
    telling, compared = 0, compare(corpus, a, b, work, model.unique_nats)
    for k in range(compared):
        attribute = work.attributes[k]
        channel = model.channels[attribute]
        nats = attribute_evidence(model.tables, work.features, attribute, gap) if channel else 0.0
        work.evidence[attribute] = nats
        firm = model.tables.decay[attribute, gap, FIRM] * min(nats, 0.0)
        against, conflict, telling = against + min(nats, 0.0), conflict + firm, telling + (nats > 2)
        pair[channel] = nats + (pair[channel] if pair[channel] > UNKNOWN else 0.0)
    link = log_odds(model, pair)
    pair[LEAST_LINK] = UNKNOWN
    if one.digest == other.digest and (link > 0 or (telling >= 2 and link > -3)):
        pair[LEAST_LINK] = IDENTICAL_NATS + min(pair[TIME], 0.0)
    if one.mention != other.mention:
        # Pooled with the fields of another record, the name would count twice.
        pair[LEAST_LINK] = link
        for channel in range(TIME, width_of(model)):
            pair[channel] = UNKNOWN
    pair[LINK], pair[FORCE] = max(link, pair[LEAST_LINK]), 0.0
    odds = pair[LINK] + model.cohesion.offset
    # Records that merely have little in common to compare hardly repel each other.
    doubt = max(DOUBT * against - DOUBT_NATS, LEAST_COHESION)
    repulsion = max(min(odds + model.cohesion.slack, 0.0), doubt)
    pair[COHESION] = COHESION_SHARE * (min(odds, MOST_COHESION) if odds > 0 else repulsion)
    inside = model.same_source[one.source] if one.source == other.source else 0.0
    # Where a source has few duplicates, every pair pays. Else a large entity could not form.
    if inside <= -FORBIDDEN_NATS or (inside < -RARE_DUPLICATE_NATS and pair[LEAST_LINK] < 0):
        pair[FORCE] = inside
    elif pair[LEAST_LINK] < 0:
        conflict, pair[LINK] = conflict + inside, pair[LINK] + inside
    pair[CONFLICT] = conflict
    rule = ruled(model.constraints, a, b)
    pair[FORCE] += RULED_NATS * (rule > 0) - FORBIDDEN_NATS * (rule < 0)
    verdict = force(model.constraints, a, b)
    if verdict:
        pair[FORCE] = verdict * JUDGED_NATS
    if one.realm != other.realm:
        pair[FORCE] = -10 * JUDGED_NATS
    return compared


_addresses: list[int] = []


def score_pair_address(corpus: Corpus, model: Model) -> int:
    if not _addresses:
        pair = np.zeros(PAIR_WIDTH, np.float32)
        _addresses.append(address_of(score_pair, corpus, model, 0, 0, new_comparison(), pair))
    return _addresses[0]


@inner
def pair_odds(pair: Array) -> float:
    """The score of an entity that has just these two records."""
    return pair[LINK] + pair[FORCE]
