"""What an answer adds to those that its query has already, or will get in this batch."""

import numpy as np
from scipy.sparse import csr_array

from crowdtk.models.queries import Candidates
from crowdtk.numeric.arrays import Floats, sums
from crowdtk.tasks.interface.selection import Gains

_LEAST = 0.05  # so that good annotators who agree still come before those who know nothing


class Additions:
    """The chance that an annotator's answer to a query would repeat none of the others.

    It counts twice, since such agreement has also raised the fit's opinion of that annotator.
    """

    def __init__(self, gains: Gains, candidates: Candidates) -> None:
        n_queries, n_annotators = len(gains.queries), len(gains.queries.annotators)
        members, chance = gains.repetition()
        is_asked = sums(candidates.annotator, n_annotators)[members] > 0
        # Each member has a row, and a column if they may be asked. Everyone else has the zeros.
        self._row, self._column = np.zeros((2, n_annotators), np.int64)
        self._row[members] = 1 + np.arange(len(members))
        self._column[members[is_asked]] = 1 + np.arange(is_asked.sum())
        self._log_fresh = np.pad(2 * np.log1p(-chance[:, is_asked]), (1, 0)).astype(np.float32)
        query, annotator = gains.answered
        cells, shape = (query, self._row[annotator]), (n_queries, len(self._log_fresh))
        self._logs = csr_array((np.ones(len(query), np.float32), cells), shape) @ self._log_fresh

    def of(self, pairs: Candidates) -> Floats:
        share: Floats = np.exp(self._logs[pairs.query, self._column[pairs.annotator]])
        return share.clip(min=_LEAST)

    def add(self, pairs: Candidates) -> None:
        """The queries must be distinct."""
        self._logs[pairs.query] += self._log_fresh[self._row[pairs.annotator]]
