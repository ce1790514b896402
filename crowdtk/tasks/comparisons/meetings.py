"""Which options can be compared at all."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.tasks.comparisons.pairs import Pairs


class Meetings:
    """Who has met whom, and who has taken at least a tie from whom."""

    def __init__(self, pairs: Pairs, size: int) -> None:
        scores, concedes = pairs.won > 0, pairs.won < 1
        self._winner = np.concatenate([pairs.left[scores], pairs.right[concedes]])
        self._loser = np.concatenate([pairs.right[scores], pairs.left[concedes]])
        edges = np.ones(len(self._winner), np.float32), (self._winner, self._loser)
        graph = csr_array(edges, shape=(size, size))
        self._circle: Ints = connected_components(graph, connection="strong")[1]
        self.part: Ints = self._circle
        if self._circle.any():
            self.part = connected_components(graph, connection="weak")[1]

    @cached_property
    def unbounded(self) -> tuple[Bools, Bools]:
        """[options] The few that never lose to the rest of their part, and those that never win."""
        circle = self._circle
        winner, loser = circle[self._winner], circle[self._loser]
        wins, loses = (np.isin(circle, each[winner != loser]) for each in (winner, loser))
        is_few = 2 * np.bincount(circle)[circle] <= np.bincount(self.part)[self.part]
        return is_few & wins & ~loses, is_few & loses & ~wins

    def centred(self, values: Floats) -> Floats:
        """With a mean of 0 in each part, along the first axis."""
        size, part = np.bincount(self.part), self.part
        means = csr_array((1 / size[part], (part, np.arange(len(part)))), (len(size), len(part)))
        centred: Floats = values - (means @ values)[part]
        return centred
