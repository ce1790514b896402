"""The default strategy's priorities: gain for the cost, in a batch that does not repeat itself."""

import numpy as np

from crowdtk.models.queries import Candidates
from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.select.batch import Priority, places
from crowdtk.select.market import Market
from crowdtk.select.mentions import mention_gains
from crowdtk.tasks.interface.selection import Gains

_GROWTH = 0.5  # a round may add this share to an annotator's requests
_TIE_WIDTH = 1e-6
_LEAST_GAIN = 1e-9  # so that queries with no gain are also spread over the items
_REPEAT = 0.1  # the priority left to an item, and its near-duplicates, once it is in the batch
# The weights of the gain on other mentions. An expert cures a shared mistake; the crowd repeats it.
_EXPERT_REACH, _CROWD_REACH = 2.5, 0.3
_PRIOR_ANSWERS = 8.0  # the prior on a newcomer's competence is worth this many checked answers
_CAUTION = 0.2  # the exponent that keeps a batch from resting on a little-known annotator
_CHECK_WEIGHT = 500.0  # it buys a few dozen checks for each of the busiest annotators
_BUSY = 150.0  # an annotator with this many answers, given and expected, gets half of that weight
_ANSWERS_PER_ERROR = 3.0  # the future answers that each expected error will take
_CHECK_VALUE = 0.5  # a comparison with another annotator is worth this share of one with the truth


class GainPriority(Priority):
    """A candidate's gain, plus the value of what its answer would show about the annotator.

    Without that value nobody would be checked before every item had an answer, and by then the
    budget would have gone to annotators who were chosen blindly. For an annotator with n checked
    answers it is proportional to 1 / n², as the fall in the variance of their competence is.
    It is also proportional to the error on a typical open item, since a better choice of annotator
    can remove no more. Otherwise checks of known guessers would outbid the gains as those shrink.
    """

    nearly = 0.85

    def __init__(self, market: Market, gains: Gains, pairs: Candidates, jitter: Floats) -> None:
        """`jitter` breaks ties."""
        n_annotators = len(market.annotators)
        super().__init__((1 + _TIE_WIDTH * jitter) / market.cost(pairs))
        self.taken = np.zeros(len(jitter))  # each request's gain, given those before it
        self._pairs, self._groups, self._direct = pairs, market.groups, gains.direct(pairs)
        self._mentions = mention_gains(gains)
        self._reach = np.where(market.trusted, _EXPERT_REACH, _CROWD_REACH)

        answered = gains.answered.where(gains.answered.query < market.n_items)
        done = sums(answered.annotator, n_annotators)
        self._record = np.where(market.trusted, np.inf, done + _PRIOR_ANSWERS)
        # Knowing an annotator matters more, the more answers they have given or will give.
        share = sums(pairs.annotator, n_annotators) / len(pairs.annotator)
        to_come = share * (1 - share) * _ANSWERS_PER_ERROR * gains.errors
        stake = (done + to_come) * ~market.trusted
        open_items = pairs.query[pairs.query < market.n_items]
        typical_error = gains.stakes[open_items].sum() / max(len(open_items), 1)
        self._at_risk = _CHECK_WEIGHT * typical_error * stake**2 / (stake**2 + _BUSY**2)
        compared = sums(answered.annotator, n_annotators, gains.answers[answered.query] > 1)
        self._checks = _PRIOR_ANSWERS + _CHECK_VALUE * compared
        # How well the answers so far pin each item down, and so how well it can test a new one.
        unexplained = np.log1p(-gains.skill)[answered.annotator]
        self._checkable = -np.expm1(sums(answered.query, len(market), unexplained))

        self._repeats, self._novelty = np.zeros(len(market)), np.ones(len(market))
        self._load, self._caution = np.zeros(n_annotators), np.ones(n_annotators)
        self._check_value = self._at_risk / self._checks**2

    def of(self, rows: Ints) -> Floats:
        query, annotator = self._pairs.where(rows)
        gain = self._gain(rows, self._reach[annotator]) + _LEAST_GAIN
        priority = gain * self._caution[annotator]
        priority += self._checkable[query] * self._check_value[annotator]
        return priority * self._novelty[self._groups[query]] * self.priority[rows]

    def compatible(self, rows: Ints) -> Ints:
        rows = rows[places(self._groups[self._pairs.query[rows]]) == 0]
        who = self._pairs.annotator[rows]
        rows = rows[places(who) <= _GROWTH * self._load[who]]
        if self._mentions is not None:
            repeated = self._mentions.repeated(self._pairs.where(rows))
            rows = rows[repeated <= (1 - self.nearly) * self._gain(rows) + _LEAST_GAIN]
        return rows

    def take(self, rows: Ints) -> None:
        query, who = pairs = self._pairs.where(rows)
        group, size = self._groups[query], len(self._load)
        self._repeats[group] += 1
        self.taken[rows] = self._gain(rows) / self._repeats[group]
        self._novelty[group] = _REPEAT / self._repeats[group] ** 2
        if self._mentions is not None:
            self._mentions.show(pairs)
        self._load += sums(who, size)
        self._checks += _CHECK_VALUE * sums(who, size, self._checkable[query] > 0)
        self._caution = (1 + self._load / self._record) ** -_CAUTION
        self._check_value = self._at_risk / self._checks**2

    def _gain(self, rows: Ints, reach: Floats | float = 1) -> Floats:
        if self._mentions is None:
            return self._direct[rows]
        return self._direct[rows] + reach * self._mentions.of(self._pairs.where(rows))
