"""Multinomial logistic regression on soft labels."""

import numpy as np

from crowdtk.numeric.arrays import Floats, softmax
from crowdtk.numeric.chain import independent
from crowdtk.numeric.design import Design
from crowdtk.numeric.lbfgs import minimise

_TOLERANCE = 1e-4


def logistic_loss(
    design: Design, targets: Floats, offset: Floats, penalty: float, weights: Floats
) -> tuple[float, Floats]:
    """Cross-entropy of softmax(offset + design @ weights) plus penalty * |weights|² / 2.

    A row of `targets` [sites, labels] sums to that site's weight. Returns the gradient too.
    """
    mass = np.einsum("ij->i", targets)
    scores = design.times(weights) + offset
    probabilities, _ = independent(scores)
    rows, top = np.arange(len(scores)), scores.argmax(axis=1)
    log_partition = scores[rows, top] - np.log(probabilities[rows, top])
    loss = np.einsum("i,i", mass, log_partition) - np.einsum("ij,ij", targets, scores)
    loss += penalty * np.einsum("ij,ij", weights, weights) / 2
    gradient = design.totals(mass[:, None] * probabilities - targets) + penalty * weights
    return float(loss), gradient


def train_logistic(
    design: Design, targets: Floats, offset: Floats, penalty: float, steps: int
) -> Floats:
    """[features, labels] The weights that minimise `logistic_loss`, from zero."""
    shape = (design.n_features, targets.shape[1])

    def objective(point: Floats) -> tuple[float, Floats]:
        loss, gradient = logistic_loss(design, targets, offset, penalty, point.reshape(shape))
        return loss, gradient.ravel()

    curvature = np.repeat(_curvature(design, targets, penalty), shape[1])
    return minimise(objective, np.zeros(shape).ravel(), curvature, steps, _TOLERANCE).reshape(shape)


def first_step(design: Design, targets: Floats, offset: Floats, penalty: float) -> Floats:
    """[features, labels] One diagonal Newton step from zero, which gives the labels' centroids."""
    excess = np.outer(-targets.sum(axis=1), softmax(offset).astype(targets.dtype))
    excess += targets
    weights = design.totals(excess)
    weights /= _curvature(design, targets, penalty)
    return weights


def _curvature(design: Design, targets: Floats, penalty: float) -> Floats:
    """[features, 1]"""
    vectors = None if design.vectors is None else design.vectors**2
    squares = Design(design.groups.power(2), design.members.power(2), vectors)
    return penalty + squares.totals(targets.sum(axis=1, keepdims=True)) / (2 * targets.shape[1])
