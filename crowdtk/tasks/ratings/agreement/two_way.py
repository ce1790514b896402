"""The intraclass correlations of a panel in which the same raters rate every item.

Their intervals come from the F distribution, as Shrout and Fleiss give them. Resampling the items
would leave out that other raters might have been chosen, and be far too narrow for ICC(2,1).
"""

import numpy as np
from scipy.special import fdtri

from crowdtk.metrics.figures import Estimate, Figure, Measure
from crowdtk.numeric.arrays import distinct
from crowdtk.tasks.ratings.agreement.scores import SHROUT_AND_FLEISS, Scores

ICC_ABSOLUTE = Measure(
    "icc_absolute",
    "ICC(2,1)",
    meaning="is the two-way intraclass correlation of one rating, for absolute agreement; its "
    "interval comes from the F distribution",
    reference=SHROUT_AND_FLEISS,
)
ICC_CONSISTENCY = Measure(
    "icc_consistency",
    "ICC(3,1)",
    meaning="is the two-way intraclass correlation of one rating, for consistency, which ignores "
    "how high each rater rates; its interval comes from the F distribution",
    reference=SHROUT_AND_FLEISS,
)
_LEAST_COMPLETE = 0.5  # of the items that are compared
_LEAST_ERROR = 1e-12  # keeps a ratio of mean squares finite where agreement is perfect


def two_way(scores: Scores) -> tuple[dict[Measure, Figure], dict[Measure, str]]:
    """Both correlations on the items that every rater rated, if those are most, and their basis."""
    rows = scores.shared
    raters, per_item = len(np.unique(rows.rater)), np.bincount(rows.item)
    items, compared = int((per_item == raters).sum()), int((per_item > 0).sum())
    if items < max(_LEAST_COMPLETE * compared, 2):
        return {}, {}
    rows = rows.where(per_item[rows.item] == raters)
    table = np.empty((items, raters))
    table[distinct(rows.item)[1], distinct(rows.rater)[1]] = rows.mean
    # The variance among a rater's repeats is error, and adds to every mean square alike.
    repeats = float(np.mean(rows.square - rows.mean**2).round(12))
    by_item, by_rater = table.mean(axis=1, keepdims=True), table.mean(axis=0)
    residual = table - by_item - by_rater + table.mean()
    of_items = raters * by_item.var(ddof=1) + repeats
    of_raters = items * by_rater.var(ddof=1) + repeats
    error = (residual**2).sum() / ((items - 1) * (raters - 1)) + repeats
    if max(of_items, error) < _LEAST_ERROR:
        return {}, {}
    squares = of_items, of_raters, max(error, _LEAST_ERROR)
    figures = {
        ICC_ABSOLUTE: _figure(_absolute(*squares, items, raters)),
        ICC_CONSISTENCY: _figure(_consistency(of_items / squares[2], items, raters)),
    }
    note = f"ICC(2,1) and ICC(3,1) use the {items:,} of {compared:,} items that all raters rated."
    return figures, dict.fromkeys(figures, note) if items < compared else {}


def _consistency(ratio: float, n: int, k: int) -> list[float]:
    """The value and its bounds, from the ratio of the items' mean square to the error's."""
    freedom = n - 1, (n - 1) * (k - 1)
    ratios = ratio, ratio / fdtri(*freedom, 0.975), ratio * fdtri(*freedom[::-1], 0.975)
    return [(each - 1) / (each + k - 1) for each in ratios]


def _absolute(of_items: float, of_raters: float, error: float, n: int, k: int) -> list[float]:
    """The value and its bounds, with Satterthwaite's degrees of freedom."""
    rest = (k * of_raters + (k * n - k - n) * error) / n

    def correlation(scale: float) -> float:
        return (scale * of_items - error) / (scale * of_items + rest)

    value = correlation(1)
    from_raters, from_error = k * value * of_raters / error, n * (1 + (k - 1) * value) - k * value
    freedom = (k - 1) * (n - 1) * (from_raters + from_error) ** 2
    freedom /= (n - 1) * from_raters**2 + from_error**2 or np.nan
    low, high = 1 / fdtri(n - 1, freedom, 0.975), fdtri(freedom, n - 1, 0.975)
    return [value, correlation(low), correlation(high)]


def _figure(value_and_bounds: list[float]) -> Figure:
    return Estimate(*np.array(value_and_bounds)[:, None]).figures()[0]
