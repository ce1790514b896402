"""Annotators as tables of P(response | true label), holding only the responses that occur."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.evidence import Evidence, Votes
from crowdtk.numeric.arrays import Floats, Ints, distinct, offsets
from crowdtk.numeric.chain import RULED_OUT


@dataclass(frozen=True, eq=False)
class Responses:
    """The distinct (annotator, given label) pairs, and the sites where each was given.

    Tables are [pairs, true labels], so their size follows the votes and never
    annotators x labels x labels.
    """

    annotator: Ints  # [pairs] ascending
    given: Ints  # [pairs]
    incidence: csr_array  # [sites, pairs]
    by_annotator: csr_array  # [annotators, pairs]
    n_given: int  # the responses that anyone could give

    @classmethod
    def of(cls, evidence: Evidence, n_sites: int, weights: Floats | None = None) -> "Responses":
        shape = (n_sites, len(evidence.annotators), len(evidence.labels))
        return cls.among(evidence.votes, shape, weights)

    @classmethod
    def among(
        cls, votes: Votes, shape: tuple[int, int, int], weights: Floats | None = None
    ) -> "Responses":
        """`shape` is the number of sites, of annotators and of possible responses."""
        n_sites, n_annotators, n_given = shape
        pairs, pair = distinct(votes.annotator.astype(np.int64) * n_given + votes.label)
        annotator, given = np.divmod(pairs, n_given)
        cells = np.ones(len(pair)) if weights is None else weights.astype(np.float32)
        # Votes on classes come sorted by site. A pair that meets a site twice keeps both entries.
        if (votes.site[1:] < votes.site[:-1]).any():
            order = np.argsort(votes.site, kind="stable")
            pair, cells = pair[order], cells[order]
        starts = offsets(np.bincount(votes.site, minlength=n_sites)).astype(np.int32)
        return cls(
            annotator,
            given,
            csr_array((cells, pair.astype(np.int32), starts), (n_sites, len(pairs))),
            incidence(annotator, np.arange(len(pairs)), (n_annotators, len(pairs))),
            n_given,
        )

    @property
    def n_annotators(self) -> int:
        return int(self.by_annotator.shape[0])

    def counts(self, marginals: Floats) -> Floats:
        """[pairs, labels] How often each response met each true label, in expectation."""
        counts: Floats = self.incidence.T @ marginals
        return counts

    def totals(self, counts: Floats) -> Floats:
        """[annotators, labels] A table summed over each annotator's responses."""
        totals: Floats = self.by_annotator @ counts
        return totals

    def scores(self, log_table: Floats) -> Floats:
        """[sites, labels] The log likelihood of each site's votes under each true label."""
        scores: Floats = self.incidence @ log_table
        return scores

    def spread(self, table: Floats) -> csr_array:
        """[annotators * responses, columns] from a table [pairs, columns]."""
        pair, column = np.nonzero(table)
        row = self.annotator[pair] * self.n_given + self.given[pair]
        shape = (self.n_annotators * self.n_given, table.shape[1])
        return csr_array((table[pair, column], (row, column)), shape)


def incidence(row: Ints, column: Ints, shape: tuple[int, int]) -> csr_array:
    """A sparse matrix with a one at each (row, column)."""
    cells = (row.astype(np.int32, copy=False), column.astype(np.int32, copy=False))
    return csr_array((np.ones(len(row)), cells), shape)


def expert_constraints(evidence: Evidence) -> tuple[Ints, Floats]:
    """The sites where experts voted, and scores that allow only their commonest labels there.

    The O of an expert who covers only some span types leaves the other types open.
    """
    trusted = evidence.trusted
    votes = evidence.votes.where(trusted[evidence.votes.annotator] if trusted.any() else slice(0))
    sites, row = distinct(votes.site)
    counts = np.zeros((len(sites), len(evidence.labels)))
    np.add.at(counts, (row, votes.label), 1 if votes.share is None else votes.share)
    if evidence.labels.has_spans and evidence.experts & evidence.covers.keys():
        silent = votes.label == evidence.labels.outside
        unasked = ~evidence.covered[votes.annotator[silent]][:, evidence.labels.type_of[1:]]
        np.add.at(counts[:, 1:], row[silent], unasked)
    return sites, np.where(np.isclose(counts, counts.max(axis=1, keepdims=True)), 0, RULED_OUT)
