"""Which attributes name the entity. An entity is the finest grouping within which they agree.

Statistics alone cannot say that: a housemate, who differs in name, and a mover, who differs in
address, look alike. So kinds and headers say which may, and the rows choose among those.
"""

from typing import NamedTuple

import numpy as np

from stream_er.kinds.layout import CLOSE, FAMILY, GIVEN
from stream_er.match.plan import Attribute
from stream_er.model.parameters import prior_of, unique_nats
from stream_er.model.priors import NAMES
from stream_er.model.training_set import TrainingSet, distinct_share
from stream_er.runtime.kernels import Array
from stream_er.schema.headers import hints_of

_SOME, _MOST = 0.05, 0.75  # of the records, or of the pairs
_CLOSEST_SHARE = 1 / 40  # of the sampled records: so many pairs are the closest
_LEAST_CLOSEST = 20
_LITTLE_ELSE = 0.4  # of the information that singles out an entity
_FEW_NAMESAKES = 0.2  # for each record: fewer make no better a name
_FEW_RARE = 0.02  # sharers of a rare value, for each record: fewer show no group
_OF_GROUPS = 0.125  # a sureness
_LONG_TEXT_COST = 20  # a description is shared by few, but each source writes its own


class Text(NamedTuple):
    """How a text attribute behaves."""

    number: int
    fineness: float  # the share of records that have a value of their own
    lasting: float  # how often it agrees in the pairs that are closest in all else
    lift: float  # how many levels more alike it is there than by chance
    namesakes: float  # how many records share one record's value, and little else
    sureness: float  # where two records share a rare value, how often they share much else
    is_long: bool
    is_called_name: bool


def naming_attributes(
    attributes: list[Attribute], pairs: TrainingSet, evidence: Array
) -> list[int]:
    personal = [k for k in (GIVEN, FAMILY) if pairs.filled[k] > 2 * _SOME]
    support = np.maximum(evidence, 0)
    texts = [
        _behaviour(k, attribute, pairs, support)
        for k, attribute in enumerate(attributes)
        if prior_of(attribute).role & NAMES and pairs.filled[k] > _SOME
    ]
    if pairs.filled[[GIVEN, FAMILY]].max() < 0.9:
        if personal:  # the other rows are of things, and few, so only a fine text can name them
            texts = [t for t in texts if t.fineness > pairs.filled[t.number] / 3]
        return personal + ([_name_of_things(texts, pairs).number] if texts else [])
    # The person may be only the author or the artist of the thing that the row is.
    people = distinct_share(pairs.digests[:, GIVEN] + pairs.digests[:, FAMILY])
    texts = [text for text in texts if pairs.filled[text.number] > _MOST and not text.is_long]
    finer = [text for text in texts if text.lasting > _MOST and text.fineness > people]
    return personal + [text.number for text in sorted(finer, key=lambda t: -t.fineness)[:1]]


def is_called_name(attribute: Attribute) -> bool:
    called = "person" in hints_of(attribute.name) or "title" in attribute.name.lower()
    return called or attribute.kind == "organisation"


def _behaviour(number: int, attribute: Attribute, pairs: TrainingSet, support: Array) -> Text:
    levels, compared = pairs.levels[number], pairs.compared[number]
    near = np.flatnonzero(pairs.close(number))
    count = max(int(_CLOSEST_SHARE * len(pairs.digests)), _LEAST_CLOSEST)
    others = np.delete(support, number, axis=0).sum(axis=0)  # equal sums must tie
    closest = levels[near[np.argsort(-others[near], kind="stable")[:count]]]
    unique = unique_nats(pairs.records)
    sharers = pairs.weights * (levels >= CLOSE) / len(pairs.digests) / pairs.filled[number] ** 2
    is_alone, is_rare = others < _LITTLE_ELSE * unique, support[number] > unique
    of_groups = sharers[is_alone & is_rare].sum() / (sharers[is_rare].sum() + _FEW_RARE)
    is_long = attribute.kind == "long-text"
    return Text(
        number,
        distinct_share(pairs.digests[:, number]) * pairs.filled[number] / (1 + is_long),
        _mean(closest >= CLOSE),
        _mean(closest) - _mean(levels[compared & pairs.is_random]),
        float(sharers[is_alone].sum()),
        1 - float(of_groups),
        is_long,
        is_called_name(attribute),
    )


def _name_of_things(texts: list[Text], pairs: TrainingSet) -> Text:
    fullest = max(pairs.filled[text.number] for text in texts)
    texts = [text for text in texts if pairs.filled[text.number] > _MOST * fullest]
    texts.sort(key=lambda text: -text.fineness)
    for text in texts:
        if text.is_called_name and text.fineness > texts[0].fineness / 3:
            return text
    rest = pairs.digests.sum(axis=1) - pairs.digests[:, texts[0].number]
    if distinct_share(rest) < 1 / 3:  # without it the rows are only groups
        return texts[0]
    # In a table with no duplicates the name goes with nothing else, as noise does. But then the
    # texts that do are a group's, whose rare values are shared by rows with little else in common.
    related = [text for text in texts if text.lift > 0.5]
    are_of_groups = all(text.sureness < _OF_GROUPS for text in related)
    if not related or (are_of_groups and texts[0].namesakes > _FEW_RARE):
        return texts[0]
    texts = related
    if all(text.lasting < _MOST or text.is_long for text in texts):
        return texts[0]  # none drifts: the other attributes are too weak to find any match
    return max(texts, key=lambda text: _fitness(text) * pairs.filled[text.number])


def _fitness(text: Text) -> float:
    """A name agrees where all else does, and seldom where nothing else does."""
    cost = (text.namesakes + _FEW_NAMESAKES) * (_LONG_TEXT_COST if text.is_long else 1)
    return text.lasting * text.sureness**2 / cost


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else 0.0
