"""Greedy choice of a batch, in which each request lowers the priority of those like it.

Each round takes all the pairs that are nearly the best and do not bear on one another, so the
number of rounds grows with the logarithm of the batch (Badanidiyuru and Vondrák 2014).
"""

from typing import NamedTuple

import numpy as np

from crowdtk.numeric.arrays import Bools, Floats, Ints, sums

_SHORTLIST = 512  # a round looks at this many pairs, or at twice as many as are taken
_ROUNDING = 1e-9  # thirty costs of 0.1 fit a budget of 3


class Limits(NamedTuple):
    size: float
    budget: float
    capacity: Floats  # [annotators]

    def affords(self, cost: Floats, spent: float = 0) -> Bools:
        return cost <= self.budget * (1 + _ROUNDING) - spent


class Priority:
    """A priority for each pair, which may only fall as pairs are taken. This one is fixed."""

    nearly = 0.0  # the share of the best priority that a round also accepts

    def __init__(self, priority: Floats) -> None:
        self.priority = priority

    def of(self, rows: Ints) -> Floats:
        return self.priority[rows]

    def compatible(self, rows: Ints) -> Ints:
        """Those that would still be nearly as good once the rows before them are taken."""
        return rows

    def take(self, rows: Ints) -> None:
        """A fixed order has nothing to update."""


class Evenly(Priority):
    """The query with the fewest answers first."""

    nearly = 0.75

    def __init__(self, query: Ints, answers: Floats, jitter: Floats) -> None:
        super().__init__(1 + jitter / 4)
        self.query, self.scarcity = query, 0.5**answers

    def of(self, rows: Ints) -> Floats:
        return self.priority[rows] * self.scarcity[self.query[rows]]

    def compatible(self, rows: Ints) -> Ints:
        return rows[places(self.query[rows]) == 0]

    def take(self, rows: Ints) -> None:
        self.scarcity[self.query[rows]] /= 2


def choose(priority: Priority, annotator: Ints, cost: Floats, limits: Limits) -> Ints:
    """The rows to ask, in the order of choice, until nothing more is within the limits."""
    chosen: list[Ints] = [np.zeros(0, np.int64)]
    room, spent = limits.capacity.copy(), 0.0
    bound, size = priority.of(np.arange(len(cost))), 0  # no priority is above its bound
    while size < limits.size and (best := bound.max(initial=-1)) >= 0:
        rows: Ints = np.flatnonzero(bound >= priority.nearly * best)
        if len(rows) > (most := max(_SHORTLIST, 2 * size)):
            rows = rows[np.argpartition(bound[rows], -most)[-most:]]
        is_open = (room[annotator[rows]] >= 1) & limits.affords(cost[rows], spent)
        if not is_open.all():
            bound[(room[annotator] < 1) | ~limits.affords(cost, spent)] = -1
            continue
        bound[rows] = priority.of(rows)
        rows = rows[bound[rows] >= priority.nearly * bound.max()]
        rows = priority.compatible(rows[np.argsort(-bound[rows], kind="stable")])
        if np.isfinite(room[annotator[rows]]).any():
            rows = rows[places(annotator[rows]) + 1 <= room[annotator[rows]]]
        rows = rows[limits.affords(np.cumsum(cost[rows]), spent)]
        rows = rows[: int(min(limits.size - size, len(rows)))]
        priority.take(rows)
        chosen.append(rows)
        bound[rows] = -1
        room -= sums(annotator[rows], len(room))
        spent, size = spent + cost[rows].sum(), size + len(rows)
    return np.concatenate(chosen)


def places(group: Ints) -> Ints:
    """How many earlier entries each one's group has."""
    order, position = np.argsort(group, kind="stable"), np.arange(len(group))
    opens = np.diff(group[order], prepend=-1) != 0
    places = np.empty(len(group), np.int64)
    places[order] = position - np.maximum.accumulate(position * opens)
    return places
