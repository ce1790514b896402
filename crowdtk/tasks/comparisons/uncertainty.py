"""How sure the options' values are."""

from dataclasses import dataclass

import numpy as np

from crowdtk.metrics.resampling import share
from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.tasks.comparisons.battles import KNACK
from crowdtk.tasks.comparisons.model import VALUE, WIDE, EffectModel, flattening

MOST_DENSE = 2000  # options whose whole covariance is computed


@dataclass(frozen=True, eq=False)
class Uncertainty:
    variance: Floats  # [options]
    covariance: Floats | None  # [options, options] None where there are too many

    def of_gaps(self, one: Ints, other: Ints) -> Floats:
        """The variance of the difference between those options' values."""
        shared = 0 if self.covariance is None else self.covariance[one, other]
        variance: Floats = self.variance[one] + self.variance[other] - 2 * shared
        return variance.clip(min=0)


def uncertainty_of(model: EffectModel) -> Uncertainty:
    """That of independent answers, and for each option what its recurring cells add to it."""
    pairs, meetings, found = model.battles.pairs, model.battles.meetings, model.residuals
    size = len(meetings.part)
    weight = found.information * model.slope(pairs) ** 2 / model.dispersion
    prior, added = model.widths[VALUE] ** -2, _added_variance(model)
    held = pairs.by_option(size, weight, weight) + prior
    if size > MOST_DENSE:  # a rival whose own value is unsure tells less
        told = (weight / (1 + weight / held[rival]) for rival in (pairs.right, pairs.left))
        return Uncertainty(
            model.scale**2 * (1 / (pairs.by_option(size, *told) + prior) + added), None
        )
    met = sums(pairs.left.astype(np.int64) * size + pairs.right, size**2, weight).reshape(
        size, size
    )
    level = meetings.part[:, None] == meetings.part  # pins each part's mean, which is taken out
    covariance = np.linalg.inv(np.diag(held) - met - met.T + level) + np.diag(added)
    covariance = model.scale**2 * meetings.centred(meetings.centred(covariance).T)
    # An option that has met nobody is the mean of its part, but is not known for that.
    unmet = np.flatnonzero(np.bincount(meetings.part)[meetings.part] == 1)
    covariance[unmet, unmet] = WIDE**2
    return Uncertainty(covariance.diagonal().clip(min=0), covariance)


def _added_variance(model: EffectModel) -> Floats:
    """[options] The luck of which prompts were asked and of who answered, and any flattening."""
    battles, (score, information) = model.battles, model.by_slot
    dataset, dispersion = battles.dataset, model.dispersion
    size, prior = len(dataset.options), model.widths[VALUE] ** -2
    whole = sums(dataset.option, size, information) / dispersion + prior
    of_prompts, of_people = np.zeros(size), np.zeros(size)
    ignored = 0.0
    for name, cells in battles.cells.items():
        added = of_prompts if name == KNACK else of_people
        if name not in model.widths:  # the fit gave each answer its full weight
            overlap = sums(cells.parent, size, cells.overlap(information)) / dispersion**2
            variance = (spread := cells.spread(score, information)).variance
            added += variance * overlap / whole**2
            ignored += variance * spread.is_evident
            continue
        fitted = information * np.append(model.coefficients[name], 0)[cells.of]
        variance = max(model.widths[name] ** 2, cells.spread(score + fitted, information).variance)
        held = cells.totals(information) / dispersion
        lost = sums(cells.parent, size, held - held / (1 + variance * held))
        added += 1 / (whole - lost) - 1 / whole
    # However biased the others are, they cannot make the experts' own answers tell less.
    is_experts = np.repeat(dataset.panel.trusted[dataset.annotator], dataset.size)
    experts = sums(dataset.option, size, information * is_experts) / dispersion + prior
    # How much the unknown effects flatten the values is itself only roughly known.
    flattened = battles.meetings.centred(model.coefficients[VALUE][:size]) * (
        model.scale * flattening(ignored) - 1
    )
    added = np.minimum(of_people, share(whole - experts, whole * experts))
    return of_prompts + added + flattened**2
