"""Answers that go together: those on one prompt, by one annotator or by one group.

A cell holds the observations that share an effect, such as one option's on one prompt.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crowdtk.metrics.resampling import share
from crowdtk.numeric.arrays import Floats, Ints, distinct, sums
from crowdtk.tasks.comparisons.data import ComparisonDataset

NOBODY = -1


class Spread(NamedTuple):
    """How much the cells of one parent differ, beyond chance."""

    variance: float
    is_evident: bool  # whether it lies two standard errors above 0


@dataclass(frozen=True, eq=False)
class EffectCells:
    of: Ints  # [observations] each one's cell, or NOBODY
    parent: Ints  # [cells] what each is a part of, such as its option

    def __len__(self) -> int:
        return len(self.parent)

    @classmethod
    def by_option(cls, dataset: ComparisonDataset, group: Ints) -> "EffectCells":
        """Each option in each group of the answers. The observations are the data set's slots."""
        size = len(dataset.options)
        keys = np.repeat((group.astype(np.int64) + 1) * size, dataset.size) + dataset.option
        found, cell = distinct(keys)
        nobodys = int(np.searchsorted(found, size))
        return cls((cell - nobodys).clip(min=NOBODY), found[nobodys:] % size)

    def totals(self, values: Floats) -> Floats:
        return sums(self.of + 1, len(self) + 1, values)[1:]

    def overlap(self, information: Floats) -> Floats:
        """[cells] The sum of products of two different observations' information."""
        products: Floats = self.totals(information) ** 2 - self.totals(information**2)
        return products.clip(min=0)

    def spread(self, score: Floats, information: Floats) -> Spread:
        """By the method of moments, from the products of different observations' scores."""
        parent, held, overlap = self.parent, self.totals(information), self.overlap(information)
        whole = sums(parent, 0, held)[parent]
        mean = share(sums(parent, 0, self.totals(score))[parent], whole)
        score = score - information * np.append(mean, 0)[self.of]
        squares, part = self.totals(score**2), share(held, whole)
        noise = squares.sum() / max(held.sum(), 1e-300)
        # Taking out the parent's mean hides some of the spread, and all of it in an only cell.
        excess = (self.totals(score) ** 2 - squares + noise * share(overlap, whole)) @ (part < 1)
        seen = overlap @ (1 - 2 * part + sums(parent, 0, part**2)[parent])
        if not (seen > 1e-6 and noise > 0):
            return Spread(0.0, False)
        return Spread(max(excess / seen, 0.0), excess > 2 * noise * np.sqrt(2 * seen))


def prompts(dataset: ComparisonDataset) -> Ints:
    """[answers] Each one's prompt, by the order of their ids; NOBODY if it has no other answer."""
    recurring = np.flatnonzero(np.bincount(dataset.item) > 1).tolist()
    prompt = np.full(len(dataset.corpus), NOBODY, np.int32)
    prompt[sorted(recurring, key=dataset.corpus.ids.__getitem__)] = np.arange(len(recurring))
    return prompt[dataset.item]


def people(dataset: ComparisonDataset) -> Ints:
    """[answers] Each one's annotator; NOBODY where anonymous."""
    is_nameless = np.array([name in dataset.anonymous for name in dataset.annotators], bool)
    return np.where(is_nameless, NOBODY, np.arange(len(is_nameless)))[dataset.annotator]
