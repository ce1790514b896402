"""Confusion matrices with a Dirichlet prior on each row, as mean-field inference sees them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import digamma

from crowdtk.numeric.arrays import Floats, Ints, located
from crowdtk.tasks.classes.model.votes import ResponseCounts


@dataclass(frozen=True, eq=False)
class DirichletConfusions:
    """The annotators of `ir`. A new one has only the prior."""

    prior_right: float  # pseudo-votes for the true label
    prior_wrong: float  # pseudo-votes for each other label
    pair: Ints  # [pairs] annotator * labels + given, ascending
    counts: Floats  # [pairs, true]
    total: Floats  # [annotators, true]

    def refitted(self, seen: ResponseCounts) -> "DirichletConfusions":
        return replace(self, pair=seen.pair, counts=seen.counts, total=seen.totals(seen.counts))

    def log_table(self, pair: Ints) -> Floats:
        """[pairs, true] The expectation of log P(given | true)."""
        cells, rows = self._posterior(pair)
        table: Floats = digamma(cells) - digamma(rows)
        return table

    def _posterior(self, pair: Ints) -> tuple[Floats, Floats]:
        n_known, n_labels = self.total.shape
        annotator, given = np.divmod(pair, n_labels)
        cells = np.where(given[:, None] == np.arange(n_labels), self.prior_right, self.prior_wrong)
        seen, row = located(pair, self.pair)
        cells[seen] += self.counts[row]
        rows = np.vstack([self.total, np.zeros(n_labels)])[np.minimum(annotator, n_known)]
        return cells, rows + self.prior_right + self.prior_wrong * (n_labels - 1)
