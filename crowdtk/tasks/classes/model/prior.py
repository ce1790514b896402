"""What the texts, word labels and proportions say of each item before its own votes."""

from dataclasses import replace

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.numeric.arrays import Bools, Floats, normalised
from crowdtk.numeric.latent_classes import softmax_in_place
from crowdtk.tasks.classes.measurements import EVERYTHING, Measurements
from crowdtk.tasks.classes.model.classifier import (
    GUESS_WEIGHT,
    TEXT_SCALE,
    CrossFit,
    fit_scales,
    judging_items,
)
from crowdtk.tasks.classes.model.crowd import CrowdModel
from crowdtk.tasks.classes.model.item_prior import ItemPrior
from crowdtk.tasks.classes.model.measurements import (
    WORD_SCALE,
    expert_log_factors,
    reliability,
    with_proportions,
    word_scores,
)
from crowdtk.tasks.classes.model.votes import ClassVotes

_HANDFUL = 30  # items; so few with votes teach a classifier no more than the word labels do
_CHECKED_PER_LOG_ODDS = 10  # items with a second opinion, for each unit of log odds against a vote
_SELF_TRAINING_ROUNDS = 2  # where most items have no vote, each adds several points


def learn_prior(
    corpus: Corpus,
    evidence: Evidence,
    crowd: CrowdModel,
    votes: ClassVotes,
    readable: Bools,
    salt: int,
    overrules: bool | None,
) -> ItemPrior:
    """Combine the word labels with a classifier of the `readable` items' texts.

    The classifier learns the labels that the `crowd` gives under the prior so far. How much it and
    the words count is judged by the likelihood of the votes.
    """
    # Votes that nobody has checked are fitted as right, and a text could then only be wrong.
    sources = _Sources(corpus, evidence, crowd.forgetful() if overrules else crowd, votes)
    prior, matched = None, sources.measurements.matched()
    if len(sources.measurements):
        prior = sources.prior()
    if matched.any():
        sources.reweigh_words(sources.belief(prior))
        prior = sources.prior()
    if (readable & (votes.voted | matched)).any():
        cross_fit = CrossFit(corpus, votes.n_labels, salt)
        unvoted, n_voted = readable & ~votes.voted, np.count_nonzero(votes.voted)
        self_training = unvoted.sum() > max(_HANDFUL, n_voted / 4) and not cross_fit.is_large
        # At first only the words speak of unvoted items, and they matter less as votes come in.
        weight = np.where(votes.voted | sources.settled, 1, matched / (1 + n_voted / _HANDFUL))
        for round_ in range(1 + _SELF_TRAINING_ROUNDS * self_training):
            targets = sources.belief(prior)
            targets[unvoted] = normalised(targets[unvoted] ** 2)
            targets = cross_fit.targets(targets, weight * readable)
            latest = cross_fit.train(targets)[0]
            del targets
            if sources.text is not None:  # on voted items the rounds differ by the folds' luck
                latest[votes.voted] += round_ * sources.text[votes.voted]
                latest[votes.voted] /= round_ + 1
            sources.text = latest
            prior, weight = sources.prior(readable), np.maximum(weight, GUESS_WEIGHT)
    prior = prior or sources.prior()
    return prior if overrules else _bounded(prior, votes, is_allowed=overrules is None)


def _bounded(prior: ItemPrior, votes: ClassVotes, *, is_allowed: bool) -> ItemPrior:
    """Against a lone vote, a text counts only as far as second opinions have tested the votes.

    Without those, a careless crowd and a misleading text explain the votes equally well.
    """
    is_lone = votes.answered & (votes.voters < 1.5)
    checked = np.count_nonzero(votes.answered & ~is_lone) * is_allowed
    reach, log_factors = 1 + checked / _CHECKED_PER_LOG_ODDS, prior.log_factors
    behind = log_factors[is_lone] - log_factors[is_lone].max(axis=1, keepdims=True, initial=-np.inf)
    log_factors[is_lone] = reach * np.tanh(behind / reach)
    return replace(prior, log_factors=log_factors)


class _Sources:
    """Weighs the text against the word labels, and applies what experts have stated."""

    def __init__(
        self, corpus: Corpus, evidence: Evidence, crowd: CrowdModel, votes: ClassVotes
    ) -> None:
        self.measurements = measurements = Measurements.of(evidence, len(corpus))
        self.crowd, self.votes = crowd, votes
        # A lone vote is fitted as right, so it would blame the text for the annotator's mistakes.
        checked = votes.voters > 1.5
        self.judges = judging_items(
            corpus, checked if checked.sum() > _HANDFUL else votes.voted, votes.n_labels
        )
        self.likelihood = votes.constrained(crowd.log_likelihood(votes))[self.judges]
        self.trusted = evidence.trusted[measurements.annotator]
        self.settled = measurements.matched(self.trusted)
        self.text: Floats | None = None
        self.words: Floats | None = None
        if measurements.matched().any():
            self.words = word_scores(measurements, votes.n_labels, 1.0 * ~self.trusted)

    def reweigh_words(self, marginals: Floats) -> None:
        weight = reliability(self.measurements, marginals) * ~self.trusted
        self.words = word_scores(self.measurements, self.votes.n_labels, weight)

    def belief(self, prior: ItemPrior | None) -> Floats:
        """[items, labels] The labels under a prior, and with the experts'."""
        if prior is None:
            marginals = self.crowd.marginals(self.votes, None)
        else:
            shift = np.log(prior.shares) - self.crowd.log_shares
            marginals = self.crowd.marginals(self.votes, prior.total() + shift)
        marginals[self.votes.expert_items] = normalised(1.0 * (self.votes.constraints == 0))
        return marginals

    def prior(self, readable: Bools | bool = False) -> ItemPrior:
        sources = (self.words, WORD_SCALE), (self.text, TEXT_SCALE)
        parts = [each for each, _ in sources if each is not None]
        expected = [scale for each, scale in sources if each is not None]
        judged = [each[self.judges] for each in parts]
        scales, intercept = fit_scales(judged, expected, self.likelihood)
        scores: Floats = np.empty(self.votes.shape, np.float32)  # as a model stores them
        scores[:] = intercept
        for scale, each in zip(scales.tolist(), parts, strict=True):
            scores += scale * each
        n_voted = int(self.votes.voted.sum())
        scores = with_proportions(self.measurements, self.trusted, scores, n_voted)
        shares = softmax_in_place(scores.copy()).mean(axis=0, dtype=np.float64).clip(min=1e-12)
        scores -= np.log(shares)
        by_experts = None
        if self.settled.any():
            by_experts = expert_log_factors(self.measurements, self.trusted, shares)
        informed = self.measurements.matched() | readable
        is_stated = bool((self.measurements.group == EVERYTHING).any())
        return ItemPrior(
            shares, scores.astype(np.float32, copy=False), informed, by_experts, is_stated
        )
