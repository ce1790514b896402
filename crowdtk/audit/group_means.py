"""Each group's true means, from the judges' answers to all items and an expert's to a sample.

    estimate = the group's mean prediction + the mean error of that prediction on its own sample

The second term removes whatever bias the judges have toward that group (prediction-powered
inference; Angelopoulos et al. 2023). The groups share the regression that makes the predictions,
and what is known of the size of its errors.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import stdtrit

from crowdtk.audit.contrasts import GroupEstimates
from crowdtk.audit.groups import Groups
from crowdtk.audit.intervals import TAIL, tuned_slope
from crowdtk.numeric.arrays import Floats, Ints, sums

_PENALTIES = 10.0 ** np.arange(-3, 3, 0.5)  # tried, as multiples of the largest variance
_BANDS = 5  # of the prediction, within which errors are taken to be of a like size
_BAND_PRIOR = 5  # items' worth of belief that a band's errors are like all errors
_GROUP_PRIOR = 10  # items' worth of belief that a group's errors are like those of its bands
_USUAL = 1.3  # times the usual variance, which a group's sample often shows by chance
_LEAN = 0.75  # of the way to Wilson's interval, which would lean further than a mean's law does
_PROMPT_PRIOR = 3  # items' worth of belief that a prompt has no effect of its own on the errors
_CHANCE_OVERLAP = 1.2  # up to this multiple of chance, the groups' samples count as independent
_TINY = 1e-12


def group_means(
    true: Floats, predicted: Floats, judged: Floats, sample: Ints, groups: Groups
) -> Iterator[GroupEstimates]:
    """The estimates of each column of `true` [sample, quantities].

    `predicted` [items, quantities] is the consensus, and `judged` [items, features] holds whatever
    else may predict the truth. Neither has seen the expert's answer to the item.
    """
    own, scaled = groups.centred(true, sample), groups.centred(predicted[sample], sample)
    slope, checked = tuned_slope(own, scaled), sums(groups.group[sample], len(groups))
    features = groups.centred(judged[sample].astype(np.float64), sample)
    weights, errors = _ridge(features, own - slope * scaled, checked[groups.group[sample]])
    fitted = slope * predicted + judged @ weights.astype(judged.dtype)
    effects = _prompt_effects(errors, sample, groups)
    seen = groups.centred(effects[sample], sample)
    gain = max(float((seen * errors).sum()), 0) / max(float((seen**2).sum()), _TINY)
    fitted, errors = fitted + min(gain, 1) * effects, errors - min(gain, 1) * seen
    means = groups.means(fitted) + groups.means(true - fitted[sample], sample)
    for at in range(true.shape[1]):
        yield _estimates(means[:, at], fitted[:, at], errors[:, at], sample, groups)


def _ridge(features: Floats, targets: Floats, group_sizes: Floats) -> tuple[Floats, Floats]:
    """The weights of a ridge regression on values centred in groups, and its leave-one-out errors.

    The penalty is the one that makes those errors least. It may leave the features unused.
    """
    best = np.zeros((features.shape[1], targets.shape[1])), targets
    if not features.any():
        return best
    left, singular, right = np.linalg.svd(features, full_matrices=False)
    projected, inflation = left.T @ targets, group_sizes / (group_sizes - 1).clip(min=1)
    for penalty in singular[0] ** 2 * _PENALTIES:
        gain = singular / (singular**2 + penalty)
        leverage = left**2 @ (gain * singular) * inflation
        errors = (targets - left @ (projected * (gain * singular)[:, None])) / (
            1 - leverage[:, None]
        )
        if (errors**2).sum() < (best[1] ** 2).sum():
            best = right.T @ (projected * gain[:, None]), errors
    return best


def _prompt_effects(errors: Floats, sample: Ints, groups: Groups) -> Floats:
    """[items, quantities] What the other groups' errors on the same prompt say of the item's.

    That helps only if the groups were checked on different prompts. Otherwise the unchecked items
    learn nothing from it, and the sample's errors would only look smaller than theirs.
    """
    block, totals = groups.block, np.zeros((len(groups.block), errors.shape[1]))
    np.add.at(totals, block[sample], errors)
    others, totals = sums(block[sample], len(block))[block], totals[block]
    others[sample] -= 1
    totals[sample] -= errors
    if others[sample].mean() > _CHANCE_OVERLAP * others.mean():
        return totals * 0
    effects: Floats = totals / (others + _PROMPT_PRIOR)[:, None]
    return effects


def _estimates(
    means: Floats, fitted: Floats, errors: Floats, sample: Ints, groups: Groups
) -> GroupEstimates:
    """Intervals from the sample's errors. They borrow what other groups show of such errors."""
    group, size = groups.group[sample], len(groups)
    checked = sums(group, size).clip(min=1)
    freedom = (checked - 1).clip(min=1)
    squares, cubes = (sums(group, size, errors**power) for power in (2, 3))
    unbiased = errors * np.sqrt(checked / freedom)[group]
    usual_squares, usual_cubes = _usual_moments(unbiased, fitted, sample, groups).T
    # A group whose errors are larger than usual may have fooled the judges, so it borrows less.
    likeness = np.minimum(_USUAL * usual_squares * freedom / squares.clip(min=_TINY), 1) ** 2
    borrowed = (freedom.sum() - freedom).clip(max=_GROUP_PRIOR) * likeness
    variance = (squares + borrowed * usual_squares) / (freedom + borrowed)
    # The size of a typical error on the side of the long tail. Where none was seen, it is a step.
    tail = (cubes + borrowed * usual_cubes) / (freedom + borrowed) / variance.clip(min=_TINY)
    tails = _LEAN * np.maximum([-tail, tail], np.where(squares < 1, 1 - squares, -np.inf))
    quantile = stdtrit(np.minimum(freedom + 3 * borrowed, max(freedom.sum() - 1, 1)), 1 - TAIL)

    def reach(fraction: Floats, more: Floats | float = 0) -> Floats:
        """[2, groups] Below and above. As in Wilson's interval, errors that shift a mean add to
        its variance: reach² = quantile² (fraction (variance + reach tail) + more)."""
        lean = quantile**2 * fraction * tails / 2
        both: Floats = lean + np.sqrt(lean**2 + quantile**2 * (fraction * variance + more))
        return both

    influence = groups.centred(fitted[:, None])[:, 0] / groups.sizes[groups.group]
    of_prompts = sums(groups.group, size, influence**2)
    influence[sample] += unbiased / checked[group]
    within = reach(1 / checked - 1 / groups.sizes)
    return GroupEstimates(means, within, reach(1 / checked, of_prompts), influence)


def _usual_moments(errors: Floats, fitted: Floats, sample: Ints, groups: Groups) -> Floats:
    """[groups, 2] The mean square and cube of all groups' errors where predictions are alike."""
    edges = np.quantile(fitted[sample], np.arange(1, _BANDS) / _BANDS)
    band, by_item = np.searchsorted(edges, fitted), []
    for powers in (errors**2, errors**3):
        total = sums(band[sample], _BANDS, powers) + _BAND_PRIOR * powers.mean()
        by_item.append((total / (sums(band[sample], _BANDS) + _BAND_PRIOR))[band])
    return groups.means(np.column_stack(by_item))
