"""FTRLIM's training-set generator: examples that the engine makes from its own clustering."""

import math

import numpy as np

from stream_er.engine import Engine
from stream_er.kernels import Array
from stream_er.match.layout import FEATURES, SHORT_TEXT, ALL_TEXT, AS_TEXT, SHARED, NEAR, DIFFERENT
from stream_er.operators.ftrl import Examples
from stream_er.sampler import score
from stream_er.sampler.clusters import members
from stream_er.sampler.describe import Pairs, describe

SAMPLE = 2500
WIDTH = 6
ORACLE = None
EPOCHS = 4
ANCHOR = 8.0
JOINT = 1.0
ALONE = 1.0
MAX_ROOM = 5.0
MARGIN = 2.0
PASSES = 2
DEBUG = False
SOFT = 1.0
BIAS = 0.0
DIRTY = 1.0


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(x, -35, 35)))


def learn_judgements(*a):
    pass


def train(engine: Engine) -> None:
    numbers, state = engine.records.numbers(), engine.sampler.state
    if len(numbers) < 2:
        return
    learner, corpus = engine.learner, engine.held.corpus
    random = np.random.default_rng([engine.settings.seed, len(numbers)])
    sample = np.sort(random.choice(numbers, min(SAMPLE, len(numbers)), replace=False))
    free = engine.model.same_source >= score.FORBIDDEN_NATS
    source, cluster = corpus.records["source"], state.nodes["cluster"]
    open_model = engine.model._replace(same_source=np.where(free, np.float32(30), np.float32(0)))
    near = engine.sampler.candidates(engine.held, open_model, sample, WIDTH, -np.inf)
    found = near.records >= 0
    a, b = np.repeat(sample, WIDTH)[found.ravel()], near.records[found]
    keep = (cluster[a] != cluster[b]) & ~(free[source[a]] & (source[a] == source[b]))
    a, b = a[keep], b[keep]
    joined = sample[engine.sampler.sizes(sample) > 1]
    sizes = np.minimum(engine.sampler.sizes(joined), 30)
    everyone, first = members(state, cluster[joined], 30), np.cumsum(sizes) - sizes
    pick = random.integers(0, sizes - 1) if len(sizes) else sizes
    mates = everyone[first + pick]
    mates = np.where(mates == joined, everyone[first + sizes - 1], mates)
    strangers = random.choice(numbers, len(sample))
    rivals = describe(corpus, engine.model, a, b)
    matches = describe(corpus, engine.model, joined, mates)
    chance = describe(corpus, engine.model, sample, strangers)
    chance = chance.where((cluster[chance.a] != cluster[chance.b]) & ~(free[source[chance.a]] & (source[chance.a] == source[chance.b])))

    # Whether the two entities could be one, as far as duplicate-free sources go.
    bits = np.zeros(len(state.clusters), np.int64)
    pinned = numbers[free[source[numbers]]]
    np.bitwise_or.at(bits, cluster[pinned], 1 << (source[pinned].astype(np.int64) % 62))
    feasible = bits[cluster[a]] & bits[cluster[b]] == 0
    size_a, size_b = engine.sampler.sizes(a), engine.sampler.sizes(b)
    topic = a.astype(np.int64) << 32 | cluster[b]
    share = 1 / np.unique(topic, return_counts=True)[1][np.unique(topic, return_inverse=True)[1]]

    priors = learner.priors(engine.held.plan)
    base = engine.model.weights - priors
    base[ALL_TEXT, DIFFERENT] -= learner.room
    room0 = learner.room
    def linear(pairs):
        channels = pairs.vectors[:, : score.CHANNELS]
        known = np.where(channels > score.UNKNOWN, channels, 0)[:, None]
        bounded = np.clip(known, engine.model.rivals[:, 0], engine.model.rivals[:, 1])
        rival = (engine.model.priors + bounded.sum(axis=2)).argmin(axis=1)
        counts = (bounded == known)[np.arange(len(rival)), rival][:, engine.model.channels]
        rows = (pairs.features * counts[:, :, None]).reshape(len(rival), priors.size)
        return rows, pairs.odds - rows @ base.ravel() - room0 * pairs.features[:, ALL_TEXT, DIFFERENT]
    (xr, orr), (xm, om), (xc, oc) = linear(rivals), linear(matches), linear(chance)
    textual = np.zeros(len(priors), bool)
    textual[[SHORT_TEXT, ALL_TEXT]] = True
    comparators = corpus.comparators[: len(priors)]
    for _ in range(PASSES):
        w = learner.ftrl.weights[: priors.size]
        odds = xr @ w + orr
        hard = sigmoid(odds) * share
        if free.any():
            learner.room = float(np.clip(np.log((share.sum() + 20) / (share[feasible].sum() + 20)), 0, MAX_ROOM))
        belief = np.where(feasible, sigmoid((odds + learner.room) / SOFT), 0)
        belief = np.where((size_a > 1) & (size_b > 1), np.minimum(belief, .5), belief)
        total = np.bincount(np.searchsorted(sample, a), belief * share, len(sample))[np.searchsorted(sample, a)]
        belief /= np.maximum(total, 1)
        sure = state.nodes["confidence"][joined]
        if ORACLE is not None:
            belief, sure = (ORACLE[a] == ORACLE[b]) * 1.0, (ORACLE[joined] == ORACLE[mates]) * 1.0
        weight = JOINT * (1 if free.any() else DIRTY)
        parts = [
            (xr, orr, belief, share * weight),
            (xm, om, sure, np.full(len(sure), weight)),
            (xc, oc, np.zeros(len(oc)), np.full(len(oc), weight)),
        ]
        likely = (belief > 0.02) & (size_a == 1)
        features = np.concatenate([matches.features, rivals.features[likely], chance.features])
        present = ~np.isnan(np.concatenate([matches.evidence, rivals.evidence[likely], chance.evidence]))
        importance = np.concatenate([sure, (belief * share)[likely], np.ones(len(oc))])
        label = np.arange(len(features)) < len(features) - len(oc)
        for attribute in np.flatnonzero(~textual & present.any(axis=0)) if ALONE else []:
            here = present[:, attribute]
            x = features[here, attribute]
            positives, negatives = importance[here & label].sum(), importance[here & ~label].sum()
            if negatives < 1 or positives <= 0:
                continue
            rows = np.zeros((len(x), priors.size), np.float32)
            rows[:, attribute * FEATURES : (attribute + 1) * FEATURES] = x
            offsets = x @ priors[attribute]
            if comparators[attribute] >= AS_TEXT:
                offsets += x[:, SHARED] * w[attribute * FEATURES]
                rows[:, attribute * FEATURES] = 0
            parts.append((rows, offsets, label[here], ALONE * importance[here] * np.where(label[here], 1, positives / negatives)))
        scale = np.tile([5.0, 1, 1, 1], len(priors)); scale[SHORT_TEXT * 4] = scale[ALL_TEXT * 4] = 1
        parts.append((np.repeat(np.diag(scale / 2), 4, axis=0), np.zeros(priors.size * 4), np.full(priors.size * 4, 0.5), np.full(priors.size * 4, ANCHOR / 4)))
        rows, offsets, labels, importance = (np.concatenate(column) for column in zip(*parts))
        learner.ftrl.forget(50.0)
        for _ in range(EPOCHS):
            order = random.permutation(len(labels))
            learner.loss = learner.ftrl.learn(Examples.of(rows[order], offsets[order], labels[order], importance[order]))
    entities = engine.sampler.entities
    duplicates = len(numbers) - entities
    learner.match_nats = float(np.clip(math.log((duplicates + 5) / (entities + 5)), -5, 1.0)) if not free.any() else 0.0
    learner.match_nats += BIAS
    if DEBUG:
        print(len(a), len(joined), "room %.1f" % learner.room, "feasible belief", belief.sum().round(), "entities", entities, "loss %.3f" % learner.loss)
    engine.update_model()
