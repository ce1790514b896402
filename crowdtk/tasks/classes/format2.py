"""Inference for the class models that files of formats 1 and 2 hold. Nothing fits them any more.

crowd = Σ over mixtures of weight * softmax((log shares + log likelihood) / design effect + prior)
result = (1 - vote_weight) * crowd + vote_weight * the shares of the votes
"""

from dataclasses import dataclass, replace

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.posterior import Posterior
from crowdtk.models.shared_errors import design_effect, family_weights, with_new_groups
from crowdtk.numeric.arrays import Bools, Floats, Ints, located, normalised
from crowdtk.numeric.chain import independent
from crowdtk.tasks.classes.item_response.confusions import DirichletConfusions
from crowdtk.tasks.classes.model.calibration import Calibration
from crowdtk.tasks.classes.model.classifier import DocumentClassifier
from crowdtk.tasks.classes.model.item_prior import KnownItems
from crowdtk.tasks.classes.model.model import Labeller
from crowdtk.tasks.classes.model.votes import ClassVotes


@dataclass(frozen=True, eq=False)
class ShrunkConfusions:
    """Each annotator's counts, shrunk toward the crowd's matrix times their skill and bias."""

    pooled: Floats  # [true, given]
    skill: Floats  # [annotators] a factor on the odds of being right
    bias: Floats  # [annotators, given]
    strength: Floats  # [annotators, true] votes behind the mean matrix
    total: Floats  # [annotators, true] votes behind the counts
    pair: Ints  # [pairs] annotator * labels + given, ascending
    counts: Floats  # [pairs, true]

    def log_table(self, pair: Ints) -> Floats:
        """[pairs, true] log P(given | true), for ascending pairs."""
        annotator, label = np.divmod(pair, len(self.pooled))
        table = self.pooled.T[label]
        known = np.searchsorted(annotator, len(self.skill))
        who, given, own = annotator[:known], label[:known], table[:known]
        row_sums = self.bias @ self.pooled.T
        row_sums += self.bias * np.outer(self.skill - 1, np.diag(self.pooled))
        own[np.arange(len(own)), given] *= self.skill[who]
        own *= self.bias[who, given][:, None] * (self.strength / row_sums)[who]
        seen, row = located(pair[:known], self.pair)
        own[seen] += self.counts[row]
        own /= self.strength[who] + self.total[who]
        return np.log(table)


@dataclass(frozen=True, eq=False)
class OneCoin:
    """What a vote adds to the log odds of its label."""

    weight: Floats  # [annotators]
    usual_weight: float  # of a new annotator


@dataclass(frozen=True, eq=False)
class Rules:
    """The likelihood of the votes and silences of annotators who abstain."""

    weight: Floats  # [annotators] 0 for one who is no rule
    pair: Ints  # [pairs] annotator * labels + given, ascending
    log_fired: Floats  # [pairs, true] beside the rule's silence
    log_silent: Floats  # [true] of every rule abstaining


@dataclass(frozen=True, eq=False)
class Mixture:
    """A latent class model in which each label has one or two kinds of item."""

    annotators: tuple[ShrunkConfusions | DirichletConfusions | OneCoin, ...]  # [kinds]
    log_shares: Floats  # [kinds, labels]
    error_correlation: float
    prior_correlation: float  # the same discount, on the item's prior
    rules: Rules | None
    weight: float  # in the mean of several mixtures

    def marginals(self, votes: ClassVotes, log_factors: Floats | None) -> Floats:
        kinds = [self._log_joint(votes, kind) for kind in range(len(self.annotators))]
        voters = votes.total(np.ones(votes.n_annotators))[:, None]
        scores = np.logaddexp.reduce(kinds) / design_effect(voters, self.error_correlation)
        if log_factors is not None:
            scores += log_factors / design_effect(voters, self.prior_correlation)
        return self.weight * independent(scores)[0]

    def _log_joint(self, votes: ClassVotes, kind: int) -> Floats:
        annotators = self.annotators[kind]
        if isinstance(annotators, OneCoin):
            new = np.full(votes.n_annotators - len(annotators.weight), annotators.usual_weight)
            scores = votes.tally(np.append(annotators.weight, new))
        else:
            table = annotators.log_table(votes.pair)
            if self.rules is not None:
                fired, row = located(votes.pair, self.rules.pair)
                table[fired] = self.rules.log_fired[row]
            scores = votes.responses.scores(table)
        if self.rules is not None:  # without any vote, the rules may not have been run
            scores += votes.answered[:, None] * self.rules.log_silent
        scores += self.log_shares[kind]
        return scores


@dataclass(frozen=True, eq=False)
class Families:
    """Annotators who share their mistakes, whether declared or found."""

    family: Ints  # [annotators] as `Evidence.family`
    correlation: Floats  # [annotators] between the errors of two members
    is_guess: Bools  # [annotators] for a block that is neither declared nor made of near-copies

    def weighed(self, votes: ClassVotes, evidence: Evidence, *, guesses: bool) -> ClassVotes:
        family = np.where(guesses | ~self.is_guess, self.family, np.arange(len(self.family)))
        weights = family_weights(votes.votes, *with_new_groups(family, self.correlation, evidence))
        return replace(votes, weights=weights)


@dataclass(frozen=True, eq=False)
class Format2Model:
    """The kind `classes` of the model file."""

    mixtures: tuple[Mixture, ...]
    families: Families | None  # None where the method ignores groups and covers
    vote_weight: float
    lone_weight: float  # served only the fit
    calibration: Calibration | None
    text: DocumentClassifier | None
    known_items: KnownItems | None

    def infer(self, corpus: Corpus, evidence: Evidence) -> Posterior:
        crowd = _Crowd(self, evidence)
        return Labeller(crowd, self.calibration, self.text, self.known_items).infer(
            corpus, evidence
        )


@dataclass(frozen=True, eq=False)
class _Crowd:
    model: Format2Model
    evidence: Evidence

    @property
    def shares(self) -> Floats:
        shares: Floats = np.exp(self.model.mixtures[0].log_shares).sum(axis=0)
        return shares

    def arranged(self, evidence: Evidence, n_items: int) -> ClassVotes:
        votes, families = ClassVotes.of(evidence, n_items), self.model.families
        if families is None:
            return votes
        return families.weighed(votes.within(evidence), evidence, guesses=True)

    def marginals(self, votes: ClassVotes, log_factors: Floats | None) -> Floats:
        model = self.model
        marginals: Floats = np.sum(
            [each.marginals(votes, log_factors) for each in model.mixtures], 0
        )
        if model.vote_weight:
            if model.families is not None:
                votes = model.families.weighed(votes, self.evidence, guesses=False)
            weight = model.vote_weight * votes.answered[:, None]
            marginals += weight * (normalised(votes.tally()) - marginals)
        return marginals
