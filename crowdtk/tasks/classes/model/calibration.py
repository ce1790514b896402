"""What the experts' answers say about the model, the text and each annotator.

It is a multinomial logistic regression on the experts' items:

    score[label] = model_scale * log P(label | model) + text_scale * log prior factor[label]
                   + bias[label] + Σ over the votes for the label of weight[annotator]

Gaussian priors centre it on the model. How far the model may be off is itself unknown, so priors
of several widths are tried, and their coefficients are averaged by their marginal likelihoods
(Laplace's approximation). A few answers therefore change only the confidence.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from crowdtk.models.confusion import incidence
from crowdtk.numeric.arrays import Floats, Ints, softmax, sums
from crowdtk.numeric.chain import independent
from crowdtk.numeric.lbfgs import minimise
from crowdtk.tasks.classes.model.votes import ClassVotes


class _Prior(NamedTuple):
    """One belief about the coefficients. All but `model_scale` have the mean 0."""

    log_odds: float  # of this belief, before the answers
    model_scale: float
    widths: tuple[float, float, float, float]  # of model_scale, text_scale, bias and weight


# The first of each says that the model's labels are right, and only its confidence may be off.
_AFTER_RANDOM_SAMPLE = (
    _Prior(2.5, 0.9, (0.3, 0.0, 0.0, 0.0)),
    _Prior(0.0, 0.75, (0.3, 0.3, 0.2, 0.2)),
    _Prior(0.0, 0.75, (0.3, 0.3, 0.5, 0.5)),
    _Prior(-1.0, 0.75, (0.3, 0.3, 1.25, 1.25)),
)
# Chosen items say nothing of the labels' shares, and less of how sure the model may be elsewhere.
_AFTER_CHOSEN_SAMPLE = (
    _Prior(4.0, 0.9, (0.2, 0.0, 0.0, 0.0)),
    _Prior(0.0, 0.75, (0.2, 0.2, 0.0, 0.15)),
    _Prior(-1.0, 0.75, (0.2, 0.2, 0.0, 0.5)),
)
_FLOOR = 1e-4  # added to the model's probabilities, which can be far too small to be true
_LEAST_SCALE = 0.05  # of the model alone, so that a poor sample cannot turn its labels over
_MOST_ANNOTATORS, _MOST_LABELS = 500, 100  # with a coefficient; the cost is their number cubed
_STEPS = 60


@dataclass(frozen=True, eq=False)
class Calibration:
    """The regression's coefficients."""

    model_scale: float
    text_scale: float
    bias: Floats  # [labels]
    weight: Floats  # [annotators]
    floor: float = _FLOOR

    def corrected(self, marginals: Floats, votes: ClassVotes, log_factors: Floats | None) -> Floats:
        """`marginals` [items, labels], changed in place where the crowd voted."""
        weight = np.pad(self.weight, (0, votes.responses.n_annotators - len(self.weight)))
        scores = votes.tally(weight[votes.votes.annotator], by_family=False)
        scores += self.model_scale * np.log(marginals + self.floor) + self.bias
        if log_factors is not None:
            scores += self.text_scale * log_factors
        np.copyto(marginals, independent(scores)[0], where=(votes.n_votes > 0)[:, None])
        return marginals


def calibrate(
    marginals: Floats,
    votes: ClassVotes,
    log_factors: Floats | None,
    truth: Ints,
    *,
    is_random: bool,
) -> Calibration:
    """Fit to the experts' labels `truth` [items], which `marginals` must not have learned from."""
    n_annotators, n_labels = votes.responses.n_annotators, votes.shape[1]
    workload = sums(votes.votes.annotator, n_annotators)
    weighed = np.argsort(-workload, kind="stable")[
        : min(_MOST_ANNOTATORS, np.count_nonzero(workload))
    ]
    n_biases = n_labels if n_labels <= _MOST_LABELS else 0
    design = _design(marginals, votes, log_factors, weighed, n_biases)
    fits = []
    for prior in _AFTER_RANDOM_SAMPLE if is_random else _AFTER_CHOSEN_SAMPLE:
        width = np.repeat(prior.widths, [1, 1, n_biases, len(weighed)])
        mean = prior.model_scale * (np.arange(len(width)) == 0)
        coefficients, log_evidence = _regress(design, truth, mean, width)
        if not width[1:].any():
            coefficients[0] = max(coefficients[0], _LEAST_SCALE)
        fits.append((coefficients, log_evidence + prior.log_odds))
    shares = softmax(np.array([log_evidence for _, log_evidence in fits]))
    mean = np.einsum("k,kc->c", shares, np.array([coefficients for coefficients, _ in fits]))
    bias, weight = np.zeros(n_labels), np.zeros(n_annotators)
    bias[:n_biases], weight[weighed] = mean[2 : 2 + n_biases], mean[2 + n_biases :]
    return Calibration(float(mean[0]), float(mean[1]), bias, weight)


def _design(
    marginals: Floats, votes: ClassVotes, log_factors: Floats | None, weighed: Ints, n_biases: int
) -> csr_array:
    """[items * labels, coefficients]"""
    (n_items, n_labels), given = votes.shape, votes.votes
    text = np.zeros(votes.shape) if log_factors is None else log_factors
    scales = np.stack([np.log(marginals + _FLOOR).ravel(), text.ravel()], axis=1)
    row = np.arange(n_items * n_biases)
    biases = incidence(row, row % n_labels, (len(scales), n_biases))
    shape = (len(scales), votes.responses.n_annotators)
    weights = incidence(given.site * n_labels + given.label, given.annotator, shape)[:, weighed]
    return hstack([csr_array(scales), biases, weights], format="csr")


def _regress(design: csr_array, truth: Ints, mean: Floats, width: Floats) -> tuple[Floats, float]:
    """The likeliest coefficients under Normal(mean, width²), and the log marginal likelihood."""
    n_items, free = len(truth), np.flatnonzero(width)
    n_labels, offset = design.shape[0] // n_items, design @ mean
    scaled = csr_array(design[:, free] @ diags_array(width[free]))
    answered = np.arange(n_items) * n_labels + truth

    def loss(point: Floats) -> tuple[float, Floats]:
        scores = offset + scaled @ point
        excess, log_partition = independent(scores.reshape(n_items, n_labels))
        excess.ravel()[answered] -= 1
        value = log_partition - scores[answered].sum() + (point**2).sum() / 2
        return float(value), scaled.T @ excess.ravel() + point

    curvature = 1 + scaled.power(2).sum(axis=0) / (2 * n_labels)
    point = minimise(loss, np.zeros(len(free)), curvature, _STEPS, 1e-7)
    probabilities = independent((offset + scaled @ point).reshape(n_items, n_labels))[0].ravel()
    weighted, row = diags_array(probabilities) @ scaled, np.arange(len(offset))
    expected = incidence(row // n_labels, row, (n_items, len(row))) @ weighted
    hessian = np.eye(len(free)) + (scaled.T @ weighted - expected.T @ expected).toarray()
    # Rounded, since the last digits of a determinant depend on the number of threads.
    log_determinant = round(float(np.linalg.slogdet(hessian)[1]), 4)
    coefficients = mean.astype(np.float64)
    coefficients[free] += width[free] * point
    return coefficients, -loss(point)[0] - log_determinant / 2
