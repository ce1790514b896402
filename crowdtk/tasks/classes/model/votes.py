"""One layer's votes on classes, arranged once for all the steps that read them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.evidence import Evidence, Votes
from crowdtk.models.confusion import Responses, expert_constraints
from crowdtk.models.shared_errors import family_weights
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, normalised, sums

_FEW_LABELS = 32  # up to here, the vote's shares are worth their memory


@dataclass(frozen=True, eq=False)
class Families:
    """Annotators who share their mistakes, whether declared or found."""

    family: Ints  # [annotators] as `Evidence.family`
    correlation: Floats  # [annotators] between the errors of two members
    is_guess: Bools  # [annotators] for a block that is neither declared nor made of near-copies

    def sure(self) -> "Families":
        family = np.where(self.is_guess, np.arange(len(self.family)), self.family)
        return replace(self, family=family)

    def weights(self, votes: Votes, evidence: Evidence) -> Floats | None:
        """[votes] None if all are 1. A group that is new to `evidence` counts as one annotator."""
        family, correlation = np.arange(len(evidence.annotators)), np.ones(len(evidence.annotators))
        family[: len(self.family)] = self.family
        correlation[: len(self.family)] = self.correlation
        declared = evidence.family
        is_changed = np.isin(declared, declared[family != family[declared]])
        family[is_changed], correlation[is_changed] = declared[is_changed], 1
        if (family == np.arange(len(family))).all():
            return None
        return family_weights(votes, family, correlation)


@dataclass(frozen=True, eq=False)
class ClassVotes:
    """The votes of those who are not trusted, and the labels that experts have fixed."""

    votes: Votes
    responses: Responses
    weights: Floats | None  # [votes] below 1 within a family
    sure_weights: Floats | None  # [votes] the same, without the guessed families
    expert_items: Ints
    constraints: Floats  # [expert items, labels] 0 for a label that the experts allow

    @classmethod
    def of(cls, evidence: Evidence, n_items: int, families: Families | None = None) -> "ClassVotes":
        crowd = evidence.without_experts().pooled()
        if families is not None and evidence.covers:
            crowd = replace(crowd, votes=_within_coverage(crowd, n_items))
        weights = sure = None
        if (
            families is not None
            and (weights := families.weights(crowd.votes, evidence)) is not None
        ):
            sure = families.sure().weights(crowd.votes, evidence)
        responses = Responses.of(crowd, n_items, crowd.votes.share)
        return cls(crowd.votes, responses, weights, sure, *expert_constraints(evidence))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of items and labels."""
        return self.responses.incidence.shape[0], self.constraints.shape[1]

    @cached_property
    def pair(self) -> Ints:
        """[responses] annotator * labels + given label, ascending."""
        responses = self.responses
        pair: Ints = responses.annotator.astype(np.int64) * self.shape[1] + responses.given
        return pair

    @cached_property
    def n_votes(self) -> Ints:
        """[items]"""
        n_votes: Ints = np.diff(self.responses.incidence.indptr)
        return n_votes

    @cached_property
    def voters(self) -> Floats:
        """[items] The number of votes, in which a family counts for less."""
        if (weights := self.votes.weighted(self.weights)) is None:
            return self.n_votes.astype(np.float64)
        return sums(self.votes.site, self.shape[0], weights)

    @cached_property
    def voted(self) -> Bools:
        """[items] Whether anyone voted, expert or not."""
        voted: Bools = self.n_votes > 0
        voted[self.expert_items] = True
        return voted

    def tally(self, weights: Floats | None = None, *, by_family: bool = True) -> Floats:
        """[items, labels] The votes for each label, times `weights` [votes] and the families'."""
        if by_family and self.weights is not None:
            weights = self.weights if weights is None else weights * self.weights
        n_items, n_labels = self.shape
        cell = self.votes.site.astype(np.int64) * n_labels + self.votes.label
        return sums(cell, n_items * n_labels, self.votes.weighted(weights)).reshape(self.shape)

    def shares(self) -> Floats:
        """[items, labels] The vote, and even shares where there is none."""
        if self.shape[1] > _FEW_LABELS:
            return normalised(self.tally())
        return self._shares.copy()

    @cached_property
    def _shares(self) -> Floats:
        return normalised(self.tally())

    @cached_property
    def cells(self) -> tuple[Ints, Ints, Ints]:
        """The item and label of each pair of them that has a vote, and each vote's pair."""
        cells, cell = distinct(self.votes.site.astype(np.int64) * self.shape[1] + self.votes.label)
        return *np.divmod(cells, self.shape[1]), cell

    def first_guess(self) -> Floats:
        """[items, labels] `shares`, but the experts' alone where they voted."""
        shares = self.shares()
        shares[self.expert_items] = normalised(1.0 * (self.constraints == 0))
        return shares

    def plain_shares(self) -> Floats:
        """[items, labels] The vote as users would count it, with no discount that is a guess."""
        return (self if self.weights is None else replace(self, weights=self.sure_weights)).shares()

    def scores(self, log_table: Floats) -> Floats:
        """[items, labels] The weighted sum of each item's rows of a table [responses, labels]."""
        own = self.responses.incidence
        if self.weights is not None:
            own = csr_array((self.weights * own.data, own.indices, own.indptr), own.shape)
        scores: Floats = own @ log_table
        return scores

    def constrained(self, scores: Floats) -> Floats:
        """Log scores that rule out what the experts did not choose."""
        if len(self.expert_items):
            scores = scores.copy()
            scores[self.expert_items] += self.constraints
        return scores

    def without_checks(self) -> "ClassVotes":
        """These votes, with the experts' only on items that the crowd did not answer."""
        kept = self.n_votes[self.expert_items] == 0
        return replace(
            self, expert_items=self.expert_items[kept], constraints=self.constraints[kept]
        )

    def with_experts(self, evidence: Evidence) -> "ClassVotes":
        """Undoes `without_checks`."""
        if not evidence.trusted.any():
            return self
        items, constraints = expert_constraints(evidence)
        return replace(self, expert_items=items, constraints=constraints)

    def take(self, items: Ints) -> "ClassVotes":
        """The crowd's votes on some items, in ascending order, with the same responses."""
        row = np.full(self.shape[0], -1, np.int32)
        row[items] = np.arange(len(items))
        kept = row[self.votes.site] >= 0
        votes = self.votes.where(kept)
        return ClassVotes(
            replace(votes, site=row[votes.site]),
            replace(self.responses, incidence=self.responses.incidence[items]),
            None if self.weights is None else self.weights[kept],
            None if self.sure_weights is None else self.sure_weights[kept],
            self.expert_items[:0],
            self.constraints[:0],
        )


def _within_coverage(evidence: Evidence, n_items: int) -> Votes:
    """A vote outside an annotator's labels only means "none of mine", so it is an abstention.

    It stays on the items that have no other kind of vote.
    """
    votes = evidence.votes
    inside = evidence.covered[votes.annotator, votes.label]
    return votes.where(inside | (sums(votes.site, n_items, inside) == 0)[votes.site])


@dataclass(frozen=True, eq=False)
class ResponseCounts:
    """The statistics that annotators are estimated from. They add up over items."""

    pair: Ints  # [pairs] annotator * labels + given label, ascending
    counts: Floats  # [pairs, columns] expected meetings, as a rule with each true label
    n_annotators: int
    n_labels: int

    @classmethod
    def of(cls, votes: ClassVotes, counts: Floats) -> "ResponseCounts":
        return cls(votes.pair, counts, votes.responses.n_annotators, votes.shape[1])

    @cached_property
    def annotator(self) -> Ints:
        return self.pair // self.n_labels

    @cached_property
    def given(self) -> Ints:
        return self.pair % self.n_labels

    def totals(self, values: Floats) -> Floats:
        """[annotators, columns] `values` [pairs, columns] summed over each annotator's pairs."""
        starts = np.searchsorted(self.annotator, np.arange(self.n_annotators + 1))
        rows = (np.ones(len(self.pair)), np.arange(len(self.pair)), starts)
        totals: Floats = csr_array(rows, (self.n_annotators, len(self.pair))) @ values
        return totals
