"""The operator that learns: its two tables in the store, and the model that they make."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from stream_er.config import Curves, Settings
from stream_er.match.plan import Attribute, Plan
from stream_er.model import sizes
from stream_er.model.assembly import assemble
from stream_er.model.constraints import Constraints
from stream_er.model.estimation import estimate
from stream_er.model.ftrl import Examples, Ftrl
from stream_er.model.pairs import Pairs
from stream_er.model.parameters import Parameters
from stream_er.model.priors import RARE_DUPLICATE_NATS
from stream_er.model.rivals import TYPICAL_NATS, split
from stream_er.model.score import FORBIDDEN_NATS, TIME, Model
from stream_er.model.training_set import TrainingSet
from stream_er.operators.witnesses import Testimony
from stream_er.runtime.kernels import Array
from stream_er.runtime.threads import Threads
from stream_er.state.store import Store

MODEL_KEY, CORRECTION_KEY = b"operators/model", b"operators/correction"
_FORMER_KEYS = b"operators/ftrl", b"operators/decay"  # of a model that is learned anew
_JUDGED_PASSES = 10


class Learner:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings, self._changed = store, settings, False
        stored = store.get(MODEL_KEY)
        self.is_stored = stored is not None
        self.learned = (
            Parameters.decode(stored)
            if stored
            else Parameters.from_priors(Plan(settings).attributes)
        )
        self._forget_judgements()
        if sums := store.get_json(CORRECTION_KEY):
            self.correction.restore(*sums)
        self.caution = math.log(settings.match.threshold / (1 - settings.match.threshold))

    def _forget_judgements(self) -> None:
        # What judgements add to the two weights of each attribute and of time, and to the bias.
        # Judged pairs are the hardest, and no fair sample, so at a higher rate a few of them swing
        # the whole model. The rate starts at half that of estimation, and falls more slowly.
        rates = self._settings.ftrl
        rates = replace(rates, alpha=5 * rates.alpha, beta=10 * rates.beta, l2=rates.l2 / 10)
        self.correction = Ftrl(2 * len(self.learned.attributes) + 3, rates)

    def follow(self, attributes: list[Attribute]) -> None:
        """Lay the parameters out for a plan, which may have renumbered the attributes."""
        if attributes != self.learned.attributes:
            self.learned = self.learned.for_attributes(attributes)
            self._forget_judgements()

    def unlearn(self) -> None:
        self.learned = Parameters.from_priors(self.learned.attributes)
        self._forget_judgements()

    @property
    def curves(self) -> dict[str, Curves]:
        """By attribute: those given in the settings, and for the others those learned."""
        decay = self._settings.decay
        return self.learned.curves | decay.curves if decay.enabled else {}

    def estimate(
        self,
        pairs: TrainingSet,
        histories: Mapping[str, Curves],
        threads: Threads,
        rough: bool,
    ) -> None:
        """`histories` has curves from labelled histories."""
        before, decay = self.learned, self._settings.decay
        given = {**histories, **decay.curves} if decay.enabled else {}
        learned = estimate(before.attributes, pairs, self._settings, given, threads, rough)
        learned.curves |= histories
        learned.without_copies = pairs.without_copies
        learned.first_link = min(learned.pair_odds or 0.0, 1 - math.log(pairs.records))
        learned.first_link += learned.narrowing
        learned.drift = float(np.abs(np.log(learned.miss / before.miss)).max())
        self.learned, self._changed = learned, True
        self._forget_judgements()

    def follow_witnesses(self, testimony: Testimony, names: Sequence[str]) -> None:
        """Ask more of a match inside a source that has few duplicates."""
        inside = zip(names, testimony.same_source_odds().round(2).tolist(), strict=True)
        self.learned.same_source = {
            name: nats
            for name, nats in inside
            if nats and not self._settings.is_duplicate_free(name)
        }

    def follow_sizes(
        self, entity_sizes: Array, sources: Array, names: Sequence[str], copies: float
    ) -> None:
        """Take the prior odds of a link from the size of each record's entity.

        That leaves out the share of the records that are `copies`.
        """
        odds = sizes.link_odds(
            entity_sizes,
            sources,
            self._same_source(names)[:-1].astype(float),
            self.learned.pair_odds or 0.0,
            self.learned.narrowing,
            self.learned.grouped,
            copies,
        )
        learned = self.learned
        # That most records have a match elsewhere makes no sibling likelier to be a duplicate.
        gained = max(odds[0] - (learned.first_link or 0.0), 0.0)
        for name, nats in learned.same_source.items():
            learned.same_source[name] = round(nats - gained * (nats < -RARE_DUPLICATE_NATS), 2)
        (learned.first_link, learned.later_link), self._changed = odds, True

    def learn_judgements(
        self, pairs: Pairs, prior: Array, same: Array, again: bool = False
    ) -> None:
        """Each judged pair is one step of FTRL. After an estimation all are learned `again`.

        `prior` is what the sizes of the two records' entities add to the odds of each.
        """
        evidence = np.column_stack([np.nan_to_num(pairs.evidence), np.zeros(len(same))])
        evidence[:, -1] = np.maximum(pairs.vectors[:, TIME], -FORBIDDEN_NATS) * (pairs.gaps > 0)
        parts = split(evidence).transpose(1, 2, 0).reshape(len(same), 2 * evidence.shape[1])
        inputs = np.column_stack([parts / TYPICAL_NATS, np.ones(len(same))])
        offsets = pairs.odds + prior + self.caution - inputs @ self.correction.weights
        examples = Examples.of(inputs, offsets, same, np.ones(len(same)))
        for _ in range(_JUDGED_PASSES if again else 1):
            self.correction.learn(examples)
        self._changed = True

    def _same_source(self, names: Sequence[str]) -> Array:
        """And 0 for a query, whose source is the next."""
        free, learned = self._settings.is_duplicate_free, self.learned.same_source
        return np.array(
            [*(-FORBIDDEN_NATS if free(name) else learned.get(name, 0.0) for name in names), 0.0],
            np.float32,
        )

    def model(
        self, sources: Sequence[str], entities: int, has_mentions: bool, constraints: Constraints
    ) -> Model:
        correction = self.correction.weights / TYPICAL_NATS
        correction[-1] *= TYPICAL_NATS
        return assemble(
            self.learned,
            curves=self.curves,
            correction=correction,
            entities=entities,
            has_mentions=has_mentions,
            same_source=self._same_source(sources),
            constraints=constraints,
            caution=self.caution,
        )

    def save(self) -> None:
        if self._changed:
            self._store.put(MODEL_KEY, self.learned.encode())
            self._store.put_json(CORRECTION_KEY, [self.correction.z, self.correction.n])
            for key in () if self.is_stored else _FORMER_KEYS:
                self._store.put(key, None)
            self._changed, self.is_stored = False, True
