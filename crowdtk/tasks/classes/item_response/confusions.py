"""Confusion matrices with a Dirichlet prior on each row, as mean-field inference sees them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import digamma

from crowdtk.data.evidence import Evidence
from crowdtk.numeric.arrays import Floats, Ints, located
from crowdtk.numeric.chain import independent
from crowdtk.tasks.classes.model.votes import ClassVotes


@dataclass(frozen=True, eq=False)
class DirichletConfusions:
    """The annotators of `ir`. A new one has only the prior."""

    prior_right: float  # pseudo-votes for the true label
    prior_wrong: float  # pseudo-votes for each other label
    pair: Ints  # [pairs] annotator * labels + given, ascending
    counts: Floats  # [pairs, true]
    total: Floats  # [annotators, true]

    def log_table(self, pair: Ints) -> Floats:
        """[pairs, true] The expectation of log P(given | true)."""
        n_known, n_labels = self.total.shape
        annotator, given = np.divmod(pair, n_labels)
        cells = np.where(given[:, None] == np.arange(n_labels), self.prior_right, self.prior_wrong)
        seen, row = located(pair, self.pair)
        cells[seen] += self.counts[row]
        rows = np.vstack([self.total, np.zeros(n_labels)])[np.minimum(annotator, n_known)]
        rows += self.prior_right + self.prior_wrong * (n_labels - 1)
        table: Floats = digamma(cells) - digamma(rows)
        return table


@dataclass(frozen=True, eq=False)
class DawidSkene:
    """The `VoteModel` of `ir`."""

    annotators: DirichletConfusions
    log_shares: Floats  # [labels]

    @property
    def shares(self) -> Floats:
        return np.exp(self.log_shares)

    def arranged(self, evidence: Evidence, n_items: int) -> ClassVotes:
        return ClassVotes.of(evidence, n_items)

    def log_likelihood(self, votes: ClassVotes) -> Floats:
        return votes.responses.scores(self.annotators.log_table(votes.pair))

    def marginals(self, votes: ClassVotes, log_factors: Floats | None) -> Floats:
        scores = self.log_likelihood(votes)
        scores += self.log_shares if log_factors is None else self.log_shares + log_factors
        return independent(scores)[0]

    def statistics(self, votes: ClassVotes, log_factors: Floats | None) -> dict[str, Any]:
        factors = np.zeros(votes.shape) if log_factors is None else log_factors.copy()
        counts = votes.responses.counts(self.marginals(votes, votes.constrained(factors)))
        return {"counts": votes.responses.spread(counts)}

    def refitted(self, statistics: Mapping[str, Any]) -> "DawidSkene":
        counts, n_labels = csr_array(statistics["counts"]), len(self.log_shares)
        pair: Ints = np.flatnonzero(np.diff(counts.indptr))
        seen, total = counts[pair].toarray(), np.zeros((counts.shape[0] // n_labels, n_labels))
        np.add.at(total, pair // n_labels, seen)
        annotators = replace(self.annotators, pair=pair, counts=seen, total=total)
        return replace(self, annotators=annotators)
