"""From the parameters to the model that the kernels read."""

from collections.abc import Mapping

import numpy as np

from stream_er.config import Curves
from stream_er.kinds import layout as at
from stream_er.kinds.mention.comparing import CLASH
from stream_er.model import priors
from stream_er.model.constraints import Constraints
from stream_er.model.decay import at_gaps
from stream_er.model.entity import CHANCES, FIRMNESS
from stream_er.model.parameters import Parameters, unique_nats
from stream_er.model.score import FIRM, PAIR_WIDTH, TIME, Cohesion, Model
from stream_er.runtime.kernels import Array

MOST_CHANNELS = PAIR_WIDTH - TIME - 3  # less those of time and of mentions


def assemble(
    learned: Parameters,
    *,
    curves: Mapping[str, Curves],
    correction: Array,
    entities: int,
    has_mentions: bool,
    same_source: Array,
    constraints: Constraints,
    caution: float,
) -> Model:
    """`correction` is what judgements add to every rival. `caution` is the user's threshold."""
    unique, tables = unique_nats(entities), learned.tables(curves)
    used = [k for k in np.argsort(-learned.worth, kind="stable") if learned.worth[k]]
    used, channels = used[:MOST_CHANNELS], np.zeros(len(learned.attributes), np.uint8)
    width = TIME + 1 + len(used)
    channels[used] = np.arange(TIME + 1, width)
    weights = np.array([rival.weights for rival in learned.rivals]) + correction[:-1].reshape(-1, 2)
    rivals = np.ones((len(weights), width + 2 * has_mentions, 2), np.float32)
    rivals[:, TIME:width] = np.maximum(weights[:, [-1, *used]], 0)

    pair_odds = -unique if learned.pair_odds is None else learned.pair_odds
    first_link = pair_odds if learned.first_link is None else learned.first_link
    biases = np.array([rival.bias for rival in learned.rivals])
    odds = biases + first_link + correction[-1]
    pooling = np.zeros((rivals.shape[1], 2), np.float32)
    pooling[channels[used], CHANCES] = np.minimum(2 * learned.miss[used], 1)
    pooling[TIME, CHANCES] = 1
    # A larger entity is likelier to be a stranger's. It is no likelier to be a relative's.
    growth = np.clip(-2 * (biases + pair_odds) / unique - 0.6, 0, 1)
    slack = priors.SLACK_NATS + priors.NAMESAKE_SLACK_NATS * learned.namesakes
    later_link = learned.later_link
    if has_mentions:  # whose weights hold their own odds
        channels[[at.MENTION, at.ALIAS]], channels[at.DOCUMENT : at.CONTEXT + 1] = width, width + 1
        tables.weights[at.CONTEXT, CLASH] -= odds.min() + unique
        growth[:] = slack = later_link = 0.0
    pooling[channels, FIRMNESS] = tables.decay[:, 0, FIRM]
    pooling[width:, FIRMNESS] = (1, 0)[: 2 * has_mentions]
    return Model(
        tables,
        at_gaps(learned.continuity).astype(np.float32),
        channels,
        rivals,
        (odds - caution).astype(np.float32),
        growth.astype(np.float32),
        pooling,
        same_source,
        constraints,
        unique,
        float(later_link),
        Cohesion(float(min(pair_odds - first_link, 0)), float(slack)),
    )
