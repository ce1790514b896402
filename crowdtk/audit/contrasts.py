"""Differences between groups, and their ranks.

Both are claims about the groups beyond these items, so their intervals also allow for the luck of
which prompts were asked. Otherwise two equal systems would differ once every item was checked.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csc_array
from scipy.special import ndtri, stdtrit

from crowdtk.audit.groups import Groups
from crowdtk.audit.intervals import TAIL
from crowdtk.metrics.ranks import rank_intervals
from crowdtk.numeric.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class GroupEstimates:
    """One figure of each group; NaN where too little is known."""

    value: Floats  # [groups]
    within: Floats  # [2, groups] how far its interval reaches below and above, for these items
    beyond: Floats  # [2, groups] the same, for all prompts like theirs
    influence: Floats  # [items] each item's part in the error of its group's value

    def scaled(self, factor: Floats, groups: Groups) -> "GroupEstimates":
        """With each group's figure multiplied by its factor."""
        value, within, beyond = (each * factor for each in (self.value, self.within, self.beyond))
        return GroupEstimates(
            value, within, beyond, self.influence * np.nan_to_num(factor)[groups.group]
        )

    def limited(self, low: float, high: float) -> "GroupEstimates":
        """With values and intervals inside the range that the figure can have."""
        value = self.value.clip(low, high)
        return replace(self, value=value, within=self.within.clip(max=[value - low, high - value]))

    def bounds(self) -> Floats:
        """[3, groups] The values and their intervals."""
        return np.array([self.value, self.value - self.within[0], self.value + self.within[1]])


class Contrasts:
    """Compares groups on one figure. Errors that they share on a prompt cancel."""

    def __init__(self, estimates: GroupEstimates, groups: Groups, checked: Floats) -> None:
        """`checked` [groups] holds the sizes of their samples."""
        self._value, self._reach = estimates.value, estimates.beyond
        by_prompt = csc_array((estimates.influence, (groups.prompt, groups.group)))
        self._variance: Floats = (by_prompt * by_prompt).sum(axis=0)
        freedom = np.minimum(checked, np.diff(by_prompt.indptr)) - 1
        self._quantile = stdtrit(freedom.clip(min=1), 1 - TAIL)
        is_full = 4 * by_prompt.nnz > np.prod(by_prompt.shape)
        self._by_prompt = by_prompt.toarray() if is_full else by_prompt

    def differences(self, versus: int) -> Floats:
        """[3, groups] Each group's figure less that of the group `versus`, and its interval."""
        gap, below, above = (each[:, 0] for each in self._gaps(np.array([versus])))
        return np.array([gap, gap - below, gap + above])

    def ranks(self) -> Floats:
        """[3, groups] Each rank and its interval. An unknown group may lie anywhere."""
        ranks = rank_intervals(len(self._value), self._gaps)
        return np.where(np.isnan(self._value), np.nan, ranks)

    def _gaps(self, others: Ints) -> tuple[Floats, Floats, Floats]:
        """[groups, others] each: the differences, and how far their intervals reach each way.

        The groups' own reaches are combined as in Newcombe's interval, which keeps their skew.
        """
        shared = self._by_prompt.T @ self._by_prompt[:, others]
        covariance = shared if isinstance(shared, np.ndarray) else shared.toarray()
        paired = (self._variance[:, None] + self._variance[others] - 2 * covariance).clip(min=0)
        least = np.maximum.outer(self._quantile, self._quantile[others]) ** 2 * paired
        cancelled = 2 * ndtri(TAIL) ** 2 * covariance
        low, high = self._reach**2
        below, above = (
            np.sqrt(np.maximum(own[:, None] + other[others] - cancelled, least))
            for own, other in ((low, high), (high, low))
        )
        return self._value[:, None] - self._value[others], below, above
