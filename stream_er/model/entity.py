"""The score of an entity, in nats. That of a clustering is the sum over its entities.

- Links. Its records join one at a time, best link first. Each earns the log-odds of belonging,
  from the best evidence that any earlier member offers in each channel.
- Conflicts. A difference in what an entity has only one of counts for every pair of members, so
  it cannot be bridged.
- Cohesion. Every other pair adds a little of its own log-odds. That stops long chains.
"""

import math

from stream_er.model.priors import SURE_NATS
from stream_er.model.score import (
    COHESION,
    CONFLICT,
    FORCE,
    LEAST_LINK,
    LINK,
    TIME,
    UNKNOWN,
    Model,
    odds_against,
    width_of,
)
from stream_er.runtime.kernels import Array, inner

FIRMNESS, CHANCES = range(2)


@inner
def pooled_link(
    model: Model, pooled: Array, nearest: Array, size: float, least_link: float, conflict: float
) -> float:
    """A record's log-odds of belonging to an entity of so many. Overwrites `pooled`.

    `pooled` has the best that any member offers in each channel. What is borrowed from another
    member than the `nearest` costs the log of the entity's CHANCES to offer it. `conflict` is the
    record's mean conflict with the members, and counts as far as `pooled` hides it.
    """
    chances = math.log(size)
    for channel in range(TIME, width_of(model)):
        best = pooled[channel]
        if best > 0:
            pooled[channel] = max(
                nearest[channel], best - model.pooling[channel, CHANCES] * chances, 0.0
            )
        elif best > UNKNOWN:
            conflict -= model.pooling[channel, FIRMNESS] * best
    link = grown = math.inf
    for rival in range(len(model.priors)):
        odds = odds_against(model, pooled, rival)
        link, grown = min(link, odds), min(grown, odds + model.growth[rival] * chances)
    return max(link, min(grown, SURE_NATS), least_link) + min(conflict, 0.0)


@inner
def joining_score(
    model: Model, row: Array, weights: Array, members: Array, count: int, pooled: Array, own: int
) -> tuple[float, float]:
    """What a record earns for its link into some members, and its cohesion with them.

    `row` holds its pair vectors.
    """
    nearest, least_link, bonds = members[0], UNKNOWN, 0.0
    conflict = size = 0.0
    for channel in range(TIME, width_of(model)):
        pooled[channel] = UNKNOWN
    for k in range(count):
        member = members[k]
        for channel in range(TIME, width_of(model)):
            pooled[channel] = max(pooled[channel], row[member, channel])
        least_link = max(least_link, row[member, LEAST_LINK])
        conflict, size = conflict + weights[member] * row[member, CONFLICT], size + weights[member]
        bonds += row[member, COHESION] + row[member, FORCE]
        nearest = member if row[member, LINK] > row[nearest, LINK] else nearest
    link = (
        row[nearest, LINK]
        if count == 1
        else pooled_link(model, pooled, row[nearest], size, least_link, own * conflict / size)
    )
    return link, bonds - row[nearest, COHESION]


@inner
def entity_score(
    model: Model, pairs: Array, weights: Array, members: Array, count: int, work: Array
) -> float:
    """The score of one entity. A member of weight w stands for w records. Reorders `members`."""
    pooled, reach = work[0], work[1]
    total = 0.0
    size = weights[members[0]] if count else 0
    later = max(count - 2, 0)  # links after the first. A node of several records has had its first
    for k in range(count):
        later += count > 1 and weights[members[k]] > 1
        reach[members[k]] = UNKNOWN
    for joined in range(1, count):  # Prim's algorithm
        latest, best = members[joined - 1], joined
        for k in range(joined, count):
            member = members[k]
            reach[member] = max(reach[member], pairs[latest, member, LINK])
            ties = reach[member] == reach[members[best]] and member < members[best]
            best = k if ties or reach[member] > reach[members[best]] else best
        members[joined], members[best] = members[best], members[joined]
        link, bonds = joining_score(
            model,
            pairs[members[joined]],
            weights,
            members,
            joined,
            pooled,
            weights[members[joined]],
        )
        total, size = total + link + bonds, size + weights[members[joined]]
    return total + model.later_link * later
