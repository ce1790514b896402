"""What the texts, word labels and proportions say of each item before its own votes."""

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.numeric.arrays import Bools, Floats, normalised
from crowdtk.numeric.chain import independent
from crowdtk.tasks.classes.measurements import Measurements
from crowdtk.tasks.classes.model.classifier import GUESS_WEIGHT, TEXT_SCALE, CrossFit, fit_scales
from crowdtk.tasks.classes.model.em import Em
from crowdtk.tasks.classes.model.item_prior import ItemPrior
from crowdtk.tasks.classes.model.lone_votes import look_noisy
from crowdtk.tasks.classes.model.measurements import (
    WORD_SCALE,
    expert_log_factors,
    reliability,
    with_proportions,
    with_shares,
    word_scores,
)

_HANDFUL = 30  # items; so few with votes teach a classifier no more than the word labels do
_CHECKED_PER_LOG_ODDS = 10  # checked items, for each unit of log odds against a vote
_SELF_TRAINING_ROUNDS = 2  # where most items have no vote, each adds several points
_EXPECTED_SCALES = WORD_SCALE, TEXT_SCALE


def learn_prior(
    corpus: Corpus,
    evidence: Evidence,
    em: Em,
    likelihood: Floats,
    readable: Bools,
    *,
    salt: int,
    overrule: bool | None,
) -> ItemPrior:
    """Combine the word labels with a classifier of the `readable` items' texts.

    The classifier learns from the marginals that `em` gives under a prior. How much it and the
    words count is judged by the `likelihood` [items, labels] of the votes alone.
    """
    sources = _Sources(evidence, em, likelihood, bool(overrule))
    prior, matched = sources.prior(), sources.measurements.matched()
    if matched.any():
        sources.reweigh_words(em.marginals(prior))
        prior = sources.prior()
    if not (readable & (em.votes.voted | matched)).any():
        return prior
    cross_fit = CrossFit(corpus, len(evidence.labels), salt)
    unvoted, n_voted = readable & ~em.votes.voted, np.count_nonzero(em.votes.voted)
    self_training = unvoted.sum() > max(_HANDFUL, n_voted / 4) and not cross_fit.is_large
    # At first only the words speak of unvoted items, and they matter less as votes come in.
    weight = np.where(em.votes.voted | sources.settled, 1, matched / (1 + n_voted / _HANDFUL))
    text: Floats = np.zeros(likelihood.shape)
    for round_ in range(1 + _SELF_TRAINING_ROUNDS * self_training):
        targets = em.marginals(prior)
        targets[unvoted] = normalised(targets[unvoted] ** 2)
        latest = cross_fit.train(targets * (weight * readable)[:, None])[0]
        # On voted items the rounds differ mostly by the luck of the folds, which a mean removes.
        text = np.where(em.votes.voted[:, None], text + (latest - text) / (round_ + 1), latest)
        if overrule is None and round_ == 0:  # later rounds have seen their own guesses
            sources.overrule = look_noisy(em, [sources.words, text], _EXPECTED_SCALES)
        prior = sources.prior(text, readable)
        weight = np.maximum(weight, GUESS_WEIGHT)
    return prior


class _Sources:
    """Weighs the text against the word labels, and applies what experts have stated."""

    def __init__(self, evidence: Evidence, em: Em, likelihood: Floats, overrule: bool) -> None:
        measurements = Measurements.of(evidence, len(likelihood))
        self.measurements, self.voted, self.likelihood = (
            measurements,
            em.votes.voted,
            likelihood[em.votes.voted],
        )
        self.trusted = evidence.trusted[measurements.annotator]
        self.overlap, self.overrule = em.overlap, overrule
        self.em, self.n_labels = em, len(evidence.labels)
        self.words = word_scores(measurements, self.n_labels, 1.0 * ~self.trusted)
        self.settled = measurements.matched(self.trusted)

    def reweigh_words(self, marginals: Floats) -> None:
        weight = reliability(self.measurements, marginals) * ~self.trusted
        self.words = word_scores(self.measurements, self.n_labels, weight)

    def prior(self, text: Floats | None = None, readable: Bools | bool = False) -> ItemPrior:
        parts = [self.words] if text is None else [self.words, text]
        expected = _EXPECTED_SCALES[: len(parts)]
        scales, intercept = fit_scales(
            [each[self.voted] for each in parts], expected, self.likelihood
        )
        scores = intercept + sum(scale * each for scale, each in zip(scales, parts, strict=True))
        if self.em.evenness > 0:
            scores = with_shares(scores, self.em.evened(independent(scores)[0].mean(axis=0)))
        scores = with_proportions(self.measurements, self.trusted, scores, len(self.likelihood))
        shares = independent(scores)[0].mean(axis=0)
        if not self.overrule:
            # Until annotators are seen to err, the classifier may be the one that is wrong.
            reach = 1 + self.overlap / _CHECKED_PER_LOG_ODDS
            behind = scores[self.voted] - scores[self.voted].max(axis=1, keepdims=True)
            scores[self.voted] = reach * np.tanh(behind / reach)
        by_experts = None
        if self.settled.any():
            by_experts = expert_log_factors(self.measurements, self.trusted, shares)
        log_factors = (scores - np.log(shares)).astype(np.float32)  # as a model stores them
        informed = self.measurements.matched() | readable
        return ItemPrior(shares, log_factors, informed, by_experts, self.overrule)
