"""The optimizer: two online classifiers choose how each large entity is scored.

The first says whether to approximate; the second, whether compression beats early stopping. Both
learn from counted work and stored cost constants, never from the clock, so runs repeat exactly.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from stream_er.config import FtrlSettings, OptimizerSettings
from stream_er.model.ftrl import Examples, Ftrl
from stream_er.runtime.kernels import Array, inner, mix
from stream_er.sampler.fit import Stopping, Target
from stream_er.sampler.scorer import COMPRESS, EARLY_STOP, FULL
from stream_er.state.store import Store

OPTIMIZER_KEY = b"operators/optimizer"
AUTO = -1
ALWAYS_FULL = 6  # records; no plan can save anything on so few
_PLANS = {"auto": AUTO, "early-stop": EARLY_STOP, "compress": COMPRESS}
_EXPLORED_ONE_IN = 16
_INPUTS = 5
SIZE, NODES, DRAWN = range(_INPUTS, _INPUTS + 3)  # a lesson is the inputs and then the work counted
LESSON_WIDTH = _INPUTS + 3
# Before any lesson: approximate from about 8 records, and compress where few are distinct.
_PRIORS = np.array([[-2.0, 10.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0, 0.0]])


class Policy(NamedTuple):
    plan: int
    stopping: Stopping
    weights: Array  # classifier, input


@inner
def choose_plan(
    policy: Policy, target: Target, focus: int, odds: float, placed: int, lesson: Array
) -> int:
    """`odds` are those of the record's best pair in the entity. Leaves the inputs in `lesson`."""
    if policy.plan != AUTO:
        return policy.plan
    if target.size <= ALWAYS_FULL:
        return FULL
    lesson[0] = 1.0
    lesson[1] = math.log(target.size) / 10
    lesson[2] = target.nodes / 16  # with the size, how many of its records are distinct
    lesson[3] = 4 / (4 + abs(odds))  # ambiguity
    lesson[4] = math.sqrt(target.size / max(placed, target.size))  # its share of the arrivals
    approximate = compress = 0.0
    for k in range(_INPUTS):
        approximate += policy.weights[0, k] * lesson[k]
        compress += policy.weights[1, k] * lesson[k]
    # Only early stopping has a cost that must be seen to be known.
    if mix(focus, target.size) % _EXPLORED_ONE_IN == 0:
        return EARLY_STOP
    return FULL if approximate < 0 else COMPRESS if compress > 0 else EARLY_STOP


@inner
def is_lesson(policy: Policy, target: Target, focus: int) -> bool:
    """Only explored choices teach, or the classifiers would see nothing but what they prefer."""
    explored = mix(focus, target.size) % _EXPLORED_ONE_IN == 0
    return policy.plan == AUTO and target.size > ALWAYS_FULL and explored


class Optimizer:
    def __init__(self, store: Store, settings: OptimizerSettings) -> None:
        self._store, self._settings, self._changed = store, settings, False
        self._classifiers = [Ftrl(_INPUTS, FtrlSettings(alpha=0.5)) for _ in _PRIORS]
        for ftrl, sums in zip(self._classifiers, store.get_json(OPTIMIZER_KEY, []), strict=False):
            ftrl.restore(*sums)
        stopping = Stopping(NormalDist().inv_cdf(settings.confidence), settings.proportion or 0.0)
        weights = _PRIORS + [ftrl.weights for ftrl in self._classifiers]
        self.policy = Policy(_PLANS.get(settings.plan, FULL), stopping, weights)

    def learn(self, lessons: Array) -> None:
        lessons = lessons[lessons[:, DRAWN] > 0]
        if not len(lessons):
            return
        stopped = lessons[:, DRAWN] * self._settings.draw_cost
        compressed = lessons[:, NODES] + self._settings.fold_cost
        savings = lessons[:, SIZE] - np.minimum(stopped, compressed), stopped - compressed
        inputs = lessons[:, :_INPUTS]
        for k, (ftrl, saving) in enumerate(zip(self._classifiers, savings, strict=True)):
            stakes = np.minimum(np.abs(saving) / 8, 4)
            ftrl.learn(Examples.of(inputs, inputs @ _PRIORS[k], saving > 0, stakes))
            self.policy.weights[k] = _PRIORS[k] + ftrl.weights
        self._changed = True

    def save(self) -> None:
        if self._changed:
            sums = [(ftrl.z.tolist(), ftrl.n.tolist()) for ftrl in self._classifiers]
            self._store.put_json(OPTIMIZER_KEY, sums)
            self._changed = False
