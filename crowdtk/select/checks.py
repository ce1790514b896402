"""What an answer would show about its annotator.

Without checks, nobody would be compared with anyone before every item had an answer, and by then
the budget would have gone to annotators who were chosen blindly.
"""

import numpy as np

from crowdtk.models.queries import Candidates
from crowdtk.numeric.arrays import Floats, sums
from crowdtk.tasks.interface.selection import Gains

_PRIOR_CHECKS = 16.0  # the belief that a newcomer is as good as the crowd is worth so many
_WEIGHT = 10.0  # it buys a few dozen checks for each of the busiest annotators
_ANSWERS_PER_ERROR = 3.0  # the future answers that each expected error will take


class ReliabilityChecks:
    """A check is an answer that can be compared with another.

    After n of them, the next lowers the variance of an annotator's skill in proportion to 1 / n².
    That matters in proportion to their answers, given and to come, and to an open item's error.
    """

    def __init__(self, gains: Gains, candidates: Candidates) -> None:
        queries, size = gains.queries, len(gains.queries.annotators)
        answered = gains.answered.where(gains.answered.query < queries.n_items)
        compared = sums(answered.annotator, size, gains.answers[answered.query] > 1)
        self.counts = np.where(queries.trusted, np.inf, _PRIOR_CHECKS + compared)  # [annotators]

        share = sums(candidates.annotator, size) / len(candidates.annotator)
        to_come = share * (1 - share) * _ANSWERS_PER_ERROR * gains.errors
        open_items = candidates.query[candidates.query < queries.n_items]
        typical_error = gains.stakes[open_items].sum() / max(len(open_items), 1)
        self._at_risk = _WEIGHT * typical_error * (sums(answered.annotator, size) + to_come)
        # How well the answers so far pin each item down, and so how well it can test a new one.
        unexplained = np.log1p(-gains.skill)[answered.annotator]
        self._checkable = -np.expm1(sums(answered.query, len(queries), unexplained))

    def of(self, pairs: Candidates) -> Floats:
        value = self._at_risk / self.counts**2
        return self._checkable[pairs.query] * value[pairs.annotator]

    def add(self, pairs: Candidates) -> None:
        self.counts += sums(pairs.annotator, len(self.counts), self._checkable[pairs.query] > 0)
