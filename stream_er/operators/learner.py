"""The model's learned parts, and their table in the store."""

import math

import msgspec
import numpy as np

from stream_er.config import Settings
from stream_er.match.layout import ALL_TEXT, CLASH, CONTEXT, DIFFERENT, FEATURES, MAX_ATTRIBUTES
from stream_er.match.plan import Attribute, Plan
from stream_er.operators.decay import Decay
from stream_er.operators.ftrl import Ftrl
from stream_er.operators.priors import FIRMNESS, PRIORS, RELATIVES_NATS, rival_bounds, weight_bounds
from stream_er.operators.rarity import UNSEEN_ENTITIES
from stream_er.sampler.constraints import Constraints
from stream_er.sampler.score import FORBIDDEN_NATS, Cohesion, Model
from stream_er.state.store import Store

FTRL_KEY = b"operators/ftrl"
_COHESION = Cohesion(share=0.25, least=-8.0, most=0.75, doubt=2.0)
CIRCUMSTANCE = 0.1


class Learned(msgspec.Struct):
    sums: dict[str, list[list[float]]] = {}  # FTRL's z and n, by attribute
    match_nats: float = 0.0  # how much likelier a duplicate is here than in a typical file
    room: float = 0.0  # how much duplicate-free sources have narrowed the field
    solitude: float = 0.0  # how much rarer relatives are here than in a typical file
    by_name_alone: float = 0.0  # the share of matches that agree in little but a name
    among_namesakes: bool = False  # whether most names have several bearers
    tolls: dict[str, float] = {}  # by source, for those that hold few duplicates
    loss: float = 0.0
    drift: float = 0.0  # how far the last lesson moved the weights


class Learner:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self.learned = msgspec.json.decode(store.get(FTRL_KEY) or b"{}", type=Learned)
        self.ftrl = Ftrl(MAX_ATTRIBUTES * FEATURES, settings.ftrl)
        self.decay = Decay(store, settings.decay)
        self.priors = np.zeros((0, FEATURES))
        self._attributes: list[Attribute] = []
        self._changed = False
        self.caution = math.log(settings.match.threshold / (1 - settings.match.threshold))

    def follow(self, plan: Plan) -> None:
        """Lay the weights out for a plan. They are kept by name, since a plan renumbers them."""
        self._attributes = [*plan.attributes]
        self.priors = np.array([PRIORS[attribute.kind].weights for attribute in plan.attributes])
        sums = np.zeros((2, MAX_ATTRIBUTES, FEATURES))
        for number, attribute in enumerate(plan.attributes):
            sums[:, number] = self.learned.sums.get("/".join(attribute), 0.0)
        self.set_bounds()
        self.ftrl.restore(*sums.reshape(2, -1))

    def set_bounds(self) -> None:
        among = self.learned.among_namesakes
        bounds = np.array([weight_bounds(attribute.kind, among) for attribute in self._attributes])
        self.ftrl.bounds[:, : self.priors.size] = (bounds.swapaxes(0, 1) - self.priors).reshape(
            2, -1
        )

    def keep(self) -> None:
        """Note that FTRL or `learned` has changed."""
        sums = np.array([self.ftrl.z, self.ftrl.n]).reshape(2, -1, FEATURES)
        for number, attribute in enumerate(self._attributes):
            self.learned.sums["/".join(attribute)] = sums[:, number].tolist()
        self._changed = True

    def unlearn(self) -> None:
        self.learned = Learned()
        self.set_bounds()
        self.ftrl.restore(*np.zeros((2, MAX_ATTRIBUTES * FEATURES)))

    def model(self, sources: list[str], entities: int, constraints: Constraints) -> Model:
        learned, settings, attributes = self.learned, self._settings, self._attributes
        weights = self.priors + self.ftrl.weights[: self.priors.size].reshape(self.priors.shape)
        weights[ALL_TEXT, DIFFERENT] += learned.room
        weights[CONTEXT, CLASH] -= learned.match_nats  # it says nothing of mentions
        unique_nats = math.log(entities + UNSEEN_ENTITIES)
        relatives = RELATIVES_NATS + learned.solitude + min(learned.match_nats, 0)
        priors = np.append(learned.match_nats - unique_nats, relatives)
        tolls = [
            FORBIDDEN_NATS if settings.is_duplicate_free(name) else learned.tolls.get(name, 0.0)
            for name in sources
        ]
        return Model(
            weights.astype(np.float32),
            np.array([PRIORS[attribute.kind].channel for attribute in attributes], np.uint8),
            np.array(FIRMNESS, np.float32),
            *self.decay.tables([attribute.name for attribute in attributes]),
            rival_bounds(
                {PRIORS[a.kind].channel for a in attributes if self.decay.is_known(a.name)}
            ),
            (priors - self.caution).astype(np.float32),
            np.array([*tolls, 0.0], np.float32),
            constraints,
            unique_nats,
            CIRCUMSTANCE,
            _COHESION,
        )

    def save(self) -> None:
        self.decay.save()
        if self._changed:
            self._store.put(FTRL_KEY, msgspec.json.encode(self.learned))
            self._changed = False
