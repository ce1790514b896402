"""Predicted ratings beside the gold's, as numbers."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.errors import DataError
from crowdtk.metrics.pairing import PairedItems, has_labels
from crowdtk.metrics.resampling import interval, resampled_totals, share
from crowdtk.numeric.arrays import Bools, Floats, mid_ranks

_FLAT = 1e-12  # of a sum of squares, below which its variance is only rounding


@dataclass(frozen=True, eq=False)
class RatingErrors:
    """[items] each. An item without a prediction is given the middle of the gold's range."""

    gold: Floats
    predicted: Floats
    covered: Bools | None  # whether the gold lies in the stated interval, if any are stated

    kind: Literal["ratings"] = "ratings"
    metric: Literal["mae"] = "mae"

    @property
    def n_items(self) -> int:
        return len(self.gold)

    def ratio(self) -> Floats:
        """[items, 2] Each item's part of the mean absolute error's numerator and denominator."""
        return np.column_stack([np.abs(self.predicted - self.gold), np.ones(self.n_items)])

    def figures(self) -> dict[str, Any]:
        """A correlation is None where one side is constant."""
        found = self._figures(self._terms().sum(axis=0))
        return {name: None if np.isnan(each) else float(each) for name, each in found.items()}

    def intervals(self, resamples: int, seed: int) -> dict[str, list[float]]:
        """Bootstrap intervals. Spearman's resamples the ranks that the items have among all."""
        found = self._figures(resampled_totals(self._terms(), resamples, seed).T)
        defined = {name: each[~np.isnan(each)] for name, each in found.items()}
        return {name: interval(each) for name, each in defined.items() if len(each)}

    def _terms(self) -> Floats:
        """[items, terms] What adds up to every figure."""
        error, ones = self.predicted - self.gold, np.ones(self.n_items)
        terms = [
            ones,
            np.abs(error),
            error**2,
            error,
            ones if self.covered is None else self.covered,
        ]
        values = self.predicted, self.gold
        for sides in (values, map(mid_ranks, values)):
            x, y = (each - each[:1] for each in sides)  # keeps a constant side at exactly 0
            terms += [x, y, x * x, y * y, x * y]
        return np.column_stack(terms)

    def _figures(self, totals: Floats) -> dict[str, Floats]:
        absolute, squared, signed, covered, *moments = (share(x, totals[0]) for x in totals[1:])
        return {
            "mae": absolute,
            "mse": squared,
            "mean_error": signed,
            "pearson": _correlation(*moments[:5]),
            "spearman": _correlation(*moments[5:]),
        } | ({} if self.covered is None else {"interval_coverage": covered})


def rating_errors(pairs: PairedItems) -> RatingErrors:
    gold = np.array([rating_of(each) for each in pairs.gold], np.float64)
    predicted = np.full(len(gold), (gold.min() + gold.max()) / 2 if len(gold) else 0)
    bounds = np.full((len(gold), 2), np.nan)
    for at, ours in enumerate(pairs.predicted):
        if ours is not None and has_labels(ours):
            predicted[at], bounds[at] = rating_of(ours), ours.interval or np.nan
    covered = (bounds[:, 0] <= gold) & (gold <= bounds[:, 1])
    return RatingErrors(gold, predicted, None if np.isnan(bounds).all() else covered)


def rating_of(answer: Answer) -> float:
    """The answer's value, or else the number that its label spells."""
    try:
        rating = float(answer.label or "") if answer.number is None else answer.number
    except ValueError:
        rating = math.nan
    if not math.isfinite(rating):
        cause = f"item {answer.item!r} has {answer.label!r}, which is not a rating"
        raise DataError(cause, "give numbers, or list the grades in input.scale", answer.source)
    return rating


def _correlation(x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats) -> Floats:
    """From the means of x, y and their products."""
    first, second = xx - x * x, yy - y * y
    defined = (first > _FLAT * xx) & (second > _FLAT * yy)
    spread = np.sqrt(np.where(defined, first * second, np.nan))
    correlation: Floats = np.clip((xy - x * y) / spread, -1, 1)
    return correlation
