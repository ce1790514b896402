"""Fits a `Mixture` by EM, starting from the vote."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdtk.models.accuracy import PRIOR_COMPETENCE
from crowdtk.numeric.arrays import Bools, Floats, normalised, sums
from crowdtk.numeric.chain import independent
from crowdtk.numeric.convergence import Trace, iterate
from crowdtk.numeric.latent_classes import Observations
from crowdtk.tasks.classes.model.item_prior import ItemPrior
from crowdtk.tasks.classes.model.mixture import (
    Mixture,
    Statistics,
    estimate,
    needs_one_coin,
    tallied,
)
from crowdtk.tasks.classes.model.rules import rule_weights
from crowdtk.tasks.classes.model.votes import ClassVotes, ResponseCounts

_SHARE_PRIOR = 2.0  # pseudo-items of each label
_SHARE_ANCHOR = 0.35  # the part of the shares that is read from the votes, lest one label run away
_OVERLAP_PRIOR = 50.0  # checked items, at which a lone vote teaches a quarter as much
_LEAST_OF_A_KIND = 0.05  # at the start, no item is surely clear or surely contested
_VOTES_PER_ROUND = 30  # on fewer votes, further rounds only follow their noise
_TOLERANCE = 1e-5


@dataclass(frozen=True, eq=False)
class Em:
    """One layer's votes, and what every run of EM over them shares."""

    votes: ClassVotes
    is_rule: Bools  # [annotators]
    iterations: int
    error_correlation: float

    @cached_property
    def checked(self) -> Bools:
        """[items] Whether something else can show a vote to be right or wrong."""
        return checked_items(self.votes, self.is_rule)

    @cached_property
    def overlap(self) -> int:
        """On how many items a vote of the crowd's can be checked."""
        return int(np.count_nonzero(self.checked & (self.votes.n_votes > 0)))

    @cached_property
    def lone_weight(self) -> float:
        """How much an item with one vote counts in the estimates.

        Without overlap, an annotator who favours a label looks just like one who was given its
        items, so lone votes say nothing. With it they must count, as second opinions are seldom
        sought at random.
        """
        return (self.overlap / (self.overlap + _OVERLAP_PRIOR)) ** 2

    @cached_property
    def item_weight(self) -> Floats:
        """[items]"""
        return np.where(self.checked, 1, self.lone_weight * self.votes.voted)

    @cached_property
    def one_coin(self) -> bool:
        return needs_one_coin(self.votes)

    @cached_property
    def rule_weight(self) -> Floats:
        return rule_weights(self.votes, self.is_rule)

    @cached_property
    def mostly_rules(self) -> bool:
        return bool(self.is_rule.any() and self.is_rule[self.votes.votes.annotator].mean() > 0.5)

    @cached_property
    def evenness(self) -> float:
        """How far the labels' shares are drawn toward equal ones, from 0 to 1.

        Annotators' biases do not average out over items. The spread of the annotators' own shares,
        around those of the items that they saw, gives the number of items that the votes are worth
        as a sample of the labels. A few models that disagree on the shares are worth few.
        """
        votes, n_labels = self.votes, self.votes.shape[1]
        if self.one_coin or self.mostly_rules or not len(votes.votes):
            return 0.0
        excess = -votes.responses.counts(votes.shares())
        seen = ResponseCounts.of(votes, excess)
        frequency = -excess.sum(axis=1)
        excess[np.arange(len(excess)), seen.given] += frequency
        excess[self.is_rule[seen.annotator]] = 0
        shares = normalised(sums(seen.given, n_labels, frequency))
        n_annotators = len(np.unique(seen.annotator))
        variance = ((seen.totals(excess) / len(votes.votes)) ** 2).sum()
        variance *= n_annotators / max(n_annotators - 1, 1)
        prior = _SHARE_PRIOR * n_labels * variance
        return float(prior / (prior + 1 - shares @ shares)) if prior > 1e-12 else 0.0

    def weight_under(self, prior: ItemPrior | None) -> Floats:
        """[items] As `item_weight`, but a prior may serve as every lone vote's second opinion."""
        if prior is not None and prior.checks_votes:
            return self.votes.voted.astype(np.float64)
        return self.item_weight

    def evened(self, shares: Floats) -> Floats:
        return (1 - self.evenness) * shares + self.evenness / len(shares)

    def run(self, prior: ItemPrior | None = None, kinds: int = 1) -> tuple[Mixture, Trace]:
        """The trace is the votes' log likelihood, which shrinkage may lower.

        A second kind of item explains half of the correlation between errors.
        """
        votes = self.votes
        weight = self.weight_under(prior)
        observed = observations(votes, weight, prior)
        start = tallied(votes, self._start(kinds), weight, one_coin=self.one_coin)
        anchor = 0 if self.mostly_rules else _SHARE_ANCHOR  # rules' votes follow their number

        def maximise(statistics: Statistics) -> Mixture:
            totals = statistics.mass.sum(axis=0)
            shares = label_shares(totals + anchor * (start.mass.sum(axis=0) - totals))
            if prior is not None:
                shares = prior.shares
            elif kinds == 1:
                shares = self.evened(shares)
            annotators, rules = estimate(statistics, self.rule_weight, one_coin=self.one_coin)
            log_shares = np.log(shares * normalised(1 + statistics.mass.T).T)
            correlation = self.error_correlation / kinds
            return Mixture(annotators, log_shares, correlation, correlation, rules)

        def step(mixture: Mixture) -> tuple[Mixture, float]:
            statistics, log_likelihood = mixture.expect(votes, observed)
            return maximise(statistics), log_likelihood

        return iterate(
            step,
            maximise(start),
            iterations=min(self.iterations, 1 + len(votes.votes) // _VOTES_PER_ROUND),
            tolerance=_TOLERANCE,
            name="annotators",
        )

    def marginals(self, prior: ItemPrior) -> Floats:
        """[items, labels] The posterior of a run under `prior`."""
        scores = self.run(prior)[0].scores(self.votes, prior.log_factors)
        if prior.by_experts is not None:
            scores += prior.by_experts
        return independent(self.votes.constrained(scores))[0]

    def softened(self, marginals: Floats) -> Floats:
        """`marginals`, changed in place: a lone vote agrees with itself, but may be a guess."""
        voted = self.votes.voted
        lone = np.flatnonzero(voted & ~self.checked)
        guess = (1 - PRIOR_COMPETENCE) * normalised(np.einsum("il,i->l", marginals, voted))
        marginals[lone] = PRIOR_COMPETENCE * marginals[lone] + guess
        return marginals

    def _start(self, kinds: int) -> Floats:
        """[items, kinds * labels] An item is a clear case of a label as far as the votes agree."""
        shares = self.softened(self.votes.first_guess())
        if kinds == 1:
            return shares
        clear = shares * (_LEAST_OF_A_KIND + (1 - 2 * _LEAST_OF_A_KIND) * shares)
        return np.hstack([clear, shares - clear])


def label_shares(totals: Floats) -> Floats:
    return normalised(totals + _SHARE_PRIOR)


def checked_items(votes: ClassVotes, is_rule: Bools) -> Bools:
    """[items] Those with a second opinion. Beside a rule's vote, the others' silence is one."""
    checked: Bools = votes.n_votes > 1
    checked[votes.expert_items] = True
    if is_rule.any():
        checked[votes.votes.site[is_rule[votes.votes.annotator]]] = True
    return checked


def observations(votes: ClassVotes, weight: Floats, prior: ItemPrior | None) -> Observations:
    """What an E-step reads: the votes, the items' priors and the experts' labels."""
    log_factors = None if prior is None else prior.total()
    if len(votes.expert_items):
        log_factors = votes.constrained(
            np.zeros(votes.shape) if log_factors is None else log_factors
        )
    return Observations(votes.responses.incidence, weight, log_factors, votes.weights)
