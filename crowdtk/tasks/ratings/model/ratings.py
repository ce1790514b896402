"""Votes as numbers, and their plain averages."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdtk.data.evidence import Evidence
from crowdtk.models.shared_errors import family_weights
from crowdtk.numeric.arrays import Bools, Floats, Ints, keyed, offsets, sums
from crowdtk.tasks.ratings.data import rating_numbers


@dataclass(frozen=True, eq=False)
class Ratings:
    """Parallel arrays, sorted by item. A family's weights on an item add up to one."""

    item: Ints
    rater: Ints
    value: Floats
    weight: Floats
    n_items: int
    n_raters: int

    @classmethod
    def of(cls, evidence: Evidence, n_items: int, raters: Bools, family: Ints) -> "Ratings":
        """The ratings by `raters` [annotators] alone."""
        votes = evidence.votes.where(raters[evidence.votes.annotator])
        value = rating_numbers(evidence.labels, votes)
        weight = family_weights(votes, family) * (1 if votes.share is None else votes.share)
        return cls(votes.site, votes.annotator, value, weight, n_items, len(family))

    def __len__(self) -> int:
        return len(self.item)

    def on(self, items: Bools) -> "Ratings":
        """The ratings of those items, which are numbered anew."""
        own, number = items[self.item], np.cumsum(items) - 1
        columns = number[self.item[own]], self.rater[own], self.value[own], self.weight[own]
        return Ratings(*columns, int(items.sum()), self.n_raters)

    def by_item(self, values: Floats) -> Floats:
        return sums(self.item, self.n_items, values)

    def by_rater(self, values: Floats) -> Floats:
        return sums(self.rater, self.n_raters, values)

    @cached_property
    def voters(self) -> Floats:
        """[items] The number of raters, in which a family counts as one."""
        return self.by_item(self.weight).round()

    @cached_property
    def compared(self) -> Bools:
        """[ratings] Whether another rater rated the item."""
        is_first = np.diff(keyed(self.item, self.rater), prepend=-1) != 0
        compared: Bools = sums(self.item[is_first], self.n_items)[self.item] > 1
        return compared

    @cached_property
    def mean(self) -> Floats:
        """[items] 0 where there is no rating."""
        mean: Floats = self.by_item(self.weight * self.value) / self.voters.clip(min=1)
        return mean

    @cached_property
    def median(self) -> Floats:
        """[items] Halfway between the two middle ratings where the weight divides evenly."""
        order, median = np.lexsort((self.value, self.item)), np.zeros(self.n_items)
        # Each item's weights add up to a whole number, so rounding never builds up in `before`.
        before = offsets(self.voters.astype(np.int64))[self.item]
        reached = np.cumsum(self.weight[order]) - before - self.voters[self.item] / 2
        first = np.searchsorted(self.item, np.flatnonzero(self.voters))
        for slack in (-1e-4, 1e-4):
            passed = self.by_item((reached < slack) * 1.0)[self.voters > 0].astype(np.int64)
            median[self.voters > 0] += self.value[order][first + passed] / 2
        return median
