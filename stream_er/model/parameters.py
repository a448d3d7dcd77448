"""What has been estimated, and how it is laid out for the kernels and for the disk."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import msgspec
import numpy as np
import orjson

from stream_er.config import Curves
from stream_er.kinds import layout as at
from stream_er.match.plan import Attribute
from stream_er.model import priors
from stream_er.model.decay import at_gaps
from stream_er.model.priors import MENTION_WEIGHTS, PRIORS, Prior
from stream_er.model.score import FIRM, GAP_BINS, KEPT, MISS, STILL_RARE, UNKNOWN, Tables
from stream_er.runtime.kernels import Array

Role = Literal["names", "lasts", "drifts", "describes a group", "supports", "noise"]

_MOST_DECAY = 0.98
_NEVER_NATS = 4.0  # by which a carried-over value is less likely to look DIFFERENT than anything


@dataclass
class Rival:
    """One explanation, other than being one entity, of why two records are alike."""

    name: str
    held_out: tuple[int, ...]  # the attributes in which such records agree only by chance
    weights: Array  # attribute and then time, (FOR, AGAINST)
    bias: float  # its log-odds before any evidence, less those of two strangers


@dataclass
class Parameters:
    """The arrays have a row for each attribute."""

    attributes: list[Attribute]
    miss: Array
    m: Array
    u: Array
    firmness: Array  # the share of a difference that is a conflict with the whole entity
    worth: Array  # the mean size of its evidence in a match; 0 for noise
    rivals: list[Rival]
    naming: list[int] = field(default_factory=list)
    curves: dict[str, Curves] = field(default_factory=dict)
    continuity: tuple[tuple[float, float], ...] = ()  # (seconds, nats)
    pair_odds: float | None = None  # the log-odds that two records are one entity, once estimated
    namesakes: float = 0.0  # the share of equal names, beyond chance, that are not one entity
    same_source: dict[str, float] = field(default_factory=dict)
    first_link: float | None = None  # see sizes.py
    later_link: float = 0.0
    narrowing: float = 0.0  # what a first link gains where most records of a list are taken
    grouped: float = 0.0  # the entities of several records that the pairs suggest, for each record
    without_copies: bool = False  # whether the rows are taken as if each stood once
    loss: float = 0.0
    drift: float = 0.0

    @classmethod
    def from_priors(cls, attributes: Sequence[Attribute]) -> Self:
        known = [prior_of(attribute) for attribute in attributes]
        miss = np.array([prior.miss for prior in known])
        vague = miss >= priors.VAGUE_FROM
        vague[: len(at.FIXED_ATTRIBUTES)] = False
        miss[vague] = 1 - (1 - miss[vague]) * min(priors.VAGUE_ATTRIBUTES / max(vague.sum(), 1), 1)
        worth = 1 - miss
        worth[[at.CODES, *at.MENTION_ATTRIBUTES]] = 0
        return cls(
            [*attributes],
            miss,
            np.array([(0, *prior.levels.m) for prior in known]),
            np.array([(1, *prior.levels.u) for prior in known]),
            np.array([float(prior.role & priors.FIRM > 0) for prior in known]),
            worth,
            [Rival("strangers", (), np.ones((len(known) + 1, 2)), 0.0)],
        )

    def for_attributes(self, attributes: Sequence[Attribute]) -> "Parameters":
        """The same beliefs under another numbering. A new attribute starts from its prior."""
        if attributes == self.attributes:
            return self
        fresh = Parameters.from_priors(attributes)
        places = {
            k: attributes.index(one) for k, one in enumerate(self.attributes) if one in attributes
        }
        old, new = [*places], [*places.values()]
        arrays = {name: getattr(fresh, name) for name in _ARRAYS}
        for name, array in arrays.items():
            array[new] = getattr(self, name)[old]
        rivals = []
        for rival in self.rivals:
            if all(k in places for k in rival.held_out):
                weights = np.ones((len(attributes) + 1, 2))
                weights[[*new, -1]] = rival.weights[[*old, -1]]
                held_out = tuple(places[k] for k in rival.held_out)
                rivals.append(Rival(rival.name, held_out, weights, rival.bias))
        naming = [places[k] for k in self.naming if k in places]
        kept = rivals if len(naming) == len(self.naming) and rivals else fresh.rivals
        return replace(self, attributes=[*attributes], rivals=kept, naming=naming, **arrays)

    def role(self, attribute: int) -> Role:
        if attribute in self.naming:
            return "names"
        if not self.worth[attribute]:
            return "noise"
        if self.curves.get(self.attributes[attribute].name, Curves()).disagreement:
            return "drifts"
        if self.firmness[attribute] and self.miss[attribute] < priors.VAGUE_FROM:
            return "lasts"
        within_groups = min(rival.weights[attribute, 0] for rival in self.rivals)
        shared = within_groups < 0.25 and self.miss[attribute] < 0.5
        return "describes a group" if shared else "supports"

    def tables(self, curves: Mapping[str, Curves]) -> Tables:
        weights = np.zeros((len(self.attributes), at.FEATURES), np.float32)
        weights[:, at.SHARED] = 1
        levels = np.zeros((len(weights), at.LEVELS + 1), np.float32)
        levels[:, 1:-1] = np.log((1 - self.miss[:, None]) * self.m[:, 1:] / self.u[:, 1:] + 1e-12)
        levels[:, 0] = np.minimum(levels[:, 1], np.log(self.miss)) - _NEVER_NATS
        decay = np.zeros((len(weights), GAP_BINS, 4), np.float32)
        decay[:, :, MISS], decay[:, :, FIRM] = np.log(self.miss)[:, None], self.firmness[:, None]
        decay[:, :, STILL_RARE] = 1
        for k, attribute in enumerate(self.attributes):
            if attribute.kind in MENTION_WEIGHTS:
                weights[k], levels[k] = MENTION_WEIGHTS[attribute.kind], 0
                decay[k, :, MISS], decay[k, :, FIRM] = UNKNOWN, k == at.MENTION
            elif curve := curves.get(attribute.name):
                changed = np.minimum(at_gaps(curve.disagreement), _MOST_DECAY)
                miss = 1 - (1 - self.miss[k]) * (1 - changed)
                decay[k, :, KEPT], decay[k, :, MISS] = np.log1p(-changed), np.log(miss)
                decay[k, :, STILL_RARE] = 1 - at_gaps(curve.agreement)
                # One change explains every pair on its two sides, so it is no conflict.
                decay[k, :, FIRM] *= self.miss[k] / miss
        return Tables(weights, levels, decay)

    def encode(self) -> bytes:
        plain = vars(self) | {"curves": msgspec.to_builtins(self.curves)}
        plain["attributes"] = [[*attribute] for attribute in self.attributes]
        return orjson.dumps(plain, option=orjson.OPT_SERIALIZE_NUMPY)

    @classmethod
    def decode(cls, stored: bytes) -> Self:
        plain: dict[str, Any] = orjson.loads(stored)
        plain |= {name: np.array(plain[name], float) for name in _ARRAYS}
        plain["attributes"] = [Attribute(*attribute) for attribute in plain["attributes"]]
        plain["curves"] = msgspec.convert(plain["curves"], dict[str, Curves])
        plain["continuity"] = tuple(map(tuple, plain["continuity"]))
        plain["rivals"] = [
            Rival(one["name"], tuple(one["held_out"]), np.array(one["weights"], float), one["bias"])
            for one in plain["rivals"]
        ]
        return cls(**plain)


_ARRAYS = ("miss", "m", "u", "firmness", "worth")


def prior_of(attribute: Attribute) -> Prior:
    return PRIORS.get(attribute.kind, PRIORS["other text"])


def unique_nats(entities: float) -> float:
    """The information that singles out one entity."""
    return math.log(entities + priors.UNSEEN_ENTITIES)
