"""A scale's grades as numbers, and the step from estimated values to a posterior."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from crowdtk.data.labels import LabelSet
from crowdtk.numeric.arrays import Bools, Floats, Ints, softmax
from crowdtk.tasks.ratings.data import RatingPosterior, grade_numbers
from crowdtk.tasks.ratings.model.strays import widened

STANDARD_ERRORS = float(ndtri(0.975))  # on each side of a 95% interval
_MOST_STEPS = 10  # that people tell apart; on a finer scale, neighbouring grades are as right
_ROUNDING = 1e-9  # in steps


class TrueValues(NamedTuple):
    """[items] each: a normal belief about the true values."""

    value: Floats
    variance: Floats
    known: Bools


@dataclass(frozen=True, eq=False)
class Scale:
    """The numbers of the grades, in ascending order."""

    grades: Floats

    @classmethod
    def of(cls, labels: LabelSet) -> "Scale":
        return cls(grade_numbers(labels))

    @cached_property
    def usual(self) -> Floats:
        """The grades without strays. No votes are counted, so every batch finds the same ones."""
        reach = len(self.grades) // 2  # of the narrowest run that holds most of the grades
        if not reach:
            return self.grades
        first = int((self.grades[reach:] - self.grades[:-reach]).argmin())
        low, high = widened(self.grades, first, first + reach)
        return self.grades[low : high + 1]

    @cached_property
    def step(self) -> float:
        """The gap of an even scale with a few grades in between, or else the smallest gap."""
        if not len(gaps := np.sort(np.diff(self.usual))):
            return 1.0
        typical = gaps[len(gaps) // 2]
        position = (self.usual - self.usual[0]) / typical
        on_grid = np.count_nonzero(np.abs(position - position.round()) < _ROUNDING)
        return float(typical if abs(on_grid - 1 - position[-1]) < _ROUNDING else gaps[0])

    @property
    def tolerance(self) -> float:
        """How far the truth may lie from a grade that counts as right."""
        return max(self.step, float(np.ptp(self.usual)) / _MOST_STEPS) / 2

    @property
    def is_coarse(self) -> bool:
        """Whether people can tell each grade from the next."""
        return len(self.usual) <= _MOST_STEPS + 1

    @cached_property
    def steps(self) -> Floats | None:
        """Every grade of a short scale, used or not. A slider or a single grade has none."""
        count = round(float(np.ptp(self.usual)) / self.step)
        return (
            self.usual[0] + self.step * np.arange(count + 1) if 0 < count <= _MOST_STEPS else None
        )

    def ends(self, values: Floats) -> tuple[Floats, Floats]:
        """The scale's ends for each value. A stray grade is an end only for values far out."""
        bottom, top = self.usual[[0, -1]]
        return (
            np.where(values < bottom - (top - bottom) / 2, self.grades[0], bottom),
            np.where(values > top + (top - bottom) / 2, self.grades[-1], top),
        )

    def nearest(self, values: Floats, leaning: Floats) -> tuple[Ints, Bools]:
        """The nearest grades, and where two are as near.

        Such a tie goes to the side where `leaning` lies, and then to the lower grade.
        """
        midpoints, slack = (self.grades[1:] + self.grades[:-1]) / 2, _ROUNDING * self.step
        lower, upper = (np.searchsorted(midpoints, values + shift) for shift in (-slack, slack))
        return np.where(leaning > values + slack, upper, lower), lower != upper

    def posterior(self, estimate: TrueValues, leaning: Floats) -> RatingPosterior:
        """Values and intervals within the scale. A truth beyond one end counts as that end."""
        bottom, top = self.ends(estimate.value)
        value, deviation = estimate.value.clip(bottom, top), np.sqrt(estimate.variance)
        best, tied = self.nearest(value, leaning)
        interval = value[:, None] + deviation[:, None] * [-1, 1] * STANDARD_ERRORS
        grade, deviation = self.grades[best], deviation.clip(min=_ROUNDING * self.step)
        low, high = grade - self.tolerance, grade + self.tolerance
        below = ndtr((low - value) / deviation) * (low > bottom)
        above = ndtr((value - high) / deviation) * (high < top)
        return RatingPosterior(
            value,
            interval.clip(bottom[:, None], top[:, None]),
            best,
            (1 - below - above).clip(0, 1),
            estimate.known,
            tied & estimate.known,
        )


def expected_grade(values: Floats, variance: float, origin: float, step: float) -> Floats:
    """The mean of a normal around each value, restricted to the points `origin + k * step`.

    It is near the nearest grade if the variance is small beside the step, and otherwise the value.
    """
    if variance >= step**2 / 2:  # the shift is then below a thousandth of a step
        return values
    position = (values - origin) / step
    nearby = np.floor(position)[:, None] + np.arange(-3, 5)
    weights = softmax(-((nearby - position[:, None]) ** 2) * step**2 / (2 * variance))
    expected: Floats = origin + step * (weights * nearby).sum(axis=1)
    return expected
