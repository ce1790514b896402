"""The fitted model of the votes. docs/models.md has its equations."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crowdtk.data.evidence import Evidence
from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.numeric.latent_classes import softmax_in_place
from crowdtk.tasks.classes.model.dependence import Dependence
from crowdtk.tasks.classes.model.objective import (
    Priors,
    Variances,
    learned_variances,
    log_shares,
    usual_skill,
)
from crowdtk.tasks.classes.model.optimisation import ANCHOR, m_step
from crowdtk.tasks.classes.model.parameters import Confusions, Parameters
from crowdtk.tasks.classes.model.statistics import Observed, Statistics
from crowdtk.tasks.classes.model.votes import ClassVotes

# With these, the mean confidence on real crowds is nearest to the accuracy.
_EXPOSURE_UNIT, _EXPOSURE_POWER = 0.07, 0.7
_HEDGE, _MOST_HEDGE = 1.5, 0.9  # times the doubtful share of an item's votes; and at most


@dataclass(frozen=True, eq=False)
class CrowdModel:
    """Turns votes and the items' prior factors into probabilities."""

    parameters: Parameters
    log_shares: Floats  # [labels]
    error_correlation: float = 0.0
    fixedness: float = 0.0  # the chance that a vote's annotator also answered any other one item
    dependence: Dependence | None = None  # None where the method ignores groups and covers
    variances: Variances = Variances()  # noqa: RUF009

    @property
    def shares(self) -> Floats:
        return np.exp(self.log_shares)

    def arranged(self, evidence: Evidence, n_items: int) -> ClassVotes:
        votes = ClassVotes.of(evidence, n_items)
        if self.dependence is None:
            return votes
        return self.dependence.weighed(votes.within(evidence), evidence)

    def forgetful(self) -> "CrowdModel":
        """With all parameters at their priors' means."""
        zeros = self.parameters.shaped(np.zeros_like(self.parameters.flat()))
        usual = np.array([usual_skill(len(self.log_shares))])
        return replace(self, parameters=replace(zeros, usual=usual))

    def confusions(self, n_annotators: int) -> Confusions:
        n_labels = len(self.log_shares)
        n_listed = 1 if self.parameters.bias is None else n_labels
        return Confusions(self.parameters.extended(n_annotators), n_labels, n_listed)

    def log_likelihood(self, votes: ClassVotes) -> Floats:
        """[items, labels] What the votes and their annotators add to the log of `shares`."""
        confusions, responses = self.confusions(votes.n_annotators), votes.responses
        parameters = confusions.parameters
        if parameters.bias is None:
            return votes.tally(confusions.skill)
        scores = responses.scores(confusions.log_table(responses.annotator, responses.given))
        if parameters.pull is not None and parameters.intercept is not None:
            scores += votes.team @ parameters.pull
            scores += parameters.intercept - self.log_shares
            scores[~votes.answered] = 0
        return scores

    def marginals(self, votes: ClassVotes, log_factors: Floats | None) -> Floats:
        scores = self.log_likelihood(votes)
        scores += self.log_shares
        if log_factors is not None:
            scores += log_factors
        if self.error_correlation:
            scores /= self.design_effect(votes)[:, None]
        return self._hedged(softmax_in_place(scores), votes)

    def design_effect(self, votes: ClassVotes) -> Floats:
        """[items] How many times too strong the evidence would be if errors were independent.

        Those who only guess, or who never err, have few errors to share. The errors of a fixed
        panel do not average out as those of a changing crowd do.
        """
        accuracy = self.confusions(votes.n_annotators).accuracy
        error = 1 - (accuracy * (self.shares if accuracy.shape[1] > 1 else 1)).sum(axis=1)
        exposure = self.kappa(votes.n_annotators) ** 2 * np.sqrt(error.clip(min=0))
        shared = (votes.total(exposure) / _EXPOSURE_UNIT) ** _EXPOSURE_POWER
        return 1 + self.error_correlation * (1 + self.fixedness) * shared

    def kappa(self, n_annotators: int) -> Floats:
        """[annotators] The correlation of their votes with the truth."""
        confusions, n_labels = self.confusions(n_annotators), len(self.log_shares)
        if confusions.parameters.bias is None:
            return (n_labels * confusions.accuracy[:, 0] - 1) / max(n_labels - 1, 1)
        shares = self.shares
        given = confusions.given(np.broadcast_to(shares, (n_annotators, n_labels)))
        excess = np.einsum("az,z->a", confusions.accuracy - given, shares)
        room = (1 - (shares**2).sum()) * (1 - np.einsum("ak,ak->a", given, given))
        kappa: Floats = excess / np.sqrt(room.clip(min=1e-12))
        return kappa

    def correlations(self, chosen: Ints) -> Floats:
        """[chosen, chosen] Between the votes of two annotators who err independently."""
        n_annotators, n_labels = len(self.parameters.skill), len(self.log_shares)
        if self.parameters.bias is None:
            return np.outer(*[self.kappa(n_annotators)[chosen]] * 2)
        pairs = np.repeat(chosen, n_labels), np.tile(np.arange(n_labels), len(chosen))
        table = np.exp(self.confusions(n_annotators).log_table(*pairs)).reshape(
            -1, n_labels, n_labels
        )
        given = np.einsum("akz,z->ak", table, self.shares)
        centred = (table - given[..., None]) * np.sqrt(self.shares)
        spread = np.sqrt((1 - (given**2).sum(axis=1)).clip(min=1e-9))
        correlations: Floats = np.einsum("akz,bkz->ab", centred, centred) / np.outer(spread, spread)
        return correlations

    def hedge(self, votes: ClassVotes) -> Floats:
        """[items] The vote's part in the result.

        Annotators who agree too well may share their mistakes, or be the only ones who know.
        """
        if self.dependence is None or not len(self.dependence.members):
            return np.zeros(votes.n_items)
        doubt = votes.votes.weighted(self.dependence.doubt(votes))
        mean = sums(votes.votes.site, votes.n_items, doubt) / votes.voters.clip(min=1)
        return np.minimum(_HEDGE * mean, _MOST_HEDGE)

    def statistics(self, votes: ClassVotes, log_factors: Floats | None) -> dict[str, Any]:
        """An E-step's sums, which add up over shards that list the same annotators."""
        parameters = self.parameters.extended(votes.n_annotators)
        observed = self.observed(votes, np.flatnonzero(votes.answered), log_factors)
        return observed.expect(parameters, ANCHOR)._asdict()

    def refitted(self, statistics: Mapping[str, Any], stated: Floats | float = 0.0) -> "CrowdModel":
        """After an M-step from the summed `statistics` of this very model."""
        seen, n_labels = Statistics(**statistics), len(self.log_shares)
        before = self.parameters.extended(len(seen.answered))
        confusions = Confusions(before, n_labels, len(seen.surplus))
        variances = learned_variances(confusions, seen, self.variances)
        parameters = m_step(Priors(variances, seen, before, n_labels, stated))
        return self.updated(parameters, variances, seen)

    def observed(self, votes: ClassVotes, items: Ints, log_factors: Floats | None) -> Observed:
        """Some items that have votes, as this model's E-step reads them."""
        if len(items) < votes.n_items:
            votes = votes.take(items)
            log_factors = None if log_factors is None else log_factors[items]
        if self.parameters.bias is None:
            return Observed.folded(votes, self.log_shares, log_factors)
        return Observed.of(votes, log_factors, votes.n_labels)

    def updated(
        self, parameters: Parameters, variances: Variances, seen: Statistics
    ) -> "CrowdModel":
        shares = self.log_shares if parameters.pull is None else log_shares(parameters, seen)
        return replace(self, parameters=parameters, log_shares=shares, variances=variances)

    def _hedged(self, marginals: Floats, votes: ClassVotes) -> Floats:
        """In that vote a declared group counts as it does here, and the other annotators alike."""
        if (hedge := self.hedge(votes)).any():
            marginals *= 1 - hedge[:, None]
            replace(votes, weights=votes.group_weights).add_shares(marginals, hedge)
        return marginals
