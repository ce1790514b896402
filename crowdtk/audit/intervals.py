"""Intervals for what the unchecked items hold, from a simple random sample of the others.

With n items checked and m unchecked, the two means differ with variance s² (1/n + 1/m). So the
sample is worth n m / (n + m) items, which is the finite population correction.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, stdtrit

from crowdtk.metrics.resampling import LEVEL, share
from crowdtk.numeric.arrays import Floats, Ints

TAIL = (1 - LEVEL) / 2
_CONTINUITY = np.array([[0], [-0.5], [0.5]])  # counts are whole numbers
_UNSEEN_ERRORS = 2.0  # that a sample without any may have missed; it gives the rule of three
_MANY_ERRORS = 10.0  # at which that allowance is halved, as the normal approximation takes hold
_SLOPE_PRIOR = 1.0  # the sum of squares behind the belief that predictions need no rescaling


class Moments(NamedTuple):
    """[groups] each: sums over a group's items of a ratio's numerator `a` and denominator `b`."""

    items: Floats
    a: Floats
    b: Floats
    aa: Floats
    ab: Floats
    bb: Floats


def moment_terms(ratio: Floats, weight: Floats | None = None, block: Ints | None = None) -> Floats:
    """[6, items] What adds up to `Moments`, from [items, 2] numerators and denominators.

    Items of one `block` were drawn together, so the products are those of the blocks' sums. That
    holds for any beginning of the items too.
    """
    weight = np.ones(len(ratio)) if weight is None else weight
    a, b = parts = ratio.T * weight
    before = np.zeros_like(parts)  # the sums of the block's earlier items
    if block is not None:
        order = np.argsort(block, kind="stable")
        running = np.cumsum(parts[:, order], axis=1) - parts[:, order]
        before[:, order] = running - running[:, np.searchsorted(block[order], block[order])]
    x, y = before
    return np.array([weight, a, b, a * (a + 2 * x), a * b + a * y + b * x, b * (b + 2 * y)])


def ratio_interval(sample: Moments, unchecked: Floats, tail: float = TAIL) -> Floats:
    """[3, groups] The estimate and bounds of a ratio from 0 to 1, each bound wrong at most `tail`.

    This is Clopper and Pearson's interval at the effective sample size (Korn and Graubard 1998),
    so it holds near 0 and 1, and where an item's spans or tokens go wrong together. The design
    effect counts one more error of a whole item, since a few errors cannot show their clustering.
    """
    rate = share(sample.a, sample.b).clip(0, 1)
    scatter = (sample.aa - 2 * rate * sample.ab + rate**2 * sample.bb).clip(min=0)
    effect = (scatter + share(sample.bb, sample.b)) / (rate * (1 - rate) * sample.b + 1)
    size = share(sample.b * unchecked, effect * (sample.items + unchecked))
    hits, misses = rate * size, (1 - rate) * size
    low = np.where(hits > 0, betaincinv(hits, misses + 1, tail), 0)
    high = np.where(misses > 0, betaincinv(hits + 1, misses, 1 - tail), 1)
    return np.array([rate, low, high])


def whole_ratio(
    sample: Moments, others: Floats, known_a: Floats, known_b: Floats, tail: float = TAIL
) -> Floats:
    """[3, groups] The estimate and bounds of a ratio over the `others` and some known counts."""
    # Where the sample has nothing to count, each other item is taken to have one thing.
    size = others * np.where(sample.b > 0, share(sample.b, sample.items), 1)
    hits = (size * ratio_interval(sample, others, tail) + _CONTINUITY).clip(0, size)
    return share(known_a + hits, np.broadcast_to(known_b + size, hits.shape)).clip(0, 1)


def tuned_slope(true: Floats, predicted: Floats) -> float:
    """How far to believe the predictions, from centred values: the power tuning of PPI++.

    One slope serves all columns, so that shares still add up to one.
    """
    product, square = (predicted * true).sum(), (predicted**2).sum()
    return max(float((product + _SLOPE_PRIOR) / (square + _SLOPE_PRIOR)), 0)


def prediction_powered(
    true: Floats, predicted: Floats, predicted_mean: Floats, unchecked: float
) -> Floats:
    """[3, columns] The estimate and bounds of each column's mean on the unchecked items.

        estimate = slope * predicted_mean + mean(true - slope * predicted)

    `true` and `predicted` are [sample, columns]. The normal interval fails where errors are rare,
    so this one allows for unseen errors. It also leans toward the residuals' long tail, by the
    first term of the Cornish-Fisher expansion.
    """
    size = len(true)
    x, y = predicted - predicted.mean(axis=0), true - true.mean(axis=0)
    slope = tuned_slope(y, x)
    estimate = true.mean(axis=0) + slope * (predicted_mean - predicted.mean(axis=0))
    residuals = y - slope * x
    seen = (residuals**2).sum(axis=0)
    error = share((np.abs(residuals) ** 3).sum(axis=0), seen).clip(min=1) ** 2  # a typical one's
    scatter = seen + _UNSEEN_ERRORS * error * _MANY_ERRORS / (_MANY_ERRORS + seen / error)
    freedom = max(size - 2, 1)
    quantile, unchecked = stdtrit(freedom, 1 - TAIL), max(unchecked, 1)
    reach = quantile * np.sqrt(scatter / freedom * (1 / size + 1 / unchecked))
    lean = quantile**2 / (3 * size) * (residuals**3).sum(axis=0) / scatter
    return np.array([estimate, estimate + lean - reach, estimate + lean + reach])
