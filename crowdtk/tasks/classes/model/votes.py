"""One layer's votes on classes, arranged once for all the steps that read them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.evidence import Evidence, Votes
from crowdtk.models.confusion import Responses, expert_constraints
from crowdtk.numeric.arrays import Bools, Floats, Ints, normalised, ranges, sums


@dataclass(frozen=True, eq=False)
class ClassVotes:
    """The votes of those who are not trusted, and the labels that experts have fixed."""

    votes: Votes  # sorted by site
    n_items: int
    n_annotators: int
    expert_items: Ints
    constraints: Floats  # [expert items, labels] 0 for a label that the experts allow
    weights: Floats | None = None  # [votes] below 1 where annotators share their errors
    group_weights: Floats | None = None  # [votes] the same, for declared groups alone

    @classmethod
    def of(cls, evidence: Evidence, n_items: int) -> "ClassVotes":
        votes = evidence.without_experts().pooled().votes
        if (votes.site[1:] < votes.site[:-1]).any():  # as the votes on tokens are
            votes = votes.where(np.argsort(votes.site, kind="stable"))
        return cls(votes, n_items, len(evidence.annotators), *expert_constraints(evidence))

    @property
    def n_labels(self) -> int:
        return int(self.constraints.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_items, self.n_labels

    @cached_property
    def responses(self) -> Responses:
        shape = (self.n_items, self.n_annotators, self.n_labels)
        responses = Responses.among(self.votes, shape)
        if (weights := self.votes.weighted(self.weights)) is not None:
            responses.incidence.data = weights
        return responses

    @cached_property
    def pair(self) -> Ints:
        """[responses] annotator * labels + given label, ascending."""
        pair: Ints = (
            self.responses.annotator.astype(np.int64) * self.n_labels + self.responses.given
        )
        return pair

    @cached_property
    def starts(self) -> Ints:
        """[items + 1] Where each item's votes begin."""
        starts: Ints = self.responses.incidence.indptr
        return starts

    @cached_property
    def answered(self) -> Bools:
        """[items] Whether the crowd voted."""
        return np.diff(self.starts) > 0

    @cached_property
    def voted(self) -> Bools:
        """[items] Whether anyone voted, expert or not."""
        voted = self.answered.copy()
        voted[self.expert_items] = True
        return voted

    @cached_property
    def voters(self) -> Floats:
        """[items] The number of annotators."""
        return sums(self.votes.site, self.n_items, self.votes.share)

    @cached_property
    def team(self) -> csr_array:
        """[items, annotators] Who answered. Each item's row has length one."""
        entries = np.repeat(self.voters.clip(min=1) ** -0.5, np.diff(self.starts))
        rows = (self.votes.weighted(entries), self.votes.annotator, self.starts)
        has_repeats = self.votes.share is not None
        team = csr_array(rows, (self.n_items, self.n_annotators), copy=has_repeats)
        if has_repeats:
            team.sum_duplicates()
        return team

    def total(self, by_annotator: Floats) -> Floats:
        """[items] The weighted sum of a value of each item's annotators."""
        total: Floats = self.responses.incidence @ by_annotator[self.responses.annotator]
        return total

    def tally(self, by_annotator: Floats | None = None) -> Floats:
        """[items, labels] The weighted votes for each label, times a value of their annotators."""
        given, responses = self.responses.incidence, self.responses
        entries = given.data
        if by_annotator is not None:
            entries = entries * by_annotator[responses.annotator][given.indices]
        tally: Floats = csr_array((entries, self.votes.label, self.starts), self.shape).toarray()
        return tally

    def add_shares(self, table: Floats, part: Floats) -> None:
        """Add to each row of `table` [items, labels] its `part` [items] of the vote's shares."""
        votes, weights = self.votes, self.responses.incidence.data
        scale = part / sums(votes.site, self.n_items, weights).clip(min=1e-9)
        cell = votes.site.astype(np.int64) * self.n_labels + votes.label
        np.add.at(table.reshape(-1), cell, weights * scale[votes.site])

    def first_guess(self) -> Floats:
        """[items, labels] The vote's shares, but the experts' alone where they voted."""
        shares = normalised(self.tally())
        shares[self.expert_items] = normalised(1.0 * (self.constraints == 0))
        return shares

    def constrained(self, scores: Floats) -> Floats:
        """Log `scores`, changed in place to rule out what the experts did not choose."""
        scores[self.expert_items] += self.constraints
        return scores

    def without_checks(self) -> "ClassVotes":
        """These votes, with the experts' only on items that the crowd did not answer."""
        if not len(self.expert_items):
            return self
        kept = ~self.answered[self.expert_items]
        return replace(
            self, expert_items=self.expert_items[kept], constraints=self.constraints[kept]
        )

    def within(self, evidence: Evidence) -> "ClassVotes":
        """A vote outside the labels that an annotator covers only means "none of mine".

        So it is an abstention, unless the item has no other kind of vote.
        """
        if not evidence.covers:
            return self
        votes = self.votes
        inside = evidence.covered[votes.annotator, votes.label]
        alone = sums(votes.site, self.n_items, inside) == 0
        return replace(self, votes=votes.where(inside | alone[votes.site]))

    def take(self, items: Ints) -> "ClassVotes":
        """The crowd's votes on some items, in that order."""
        first, last = self.starts[items], self.starts[items + 1]
        kept = ranges(first, last)
        site = np.repeat(np.arange(len(items), dtype=np.int32), last - first)
        return ClassVotes(
            replace(self.votes.where(kept), site=site),
            len(items),
            self.n_annotators,
            self.expert_items[:0],
            self.constraints[:0],
            None if self.weights is None else self.weights[kept],
        )

    def sample(self, most_votes: int) -> Ints:
        """Items with about so many votes, spread over all the patterns of votes.

        Items are ranked by a hash of their votes, so the order of the rows does not matter.
        """
        items, step = np.flatnonzero(self.answered), -(-len(self.votes) // most_votes)
        if step <= 1:
            return items
        hashes = self.responses.incidence @ np.sin(self.pair + 1.0)
        return np.sort(items[np.argsort(hashes[items])[::step]])
