"""Estimating the model from a sample of pairs, with no labels and with no clustering.

It is expectation-maximisation over all pairs (Winkler, 1988). Left to itself that drifts to
whatever grouping explains most, such as an employer's staff. Three things hold it to entities.

- A pair is believed only as far as every held-out attribute bears it out: see `rivals`.
- How a held-out attribute varies in a match is counted in the purest pairs, those that the other
  attributes are surest of, and not in the pairs that it has chosen itself.
- In a duplicate-free source a record has one match at most, so its runners-up are non-matches.

Counts that need no beliefs are a check on all three: see `namesakes` and `text_names`.
"""

import math
from collections.abc import Mapping

import numpy as np

from stream_er.config import Curves, Settings
from stream_er.kinds import layout as at
from stream_er.match.plan import Attribute
from stream_er.model import priors, rivals, text_names
from stream_er.model.assembly import MOST_CHANNELS
from stream_er.model.decay import at_gaps
from stream_er.model.decay_learning import learn_decay
from stream_er.model.lasting import TEXT_KINDS, has_model_numbers, lasting_attributes
from stream_er.model.levels import LevelEstimator, level_counts, shrunk_miss
from stream_er.model.namesakes import EqualNames
from stream_er.model.naming import naming_attributes
from stream_er.model.parameters import Parameters, Rival, unique_nats
from stream_er.model.priors import PUREST_PAIRS
from stream_er.model.rivals import View
from stream_er.model.score import FOR
from stream_er.model.sizes import grouped_share
from stream_er.model.training_set import TrainingSet, sigmoid
from stream_er.runtime.kernels import Array
from stream_er.runtime.threads import Threads

_ROUNDS, _ROUGH_ROUNDS = 6, 4
_PUREST_SHARE = 0.3  # of the matches
# Beside a name, the matches so far believed include namesakes, so fewer of them are pure.
_PUREST_SHARE_BESIDE_NAME = 0.12
_NOISE_NATS = 0.05  # an attribute whose evidence in a match is less than this is left out
_MOST_MATCHED = 0.93  # of the records of duplicate-free sources, as far as the odds go
_VOUCHING_NATS = 1.5  # other attributes that are worth less together leave the name alone


def estimate(
    attributes: list[Attribute],
    pairs: TrainingSet,
    settings: Settings,
    given: Mapping[str, Curves],
    threads: Threads,
    rough: bool,
) -> Parameters:
    """The `given` curves are not learned."""
    estimator = _Estimator(attributes, pairs, settings, given, threads)
    for done in range(_ROUGH_ROUNDS if rough else _ROUNDS):
        estimator.expect()
        estimator.maximise(drops_noise=done > 0)
        if done == 1:
            estimator.hold_out_what_lasts()
    return estimator.finish()


class _Estimator:
    def __init__(
        self,
        attributes: list[Attribute],
        pairs: TrainingSet,
        settings: Settings,
        given: Mapping[str, Curves],
        threads: Threads,
    ) -> None:
        self._threads = threads
        self._pairs, self._settings, self._given = pairs, settings, given
        self._prior, self._learned = (Parameters.from_priors(attributes) for _ in range(2))
        learned, self._unique = self._learned, unique_nats(pairs.records)
        self._is_dated = settings.decay.enabled and bool(pairs.gaps.any())
        self._is_held = (pairs.filled > 0) | pairs.compared.any(axis=1)
        self._is_held[at.CODES] = False  # until it is held out
        learned.worth *= self._is_held
        self._pair_odds, self._narrowing = -self._unique, 0.0
        self._overbelief = 0.0  # of the rivals, by checks that do not depend on them
        self._weigh()
        self._odds = self._evidence.sum(axis=0) + self._pair_odds
        self._belief = sigmoid(self._odds)
        self._levels = LevelEstimator(pairs, self._prior)
        self._levels.update_chance(learned, self._belief, [])
        self._excess = np.zeros_like(learned.u)  # of a name's levels among non-matches, in nats
        self._weigh()
        naming = learned.naming = naming_attributes(attributes, pairs, self._evidence)
        self._equal_names = EqualNames(pairs, naming)
        followers = self._equal_names.followers(learned, self._evidence) if naming else []
        self._is_held[followers] = learned.worth[followers] = 0
        self._by_text = [k for k in naming if self._is_text(k)]
        learned.miss[naming] = self._prior.miss[naming] = np.minimum(
            self._prior.miss[naming], priors.NAME_MISS
        )
        learned.firmness[naming] = [priors.FAMILY_FIRMNESS if k == at.FAMILY else 1 for k in naming]
        self._views: dict[int, View] = {}
        for k in naming:
            alone = [rivals.strangers(learned, k)]
            self._hold_out(
                k, alone if k == at.FAMILY else rivals.rivals_of_name(learned, k, self._unique)
            )
        for k in rivals.births_of(learned) if at.GIVEN in naming else ():
            self._hold_out(k, rivals.rivals_of_birth(learned, k, self._unique))
        self._whole_name = View([rivals.strangers(learned, *naming)], settings.ftrl)
        self._namesakes = View(
            [Rival("namesakes", (), rivals.strangers(learned).weights, 0.0)], settings.ftrl
        )
        self._purest: dict[int, Array] = {}  # the counts of a held-out attribute's levels
        self._name_nats = 0.0  # what an equal name typically earns against namesakes

    def _hold_out(self, attribute: int, against: list[Rival]) -> None:
        self._views[attribute] = View(against, self._settings.ftrl)

    def _is_text(self, attribute: int) -> bool:
        return self._learned.attributes[attribute].kind in TEXT_KINDS

    def _stands_alone(self, attribute: int) -> bool:
        """Whether this is a name in free text, and nothing else can tell which pairs match."""
        others = np.delete(self._learned.worth, [attribute, at.OTHER_TEXT, at.CODES]).sum()
        can_tell = others >= _VOUCHING_NATS or self._equal_names.are_often_namesakes
        return attribute in self._by_text and not can_tell

    def _weigh(self) -> None:
        learned = self._learned
        tables = learned.tables({**learned.curves, **self._given})
        self._evidence = self._pairs.evidence(tables, at_gaps(learned.continuity))
        self._evidence[:-1][~self._is_held] = 0
        self._parts = rivals.split(self._evidence)

    def _inputs(self, *held_out: int) -> Array:
        used = np.append(self._learned.worth > 0, self._is_dated)
        used[[*held_out, at.CODES]] = False
        return np.flatnonzero(used)

    def _fit(
        self, view: View, rows: Array, inputs: Array, held_out: Array, doubting: bool
    ) -> Array:
        firmness = self._learned.firmness
        return view.fit(
            self._pairs, rows, self._parts, inputs, held_out, firmness, self._pair_odds, doubting
        )

    def expect(self) -> None:
        """Fit the rivals, and find how likely each pair is to be a match."""
        learned, pairs = self._learned, self._pairs
        self._weigh()
        views = [*self._views.items()]
        purest = self._threads.each(lambda pair: self._fit_view(*pair), views)
        self._purest = dict(zip(self._views, purest, strict=True))
        against = [rival for view in self._views.values() for rival in view.rivals]
        is_vouched_for = any(counts.sum() > PUREST_PAIRS for counts in self._purest.values())
        if len(learned.naming) > 1 or is_vouched_for:
            against += self._fit_namesakes()
        learned.rivals = against or learned.rivals
        self._odds = rivals.odds_against(learned.rivals, self._parts).min(axis=0) + self._pair_odds
        if learned.naming and not pairs.is_contested:
            self._overbelief = max(self._namesake_nats(), self._catalogue_nats())
            self._odds -= self._overbelief
        self._belief = self._contested_belief()
        for _ in range(3 * pairs.is_contested):
            # Where most records have their match, each that is left has few others to choose from,
            # and so has the other.
            contests = pairs.contests[pairs.contests >= 0]
            matched = self._belief[pairs.contests >= 0].sum() / (contests.max() + 1)
            self._narrowing = -2 * math.log(1 - min(matched, _MOST_MATCHED))
            self._belief = self._contested_belief()

    def _namesake_nats(self) -> float:
        """By how much the rivals believe too much in an equal name."""
        learned, equal = self._learned, self._equal_names
        equal.count(learned, self._evidence)
        if not equal.are_often_namesakes:
            return 0.0
        counted = equal.beyond_chance(self._evidence, self._pair_odds)
        learned.namesakes = max(learned.namesakes, counted)
        return equal.overbelief(self._odds)

    def _catalogue_nats(self) -> float:
        """By how much they believe too much in a like name."""
        names = self._by_text
        if len(names) != 1 or names != self._learned.naming or self._stands_alone(names[0]):
            return 0.0
        return text_names.catalogue_nats(self._pairs, names[0], sigmoid(self._odds))

    def _contested_belief(self) -> Array:
        belief, contested = sigmoid(self._odds), self._pairs.contests >= 0
        odds = np.exp(np.clip(self._odds[contested].astype(float) + self._narrowing, -40, 60))
        contests = self._pairs.contests[contested]
        totals = np.bincount(contests, odds)[contests]
        belief[contested] = odds / (1 + totals)
        for k in filter(self._stands_alone, self._by_text):
            least = text_names.least_belief(self._pairs, k)
            least[contested] *= odds / totals
            belief = np.maximum(belief, least)
        return belief

    def _fit_view(self, attribute: int, view: View) -> Array:
        """Returns the counts of the attribute's levels in the purest pairs."""
        learned, pairs = self._learned, self._pairs
        rows = np.flatnonzero(pairs.compared[attribute])
        held_out, levels = self._evidence[attribute, rows], pairs.levels[attribute, rows]
        is_vouched_for = not view.fits or self._purest[attribute].sum() > PUREST_PAIRS
        if self._is_text(attribute) and is_vouched_for and not pairs.is_contested:
            # Text that is merely alike is a sign of one topic, so it may not pass for agreement.
            m = learned.m[attribute]
            close = (1 - learned.miss[attribute]) * (m[at.PARTIAL :].sum() + m[at.CLOSE] / 2)
            held_out = np.where(
                levels >= at.CLOSE, held_out, np.minimum(held_out, math.log(1 - close))
            )
        inputs = self._inputs(attribute)
        is_first = not view.fits and (attribute in learned.naming or not self._is_text(attribute))
        odds = self._fit(view, rows, inputs, held_out, doubting=is_first)
        near = np.flatnonzero(~pairs.is_random[rows])
        # Summed without the attribute. Taken off afterwards, its rounding would break the ties.
        strangers = view.rivals[0]
        weights = strangers.weights[inputs].astype(np.float32)
        support = strangers.bias + np.einsum("as,sap->p", weights, self._parts[:, inputs])[rows]
        count = max(
            int(
                (_PUREST_SHARE if attribute in self._first_views else _PUREST_SHARE_BESIDE_NAME)
                * sigmoid(odds + held_out)[near].sum()
            ),
            priors.M_PAIRS,
        )
        purest = near[np.argsort(-support[near], kind="stable")[:count]]
        purest = purest[(odds[purest] > 0.5) & (support[purest] > strangers.bias + 1)]
        return level_counts(levels[purest], np.ones(len(purest)))[0]

    @property
    def _first_views(self) -> list[int]:
        return [*self._learned.naming, *rivals.births_of(self._learned)]

    def _fit_namesakes(self) -> list[Rival]:
        """Hold out all but the name, to find how often an equal name is another entity's."""
        learned, pairs, naming = self._learned, self._pairs, self._learned.naming
        rows, others = np.flatnonzero(pairs.compared[naming].any(axis=0)), self._inputs(*naming)
        name = self._evidence[naming].sum(axis=0)[rows]
        whole = self._whole_name if len(naming) > 1 else self._views[naming[0]]
        if len(naming) > 1:
            self._fit(whole, rows, others, name, doubting=not whole.fits)
        (rival,) = self._namesakes.rivals
        rival.weights[others] = whole.rivals[0].weights[others]
        rest = np.einsum("as,sap->p", rival.weights[others], self._parts[:, others])[rows]
        odds = self._fit(self._namesakes, rows, np.array(naming), rest, self._namesakes.fits < 2)

        equal, weights = np.searchsorted(rows, self._equal_names.rows), self._equal_names.weights
        found, expected = (
            weights @ sigmoid((one + rest)[equal]) + PUREST_PAIRS
            for one in (odds, name + self._pair_odds)
        )
        learned.namesakes = max(1 - float(found / expected), 0.0) if len(others) else 0.0
        earned = odds[equal] - self._pair_odds - rival.bias
        self._name_nats = float(earned.mean()) if equal.any() else 0.0
        return [rival, *(whole.rivals if len(naming) > 1 else [])]

    def maximise(self, drops_noise: bool) -> None:
        learned, pairs = self._learned, self._pairs
        matched = self._belief * pairs.match_weights
        self._levels.update_chance(learned, self._belief, self._by_text)
        self._levels.update_matches(learned)
        if self._is_dated and drops_noise:
            learn_decay(learned, pairs, self._belief, self._prior.miss)
        for attribute, counts in self._purest.items():
            self._follow_purest(attribute, counts, matched, corrects_chance=drops_noise)
        learned.u *= np.exp(self._excess)
        pair_odds = math.log(
            (matched.sum() + 3) / (pairs.weights.sum() + 3 * math.exp(self._unique))
        )
        for rival in learned.rivals if self._views else ():  # their own odds are as fitted
            rival.bias += self._pair_odds - pair_odds
        self._pair_odds = pair_odds
        worth = np.abs(self._evidence[:-1]) @ matched.astype(np.float32) + 5 * (
            1 - self._prior.miss
        )
        worth = worth / (pairs.compared @ matched + 5) * self._is_held
        held_out = [*self._views]
        worth[held_out] = np.maximum(worth[held_out], 1)
        if drops_noise:
            worth[worth < _NOISE_NATS] = 0
            worth[np.argsort(-worth, kind="stable")[MOST_CHANNELS:]] = 0
        learned.worth = worth

    def _follow_purest(
        self, attribute: int, counts: Array, matched: Array, corrects_chance: bool
    ) -> None:
        learned, prior, k = self._learned, self._prior, attribute
        pairs = counts.sum() + PUREST_PAIRS
        usual = prior.m[k, 1:]
        if self._stands_alone(k):
            usual = text_names.m_of_copies(self._pairs, k, prior.m[k])
        m = (counts[1:] + PUREST_PAIRS * usual) / (pairs - counts[at.DIFFERENT])
        # Twins, and a parent and child of one name, are as alike as the purest matches.
        relatives = (
            counts.sum()
            * math.exp(-priors.TWINS_NATS)
            * (k in self._first_views and not self._is_text(k))
        )
        miss = shrunk_miss(max(counts[at.DIFFERENT] - relatives, 0), counts.sum(), prior.miss[k])
        drifts = learned.attributes[k].name in learned.curves
        if k == at.CODES:  # the title has chosen the purest pairs, so they show too few misses
            learned.miss[k], learned.m[k, 1:] = max(miss, prior.miss[k]), m
        elif k in self._by_text and not self._pairs.is_contested:
            learned.miss[k], learned.m[k, 1:] = miss, text_names.falling(m)
            # Whatever the matches have at a lower level, beyond the share that the purest show,
            # is non-matches that are more alike than chance.
            rows = self._pairs.compared[k]
            found = level_counts(self._pairs.levels[k, rows], matched[rows])[0]
            expected = learned.m[k] * found[at.PARTIAL :].sum() / learned.m[k, at.PARTIAL :].sum()
            excess = np.log((found + 3) / (expected + 3)) * counts.sum() / pairs * corrects_chance
            lower = slice(at.LOOSE, at.PARTIAL)
            self._excess[k, lower] = np.maximum(self._excess[k, lower] + excess[lower], 0)
        elif k not in self._first_views and not drifts:
            learned.miss[k] = shrunk_miss(counts[at.DIFFERENT], counts.sum(), priors.LASTING_MISS)
            learned.m[k, 1:] = learned.m[k, 1:] if self._is_text(k) else m
            if k == at.ADDRESS:  # branches are among the purest, and another street is theirs
                learned.miss[k] = min(learned.miss[k], priors.SITE_MISS)
                learned.m[k, at.LOOSE] = priors.SITE_MOVES_NEARBY
        elif not drifts:
            learned.miss[k] = max(learned.miss[k], miss)
        if k in learned.naming:
            learned.miss[k] = min(learned.miss[k], priors.MOST_NAME_MISS)
        elif k in self._first_views:
            learned.miss[k] = min(learned.miss[k], priors.MOST_BIRTH_MISS)

    def hold_out_what_lasts(self) -> None:
        learned = self._learned
        found = lasting_attributes(learned, self._pairs, self._belief, self._by_text)
        for k in [k for k in found if k not in self._views]:
            learned.firmness[k] = 1
            if not self._is_text(k):  # text varies with the hand that wrote it, and still lasts
                learned.miss[k] = priors.NAME_MISS
            self._hold_out(k, rivals.rivals_of_lasting(learned, k, self._unique))
        is_vouched_for = self._by_text and not any(map(self._stands_alone, self._by_text))
        if is_vouched_for and has_model_numbers(self._pairs, self._belief):
            self._is_held[at.CODES] = True
            self._hold_out(at.CODES, rivals.rivals_of_codes(learned, self._unique))

    def _anything_lasts(self) -> bool:
        """Besides the name. If not, an entity is held together only by chains of records."""
        telling = np.flatnonzero(self._learned.worth > _VOUCHING_NATS).tolist()
        return any(self._learned.role(k) == "lasts" for k in telling if k > at.SUFFIX)

    def _untried(self) -> Array:
        """The fields of one source alone, whose own pairs were left out. They may be a group's."""
        pairs = self._pairs
        is_untried = (pairs.filled * len(pairs.digests) > PUREST_PAIRS) & ~pairs.compared.any(
            axis=1
        )
        is_untried[: len(at.FIXED_ATTRIBUTES)] = False
        return np.flatnonzero(is_untried)

    def finish(self) -> Parameters:
        learned, (rival,) = self._learned, self._namesakes.rivals
        learned.pair_odds, same = self._pair_odds, 1 - learned.namesakes
        # A name looks rare once its bearers have been merged, so rarity counts for less among them.
        rival.weights[learned.naming, 0] *= same
        rival.bias += (1 - same) * self._name_nats
        if not self._anything_lasts():
            rival.bias -= priors.NAMESAKE_NATS * min(learned.namesakes / priors.MANY_NAMESAKES, 1)
        for each in learned.rivals:
            each.bias -= self._overbelief
            each.weights[self._untried(), FOR] = 0
        for k in filter(self._stands_alone, self._by_text):
            # With nothing to predict the name from, a low bias only repeats the missed matches.
            strangers = self._views[k].rivals[0]
            strangers.bias = max(strangers.bias, 0.0)
        learned.narrowing = self._narrowing
        learned.grouped = grouped_share(self._pairs, self._belief)
        likelihood = np.logaddexp(0, -np.abs(self._odds))
        learned.loss = float(np.average(likelihood, weights=self._pairs.match_weights))
        return learned
