"""The consensus on comparisons: a value for each option."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtr

from crowdtk.data.answers import Answer
from crowdtk.data.consensus import DECIMALS, Consensus, rounded
from crowdtk.metrics.ranks import rank_intervals, rank_intervals_by_overlap
from crowdtk.metrics.reliability.checks import Z_95
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.tasks.comparisons.answer import OptionValue
from crowdtk.tasks.comparisons.data import ComparisonDataset
from crowdtk.tasks.comparisons.model import EffectModel
from crowdtk.tasks.comparisons.uncertainty import Uncertainty, uncertainty_of


@dataclass(frozen=True, eq=False)
class OptionValues(Consensus):
    """Its arrays have a row for each of the data set's options, and not for each item."""

    dataset: ComparisonDataset
    value: Floats  # log odds, with a mean of 0 in each part
    model: EffectModel
    shown: Ints | None = None  # the only options to write, after `take`

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return uncertainty_of(self.model)

    @property
    def part(self) -> Ints:
        """Options of different parts never meet, not even through others."""
        return self.model.battles.meetings.part

    @property
    def reach(self) -> Floats:
        """How far each value's interval reaches on either side."""
        return Z_95 * np.sqrt(self.uncertainty.variance)

    @property
    def order(self) -> Ints:
        """The options that are written, best first."""
        order = np.argsort(self.rank, kind="stable")
        return order if self.shown is None else order[np.isin(order, self.shown)]

    @cached_property
    def rank(self) -> Ints:
        """Equal values share the best of their places."""
        behind = -self.value.round(DECIMALS)
        return 1 + np.searchsorted(np.sort(behind), behind)

    @cached_property
    def rank_interval(self) -> Ints:
        """[2, options] An option of another part may lie anywhere."""
        value, part, every = self.value, self.part, np.arange(len(self.value))[:, None]
        if self.uncertainty.covariance is None:
            return rank_intervals_by_overlap(value, self.reach, part)

        def gaps(some: Ints) -> tuple[Floats, Floats, Floats]:
            reach = Z_95 * np.sqrt(self.uncertainty.of_gaps(every, some))
            reach[part[every] != part[some]] = np.inf
            return (value[every] - value[some]).round(DECIMALS), reach, reach

        return rank_intervals(len(value), gaps)[1:]

    @property
    def known(self) -> Bools:
        return self.dataset.appearances() > 0

    @property
    def confidence(self) -> Floats:
        """The probability that the option is on the side of the mean where its value lies."""
        sure: Floats = ndtr(abs(self.value) / np.sqrt(self.uncertainty.variance).clip(min=1e-9))
        return sure * self.known

    @property
    def tied(self) -> Bools:
        return np.zeros(len(self.value), bool)

    def take(self, items: Ints) -> Self:
        return replace(self, shown=items)

    def answers(self) -> Iterator[Answer]:
        options, question, values = self.dataset.options, self.dataset.question, rounded(self.value)
        for at in range(len(options)) if self.shown is None else self.shown.tolist():
            yield Answer(options[at], value=OptionValue(values[at]), question=question)
