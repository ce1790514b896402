"""`pan`: the per-annotator normal measurement model (Felt et al. 2018), by mean-field inference.

    shares ~ Dirichlet(class_prior)                   label[item] ~ shares
    variance[annotator] ~ InverseGamma(shape, scale)
    value ~ Normal(the share of the measurement's items that have its label, variance[annotator])

A vote measures one item, with the value 1. The paper's equation 3 leaves the value
out of the squared residual, and its equation 4 misplaces a square; both are corrected here.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, entr, gammaln, log_softmax

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.models.accuracy import annotator_accuracy, confusion_matrices
from crowdtk.models.fit import AnnotatorEstimates, Fit
from crowdtk.numeric.arrays import Floats, Ints, softmax, sums
from crowdtk.numeric.chain import independent
from crowdtk.numeric.convergence import iterate
from crowdtk.numeric.lbfgs import minimise
from crowdtk.settings import setting
from crowdtk.tasks.classes.measurements import EVERYTHING, Measurements
from crowdtk.tasks.classes.model.crowd import CrowdModel
from crowdtk.tasks.classes.model.item_prior import ItemPrior
from crowdtk.tasks.classes.model.model import ClassModel
from crowdtk.tasks.classes.model.parameters import Parameters
from crowdtk.tasks.classes.model.votes import ClassVotes

_MAX_HALVINGS = 30
_SHIFT_STEPS = 30
_LEAST_PROBABILITY = 1e-30  # so that its log is finite


@dataclass(frozen=True)
class NoisePrior:
    """An inverse-gamma prior on an annotator's variance, which it puts near scale / shape."""

    shape: float = setting(1.1, "Half the number of answers that the prior is worth.", above=0)
    scale: float = setting(1.1, "Half the total squared error of those answers.", above=0)


@dataclass(frozen=True)
class PanSettings:
    """The per-annotator normal measurement model."""

    noise: NoisePrior = setting(
        NoisePrior(), "The inverse-gamma prior on the variance of an ordinary annotator's errors."
    )
    trusted_noise: NoisePrior = setting(
        NoisePrior(1e6, 1.1), "The same prior for a trusted annotator."
    )
    annotators: Mapping[str, NoisePrior] = setting(
        {}, "The priors of single annotators, as in `{ann: {shape: 20, scale: 1}}`."
    )
    class_prior: float | None = setting(
        None,
        "Learn the labels' shares, from this many pseudo-items of each. Null holds them equal, "
        "since learned shares tend to run away to the commonest label.",
        above=0,
    )
    rescale: bool = setting(
        True, "Measure the error of a word label as a share of its matches, and not as a count."
    )
    iterations: int = setting(200, "The most rounds of updates.", least=1)
    tolerance: float = setting(
        1e-6, "Stop when the variational bound's relative change is below this.", least=0
    )


class Belief(NamedTuple):
    """The mean-field factors: labels, and each annotator's inverse-gamma variance."""

    marginals: Floats  # [items, labels]
    shape: Floats  # [annotators]
    scale: Floats  # [annotators]
    claimed: Floats  # [groups, labels] the marginals summed over each group


@dataclass(frozen=True, eq=False)
class Pan:
    """One data set's answers and priors. `step(believing(marginals))` is a warm start."""

    n_items: int
    n_labels: int
    votes: Votes
    measurements: Measurements
    prior_shape: Floats  # [annotators]
    prior_scale: Floats  # [annotators]
    settings: PanSettings

    @classmethod
    def of(cls, corpus: Corpus, evidence: Evidence, settings: PanSettings) -> "Pan":
        priors = [
            settings.annotators.get(name, settings.trusted_noise if trusted else settings.noise)
            for name, trusted in zip(evidence.annotators, evidence.trusted.tolist(), strict=True)
        ]
        shape = np.array([each.shape for each in priors], np.float64)
        scale = np.array([each.scale for each in priors], np.float64)
        measurements = Measurements.of(evidence, len(corpus))
        return cls(
            len(corpus), len(evidence.labels), evidence.votes, measurements, shape, scale, settings
        )

    def with_answer(self, annotator: int, items: Ints, label: int, value: float = 1.0) -> "Pan":
        """The problem with one more answer: that the share `value` of `items` has `label`."""
        return replace(
            self, measurements=self.measurements.extended(annotator, items, label, value)
        )

    def start(self) -> Belief:
        return self.belief_of(softmax(self._vote_totals(None)))

    def belief_of(self, marginals: Floats) -> Belief:
        """These marginals, with the best variances for them."""
        measurements, n_annotators = self.measurements, len(self.prior_shape)
        missed = 1 - marginals.ravel()[self._vote_cell]
        claimed = measurements.members @ marginals
        squared_error = sums(self.votes.annotator, n_annotators, self.votes.weighted(missed))
        if len(measurements):
            spread = (measurements.members @ (marginals * (1 - marginals)))[
                measurements.group, measurements.label
            ]
            gap = (
                measurements.value * measurements.size
                - claimed[measurements.group, measurements.label]
            )
            squared_error += sums(
                measurements.annotator, n_annotators, (gap**2 + spread) * self._unit**2
            )
        shape = self.prior_shape + self._answers / 2
        return Belief(marginals, shape, self.prior_scale + squared_error / 2, claimed)

    def bound(self, belief: Belief) -> float:
        """The evidence lower bound, with the shares' factor at its best."""
        shares = -self.n_items * np.log(self.n_labels)
        if self.settings.class_prior is not None:
            prior = np.full(self.n_labels, self.settings.class_prior)
            shares = _log_beta(prior + belief.marginals.sum(axis=0)) - _log_beta(prior)
        noise = gammaln(belief.shape) - belief.shape * np.log(belief.scale)
        noise -= gammaln(self.prior_shape) - self.prior_shape * np.log(self.prior_scale)
        constant = self._answers.sum() * np.log(2 * np.pi) / 2
        return float(shares + noise.sum() - constant + entr(belief.marginals).sum())

    def step(self, belief: Belief) -> tuple[Belief, float]:
        """Update the labels, then the variances; the bound never falls.

        The paper's update is exact for one item at a time. All items move at once here, and the
        move is halved until it gains.
        """
        measurements, marginals = self.measurements, belief.marginals
        precision = belief.shape / belief.scale
        fixed = self._vote_totals(precision[self.votes.annotator] / 2)
        if self.settings.class_prior is not None:
            fixed += digamma(self.settings.class_prior + marginals.sum(axis=0))
        if not len(measurements):  # nothing ties the items together, so the whole move is exact
            belief = self.belief_of(independent(fixed)[0])
            return belief, self.bound(belief)
        weight = precision[measurements.annotator] * self._unit**2
        stiffness = measurements.totals(weight, self.n_labels)
        pull = measurements.totals(
            weight * (measurements.value * measurements.size - 0.5), self.n_labels
        )
        own_stiffness = measurements.members.T @ stiffness
        fixed += own_stiffness * marginals
        force = pull - stiffness * belief.claimed
        by_words = force.copy()
        by_words[EVERYTHING] = 0
        scores = fixed + measurements.members.T @ by_words
        move = _with_proportions(scores, pull[EVERYTHING], stiffness[EVERYTHING]) - marginals
        # With the other factors held, the bound along the move is entropy plus a quadratic.
        slope = ((scores + force[EVERYTHING]) * move).sum()
        bend = (own_stiffness * move**2).sum() - (
            stiffness * (measurements.members @ move) ** 2
        ).sum()
        entropy = entr(marginals).sum()
        for length in 0.5 ** np.arange(_MAX_HALVINGS):
            moved = np.clip(marginals + length * move, 0, 1)
            if length * slope + length**2 * bend / 2 + entr(moved).sum() >= entropy:
                belief = self.belief_of(moved)
                break
        return belief, self.bound(belief)

    @cached_property
    def _unit(self) -> Floats:
        """[measurements] What one item adds to the measured quantity."""
        return (
            1 / self.measurements.size if self.settings.rescale else np.ones(len(self.measurements))
        )

    @cached_property
    def _answers(self) -> Floats:
        size = len(self.prior_shape)
        votes = sums(self.votes.annotator, size, self.votes.share)
        return votes + sums(self.measurements.annotator, size)

    @cached_property
    def _vote_cell(self) -> Ints:
        return self.votes.site.astype(np.int64) * self.n_labels + self.votes.label

    def _vote_totals(self, weights: Floats | None) -> Floats:
        totals = sums(self._vote_cell, self.n_items * self.n_labels, self.votes.weighted(weights))
        return totals.reshape(self.n_items, self.n_labels)


def fit(corpus: Corpus, evidence: Evidence, settings: PanSettings, rng: np.random.Generator) -> Fit:
    pan = Pan.of(corpus, evidence.pooled(), settings)
    belief, trace = iterate(
        pan.step,
        pan.start(),
        iterations=settings.iterations,
        tolerance=settings.tolerance,
        name="pan",
    )
    votes, crowd, prior = ClassVotes.of(evidence, len(corpus)), _weighted_vote(pan, belief), None
    if len(pan.measurements):  # they tie the items together, so each keeps their pull as its prior
        pull = np.log(np.maximum(belief.marginals, _LEAST_PROBABILITY))
        pull -= crowd.log_likelihood(votes) + crowd.log_shares
        prior = ItemPrior(crowd.shares, pull, pan.measurements.matched())
    model = ClassModel(crowd)
    posterior = model.posterior(corpus, evidence, votes, prior)
    variance = dict(zip(evidence.annotators, (belief.scale / belief.shape).tolist(), strict=True))
    strangers = [name for name in settings.annotators if name not in variance]
    accuracy = annotator_accuracy(evidence, posterior.marginals)
    return Fit(
        posterior,
        trace,
        partial(model.completed, corpus, votes, posterior, prior),
        tuple(f"pan.annotators names {name!r}, who gave no answer" for name in strangers),
        {"variance": variance},
        AnnotatorEstimates(accuracy, confusion_matrices(accuracy, evidence)),
    )


def _weighted_vote(pan: Pan, belief: Belief) -> CrowdModel:
    """The update of an item that has only votes: each adds half its annotator's precision."""
    weight, noise = belief.shape / belief.scale / 2, pan.settings.noise
    log_shares = np.zeros(pan.n_labels)
    if pan.settings.class_prior is not None:
        log_shares = digamma(pan.settings.class_prior + belief.marginals.sum(axis=0))
    usual = (
        np.median(weight[pan.votes.annotator]) if len(pan.votes) else noise.shape / noise.scale / 2
    )
    return CrowdModel(Parameters(np.array([usual]), weight - usual), log_softmax(log_shares))


def _with_proportions(scores: Floats, pull: Floats, stiffness: Floats) -> Floats:
    """The softmax of `scores` plus the shift that the proportions exert on that very result.

    A trusted proportion binds all items so tightly that the shift due to the old marginals would
    overshoot hundreds of times. The new one solves shift = pull - stiffness * (label totals).
    """
    bound = stiffness > 0
    shift, pull, stiffness = np.zeros(scores.shape[1]), pull[bound], stiffness[bound]

    def dual(point: Floats) -> tuple[float, Floats]:
        shift[bound] = point
        marginals, log_partition = independent(scores + shift)
        value = log_partition + (point * (point / 2 - pull) / stiffness).sum() - unshifted
        return value, marginals.sum(axis=0)[bound] + (point - pull) / stiffness

    marginals, unshifted = independent(scores)
    if not bound.any():
        return marginals
    curvature = (marginals * (1 - marginals)).sum(axis=0)[bound] + 1 / stiffness
    shift[bound] = minimise(dual, shift[bound], curvature, _SHIFT_STEPS, 1e-9)
    return independent(scores + shift)[0]


def _log_beta(counts: Floats) -> float:
    return float(gammaln(counts).sum() - gammaln(counts.sum()))
