"""Greedy choice of a batch, in which each request lowers the priority of those like it."""

from typing import NamedTuple

import numpy as np

from crowdtk.numeric.arrays import Bools, Floats, Ints

_SHORTLIST = 2048
_SLACK = 0.9  # a shortlist serves until its best falls this far below the pairs left off it
_ROUNDING = 1e-9  # thirty costs of 0.1 fit a budget of 3


class Limits(NamedTuple):
    size: float
    budget: float
    capacity: Floats  # [annotators]

    def affords(self, cost: Floats, spent: float = 0) -> Bools:
        return cost <= self.budget * (1 + _ROUNDING) - spent


class Priority:
    """A priority for each pair, which may only fall as pairs are taken."""

    def __init__(self, priority: Floats) -> None:
        self.priority = priority

    def of(self, rows: Ints | slice) -> Floats:
        return self.priority[rows]

    def take(self, row: int) -> None:
        """A fixed order has nothing to update."""


def choose(priority: Priority, annotator: Ints, cost: Floats, limits: Limits) -> Ints:
    """The rows to ask, in the order of choice, until nothing more is within the limits."""
    chosen: list[int] = []
    unchosen, room = np.ones(len(cost), bool), limits.capacity.copy()
    spent = 0.0

    def current(rows: Ints | slice) -> Floats:
        allowed = unchosen[rows] & (room[annotator[rows]] >= 1) & limits.affords(cost[rows], spent)
        return np.where(allowed, priority.of(rows), -np.inf)

    while len(chosen) < limits.size and (ranked := current(slice(None))).max(initial=-1) >= 0:
        cut = max(len(ranked) - _SHORTLIST, 0)
        shortlist = np.argpartition(ranked, cut)[cut:]
        least = max(_SLACK * ranked[shortlist[0]], 0) if cut else 0
        while len(chosen) < limits.size and (listed := current(shortlist)).max() >= least:
            row = int(shortlist[listed.argmax()])
            chosen.append(row)
            unchosen[row] = False
            room[annotator[row]] -= 1
            spent += cost[row]
            priority.take(row)
    return np.array(chosen, np.int64)


class Evenly(Priority):
    """The query with the fewest answers first."""

    def __init__(self, query: Ints, answers: Floats, jitter: Floats) -> None:
        super().__init__(1 + jitter / 2)
        self.query, self.scarcity = query, 0.5**answers

    def of(self, rows: Ints | slice) -> Floats:
        return self.priority[rows] * self.scarcity[self.query[rows]]

    def take(self, row: int) -> None:
        self.scarcity[self.query[row]] /= 2


def places(group: Ints) -> Ints:
    """How many earlier entries each one's group has."""
    order = np.argsort(group, kind="stable")
    places = np.empty(len(group), np.int64)
    places[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return places
