"""Which attributes a thing keeps, besides its name.

Things of one name are often several: editions, branches, parts. What most matches agree in can
tell those apart. People of one name are as rare as chance makes them, and need none of this.
"""

import numpy as np

from stream_er.kinds import layout as at
from stream_er.model import priors
from stream_er.model.parameters import Parameters, prior_of
from stream_er.model.training_set import TrainingSet, distinct_share
from stream_er.runtime.kernels import Array

TEXT_KINDS = ("text", "organisation", "long-text")

# In what share of the matches an attribute must agree. An address may just have changed, and a
# description may be one seller's.
_LASTING_AGREES, _SURELY_AGREES = 0.4, 0.7
_LEAST_FINENESS = 0.3  # of the name's: text that is coarser describes a group
_MOST_LASTING = 6
_CODED = 0.2  # of the matches
_CHAIN_RECORDS = 5  # others of one name, from which it may be a chain's


def lasting_attributes(
    learned: Parameters, pairs: TrainingSet, belief: Array, names: list[int]
) -> list[int]:
    """`names` are the naming attributes that are free text."""
    if not names:
        return []
    best = np.argsort(-learned.worth, kind="stable")[:_MOST_LASTING].tolist()
    matches = ~pairs.is_random & (belief > 0.5)
    sites = [k for k in (at.ADDRESS, at.PLACE) if _has_branches(learned, pairs, k, names[0])]
    return sites + [
        k for k in best if k not in sites and _seems_to_last(learned, pairs, matches, k, names[0])
    ]


def has_model_numbers(pairs: TrainingSet, belief: Array) -> bool:
    """Whether enough of the matches have rare codes in their titles to hold those out."""
    are_enough = belief @ pairs.close(at.CODES) > max(_CODED * belief.sum(), priors.PUREST_PAIRS)
    return bool(are_enough and not pairs.is_contested)  # a contest tells the models apart


def _has_branches(learned: Parameters, pairs: TrainingSet, site: int, name: int) -> bool:
    """Whether names with many records have each at a site of its own, as a chain of shops does.

    One firm may move, but not for every record, unless an identifier shows it to be one.
    """
    rows = pairs.close(site) & (pairs.levels[name] > at.PARTIAL)
    records = np.unique(pairs.a[rows], return_inverse=True)[1]
    is_common = np.bincount(records) >= _CHAIN_RECORDS
    ties = [site, *(k for k, one in enumerate(learned.attributes) if one.kind == "identifier")]
    is_alone = np.bincount(records, pairs.levels[ties][:, rows].max(axis=0) >= at.PARTIAL) == 0
    is_known = not pairs.is_contested and is_common.sum() >= 2 * _CHAIN_RECORDS
    return bool(is_known and is_alone[is_common].mean() > 0.5)


def _seems_to_last(
    learned: Parameters, pairs: TrainingSet, matches: Array, k: int, name: int
) -> bool:
    attribute, levels = learned.attributes[k], pairs.levels[k, pairs.compared[k] & matches]
    if len(levels) < priors.PUREST_PAIRS or pairs.filled[k] < 0.3 or learned.worth[k] < 1:
        return False
    if pairs.is_contested and attribute.kind != "identifier":  # the contest tells them apart
        return False
    if k in (at.ADDRESS, at.PLACE):
        return bool((levels >= at.PARTIAL - 0.5).mean() > _SURELY_AGREES)
    agree = levels > (at.DIFFERENT if attribute.kind == "identifier" else at.PARTIAL)
    if attribute.kind in TEXT_KINDS:
        own, of_name = (distinct_share(pairs.digests[:, one]) for one in (k, name))
        agree = (levels > at.CLOSE - 0.5) & (own >= _LEAST_FINENESS * of_name)
    least = _SURELY_AGREES if attribute.kind == "long-text" else _LASTING_AGREES
    return bool(prior_of(attribute).role & priors.LASTS and agree.mean() > least)
