"""A latent class model of the votes, in which each label has one or two kinds of item.

    P(kind, label | votes) ∝ shares[kind, label] * prior[item, label]
                             * Π over votes of P(given | annotator, kind, label) ^ weight

With two kinds, each label has clear items and contested ones, and annotators have a matrix for
each. A mistake that several share is then one contested item, and not several independent
witnesses to another label.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from crowdtk.models.shared_errors import design_effect
from crowdtk.numeric.arrays import Floats, located
from crowdtk.numeric.chain import independent
from crowdtk.numeric.latent_classes import Observations
from crowdtk.tasks.classes.model.confusions import ShrunkConfusions
from crowdtk.tasks.classes.model.dirichlet import DirichletConfusions
from crowdtk.tasks.classes.model.one_coin import OneCoin, hits
from crowdtk.tasks.classes.model.rules import Rules
from crowdtk.tasks.classes.model.votes import ClassVotes, ResponseCounts

Annotators = ShrunkConfusions | DirichletConfusions | OneCoin

# Confusion matrices may take this many numbers, or so many for each vote. Beyond that most of
# their cells would hold no vote.
_MOST_CELLS, _CELLS_PER_VOTE = 2_000_000, 8


class Statistics(NamedTuple):
    """What an E-step finds. Both parts add up over items."""

    seen: ResponseCounts  # columns: each kind's true labels; for `OneCoin`, its `hits`
    mass: Floats  # [kinds, labels]


@dataclass(frozen=True, eq=False)
class Mixture:
    """One fitted account of the annotators."""

    annotators: tuple[Annotators, ...]  # [kinds]
    log_shares: Floats  # [kinds, labels]
    error_correlation: float
    prior_correlation: float = 0.0  # the same discount, on the item's prior
    rules: Rules | None = None
    weight: float = 1.0  # in the mean of several mixtures

    @property
    def shares(self) -> Floats:
        """[labels]"""
        shares: Floats = np.exp(self.log_shares).sum(axis=0)
        return shares

    def rule_weight(self, n_annotators: int) -> Floats:
        """[annotators] As `Rules.weight`, for any new annotators too."""
        known = np.zeros(0) if self.rules is None else self.rules.weight
        return np.pad(known, (0, n_annotators - len(known)))

    def scores(self, votes: ClassVotes, log_factors: Floats | None = None) -> Floats:
        """[items, labels] Log scores from the votes, the shares and the items' priors."""
        scores = self._log_joint(votes, 0)
        for kind in range(1, len(self.annotators)):
            scores = _log_sum(scores, self._log_joint(votes, kind))
        scores /= design_effect(votes.voters, self.error_correlation)[:, None]
        if log_factors is not None:
            scores += log_factors / design_effect(votes.voters, self.prior_correlation)[:, None]
        return scores

    def log_likelihood(self, votes: ClassVotes) -> Floats:
        """[items, labels] `scores` without the labels' shares."""
        effect = design_effect(votes.voters, self.error_correlation)[:, None]
        likelihood: Floats = self.scores(votes) - np.log(self.shares) / effect
        return likelihood

    def marginals(self, votes: ClassVotes, log_factors: Floats | None) -> Floats:
        """[items, labels] This mixture's part of the mean: its posterior times its weight."""
        marginals = independent(self.scores(votes, log_factors))[0]
        if self.weight != 1:
            marginals *= self.weight
        return marginals

    def expect(self, votes: ClassVotes, observed: Observations) -> tuple[Statistics, float]:
        """The E-step, and the log likelihood. It takes the votes to be independent."""
        if isinstance(self.annotators[0], OneCoin):
            seen, mass, total = self.annotators[0].expect(votes, observed, self.shares)
            return Statistics(seen, mass[None]), total
        tables = [self._log_table(votes, kind) for kind in range(len(self.annotators))]
        log_shares = self.log_shares + (0 if self.rules is None else self.rules.log_silent)
        counts, mass, total = observed.expect(np.hstack(tables), log_shares.ravel())
        return Statistics(ResponseCounts.of(votes, counts), mass.reshape(len(tables), -1)), total

    def refitted(self, statistics: Statistics) -> "Mixture":
        """The same shares and kind of annotator model, estimated from other statistics."""
        first, seen = self.annotators[0], statistics.seen
        if isinstance(first, DirichletConfusions):
            return replace(self, annotators=(first.refitted(seen),))
        weight = self.rule_weight(seen.n_annotators)
        annotators, rules = estimate(statistics, weight, one_coin=isinstance(first, OneCoin))
        return replace(self, annotators=annotators, rules=rules)

    def _log_joint(self, votes: ClassVotes, kind: int) -> Floats:
        annotators = self.annotators[kind]
        if isinstance(annotators, OneCoin):
            scores = annotators.log_likelihood(votes)
        else:
            scores = votes.scores(self._log_table(votes, kind))
        if self.rules is not None:  # without any vote, the rules may not have been run
            scores += (votes.n_votes > 0)[:, None] * self.rules.log_silent
        scores += self.log_shares[kind]
        return scores

    def _log_table(self, votes: ClassVotes, kind: int) -> Floats:
        annotators = self.annotators[kind]
        assert not isinstance(annotators, OneCoin)
        table = annotators.log_table(votes.pair)
        if self.rules is not None:
            fired, row = located(votes.pair, self.rules.pair)
            table[fired] = self.rules.log_fired[row]
        return table


def _log_sum(first: Floats, second: Floats) -> Floats:
    """`np.logaddexp`, several times as fast."""
    gap = np.exp(-np.abs(first - second))
    gap += 1
    total: Floats = np.maximum(first, second, out=first)
    total += np.log(gap, out=gap)
    return total


def needs_one_coin(votes: ClassVotes) -> bool:
    """Whether confusion matrices would be too large for these votes."""
    n_labels = votes.shape[1]
    cells = (len(votes.pair) + 3 * votes.responses.n_annotators + n_labels) * n_labels
    return cells > max(_MOST_CELLS, _CELLS_PER_VOTE * len(votes.votes))


def tallied(
    votes: ClassVotes, joint: Floats, weight: Floats, *, one_coin: bool = False
) -> Statistics:
    """The statistics of `joint` [items, kinds * labels], with each item's `weight`."""
    mass = np.einsum("is,i->s", joint, weight).reshape(-1, votes.shape[1])
    if one_coin:
        return Statistics(hits(votes, joint[votes.votes.site, votes.votes.label], weight), mass)
    return Statistics(
        ResponseCounts.of(votes, votes.responses.counts(joint * weight[:, None])), mass
    )


def estimate(
    statistics: Statistics, rule_weight: Floats, *, one_coin: bool
) -> tuple[tuple[Annotators, ...], Rules | None]:
    """The M-step for the annotators. A weighted vote already believes a rule that fires.

    A bias toward a label and a kind of item that draws it would explain the same votes, so the
    model with two kinds has no bias.
    """
    seen, mass = statistics
    if one_coin:
        return (OneCoin.of(seen),), None
    rules, counts = None, seen.counts
    if (by_rule := rule_weight[seen.annotator] > 0).any():
        rules = Rules.of(seen, rule_weight, mass.sum(axis=0))
        counts = counts * ~by_rule[:, None]
    by_kind = (replace(seen, counts=each) for each in np.hsplit(counts, len(mass)))
    return tuple(ShrunkConfusions.of(each, biased=len(mass) == 1) for each in by_kind), rules
