"""Word labels and proportions as evidence about each item's label."""

import numpy as np

from crowdtk.numeric.arrays import Bools, Floats, normalised, sums
from crowdtk.numeric.chain import independent
from crowdtk.tasks.classes.measurements import EVERYTHING, Measurements

WORD_SCALE = 2.0  # what `word_scores` are multiplied by, until the votes say otherwise

_RELIABILITY_PRIOR = 3.0  # measurements, behind an annotator's being as reliable as the others
_LEAST_SLOPE = 0.02  # so that some reliability is left to share out
_PROPORTION_WORTH = 20.0  # labelled items; an expert's is worth any number
_EXPERT_WORTH = 1e9
_LEAST_SHARE = 1e-4  # what is left to a label that a measurement rules out
_SCALING_ROUNDS = 15


def word_scores(measurements: Measurements, n_labels: int, weight: Floats) -> Floats:
    """[items, labels] What the measurements, each of `weight`, say of the items that they match.

    A pattern's measurements are pseudo-counts, on top of one per label. One item's patterns overlap
    in meaning, so their scores are summed and divided by the root of their number.
    """
    weight = weight * (measurements.group != EVERYTHING)
    elsewhere = weight * (1 - measurements.value) / max(n_labels - 1, 1)
    counts = measurements.totals(weight * measurements.value - elsewhere, n_labels)
    counts += sums(measurements.group, len(counts), elsewhere)[:, None]
    scores = np.log1p(counts)
    scores -= scores.mean(axis=1, keepdims=True)
    patterns = measurements.members.T @ (sums(measurements.group, len(counts), weight) > 0).astype(
        np.float64
    )
    by_item: Floats = measurements.members.T @ scores / np.sqrt(np.maximum(patterns, 1))[:, None]
    return by_item


def reliability(measurements: Measurements, marginals: Floats) -> Floats:
    """[measurements] How well each one's author predicts `marginals`; one on average.

    It is the slope of the matches' excess share of a label on the excess that was stated.
    """
    on_words = measurements.group != EVERYTHING
    usual = marginals.mean(axis=0)[measurements.label]
    found = (measurements.members @ marginals)[
        measurements.group, measurements.label
    ] / measurements.size - usual
    claimed = (measurements.value - usual) * on_words
    agreement, spread = (
        sums(measurements.annotator, 0, claimed * each) for each in (found, claimed)
    )
    if not spread.any():
        return np.ones(len(measurements))
    prior = _RELIABILITY_PRIOR * spread.sum() / on_words.sum()
    pooled = max(agreement.sum() / spread.sum(), _LEAST_SLOPE)
    slope = np.maximum((agreement + prior * pooled) / (spread + prior), 0)[measurements.annotator]
    relative: Floats = slope / max(slope[on_words].mean(), _LEAST_SLOPE)
    return relative


def expert_log_factors(measurements: Measurements, trusted: Bools, shares: Floats) -> Floats:
    """[items, labels] Log factors that move an item from `shares` to what experts' words state."""
    weight = _EXPERT_WORTH * (trusted & (measurements.group != EVERYTHING))
    factors = np.log(_believed(measurements, weight, shares, 1) / shares)
    by_item: Floats = measurements.members.T @ (
        factors * (sums(measurements.group, len(factors), weight) > 0)[:, None]
    )
    return by_item


def with_proportions(
    measurements: Measurements, trusted: Bools, scores: Floats, n_voted: int
) -> Floats:
    """Log `scores`, shifted until their mean probabilities are the shares now believed."""
    stated = measurements.group == EVERYTHING
    if not stated.any():
        return scores
    weight = stated * np.where(trusted, _EXPERT_WORTH, _PROPORTION_WORTH)
    shares = independent(scores)[0].mean(axis=0)
    return with_shares(scores, _believed(measurements, weight, shares, n_voted + 1)[EVERYTHING])


def with_shares(scores: Floats, wanted: Floats) -> Floats:
    """Log `scores` [items, labels], shifted until their mean probabilities are `wanted`."""
    for _ in range(_SCALING_ROUNDS):
        scores = scores + np.log(wanted / independent(scores)[0].mean(axis=0))
    return scores


def _believed(measurements: Measurements, weight: Floats, shares: Floats, worth: float) -> Floats:
    """[groups, labels] `shares`, worth so many items, averaged with the measurements' values.

    The labels that no measurement names divide the rest as they did before.
    """
    mass = measurements.totals(weight, len(shares))
    stated = (measurements.totals(weight * measurements.value, len(shares)) + worth * shares) / (
        mass + worth
    )
    named = mass > 0
    rest = np.maximum(1 - (stated * named).sum(axis=1, keepdims=True), 0)
    believed = np.where(named, stated, rest * normalised(shares * ~named))
    return normalised(np.where(named.any(axis=1, keepdims=True), believed + _LEAST_SHARE, shares))
