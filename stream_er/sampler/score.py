"""The one score of a clustering: the sum of its entities' scores, in nats.

An entity's score has three parts.

- Links. Its records join one at a time, best link first. Each earns the log-odds of belonging,
  from the best evidence that any earlier member offers in each channel.
- Conflicts. A difference in what an entity has only one of (a given name, a birth date, an
  identifier) counts for every pair of members, so it cannot be bridged.
- Cohesion. Every other pair adds a little of its own log-odds, which stops long chains.

The log-odds are against the strongest rival explanation: that the two are strangers, or that
they are relatives or neighbours, for whom agreement in some channels is to be expected.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from stream_er.match.compare import Comparison, compare, new_comparison
from stream_er.match.layout import FEATURES, Corpus
from stream_er.runtime.kernels import Array, address_of, inlined, inner, shared
from stream_er.sampler.constraints import Constraints, force

# A pair's vector: the evidence in each channel, then what the score needs of it.
GIVEN_NAME, BIRTH, IDENTITY, FAMILY_NAME, LOCATION, TELEPHONE, MAILBOX, WORDS, OTHER, TIME = range(
    10
)
CHANNELS = 10
LINK, CONFLICT, COHESION, FORCE, LEAST_LINK = range(CHANNELS, CHANNELS + 5)
PAIR_WIDTH = 16

UNKNOWN = -1e9  # the evidence in a channel that one of the records lacks
JUDGED_NATS = 1e5
FORBIDDEN_NATS = 1e3
IDENTICAL_NATS = 8.0
_OTHER_NAME_NATS = -4.0

GAP_BINS = 144
KEPT, CHANGED, STILL_RARE = range(3)


class Cohesion(NamedTuple):
    share: float  # of a pair's log-odds
    least: float
    most: float
    doubt: float  # the odds count as no worse than so many times the evidence against


class Model(NamedTuple):
    weights: Array  # attribute, feature
    channels: Array  # of each attribute
    firmness: Array  # for each channel, the share of a difference that is a conflict
    decay: Array  # attribute, gap, (KEPT and CHANGED as log-probabilities, STILL_RARE as a share)
    continuity: Array  # gap
    rivals: Array  # explanation, (least, most), channel
    priors: Array  # the log-odds against each rival explanation before any evidence
    same_source: Array  # what two records of each source pay for being one entity
    constraints: Constraints
    unique_nats: float
    circumstance: float  # the share that counts of a difference in the text beside a person's name
    cohesion: Cohesion


@inner
def gap_bin(seconds: float) -> int:
    """Four bins to a doubling, from a second to centuries. Bin 0 is a gap that is not known."""
    if math.isnan(seconds):
        return 0
    return min(1 + int(4 * math.log2(np.float32(max(seconds, 1.0)))), GAP_BINS - 1)


@inlined
def attribute_evidence(
    model: Model, features: Array, attribute: int, gap: int
) -> tuple[float, float]:
    """In nats, and the share of the features' worth that is in it."""
    nats = 0.0
    for feature in range(FEATURES):
        nats += model.weights[attribute, feature] * features[attribute, feature]
    if gap == 0:
        return nats, 1.0
    scale = model.decay[attribute, gap, STILL_RARE] if nats > 0 else 1.0
    # Either the value has stayed, or it has changed and says nothing.
    kept, changed = (
        nats * scale + model.decay[attribute, gap, KEPT],
        model.decay[attribute, gap, CHANGED],
    )
    return max(kept, changed), scale * (kept >= changed)


@inlined
def odds_against(model: Model, evidence: Array, rival: int) -> float:
    nats = model.priors[rival]
    for channel in range(CHANNELS):
        known = evidence[channel] if evidence[channel] > np.float32(UNKNOWN) else np.float32(0)
        low, high = model.rivals[rival, 0, channel], model.rivals[rival, 1, channel]
        known = known if known > low else low
        nats += known if known < high else high
    return nats


@inner
def log_odds(model: Model, evidence: Array) -> float:
    least: Any = np.float32(math.inf)
    for rival in range(len(model.priors)):
        nats = odds_against(model, evidence, rival)
        least = nats if nats < least else least
    return float(least)


@shared
def score_pair(corpus: Corpus, model: Model, a: int, b: int, work: Comparison, pair: Array) -> int:
    """Fill in the pair's vector. Returns the number of attributes that `work` lists."""
    a, b = min(a, b), max(a, b)
    one, other = corpus.records[a], corpus.records[b]
    gap = gap_bin(abs(one.time - other.time))
    for channel in range(CHANNELS):
        pair[channel] = UNKNOWN
    pair[TIME] = model.continuity[gap]
    against = 0.0
    conflict, telling, compared = 0.0, 0, compare(corpus, a, b, work, model.unique_nats)
    for k in range(compared):
        attribute = work.attributes[k]
        nats, scale = attribute_evidence(model, work.features, attribute, gap)
        channel = model.channels[attribute]
        # A person's place and the text beside a name change. A site's or a product's do not.
        passing = channel in (LOCATION, WORDS) and pair[FAMILY_NAME] > UNKNOWN
        if passing and channel == WORDS and nats < 0:
            nats, scale = nats * model.circumstance, scale * model.circumstance
        elif passing and channel == WORDS and conflict < _OTHER_NAME_NATS:
            # Colleagues. The scale stays, so that learning sees how often strangers share this.
            nats *= model.circumstance
        work.evidence[attribute], work.scales[attribute] = nats, scale
        # One change explains every pair on its two sides, so it counts only once, in the link.
        difference = 0.0 if passing or scale == 0 else min(nats, 0.0)
        against, firm = against + difference, model.firmness[channel] * difference
        conflict, nats = conflict + firm, nats - firm
        pair[channel] = nats + (pair[channel] if pair[channel] > UNKNOWN else 0.0)
        telling += channel != OTHER and nats > 1
    link = log_odds(model, pair)
    pair[LEAST_LINK] = UNKNOWN
    if one.digest == other.digest and (link > 0 or (telling >= 2 and link > -3)):
        pair[LEAST_LINK] = IDENTICAL_NATS + min(pair[TIME], 0.0)
    if one.mention != other.mention:
        # Pooled with the fields of another record, the name would count twice.
        pair[LEAST_LINK] = link
        for channel in range(CHANNELS):
            pair[channel] = UNKNOWN
    pair[FORCE] = 0.0
    if one.source == other.source:
        toll = model.same_source[one.source]
        pair[FORCE] = -toll if toll >= FORBIDDEN_NATS or pair[LEAST_LINK] < 0 else 0.0
    pair[LINK], pair[CONFLICT] = max(link, pair[LEAST_LINK]), conflict
    # Records that merely have little in common to compare do not repel each other.
    share, least, most, doubt = model.cohesion
    pair[COHESION] = share * min(max(pair[LINK] + conflict, least, doubt * against), most)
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
    return pair[LINK] + pair[CONFLICT] + pair[FORCE]


@inner
def joining_score(
    model: Model, row: Array, members: Array, count: int, pooled: Array
) -> tuple[float, float]:
    """What a record earns for its link into some members, and its cohesion with them.

    `row` holds its pair vectors.
    """
    nearest, least_link, bonds = members[0], UNKNOWN, 0.0
    for channel in range(CHANNELS):
        pooled[channel] = UNKNOWN
    for k in range(count):
        member = members[k]
        for channel in range(CHANNELS):
            pooled[channel] = max(pooled[channel], row[member, channel])
        least_link = max(least_link, row[member, LEAST_LINK])
        bonds += row[member, COHESION] + row[member, FORCE]
        nearest = member if row[member, LINK] > row[nearest, LINK] else nearest
    link = row[nearest, LINK] if count == 1 else max(log_odds(model, pooled), least_link)
    return link, bonds - row[nearest, COHESION]


@inner
def entity_score(
    model: Model, pairs: Array, weights: Array, members: Array, count: int, work: Array
) -> float:
    """The score of one entity. A member of weight w stands for w records. Reorders `members`."""
    pooled, reach = work[0], work[1]
    total = conflict = 0.0
    size = weights[members[0]] if count else 0
    for k in range(count):
        reach[members[k]] = UNKNOWN
    for joined in range(1, count):  # Prim's algorithm
        latest, best = members[joined - 1], joined
        for k in range(joined, count):
            member = members[k]
            reach[member] = max(reach[member], pairs[latest, member, LINK])
            conflict += weights[latest] * weights[member] * pairs[latest, member, CONFLICT]
            ties = reach[member] == reach[members[best]] and member < members[best]
            best = k if ties or reach[member] > reach[members[best]] else best
        members[joined], members[best] = members[best], members[joined]
        link, bonds = joining_score(model, pairs[members[joined]], members, joined, pooled)
        total, size = total + link + bonds, size + weights[members[joined]]
    return total + conflict / max(size - 1, 1)
