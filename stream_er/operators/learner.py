"""The model's learned parts, and their table in the store."""

import math

import numpy as np

from stream_er.config import Settings
from stream_er.kernels import Array
from stream_er.match.layout import FEATURES, MAX_ATTRIBUTES
from stream_er.match.plan import Plan
from stream_er.operators.frequencies import UNSEEN_ENTITIES
from stream_er.operators.ftrl import Ftrl
from stream_er.operators.priors import PRIORS, RELATIVES_NATS, rival_bounds
from stream_er.sampler.score import FORBIDDEN_NATS, GAP_BINS, Model
from stream_er.state.store import Store

FTRL_KEY = b"operators/ftrl"
COHESION = (0.15, -4.0, 4.0)


class Learner:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self.ftrl = Ftrl(MAX_ATTRIBUTES * FEATURES, settings.ftrl)
        self.match_nats = self.room = 0.0
        self.tolls: dict[str, float] = {}
        self.loss = self.drift = 0.0

    def priors(self, plan: Plan) -> Array:
        return np.array([PRIORS[attribute.kind].weights for attribute in plan.attributes])

    def model(
        self, plan: Plan, sources: list[str], entities: int, judged: tuple[Array, Array]
    ) -> Model:
        priors = self.priors(plan)
        weights = priors + self.ftrl.weights[: priors.size].reshape(priors.shape)
        weights[9, 2] += self.room
        unique_nats = math.log(entities + UNSEEN_ENTITIES)
        threshold = self._settings.match.threshold
        offset = self.match_nats - math.log(threshold / (1 - threshold))
        decay = np.zeros((len(priors), GAP_BINS, 3), np.float32)
        decay[:] = 0, -1e9, 1
        tolls = [
            FORBIDDEN_NATS if self._settings.is_duplicate_free(name) else self.tolls.get(name, 0.0)
            for name in sources
        ]
        return Model(
            weights.astype(np.float32),
            np.array([PRIORS[attribute.kind].channel for attribute in plan.attributes], np.uint8),
            decay,
            np.zeros(GAP_BINS, np.float32),
            rival_bounds(),
            np.array([-unique_nats, *RELATIVES_NATS], np.float32) + np.float32(offset),
            np.array([*tolls, 0.0], np.float32),
            *judged,
            unique_nats,
            COHESION,
        )

    def follow(self, plan):
        pass

    def save(self) -> None:
        pass
