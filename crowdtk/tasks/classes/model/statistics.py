"""The E-step: the likelihood of the votes, and the sums over items that its gradient needs.

A part of the likelihood, the *anchor*, takes the vote for the truth, unless the text opposes it. Of
two explanations that fit equally well, it favours the one in which labels mean what the annotators
meant by them. It is small, but for items that have too few votes to check each other.
"""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowdtk.models.confusion import incidence
from crowdtk.numeric.arrays import Floats, Ints, distinct, located, softmax, sums
from crowdtk.numeric.chain import RULED_OUT
from crowdtk.numeric.latent_classes import normalise_columns, rows_of, site_shards
from crowdtk.numeric.parallel import in_parallel
from crowdtk.tasks.classes.model.parameters import Confusions, Parameters
from crowdtk.tasks.classes.model.votes import ClassVotes

_VOTE_LOG_ODDS = 3.0  # of a lone vote in the anchor; twice that for several that agree
_LONE_ANCHOR = 0.3  # the anchor's further part on an item with one vote; it falls with their cube
_CANDIDATES = 6  # labels of an item that are told apart, where there are only skills


class Statistics(NamedTuple):
    """Expected sums over items. Those of two sets of items add up, field by field."""

    log_likelihood: float
    n_items: float
    answered: Floats  # [annotators] their votes, without the weights
    given: Floats  # [annotators, given label]
    met: Floats  # [annotators, true label]
    hits: Floats  # [annotators]
    meetings: Floats  # [given label, true label]
    counts: Floats  # [busy annotators, given label, true label]
    presence: Floats  # [annotators] the sums of the columns of `ClassVotes.team`
    surplus: Floats  # [labels] items beyond those that the prior expects
    team_surplus: Floats  # [annotators, labels] the same, among each one's items
    team_variance: Floats  # [annotators, labels] its variance under the prior


class _Shard(NamedTuple):
    """Some items. Dense arrays are [labels, items], so that reductions run along long rows."""

    responses: csr_array  # [items, responses]
    team: csr_array  # [items, annotators]
    by_response: csr_array  # the transposes
    by_annotator: csr_array
    by_annotator_squared: csr_array
    vote: Floats
    unchecked: Floats  # [items] the anchor's further part
    log_factors: Floats | float


@dataclass(frozen=True, eq=False)
class Observed:
    """The votes of some items that all have one, ready for many E-steps."""

    votes: ClassVotes
    n_labels: int  # more than `votes` has, if they are folded
    shards: tuple[_Shard, ...]
    answered: Floats
    presence: Floats

    @classmethod
    def of(cls, votes: ClassVotes, log_factors: Floats | None, n_labels: int) -> "Observed":
        """`log_factors` [items, labels] are the rest of the items' log prior odds."""
        responses, team, tally = votes.responses.incidence, votes.team, votes.tally()
        shards = []
        for items in site_shards(responses):
            vote = np.array(tally[items].T, order="C")
            vote *= _VOTE_LOG_ODDS * votes.voters[items].clip(max=2) / vote.sum(axis=0)
            factors: Floats | float = 0.0
            if log_factors is not None:
                factors = np.array(log_factors[items].T, order="C")
                # Folded labels have their shares among the factors, and those are not the vote's.
                vote += (
                    factors if n_labels == votes.n_labels else RULED_OUT * (factors <= RULED_OUT)
                )
            normalise_columns(vote)
            unchecked = _LONE_ANCHOR / votes.voters[items] ** 3
            given, own = rows_of(responses, items), rows_of(team, items)
            squares = csr_array((own.data**2, own.indices, own.indptr), own.shape)
            shards.append(_Shard(given, own, given.T, own.T, squares.T, vote, unchecked, factors))
        answered = sums(votes.votes.annotator, votes.n_annotators, votes.votes.share)
        return cls(votes, n_labels, tuple(shards), answered, team.sum(axis=0))

    @classmethod
    def folded(
        cls, votes: ClassVotes, log_shares: Floats, log_factors: Floats | None
    ) -> "Observed":
        """For annotators who have only a skill, and to whom all labels are therefore alike.

        Each item's labels are renamed by their rank in its vote. All those beyond the first few
        are one true label that nobody gives, and one given label that is never true.
        """
        n_items, n_labels = votes.shape
        cells, cell = distinct(votes.votes.site.astype(np.int64) * n_labels + votes.votes.label)
        item, label = np.divmod(cells, n_labels)
        order = np.lexsort((-sums(cell, len(cells), votes.responses.incidence.data), item))
        rank: Ints = np.empty(len(cells), np.int32)
        rank[order] = np.minimum(np.arange(len(cells)) - np.searchsorted(item, item), _CANDIDATES)
        scores = log_shares[label]
        if log_factors is not None:
            scores = scores + log_factors[item, label]
            scores -= _log_totals(log_shares, log_factors)[item]
        listed = rank < _CANDIDATES
        prior = np.full((n_items, _CANDIDATES + 2), RULED_OUT)
        prior[item[listed], rank[listed]] = scores[listed]
        prior[:, -1] = np.log((1 - sums(item, n_items, np.exp(scores) * listed)).clip(min=1e-12))
        renamed = replace(votes.votes, label=rank[cell])
        no_experts = np.zeros((0, prior.shape[1]))
        return cls.of(replace(votes, votes=renamed, constraints=no_experts), prior, n_labels)

    @cached_property
    def _by_label(self) -> csr_array:
        """[given label, responses]"""
        label = self.votes.responses.given
        return incidence(label, np.arange(len(label)), (self.votes.n_labels, len(label)))

    def confusions(self, parameters: Parameters) -> Confusions:
        return Confusions(parameters, self.n_labels, self.votes.n_labels)

    def expect(self, parameters: Parameters, anchor: float) -> Statistics:
        responses, (n_items, n_listed) = self.votes.responses, self.votes.shape
        table = self.confusions(parameters).log_table(responses.annotator, responses.given)
        parts = in_parallel(lambda each: _expect(each, parameters, table, anchor), self.shards)
        log_likelihood, counts, surplus, team_surplus, team_variance = (
            reduce(np.add, each) for each in zip(*parts, strict=True)
        )
        n_annotators, annotator, label = (
            self.votes.n_annotators,
            responses.annotator,
            responses.given,
        )
        given = sums(self.votes.pair, n_annotators * n_listed, np.einsum("rl->r", counts))
        rows, place = located(annotator, parameters.busy)
        of_busy = np.zeros((len(parameters.busy), n_listed, n_listed))
        of_busy[place, label[rows]] = counts[rows]
        return Statistics(
            log_likelihood,
            n_items,
            self.answered,
            given.reshape(-1, n_listed),
            responses.totals(counts),
            sums(annotator, n_annotators, counts[np.arange(len(counts)), label]),
            self._by_label @ counts,
            of_busy,
            self.presence,
            surplus,
            team_surplus,
            team_variance,
        )


def _expect(
    shard: _Shard, parameters: Parameters, table: Floats, anchor: float
) -> tuple[float, Floats, Floats, Floats, Floats]:
    prior = np.zeros(shard.vote.shape) + shard.log_factors
    if parameters.intercept is not None:
        prior += parameters.intercept[:, None]
    if parameters.pull is not None:
        prior += (shard.team @ parameters.pull).T
    belief = prior + (shard.responses @ table).T
    at_vote = np.einsum("li,li->i", shard.vote, belief)
    part = anchor + (1 - anchor) * shard.unchecked
    log_likelihood = ((1 - part) * normalise_columns(belief) + part * at_vote).sum()
    log_likelihood -= normalise_columns(prior).sum()
    belief += part * (shard.vote - belief)
    surplus = belief - prior
    by_team = [np.zeros((0, 0))] * 2
    if parameters.pull is not None:
        by_team = [
            shard.by_annotator @ surplus.T,
            shard.by_annotator_squared @ (prior * (1 - prior)).T,
        ]
    counts = shard.by_response @ belief.T
    return log_likelihood, counts, surplus.sum(axis=1), by_team[0], by_team[1]


def _log_totals(log_shares: Floats, log_factors: Floats) -> Floats:
    """[items] The log of the sum of each item's prior odds."""
    top = log_factors.max(axis=1)
    odds = np.exp(log_factors - top[:, None])
    totals: Floats = top + np.log(np.einsum("il,l->i", odds, softmax(log_shares)))
    return totals
