"""Learning the rival explanations by holding an attribute out.

Take an attribute that tells entities apart, such as a given name. From all the others, predict the
probability p that a pair is one entity. The held-out attribute is then a mixture: as in a match
with probability p, and as by chance otherwise. With L its evidence, the log-likelihood of a pair is

    log(p * exp(L) + 1 - p),  whose gradient in logit(p) is  sigmoid(logit(p) + L) - p.

That is logistic regression on a label that was observed, so the model cannot confirm its own
mistakes. Attributes that repeat each other come to share one weight, and those that describe a
group, and so hardly predict the name, lose theirs. FTRL-Proximal does the fitting.

Several rivals may hold out the same attribute. Their odds add: 1 / odds = sum(1 / odds of each).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stream_er.config import FtrlSettings
from stream_er.kinds.layout import ADDRESS, CODES, GIVEN, OTHER_TEXT, PHONE
from stream_er.model import priors
from stream_er.model.ftrl import descend, rates_of, weight_of
from stream_er.model.naming import is_called_name
from stream_er.model.parameters import Parameters, Rival, prior_of
from stream_er.model.training_set import TrainingSet
from stream_er.runtime.kernels import Array, kernel

TYPICAL_NATS = 6.0  # evidence is divided by this, so that one learning rate suits a bias too
_SIBLINGS = "members of one group"
_RELATIVES = _TWINS, _PARENT, _BRANCHES = "twins", "parent and child", "branches of one firm"
_MOST_WEIGHT = 1.3
_PASSES = 3
_MOST_ERROR = 30.0  # of one random pair, which may stand for millions
_NEGLIGIBLE_ERROR = 1e-4


def strangers(learned: Parameters, *held_out: int) -> Rival:
    weights = np.ones((len(learned.attributes) + 1, 2))
    weights[CODES] = CODES in held_out  # they are part of the name, and would count twice
    return Rival("strangers", held_out, weights, 0.0)


def group(
    learned: Parameters, name: str, held_out: int, nats: float, shared: Sequence[int] = ()
) -> Rival:
    """Records that share what groups share, and these attributes too."""
    personal = np.array([*(prior_of(attribute).personal for attribute in learned.attributes), 0.0])
    personal[[*shared]], personal[held_out] = 0.0, 1.0
    weights = np.column_stack([personal, personal])
    weights[:-1, 1][learned.firmness > 0] = 1
    return Rival(name, (held_out,), weights, nats)


def rivals_of_name(learned: Parameters, name: int, unique: float) -> list[Rival]:
    if name != GIVEN:
        if not is_called_name(learned.attributes[name]):  # any other may be as much a name as this
            return [
                strangers(learned, name),
                group(learned, _SIBLINGS, name, unique + priors.GROUP_NATS),
            ]
        return [
            strangers(learned, name),
            group(learned, _SIBLINGS, name, unique + priors.SIBLINGS_NATS, _vague(learned)),
        ]
    rivals = [
        strangers(learned, name),
        group(learned, "housemates or colleagues", name, unique + priors.HOUSEMATES_NATS),
    ]
    if births := births_of(learned):
        rivals.append(group(learned, _TWINS, name, unique + priors.TWINS_NATS, births))
    return rivals


def rivals_of_birth(learned: Parameters, birth: int, unique: float) -> list[Rival]:
    parent = group(learned, _PARENT, birth, unique + priors.PARENT_NATS, [GIVEN])
    return [strangers(learned, birth), parent]


def rivals_of_lasting(learned: Parameters, lasting: int, unique: float) -> list[Rival]:
    """Things of one name that differ in this attribute."""
    rivals = [Rival("namesakes", (lasting,), strangers(learned).weights, 0.0)]
    is_named = any(is_called_name(learned.attributes[k]) for k in learned.naming)
    if lasting == ADDRESS or (is_named and learned.attributes[lasting].kind == "identifier"):
        nats, shared = unique + priors.BRANCH_NATS, [*learned.naming, PHONE, *_vague(learned)]
        rivals.append(group(learned, _BRANCHES, lasting, nats, shared))
    return rivals


def rivals_of_codes(learned: Parameters, unique: float) -> list[Rival]:
    """A description may vouch for a like title, and yet not say that its model number agrees."""
    series = group(learned, "models of one series", CODES, unique, _vague(learned))
    return [strangers(learned, CODES), series]


def _vague(learned: Parameters) -> list[int]:
    return [
        k
        for k, one in enumerate(learned.attributes)
        if prior_of(one).miss >= priors.VAGUE_FROM and k != OTHER_TEXT
    ]


def births_of(learned: Parameters) -> list[int]:
    return [k for k, attribute in enumerate(learned.attributes) if attribute.kind == "birth-date"]


def split(evidence: Array) -> Array:
    """By (FOR, AGAINST), attribute and pair."""
    return np.stack([np.maximum(evidence, 0), np.minimum(evidence, 0)])


def odds_against(rivals: Sequence[Rival], parts: Array) -> Array:
    """By rival and pair, less the odds of two strangers. `parts` is split evidence."""
    weights = np.array([rival.weights.T.ravel() for rival in rivals], np.float32)
    biases = np.array([rival.bias for rival in rivals], np.float32)
    return np.asarray(weights @ parts.reshape(weights.shape[1], -1) + biases[:, None])


class Examples(NamedTuple):
    inputs: Array
    held_out: Array  # the evidence
    weights: Array
    match_weights: Array
    offset: float
    doubting: bool  # label each pair as if the inputs gave it at most even odds


class Coordinates(NamedTuple):
    """By rival and input, but `least` by input alone."""

    z: Array
    n: Array
    weights: Array
    priors: Array
    least: Array
    most: Array


class View:
    """The rivals that hold out the same attributes, and what they were before any learning."""

    def __init__(self, rivals: list[Rival], settings: FtrlSettings) -> None:
        self.rivals, self._settings = rivals, settings
        self._priors = [Rival(one.name, (), one.weights.copy(), one.bias) for one in rivals]
        self.fits = 0

    def fit(
        self,
        pairs: TrainingSet,
        rows: Array,
        parts: Array,
        inputs: Array,
        held_out: Array,
        firmness: Array,
        offset: float,
        doubting: bool,
    ) -> Array:
        """Fit the weights of the `inputs`. Returns the log-odds that they alone give the `rows`."""
        count = 2 * len(inputs)
        values = np.ones((len(rows), count + 1), np.float32)
        values[:, :-1] = parts[:, inputs].reshape(count, parts.shape[2])[:, rows].T / TYPICAL_NATS
        scale = np.append(np.full(count, TYPICAL_NATS), 1.0)
        weights, before = (
            scale * [np.append(one.weights[inputs].T, one.bias) for one in rivals]
            for rivals in (self.rivals, self._priors)
        )
        least, most = (
            np.append(np.zeros(count), -np.inf),
            np.append(scale[:-1] * _MOST_WEIGHT, np.inf),
        )
        conflicts = len(inputs) + np.flatnonzero(np.append(firmness, 0)[inputs])
        least[conflicts] = most[conflicts] = weights[:, conflicts] = before[:, conflicts] = (
            TYPICAL_NATS
        )
        are_relatives = np.array([[rival.name in _RELATIVES] for rival in self.rivals])
        most = np.where(are_relatives & (before == 0), 0.0, most)  # they share these by definition
        alpha, beta, l1, l2 = rates_of(self._settings)
        z = (before - weights) * beta / alpha
        state = Coordinates(z, np.zeros_like(z), weights, before, least, most)
        examples = Examples(
            values,
            held_out.astype(float),
            pairs.weights[rows],
            pairs.match_weights[rows],
            offset,
            doubting,
        )
        random = np.random.default_rng(len(rows))
        for done in range(1, _PASSES + 1):  # the pull of the priors keeps pace with the examples
            _learn(state, (alpha, beta, l1, l2 * done), examples, random.permutation(len(rows)))
        for rival, row in zip(self.rivals, weights / scale, strict=True):
            rival.weights[inputs], rival.bias = row[:-1].reshape(2, -1).T, float(row[-1])
        self.fits += 1
        return np.asarray(
            offset - np.logaddexp.reduce(-weights.astype(np.float32) @ values.T, axis=0)
        )


@kernel
def _learn(state: Coordinates, rates: tuple[float, ...], examples: Examples, order: Array) -> None:
    z, n, weights, before, least, most = state
    shares = np.zeros(len(weights))
    for row in order:
        inputs, lowest, total = examples.inputs[row], math.inf, 0.0
        for rival in range(len(weights)):
            odds = examples.offset
            for k in range(len(inputs)):
                odds += weights[rival, k] * inputs[k]
            shares[rival], lowest = odds, min(lowest, odds)
        for rival in range(len(weights)):
            shares[rival] = math.exp(lowest - shares[rival])
            total += shares[rival]
        odds = lowest - math.log(total)
        predicted = 1 / (1 + math.exp(-odds))
        odds = min(odds, 0.0) if examples.doubting else odds
        label = 1 / (1 + math.exp(-odds - examples.held_out[row]))
        matches = examples.match_weights[row]
        others = (examples.weights[row] - matches) * max(predicted - label, 0.0)
        error = matches * (predicted - label) + min(others, _MOST_ERROR)
        for rival in range(len(weights)):
            own = error * shares[rival] / total
            for k in range(len(inputs) if abs(own) > _NEGLIGIBLE_ERROR else 0):
                if inputs[k] != 0:
                    offset = weights[rival, k] - before[rival, k]
                    z[rival, k], n[rival, k] = descend(
                        z[rival, k], n[rival, k], offset, own * inputs[k], rates[0]
                    )
                    weight = before[rival, k] + weight_of(z[rival, k], n[rival, k], rates)
                    weights[rival, k] = min(max(weight, least[k]), most[rival, k])
