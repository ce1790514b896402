"""Agreement on a scale: interval and ordinal alpha, weighted kappa and intraclass correlation.

Those that use squared differences follow from sums and sums of squares, however many grades the
scale has.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowdtk.metrics.agreement.bootstrap import Bootstrap, coefficient
from crowdtk.metrics.agreement.measures import KRIPPENDORFF
from crowdtk.metrics.agreement.nominal import Codings
from crowdtk.metrics.figures import Measure, Reference
from crowdtk.numeric.arrays import Bools, Floats, Ints

SHROUT_AND_FLEISS = Reference(
    "Shrout & Fleiss, 1979",
    "Shrout, P. E., & Fleiss, J. L. (1979). Intraclass correlations: Uses in assessing rater "
    "reliability. *Psychological Bulletin*, 86(2), 420–428.",
)
_COHEN = Reference(
    "Cohen, 1968",
    "Cohen, J. (1968). Weighted kappa: Nominal scale agreement with provision for scaled "
    "disagreement or partial credit. *Psychological Bulletin*, 70(4), 213–220.",
)

INTERVAL_ALPHA = Measure(
    "interval_alpha",
    "interval alpha",
    meaning="is Krippendorff's alpha with the squared difference of two ratings as their distance",
    reference=KRIPPENDORFF,
)
ORDINAL_ALPHA = Measure(
    "ordinal_alpha",
    "ordinal alpha",
    meaning="is Krippendorff's alpha with a distance that uses only the order of the grades",
    reference=KRIPPENDORFF,
)
WEIGHTED_KAPPA = Measure(
    "weighted_kappa",
    "quadratic kappa",
    meaning="is Cohen's kappa, weighted by the squared difference of two ratings",
    reference=_COHEN,
)
LINEAR_KAPPA = Measure(
    "linear_kappa",
    "linear kappa",
    meaning="is Cohen's kappa, weighted by the difference of two ratings",
    reference=_COHEN,
)
ICC = Measure(
    "icc",
    "ICC(1,1)",
    meaning="is the intraclass correlation of one rating, where raters may differ between items",
    reference=SHROUT_AND_FLEISS,
)
ICC_OF_MEAN = ICC._replace(
    name="icc_of_mean",
    title="ICC(1,k)",
    meaning="is the intraclass correlation of an item's mean rating, where raters may differ",
)
_NO_LABELS = np.zeros(0, np.int64)


class RatingMoments(NamedTuple):
    """[rows] A rater's rating of an item and its square, as means over their repeats."""

    item: Ints
    rater: Ints
    mean: Floats
    square: Floats

    def where(self, keep: Bools | Ints) -> "RatingMoments":
        return RatingMoments(*(column[keep] for column in self))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Scores:
    """The number behind each rating."""

    codings: Codings
    values: Floats  # [grades] ascending

    def among_all(self, bootstrap: Bootstrap) -> dict[Measure, Floats]:
        """[draws, 1] each: the coefficients over every item with two raters or more."""
        uses = self.codings.uses()
        # Krippendorff's ordinal distance is the difference between two grades' mid-ranks.
        by_rank = self._moments(np.cumsum(uses) - uses / 2).where(self._is_shared)
        single, mean = _intraclass(self.shared, bootstrap)
        return {
            INTERVAL_ALPHA: _alpha(self.shared, bootstrap),
            ORDINAL_ALPHA: _alpha(by_rank, bootstrap),
            ICC: single,
            ICC_OF_MEAN: mean,
        }

    def quadratic_kappa(self, mine: Ints, yours: Ints, bootstrap: Bootstrap) -> tuple[Ints, Floats]:
        """For two raters' rows on the same items."""
        first, second = self._all.where(mine), self._all.where(yours)
        item, squares = first.item, first.square + second.square
        observed = bootstrap.total(item, squares - 2 * first.mean * second.mean)
        by_chance = bootstrap.total(item, first.mean) * bootstrap.total(item, second.mean)
        expected = bootstrap.total(item, squares) - 2 * by_chance / bootstrap.total(item)
        return _NO_LABELS, coefficient(observed, expected)

    def linear_kappa(self, mine: Ints, yours: Ints, bootstrap: Bootstrap) -> tuple[Ints, Floats]:
        """The difference of two ratings is the sum of the gaps that only one of them is above."""
        counts = self._above_gaps.pair_counts(mine, yours, bootstrap)
        gaps = np.diff(self.values)[counts.labels, None]
        return _NO_LABELS, coefficient(counts.observed @ gaps, counts.expected @ gaps)

    @cached_property
    def whole(self) -> Codings:
        """The same rows with no labels, since no figure is given for a single grade."""
        return replace(self.codings, gave=csr_array((len(self.codings.site), 0)))

    @cached_property
    def shared(self) -> RatingMoments:
        """Those on items with two raters or more."""
        return self._all.where(self._is_shared)

    @cached_property
    def _all(self) -> RatingMoments:
        return self._moments(self.values)

    @property
    def _is_shared(self) -> Bools:
        return self.codings.voters[self.codings.site] > 1

    @cached_property
    def _above_gaps(self) -> Codings:
        is_above = np.tri(len(self.values), len(self.values) - 1, k=-1, dtype=np.float32)
        return replace(self.codings, gave=self.codings.gave @ csr_array(is_above))

    def _moments(self, values: Floats) -> RatingMoments:
        """On a scale from 0 to 1. No coefficient changes, and sums of squares stay precise."""
        codings, scaled = self.codings, (values - values.min()) / (np.ptp(values) or 1)
        mean, square = codings.gave @ scaled, codings.gave @ scaled**2
        return RatingMoments(codings.site, codings.annotator, mean, square)


def _squares(rows: RatingMoments, bootstrap: Bootstrap) -> tuple[Floats, Floats, Floats]:
    """The [rows] raters of the item and squared deviation from its mean, and the [draws, 1] total
    sum of squares."""
    item = rows.item
    raters = np.bincount(item)[item].astype(np.float64)
    within = (rows.mean - np.bincount(item, rows.mean)[item] / raters) ** 2
    within += (rows.square - rows.mean**2).round(12) * (1 - 1 / raters)
    correction = bootstrap.total(item, rows.mean) ** 2 / bootstrap.total(item)
    return raters, within, (bootstrap.total(item, rows.square) - correction).round(7)


def _alpha(rows: RatingMoments, bootstrap: Bootstrap) -> Floats:
    raters, within, total = _squares(rows, bootstrap)
    count = bootstrap.total(rows.item)
    observed = bootstrap.total(rows.item, within * raters / (raters - 1))
    return coefficient(observed, total * count / (count - 1))


def _intraclass(rows: RatingMoments, bootstrap: Bootstrap) -> tuple[Floats, Floats]:
    """ICC(1,1) and ICC(1,k), from a one-way analysis of variance."""
    item, (raters, within, total) = rows.item, _squares(rows, bootstrap)
    count, items = bootstrap.total(item), bootstrap.total(item, 1 / raters).round()
    residual = bootstrap.total(item, within)
    between, error = (total - residual).round(7) / (items - 1), residual / (count - items)
    per_item = (count - bootstrap.total(item, raters) / count) / (items - 1)
    single = coefficient(per_item * error, between + (per_item - 1) * error)
    return single, coefficient(error, np.where(items > 1, between, 0))
