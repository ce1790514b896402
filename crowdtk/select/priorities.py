"""The default strategy's priorities: gain for the cost, in a batch that does not repeat itself."""

import numpy as np

from crowdtk.models.queries import Candidates
from crowdtk.numeric.arrays import Bools, Floats, Ints, sums
from crowdtk.select.additions import Additions
from crowdtk.select.batch import Limits, Priority, places
from crowdtk.select.checks import ReliabilityChecks
from crowdtk.select.market import Market
from crowdtk.select.mentions import mention_gains
from crowdtk.tasks.interface.selection import Gains

_GROWTH = 0.5  # a round may add this share to an annotator's requests
_TIE_WIDTH = 1e-6
_LEAST_GAIN = 1e-9  # so that queries with no gain are also spread over the items
_REPEAT = 0.1  # the priority left to an item, and its near-duplicates, once it is in the batch
# The weights of the gain on other mentions. An expert cures a shared mistake; the crowd repeats it.
_EXPERT_REACH, _CROWD_REACH = 2.5, 0.3
_CAUTION = 0.1  # the exponent that keeps a batch from resting on a little-known annotator
_CHECK_SHARE = 0.15  # the most of a batch that is chosen for its checks, which pay off only later


class GainPriority(Priority):
    """What a candidate adds, with the value of what its answer would show about the annotator."""

    nearly = 0.85

    def __init__(
        self, market: Market, gains: Gains, pairs: Candidates, limits: Limits, jitter: Floats
    ) -> None:
        """`jitter` breaks ties."""
        cost = market.cost(pairs)
        super().__init__((1 + _TIE_WIDTH * jitter) / cost)
        self.taken = np.zeros(len(cost))  # each request's gain, given those before it
        self._pairs, self._groups, self._direct = pairs, market.groups, gains.direct(pairs)
        self._additions, self._mentions = Additions(gains, pairs), mention_gains(gains)
        self._reach = np.where(market.trusted, _EXPERT_REACH, _CROWD_REACH)
        self._checks = ReliabilityChecks(gains, pairs)
        self._checks_left = _CHECK_SHARE * min(limits.size, limits.budget / cost.mean(), len(cost))
        # Annotators who seem alike get requests in proportion to what each of them can be asked.
        offered = sums(pairs.annotator, len(market.annotators)).clip(min=1)
        self._safe_load = self._checks.counts / 2 * offered / offered[pairs.annotator].mean()
        self._load, self._caution = np.zeros(len(offered)), np.ones(len(offered))
        self._repeats = np.zeros(len(market))  # for each group of near-duplicates

    def of(self, rows: Ints) -> Floats:
        pairs = self._pairs.where(rows)
        worth = self._worth(rows) + (self._checks.of(pairs) if self._checks_left > 0 else 0)
        repeats = self._repeats[self._groups[pairs.query]]
        novelty = np.where(repeats, _REPEAT / repeats.clip(min=1) ** 2, 1)
        return worth * novelty * self.priority[rows]

    def compatible(self, rows: Ints) -> Ints:
        rows = rows[places(self._groups[self._pairs.query[rows]]) == 0]
        who = self._pairs.annotator[rows]
        rows = rows[places(who) <= _GROWTH * self._load[who]]
        if self._mentions is not None:
            repeated = self._mentions.repeated(self._pairs.where(rows))
            rows = rows[repeated <= (1 - self.nearly) * self._gain(rows) + _LEAST_GAIN]
        if self._checks_left > 0:
            rows = rows[np.cumsum(self._is_check(rows)) <= np.ceil(self._checks_left)]
        return rows

    def take(self, rows: Ints) -> None:
        pairs = self._pairs.where(rows)
        if self._checks_left > 0:
            self._checks_left -= self._is_check(rows).sum()
            self._checks.add(pairs)
        self._repeats[self._groups[pairs.query]] += 1
        self.taken[rows] = self._gain(rows) / self._repeats[self._groups[pairs.query]]
        self._additions.add(pairs)
        if self._mentions is not None:
            self._mentions.show(pairs)
        self._load += sums(pairs.annotator, len(self._load))
        self._caution = (1 + self._load / self._safe_load) ** -_CAUTION

    def _gain(self, rows: Ints, reach: Floats | float = 1) -> Floats:
        pairs = self._pairs.where(rows)
        gain = self._direct[rows] * self._additions.of(pairs)
        return gain if self._mentions is None else gain + reach * self._mentions.of(pairs)

    def _worth(self, rows: Ints) -> Floats:
        annotator = self._pairs.annotator[rows]
        return (self._gain(rows, self._reach[annotator]) + _LEAST_GAIN) * self._caution[annotator]

    def _is_check(self, rows: Ints) -> Bools:
        return self._checks.of(self._pairs.where(rows)) > self._worth(rows)
