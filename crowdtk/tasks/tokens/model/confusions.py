"""Confusion matrices that are drawn toward the whole crowd's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from crowdtk.numeric.arrays import Floats, Ints, sums

# Pseudo-votes for the true label in a row of the crowd's matrix. The other labels share one.
CROWD_PRIOR = 2.0
ACCURACY_PRIOR = (3.0, 1.0)  # right and wrong pseudo-votes: a stranger beats guessing


@dataclass(frozen=True, eq=False)
class TagConfusions:
    """P(given | true) = (count + shrinkage * crowd's P(given | true) + smoothing) / total.

    Annotators beyond those counted get the crowd's matrix.
    """

    counts: csr_array  # [annotators * given label, true label] expected
    shrinkage: float
    smoothing: float = 0.0
    crowd_prior: float = CROWD_PRIOR

    @property
    def n_labels(self) -> int:
        return int(self.counts.shape[1])

    def probabilities(self, annotator: Ints, given: Ints) -> Floats:
        """[responses, true labels]"""
        known = annotator < self._totals.shape[0]
        own = self.shrinkage * self._crowd[given] + self.smoothing
        own[known] += self.counts[annotator[known] * self.n_labels + given[known]].toarray()
        totals = np.full(own.shape, self.shrinkage + self.n_labels * self.smoothing)
        totals[known] += self._totals[annotator[known]].toarray()
        probabilities: Floats = own / totals
        return probabilities

    def accuracy(self, annotator: Ints, prior: tuple[float, ...] = ACCURACY_PRIOR) -> Floats:
        """Each one's share of right votes."""
        right, total = self._record[:, np.minimum(annotator, self._totals.shape[0])]
        accuracy: Floats = (right + prior[0]) / (total + sum(prior))
        return accuracy

    def log_prior(self) -> float:
        """The smoothing's term in the objective, for matrices without shrinkage."""
        size, smoothing = self.n_labels, self.smoothing
        rows = np.log(self._totals.toarray() / smoothing + size).sum()
        return smoothing * float(np.log1p(self.counts.data / smoothing).sum() - size * rows)

    @cached_property
    def _cells(self) -> tuple[Ints, Ints, Ints, Floats]:
        cells = self.counts.tocoo()
        annotator, given = np.divmod(cells.row, self.n_labels)
        return annotator, given, cells.col, cells.data

    @cached_property
    def _totals(self) -> csr_array:
        """[annotators, true labels]"""
        annotator, _, true, count = self._cells
        shape = (self.counts.shape[0] // self.n_labels, self.n_labels)
        return csr_array((count, (annotator, true)), shape)

    @cached_property
    def _record(self) -> Floats:
        """[2, annotators + 1] Right votes and all votes; a stranger comes last."""
        annotator, given, true, count = self._cells
        size = self._totals.shape[0] + 1
        return np.array([sums(annotator, size, each) for each in (count * (given == true), count)])

    @cached_property
    def _crowd(self) -> Floats:
        """[given, true]"""
        _, given, true, count = self._cells
        size = self.n_labels
        crowd = sums(given * size + true, size * size, count).reshape(size, size)
        crowd += np.where(np.eye(size), self.crowd_prior, 1 / size)
        crowd /= crowd.sum(axis=0)
        return crowd
