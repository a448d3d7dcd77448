"""Teaching FTRL: from the generated training set at each revision, and from judgements at once."""

import math
from typing import NamedTuple

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.match.layout import (
    ADDRESS,
    ALL_TEXT,
    AS_TEXT,
    DIFFERENT,
    FAMILY,
    FEATURES,
    GIVEN,
    NEAR,
    PHONE,
    SHARED,
    SHORT_TEXT,
)
from stream_er.operators.examples import TrainingSet
from stream_er.operators.ftrl import Examples
from stream_er.operators.tolls import NEARLY_FREE_NATS
from stream_er.runtime.kernels import Array
from stream_er.sampler.describe import Pairs, describe
from stream_er.sampler.score import (
    BIRTH,
    CHANNELS,
    FAMILY_NAME,
    UNKNOWN,
)

_EPOCHS = 4
_MEMORY = 50.0  # the most that FTRL's n carries from one lesson to the next
_ANCHOR = 8.0  # how many examples each prior weight is worth
_ALONE_WORTH = 0.3
_JUDGED_WORTH = 0.3  # the pairs that people judge are the hardest, and no fair sample
_MOST_JUDGED = 5000
_ROOM_GAIN = 2.3  # about 2: the field narrows on both sides of a pair
_MOST_ROOM = 8.0
_MOST_SOLITUDE = 3.0
_TEXT_LIFT = 1.5
_LITTLE_NATS = 3.0
_FEW_MATCHES = 50


class Lesson(NamedTuple):
    rows: Array
    offsets: Array
    labels: Array
    importance: Array


def sigmoid(odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-np.clip(odds, -35, 35))))


def _linear(engine: Engine, pairs: Pairs) -> tuple[Array, Array]:
    """The score of each pair as rows and offsets: exact at today's weights, but without the room
    and the user's threshold, which learning must not undo."""
    model, learner = engine.model, engine.learner
    channels, bounds = pairs.vectors[:, :CHANNELS], model.rivals[pairs.against.argmin(axis=1)]
    counts = ((bounds[:, 0] <= channels) & (channels <= bounds[:, 1]))[:, model.channels]
    rows = (pairs.counted * counts[:, :, None]).reshape(len(counts), learner.priors.size)
    room = learner.learned.room * pairs.features[:, ALL_TEXT, DIFFERENT]
    # Beside a name the text's bias stays: learning it would only confirm each merge of namesakes.
    rows[pairs.vectors[:, FAMILY_NAME] > UNKNOWN, ALL_TEXT * FEATURES + DIFFERENT] = 0
    return rows, pairs.odds + learner.caution - room - rows @ (
        learner.ftrl.weights[: rows.shape[1]]
    )


def _attribute_lessons(
    engine: Engine, made: TrainingSet, sure: Array, belief: Array
) -> list[Lesson]:
    """Each attribute alone, matches against strangers, which makes its evidence a log-likelihood
    ratio. The other attributes chose the matches, so it cannot merely confirm itself."""
    learner, lessons = engine.learner, []
    likely = (belief > 0.02) & (engine.sampler.sizes(made.rivals.a) == 1)
    groups = made.matches, made.rivals.where(likely), made.strangers
    features = np.concatenate([pairs.counted for pairs in groups])
    present = np.asarray(features.any(axis=2))
    present[:, [SHORT_TEXT, ALL_TEXT]] = False
    importance = np.concatenate(
        [sure, (belief * made.share)[likely], np.ones(len(made.strangers.a))]
    )
    label = np.arange(len(features)) < len(sure) + likely.sum()
    for attribute in np.flatnonzero(present.any(axis=0)).tolist():
        here, first = present[:, attribute], attribute * FEATURES
        positives, negatives = importance[here & label].sum(), importance[here & ~label].sum()
        if negatives < 1 or positives <= 0:
            continue
        values = features[here, attribute]
        rows = np.zeros((len(values), learner.priors.size), np.float32)
        rows[:, first : first + FEATURES] = values
        offsets = values @ learner.priors[attribute]
        if (
            engine.held.corpus.comparators[attribute] >= AS_TEXT
        ):  # its words count in other fields too
            offsets += values[:, SHARED] * learner.ftrl.weights[first + SHARED]
            rows[:, first + SHARED] = 0
        balanced = importance[here] * np.where(label[here], 1, positives / negatives)
        lessons.append(Lesson(rows, offsets, label[here], _ALONE_WORTH * balanced))
    return lessons


def _anchors(size: int) -> Lesson:
    """Examples that say the priors are right, so that a little evidence moves them little."""
    scale = np.tile([2.5, 0.5, 0.5, 0.5], size // FEATURES)
    scale[[SHORT_TEXT * FEATURES, ALL_TEXT * FEATURES]] = 0.5
    rows = np.repeat(np.diag(scale).astype(np.float32), 4, axis=0)
    return Lesson(
        rows, np.zeros(len(rows)), np.full(len(rows), 0.5), np.full(len(rows), _ANCHOR / 4)
    )


def _judged(engine: Engine, a: Array, b: Array, same: Array) -> Lesson:
    rows, offsets = _linear(engine, describe(engine.held.corpus, engine.model, a, b))
    return Lesson(rows, offsets + engine.learner.learned.room, same, np.full(len(a), _JUDGED_WORTH))


def _beliefs(engine: Engine, made: TrainingSet, odds: Array) -> Array:
    """How likely each rival is to be a match that the clustering has missed."""
    sizes, (a, b) = engine.sampler.sizes, made.rivals[:2]
    belief = np.where(made.feasible, sigmoid(odds), 0)
    belief = np.where((sizes(a) > 1) & (sizes(b) > 1), np.minimum(belief, 0.5), belief)
    which = np.unique(a, return_inverse=True)[1]
    return np.asarray(belief / np.maximum(np.bincount(which, belief * made.share)[which], 1))


def _solitude(engine: Engine, made: TrainingSet) -> float:
    """Where matches abound and plain housemates never turn up, twins are hardly to be expected."""
    rivals, model = made.rivals, engine.model
    address = rivals.features[:, ADDRESS]
    at_home = (address[:, SHARED] > model.unique_nats) & (address[:, NEAR:].sum(axis=1) < 0.1)
    at_home |= rivals.features[:, PHONE, SHARED] > model.unique_nats
    named_apart = rivals.evidence[:, GIVEN] < 0
    births = rivals.evidence[:, model.channels == BIRTH]
    born_apart = (births < 0).any(axis=1) | np.isnan(births).all()
    housemates = made.share[at_home & named_apart & born_apart].sum()
    rarer = math.log((len(made.matches.a) + 1) / (housemates + 1) / 50)
    # Only data in which a duplicate's given name does get replaced can pass a twin off as one.
    noise = engine.learner.ftrl.weights[GIVEN * FEATURES + DIFFERENT]
    return float(np.clip(min(rarer, noise), 0, _MOST_SOLITUDE))


def train(engine: Engine, made: TrainingSet, random: np.random.Generator) -> None:
    learner, model = engine.learner, engine.model
    learned, ftrl, size = learner.learned, learner.ftrl, learner.priors.size
    learned.among_namesakes = engine.rarity.namesakes >= 1
    learner.set_bounds()
    before, constrained = ftrl.weights.copy(), (model.same_source >= NEARLY_FREE_NATS).any()
    rivals, matches, strangers = (
        _linear(engine, p) for p in (made.rivals, made.matches, made.strangers)
    )
    sure = engine.sampler.state.nodes["confidence"][made.matches.a]
    fixed = [
        Lesson(*matches, sure, np.ones(len(sure))),
        Lesson(*strangers, np.zeros(len(strangers[1])), np.ones(len(strangers[1]))),
        _judged(engine, *engine.judgements.lessons(_MOST_JUDGED)),
        _anchors(size),
    ]
    unchanging = [Examples.of(*lesson) for lesson in fixed]
    # Where most records have their partner, one that is left has few others to choose from.
    narrowed = (made.share.sum() + 20) / (made.share[made.feasible].sum() + 20)
    room = min(_ROOM_GAIN * math.log(narrowed), _MOST_ROOM)
    for _ in range(1 + constrained):
        belief = _beliefs(engine, made, rivals[0] @ ftrl.weights[:size] + rivals[1] + room)
        lessons = [Lesson(*rivals, belief, made.share)]
        lessons += _attribute_lessons(engine, made, sure, belief)
        examples = Examples.joined(unchanging + [Examples.of(*lesson) for lesson in lessons])
        ftrl.forget(_MEMORY)
        for _ in range(_EPOCHS):
            learned.loss = ftrl.learn(examples, random.permutation(len(examples.labels)))
    duplicates = math.log(made.duplicates)
    # Text alone understates a match, since a true variant shares fewer words than the matches
    # found so far. That is made up for where duplicates abound.
    unnamed = np.isnan(made.matches.evidence[:, FAMILY]).sum() / (len(made.matches.a) + 1)
    lift = _TEXT_LIFT * unnamed * min(max(duplicates + 1, 0), 1)
    learned.match_nats = 0.0 if constrained else float(min(max(duplicates, -5.0), 1.0) + lift)
    named = made.matches.evidence[:, FAMILY] > 0
    by_name = named & (np.nansum(made.matches.evidence[:, ADDRESS:], axis=1) < _LITTLE_NATS)
    learned.by_name_alone = float(by_name.sum() / (len(named) + _FEW_MATCHES))
    learned.solitude = _solitude(engine, made)
    learned.room, learned.drift = room, float(np.abs(ftrl.weights - before).max())


def learn_judgements(engine: Engine, a: Array, b: Array, same: Array) -> None:
    engine.learner.ftrl.learn(Examples.of(*_judged(engine, a, b, same)))
    engine.learner.keep()
