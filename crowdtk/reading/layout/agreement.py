"""How far columns agree, which tells annotators from what merely shares their labels."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.reading.join.columns import Names
from crowdtk.reading.layout.profile import Profile, as_number, compared, spaced

NO_VOTE = -1
MAX_CELLS = 100_000  # that are compared; they come from all over the table


class Agreement(NamedTuple):
    level: float  # kappa, or for numbers their correlation if that is higher
    pairs: int

    @property
    def is_clear(self) -> bool:
        """Whether it is beyond what chance gives."""
        return self.level > max(0.1, 2.5 / max(self.pairs, 1) ** 0.5)

    @property
    def is_absent(self) -> bool:
        """Whether there are pairs enough to have shown it."""
        return self.pairs >= 30 and self.level < 0.1

    def exceeds(self, other: "Agreement") -> bool:
        """Whether it is the higher by more than chance gives."""
        pairs = min(self.pairs, other.pairs)
        return self.is_clear and Agreement(self.level - other.level, pairs // 2).is_clear


class Votes:
    """Some columns side by side: `table` is [rows, columns] of numbers into `labels`."""

    def __init__(self, columns: Sequence[Profile]) -> None:
        self.rows = spaced(len(columns[0].cells.codes), max(MAX_CELLS // len(columns), 1000))
        numbers = Names({"": 0})
        coded = []
        for column in columns:
            used, codes = np.unique(column.cells.codes[self.rows], return_inverse=True)
            cells = [compared(column.cells.names[code]) for code in used.tolist()]
            coded.append(numbers.numbers(cells)[codes] - 1)
        self.table: Ints = np.column_stack(coded)
        self.labels = list(numbers)[1:]
        self.values = np.array([as_number(label) for label in self.labels], float)
        self.at = {column.name: at for at, column in enumerate(columns)}

    def of(self, columns: Sequence[Profile]) -> Ints:
        return self.table[:, [self.at[column.name] for column in columns]]

    def among(self, columns: Sequence[Profile]) -> Agreement:
        return self.agreement(*neighbours(self.of(columns)))

    def down(self) -> Agreement:
        """How far each column agrees with itself, as an item's does."""
        return self.agreement(*neighbours(self.table.T))

    def in_pairs(self, columns: Sequence[Profile]) -> Agreement:
        """As `among`, for full columns that may each favour other labels."""
        each = [self.among(pair) for pair in pairwise(columns)]
        return Agreement(fmean(own.level for own in each), sum(own.pairs for own in each))

    def between(self, some: Sequence[Profile], others: Sequence[Profile]) -> Agreement:
        """Each of `some` against each of `others`."""
        one, other = np.broadcast_arrays(self.of(some[:5])[:, :, None], self.of(others)[:, None])
        both = (one != NO_VOTE) & (other != NO_VOTE)
        level = self.agreement(one[both], other[both]).level
        return Agreement(level, int(both.any(axis=(1, 2)).sum()))

    def never_coincide(self, columns: Sequence[Profile]) -> bool:
        """Whether no row repeats a value, where chance alone would often: they list options."""
        table = self.of(columns)
        one, other = neighbours(table)
        expected = len(one) * len(columns) / 2 * _chance(one, other)  # over all pairs
        return expected >= 5 and not np.equal(*neighbours(np.sort(table, axis=1))).any()

    def copy(self, some: Sequence[Profile], others: Sequence[Profile]) -> bool:
        """Whether they say what `others` do, but for a slip in twenty cells."""
        one, other = self.of(some), self.of(others)
        return one.shape == other.shape and len(one) >= 20 and (one == other).mean() >= 0.95

    def agreement(self, one: Ints, other: Ints) -> Agreement:
        return _agreement(one, other, self.values[one], self.values[other])


def neighbours(table: Ints) -> tuple[Ints, Ints]:
    """Each vote of a row with the next one, which keeps the pairs as few as the votes."""
    row, _ = given = np.nonzero(table != NO_VOTE)
    votes, same = table[given], row[1:] == row[:-1]
    return votes[:-1][same], votes[1:][same]


def within_groups(column: Profile, groups: Ints, apart: Ints | None = None) -> Agreement:
    """How far the rows of one group agree in a column; only those that differ in `apart`."""
    last = np.quantile(groups[spaced(len(groups), MAX_CELLS)], min(1, MAX_CELLS / len(groups)))
    rows = np.flatnonzero((groups <= last) & ~column.cells.blank)
    rows = np.random.default_rng(0).permutation(rows)  # neighbours in a sorted file are alike
    rows = rows[np.argsort(groups[rows], kind="stable")[:MAX_CELLS]]
    paired = groups[rows[1:]] == groups[rows[:-1]]
    if apart is not None:
        paired &= apart[rows[1:]] != apart[rows[:-1]]
    codes, values = column.cells.codes[rows], column.numbers(rows)
    return _agreement(*(e[at][paired] for e in (codes, values) for at in np.s_[:-1, 1:]))


def _agreement(one: Ints, other: Ints, x: Floats, y: Floats) -> Agreement:
    """`x` and `y` are the labels as numbers, with NaN for words."""
    level = kappa(one, other)
    if len(x) > 2 and x.std() > 0 and y.std() > 0:
        level = max(level, float(np.corrcoef(x, y)[0, 1]))
    return Agreement(level, len(one))


def kappa(one: Ints, other: Ints) -> float:
    """Cohen's kappa; 0 where chance alone gives full agreement."""
    if not len(one):
        return 0.0
    chance = _chance(one, other)
    return (float(np.mean(one == other)) - chance) / (1 - chance) if chance < 1 else 0.0


def _chance(one: Ints, other: Ints) -> float:
    size = int(max(one.max(initial=0), other.max(initial=0))) + 1
    shares = [np.bincount(each, minlength=size) / max(len(one), 1) for each in (one, other)]
    return float(shares[0] @ shares[1])
