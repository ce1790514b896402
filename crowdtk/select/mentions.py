"""What an answer settles beyond its own query: the errors that recur across items.

The first answer about such a case gains them all, and a second one in the same batch gains little.
"""

from typing import TYPE_CHECKING

import numpy as np

from crowdtk.models.queries import Candidates
from crowdtk.numeric.arrays import Floats, Ints, ranges, sums
from crowdtk.select.batch import places
from crowdtk.tasks.interface.selection import Gains

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_UNSETTLED_SHARE = 0.1  # of a case's error, after a perfect annotator has answered about it


class MentionGains:
    """Each query's gain through its cases, which falls as a batch grows."""

    def __init__(self, stakes: "csr_array", skill: Floats) -> None:
        self._by_query = stakes
        self._by_case = self._by_query.T.tocsr()
        self._open = np.ones(self._by_case.shape[0])
        self.reach: Floats = self._by_query.sum(axis=1)  # [queries]
        self._carry = skill**2  # an answer must be right, and be believed over the others

    def of(self, pairs: Candidates) -> Floats:
        reach: Floats = np.maximum(self.reach[pairs.query], 0)
        return reach * self._carry[pairs.annotator]

    def repeated(self, pairs: Candidates) -> Floats:
        """[pairs] The part of each one's gain that lies in the cases of the pairs before it."""
        pair, case, stake = self._cases(pairs.query)
        again = stake * self._open[case] * (places(case) > 0)
        return sums(pair, len(pairs.query), again) * self._carry[pairs.annotator]

    def show(self, pairs: Candidates) -> None:
        """Put the queries' cases to the annotators."""
        pair, case, _ = self._cases(pairs.query)
        left = np.log1p(-(1 - _UNSETTLED_SHARE) * self._carry[pairs.annotator[pair]])
        cases, index = np.unique(case, return_inverse=True)
        settled = self._open[cases] * -np.expm1(sums(index, len(cases), left))
        self.reach -= settled @ self._by_case[cases]
        self._open[cases] -= settled

    def _cases(self, queries: Ints) -> tuple[Ints, Ints, Floats]:
        """For each case of each query: the query's position, the case, and its stake."""
        first, after = self._by_query.indptr[queries], self._by_query.indptr[queries + 1]
        entries, position = ranges(first, after), np.repeat(np.arange(len(queries)), after - first)
        return position, self._by_query.indices[entries], self._by_query.data[entries]


def mention_gains(gains: Gains) -> MentionGains | None:
    return None if gains.shared is None else MentionGains(gains.shared, gains.skill)
