"""The labels that a site may have: any, or only those that it was given.

Both kinds offer the same sums to the fit. A *cell* is an annotator, a true label and a response;
a *row* is the first two.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.evidence import Evidence
from crowdtk.models.confusion import expert_constraints
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, ranges, sums
from crowdtk.numeric.latent_classes import Observations
from crowdtk.tasks.classes.model.votes import ClassVotes


class Counts(NamedTuple):
    """Expected counts under a belief about the labels."""

    cells: Floats
    rows: Floats
    labels: Floats


class EveryLabel:
    """Cells are [responses, labels] and rows [annotators, labels]."""

    def __init__(self, votes: ClassVotes) -> None:
        self.votes, self.responses = votes, votes.responses
        # A site with no vote sums out of the model.
        constraints = votes.constrained(np.zeros(votes.shape)) if len(votes.expert_items) else None
        self.observed = Observations(self.responses.incidence, 1.0 * votes.voted, constraints)
        self.is_right: Bools = self.responses.given[:, None] == np.arange(votes.shape[1])
        self.row: Ints = self.responses.annotator

    def vote_counts(self) -> Counts:
        shares = self.votes.first_guess()
        cells = self.responses.counts(shares)
        labels = np.einsum("il,i->l", shares, self.observed.weight)
        return Counts(cells, self.responses.totals(cells), labels)

    def expect(self, log_cells: Floats, log_shares: Floats) -> tuple[Counts, float]:
        """The counts under the best belief, and the log partition of the sites with votes."""
        cells, labels, log_partition = self.observed.expect(log_cells, log_shares)
        return Counts(cells, self.responses.totals(cells), labels), log_partition


class GivenLabels:
    """Flat arrays of only what occurs. Among hundreds of labels, full tables are nearly empty."""

    def __init__(self, evidence: Evidence, n_sites: int) -> None:
        votes, n_labels = evidence.votes, len(evidence.labels)
        self.unvoted, self.n_labels = ~evidence.voted(n_sites), n_labels
        candidates, own = distinct(votes.site.astype(np.int64) * n_labels + votes.label)
        self.site, self.label = np.divmod(candidates, n_labels)
        self.votes = sums(own, len(candidates), votes.share)
        _, self.starts, self.place = np.unique(self.site, return_index=True, return_inverse=True)

        first, last = np.searchsorted(self.site, [votes.site, votes.site + 1])
        candidate, vote = ranges(first, last), np.repeat(np.arange(len(votes)), last - first)
        keys = votes.annotator[vote].astype(np.int64) * n_labels + self.label[candidate]
        cells, cell = distinct(keys * n_labels + votes.label[vote])
        share = np.ones(len(vote)) if votes.share is None else votes.share[vote]
        self.meetings = csr_array((share, (candidate, cell)), (len(candidates), len(cells)))
        self.is_right: Bools = cells % n_labels == cells // n_labels % n_labels
        self.row: Ints = distinct(cells // n_labels)[1]

        expert_sites, constraints = expert_constraints(evidence)
        checked, self.constraints = np.isin(self.site, expert_sites), np.zeros(len(candidates))
        at = np.searchsorted(expert_sites, self.site[checked])
        self.constraints[checked] = constraints[at, self.label[checked]]

    def vote_counts(self) -> Counts:
        return self._counts(self._softmax(np.log(self.votes))[0])

    def expect(self, log_cells: Floats, log_shares: Floats) -> tuple[Counts, float]:
        belief, log_partition = self._softmax(self.meetings @ log_cells + log_shares[self.label])
        return self._counts(belief), log_partition

    def marginals(self, log_cells: Floats, log_shares: Floats) -> Floats:
        marginals = np.zeros((len(self.unvoted), self.n_labels))
        marginals[self.unvoted] = 1 / self.n_labels
        scores = self.meetings @ log_cells + log_shares[self.label]
        marginals[self.site, self.label] = self._softmax(scores)[0]
        return marginals

    def _counts(self, belief: Floats) -> Counts:
        cells = self.meetings.T @ belief
        return Counts(cells, sums(self.row, 0, cells), sums(self.label, self.n_labels, belief))

    def _softmax(self, scores: Floats) -> tuple[Floats, float]:
        scores = scores + self.constraints
        top = np.maximum.reduceat(scores, self.starts)
        weights = np.exp(scores - top[self.place])
        total = np.add.reduceat(weights, self.starts)
        return weights / total[self.place], float((top + np.log(total)).sum())
