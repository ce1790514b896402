"""Every form of answer as weighted pairs, which is all that the methods see.

The pairs of one answer are not independent. Each is weighted so that, among equal options, the
answer's score has the variance that its likelihood claims: by 3/(n+1) in a ranking of n, and by 2/n
in a best-worst answer. Under the max-diff model the pairs of the latter follow Bradley-Terry
exactly, except that the gap between the best and the worst counts twice.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import Any

import numpy as np

from crowdtk.data.fingerprints import mixed
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, offsets, sums
from crowdtk.tasks.comparisons.answer import BEST, WORST, Form
from crowdtk.tasks.comparisons.data import ComparisonDataset

_MOST_RIVALS = 15  # each option of a longer ranking is paired with twice so many others


@dataclass(frozen=True, eq=False)
class Pairs:
    """[pairs] each."""

    left: Ints
    right: Ints
    won: Floats  # the left option's share of the win; a tie is a half
    weight: Floats
    stretch: Ints  # how often the gap between the two counts
    is_shown: Bools  # whether the left option was shown first
    answer: Ints
    left_slot: Ints  # into the data set's `option`
    right_slot: Ints

    def __len__(self) -> int:
        return len(self.left)

    def take(self, rows: Ints | Bools) -> "Pairs":
        return Pairs(*(getattr(self, each.name)[rows] for each in fields(self)))

    def merged(self, *keys: Ints) -> "Pairs":
        """One pair for all that have the same options and keys, in an order that those decide.

        A key is -1 or more. The answer and the slots are those of any one of the pairs.
        """
        key, bound = np.zeros(len(self), np.int64), 1
        for column in (*keys, self.left, self.right, self.stretch, self.is_shown.view(np.int8)):
            size = int(column.max(initial=0)) + 2
            if bound * size >= 1 << 62:
                key, bound = distinct(key)[1].astype(np.int64), len(key)
            key, bound = key * size + (column + 1), bound * size
        kinds, kind = distinct(key)
        any_row = np.zeros(len(kinds), np.int64)
        any_row[kind] = np.arange(len(kind))
        weight, won = (sums(kind, len(kinds), x) for x in (self.weight, self.weight * self.won))
        return replace(self.take(any_row), won=won / weight, weight=weight)

    def by_option(self, size: int, of_left: Floats, of_right: Floats) -> Floats:
        """[options] The total of what each gets from its pairs."""
        return sums(self.left, size, of_left) + sums(self.right, size, of_right)


def pairs_of(dataset: ComparisonDataset) -> Pairs:
    none = np.zeros(0, np.int64)
    runs = chain([(none, none, none, np.zeros(0))], _slots(dataset))
    answer, one, other, weight = map(np.concatenate, zip(*runs, strict=True))
    form, lead = dataset.form[answer], dataset.tier[other] - dataset.tier[one]
    are_ends = (form == Form.BEST_WORST) & (abs(lead) == WORST - BEST) & (dataset.size[answer] > 2)
    return Pairs(
        dataset.option[one],
        dataset.option[other],
        (np.sign(lead) + 1) / 2,
        weight * dataset.share[answer],
        1 + are_ends.astype(np.int8),
        form == Form.PAIR,
        answer,
        one,
        other,
    )


def _slots(dataset: ComparisonDataset) -> Iterator[tuple[Any, ...]]:
    """Runs of pairs: their answers, the places of their two options, and their weights."""
    start, is_choice = offsets(dataset.size), dataset.form == Form.BEST_WORST
    kinds, kind = distinct(2 * dataset.size + (is_choice & (dataset.size > 2)))
    for at, (size, are_choices) in enumerate(divmod(each, 2) for each in kinds.tolist()):
        answers = np.flatnonzero(kind == at)
        if are_choices:
            slots = start[answers, None] + np.arange(size)
            ordered = np.take_along_axis(slots, dataset.tier[slots].argsort(1, "stable"), 1)
            for end, others in ((BEST, slice(1, None)), (WORST, slice(None, -1))):
                own = ordered[:, :1] if end == BEST else ordered[:, -1:]
                is_pair = (dataset.tier[own] == end) & (dataset.tier[ordered[:, others]] != BEST)
                row, column = is_pair.nonzero()
                weight = np.full(len(row), 2 / size)
                yield answers[row], own[row, 0], ordered[:, others][row, column], weight
        elif size == 2:
            yield answers, start[answers], start[answers] + 1, np.ones(len(answers))
        else:
            yield _of_rankings(dataset, answers, start[answers, None] + np.arange(size))


def _of_rankings(dataset: ComparisonDataset, answers: Ints, slots: Ints) -> tuple[Any, ...]:
    size = slots.shape[1]
    if size <= 2 * _MOST_RIVALS + 1:
        one, other = np.triu_indices(size, 1)
    else:  # neighbours on a ring, whose order has nothing to do with the ranking
        dice = mixed(dataset.option[slots] + (dataset.annotator[answers, None].astype(int) << 32))
        slots = np.take_along_axis(slots, dice.argsort(1), 1)
        one = np.repeat(np.arange(size), _MOST_RIVALS)
        other = (one + np.tile(np.arange(1, _MOST_RIVALS + 1), size)) % size
    rivals = 2 * len(one) / size
    weight = np.full(len(answers) * len(one), 3 / (rivals + 2))
    return np.repeat(answers, len(one)), slots[:, one].ravel(), slots[:, other].ravel(), weight
