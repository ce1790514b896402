"""Each rater's bias, spread and noise, learned from the items that raters share.

    rating - mean = bias + spread * (truth - mean) + noise * N(0, 1),   truth ~ N(mean, variance)

This is one-factor analysis with missing cells, fitted by EM. Each rater is shrunk toward the
typical one, who has no bias, a spread of one and the pooled noise.
"""

from dataclasses import dataclass, replace

import numpy as np

from crowdtk.numeric.arrays import Bools, Floats
from crowdtk.numeric.convergence import Trace, iterate
from crowdtk.tasks.ratings.model.ratings import Ratings

# The ratings of a typical rater that are added to each one's own. A slope needs the most.
_BIAS_PRIOR, _NOISE_PRIOR, _SPREAD_PRIOR = 5.0, 10.0, 20.0
_FULL_SPREAD = 0.9  # from which a rater is taken to use the scale as the others do
_FAR = 3.0  # times the gap that nine ratings in ten stay within
_STUCK_VARIANCE = 0.1  # of that of the items' means; real raters are well above it
_STUCK_RATINGS = 10  # fewer may be alike by chance
_ITERATIONS, _TOLERANCE = 50, 1e-5


@dataclass(frozen=True, eq=False)
class Raters:
    """In the units of the scale. Raters beyond the arrays' length are typical."""

    mean: float  # of the true values
    variance: float  # of the true values
    typical_noise: float
    bias: Floats  # [raters]
    spread: Floats  # [raters]
    noise: Floats  # [raters] a standard deviation

    @property
    def doubted_noise(self) -> Floats:
        """[raters] Halfway to the typical variance. The inverse of its square weighs a rating."""
        return np.sqrt((self.noise**2 + self.typical_noise**2) / 2)

    def at_most_typical(self) -> "Raters":
        """The raters as their ratings are pooled.

        Raters who share mistakes agree closely, just as precise ones do, and the ratings cannot
        tell the two apart. So a rater can lose weight, but never gain more than a typical one has.
        """
        spread = (self.spread / _FULL_SPREAD).clip(-1, 1)
        return replace(self, spread=spread, noise=self.noise.clip(min=self.typical_noise))

    def including(self, n_raters: int) -> "Raters":
        new = (0, n_raters - len(self.bias))
        return replace(
            self,
            bias=np.pad(self.bias, new),
            spread=np.pad(self.spread, new, constant_values=1),
            noise=np.pad(self.noise, new, constant_values=self.typical_noise),
        )


def winsorised(ratings: Ratings) -> Ratings:
    """No rating far beyond the usual gaps from its item's median, or it would swamp the noise."""
    gap = ratings.value - ratings.median[ratings.item]
    if not gap.any():
        return ratings
    limit = _FAR * np.quantile(np.abs(gap[gap != 0]), 0.9)
    return replace(ratings, value=ratings.value - gap + gap.clip(-limit, limit))


def typical_raters(ratings: Ratings, step: float) -> Raters:
    """Raters who are all alike, from the variance within and between items.

    Rounding to a grade is noise, so no variance is below `step**2 / 12`. One comparison that
    splits the variance evenly is added, which is all there is where no item has two ratings.
    """
    mean = float(np.average(ratings.value, weights=ratings.weight))
    total = float(np.average((ratings.value - mean) ** 2, weights=ratings.weight))
    within = ((ratings.value - ratings.mean[ratings.item]) ** 2).sum()
    comparisons = len(ratings) - np.count_nonzero(ratings.voters)
    noise = max((within + total / 2) / (comparisons + 1), step**2 / 12)
    variance = max(total - noise, total / 10, step**2 / 12)
    return Raters(mean, variance, noise**0.5, *np.zeros((3, 0))).including(ratings.n_raters)


def learn_raters(
    ratings: Ratings, step: float, named: Bools, *, to_pool: bool = False
) -> tuple[Raters, Trace]:
    """The raters who are not `named`, being only slots for anonymous votes, stay typical.

    With `to_pool`, no rater weighs more than a typical one, so that a block cannot draw the truth.
    """
    start = typical_raters(ratings, step)
    if not ratings.compared.any():
        return start, Trace()
    stuck = _stuck(ratings)
    return iterate(
        lambda raters: _em_step(
            raters.at_most_typical() if to_pool else raters, ratings, step, named, stuck
        ),
        start,
        iterations=_ITERATIONS,
        tolerance=_TOLERANCE,
        name="raters",
    )


def _stuck(ratings: Ratings) -> Bools:
    """[raters] Who gives one grade to nearly every item, although the items' means differ."""
    count = ratings.by_rater(np.ones(len(ratings)))

    def scatter(values: Floats) -> Floats:
        mean = ratings.by_rater(values) / count.clip(min=1)
        return ratings.by_rater((values - mean[ratings.rater]) ** 2)

    is_flat = scatter(ratings.value) < _STUCK_VARIANCE * scatter(ratings.mean[ratings.item])
    stuck: Bools = is_flat & (count >= _STUCK_RATINGS)
    return stuck


def _em_step(
    raters: Raters, ratings: Ratings, step: float, named: Bools, stuck: Bools
) -> tuple[Raters, float]:
    """The next raters, and the log likelihood of the ratings under the present ones."""
    who, item, weight = ratings.rater, ratings.item, ratings.weight
    centred = ratings.value - raters.mean
    spread, unbiased = raters.spread[who], centred - raters.bias[who]
    precision = weight / raters.noise[who] ** 2
    pull, information = (ratings.by_item(precision * spread * each) for each in (unbiased, spread))
    uncertainty = 1 / (information + 1 / raters.variance)
    truth = pull * uncertainty
    misfit = precision * unbiased**2 + weight * np.log(2 * np.pi * raters.noise[who] ** 2)
    fit = pull * truth + np.log(uncertainty / raters.variance)
    log_likelihood = float(fit.sum() - misfit.sum()) / 2

    # A lone rating says nothing about its rater.
    counts = (ratings.compared & named[who]) * 1.0
    count, square = ratings.by_rater(counts), truth**2 + uncertainty
    # Bias is measured against the unshrunk truth. Against the shrunk one, raters who were dealt
    # better items than the rest would seem lenient.
    unshrunk = pull / np.maximum(information, uncertainty**-1 / 100)
    bias = ratings.by_rater(counts * (centred - spread * unshrunk[item])) / (count + _BIAS_PRIOR)
    unbiased, prior = centred - bias[who], _SPREAD_PRIOR * raters.variance
    slope = (ratings.by_rater(counts * unbiased * truth[item]) + prior) / (
        ratings.by_rater(counts * square[item]) + prior
    )
    errors = (unbiased - slope[who] * truth[item]) ** 2 + slope[who] ** 2 * uncertainty[item]
    pooled = max(np.average(errors, weights=weight * ratings.compared), step**2 / 12)
    noise = (ratings.by_rater(counts * errors) + _NOISE_PRIOR * pooled) / (count + _NOISE_PRIOR)

    # The ratings cannot tell the truth's origin and unit, so the average rater defines them.
    # One whose ratings ignore the truth has no say in the unit, and one who is `stuck` on a
    # grade has none in the origin.
    say = ratings.by_rater(counts * weight)
    origin, unit = 0.0, 1.0
    if say.any():
        unit = np.average(np.abs(slope), weights=say * np.abs(slope))
        origin = np.average(bias, weights=say * ~stuck if say[~stuck].any() else say)
    learned = Raters(
        raters.mean,
        max(float(square[ratings.voters > 0].mean() * unit**2), step**2 / 12),
        float(pooled**0.5),
        np.where(count > 0, bias - origin, 0),
        np.where(count > 0, slope / unit, 1),
        np.sqrt(noise.clip(min=step**2 / 12)),
    )
    return learned, log_likelihood
