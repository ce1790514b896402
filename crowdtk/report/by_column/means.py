"""Means and slopes of groups of answers, with intervals for answers that go together by item."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from crowdtk.metrics.figures import Estimate, Measure, Unit
from crowdtk.metrics.reliability.checks import clustered_share
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, keyed, sums
from crowdtk.tasks.interface.agreement import Quantities

_LEAST_ITEMS = 4  # on which an interval rests, counting each by its influence


@dataclass(frozen=True, eq=False)
class GroupedAnswers:
    """[answers] each. An annotator's repeats on an item share the weight of one answer."""

    item: Ints
    group: Ints
    weight: Floats
    size: int  # of the groups

    @classmethod
    def of(cls, item: Ints, annotator: Ints, group: Ints, size: int) -> "GroupedAnswers":
        voter = distinct(keyed(distinct(keyed(item, annotator))[1], group))[1]
        return cls(item, group, 1 / np.bincount(voter)[voter], size)

    def where(self, keep: Bools) -> "GroupedAnswers":
        return GroupedAnswers(self.item[keep], self.group[keep], self.weight[keep], self.size)

    def mean(self, values: Floats, unit: Unit) -> Estimate:
        if unit == "share":
            return clustered_share(
                self.weight * values, self.weight, self.item, self.group, self.size
            )
        return self._through_origin(values, np.ones(len(values)))

    def slope(self, values: Floats, against: Floats) -> Estimate:
        """By least squares. Against ones and zeros, it is the difference between two means."""
        return self._through_origin(self._centred(values), self._centred(against))

    def _centred(self, values: Floats) -> Floats:
        count = sums(self.group, self.size, self.weight)[self.group]
        return (
            values - sums(self.group, self.size, self.weight * values)[self.group] / count
        ).round(12)

    def _through_origin(self, values: Floats, against: Floats) -> Estimate:
        """The sandwich estimate of the variance, in which each item is one observation."""
        owner, cluster = self._clusters
        leverage = sums(cluster, len(owner), self.weight * against**2)
        products = sums(cluster, len(owner), self.weight * against * values)
        with np.errstate(invalid="ignore", divide="ignore"):
            total = sums(owner, self.size, leverage)
            slope, items = (
                sums(owner, self.size, products) / total,
                total**2 / sums(owner, self.size, leverage**2),
            )
            squares = sums(owner, self.size, (products - slope[owner] * leverage) ** 2)
            freedom = np.where(items >= _LEAST_ITEMS - 1e-9, items - 1, np.nan)
            reach = stdtrit(freedom, 0.975) * np.sqrt(squares * items / freedom) / total
        return Estimate(slope, slope - reach, slope + reach)

    @cached_property
    def _clusters(self) -> tuple[Ints, Ints]:
        """Each cluster's group, and each answer's cluster."""
        keys, cluster = distinct(self.item.astype(np.int64) * self.size + self.group)
        return keys % self.size, cluster


def commonest(quantities: Quantities, most: int) -> Iterator[tuple[Measure, Floats]]:
    """The largest of the quantities in their own order, each with its value for every answer."""
    by_measure = quantities.values.tocsc()
    for at in sorted(np.argsort(-by_measure.sum(axis=0), kind="stable")[:most].tolist()):
        yield quantities.measures[at], by_measure[:, [at]].toarray()[:, 0].astype(np.float64)
