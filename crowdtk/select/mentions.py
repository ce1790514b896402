"""What an answer settles beyond its own query: the errors that recur across items.

The first answer about such a case gains them all, and a second one in the same batch gains little.
"""

import numpy as np
from scipy.sparse import csr_array

from crowdtk.models.queries import Candidates
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks.interface.selection import Gains

_UNSETTLED_SHARE = 0.1  # of a case's error, after a perfect annotator has answered about it


class MentionGains:
    """Each query's gain through its cases, which falls as a batch grows. Classes have none."""

    def __init__(self, gains: Gains) -> None:
        shared = gains.shared()
        self._by_query = csr_array((len(gains.queries), 0)) if shared is None else shared
        self._by_case = self._by_query.T.tocsr()
        self._open = np.ones(self._by_case.shape[0])
        self.reach: Floats = self._by_query.sum(axis=1)  # [queries]
        self._carry = gains.skill**2  # an answer must be right, and be believed over the others

    def of(self, pairs: Candidates) -> Floats:
        reach: Floats = np.maximum(self.reach[pairs.query], 0)
        return reach * self._carry[pairs.annotator]

    def show(self, query: int, annotator: int) -> None:
        """Put the query's cases to the annotator."""
        first, after = self._by_query.indptr[query : query + 2]
        for case in self._by_query.indices[first:after].tolist():
            settled = self._open[case] * (1 - _UNSETTLED_SHARE) * self._carry[annotator]
            rows = slice(*self._by_case.indptr[case : case + 2])
            self.reach[self._by_case.indices[rows]] -= settled * self._by_case.data[rows]
            self._open[case] -= settled
