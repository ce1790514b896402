"""A data set as the methods see it: pairs, and the ways in which its answers go together."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.tasks.comparisons.cells import NOBODY, EffectCells, people, prompts
from crowdtk.tasks.comparisons.data import ComparisonDataset
from crowdtk.tasks.comparisons.meetings import Meetings
from crowdtk.tasks.comparisons.pairs import Pairs, pairs_of

KNACK, TASTE, CROWD_BIAS, GROUP_BIAS = "knack", "taste", "crowd's bias", "group's bias"
# Judged on fewer answers, an annotator would only be rewarded for siding with the majority.
_LEAST_ANSWERS = 10


@dataclass(frozen=True, eq=False)
class Battles:
    dataset: ComparisonDataset
    controls: Mapping[str, Floats]

    @cached_property
    def regulars(self) -> Ints:
        """[answers] Each one's annotator, if they gave enough to have traits of their own."""
        whose = people(self.dataset)
        return np.where(np.bincount(whose + 1)[whose + 1] < _LEAST_ANSWERS, NOBODY, whose)

    @cached_property
    def pairs(self) -> Pairs:
        return pairs_of(self.dataset)

    @cached_property
    def totals(self) -> Pairs:
        """One pair for all that set the same two options against each other."""
        return self.pairs.merged()

    @cached_property
    def groups(self) -> dict[str, Ints]:
        """[answers] For each effect on single options that the data could show, whose it is."""
        dataset, panel = self.dataset, self.dataset.panel
        is_expert = panel.trusted[dataset.annotator]
        is_grouped = np.array([name in panel.groups for name in panel.annotators], bool)
        found = {
            KNACK: prompts(dataset),
            TASTE: np.where(is_expert, NOBODY, people(dataset)),
            GROUP_BIAS: np.where(is_grouped & ~panel.trusted, panel.family, NOBODY)[
                dataset.annotator
            ],
            CROWD_BIAS: np.where(is_expert, NOBODY, 0),
        }
        return {name: own for name, own in found.items() if len(own) and own.min() < own.max()}

    @cached_property
    def cells(self) -> dict[str, EffectCells]:
        return {name: EffectCells.by_option(self.dataset, own) for name, own in self.groups.items()}

    @cached_property
    def meetings(self) -> Meetings:
        return Meetings(self.totals, len(self.dataset.options))

    @property
    def is_sparse(self) -> bool:
        """Whether some options never lose or never win, so that only a prior keeps them finite."""
        return bool(np.any(self.meetings.unbounded) or not self.dataset.appearances().all())

    def win_rates(self) -> Floats:
        """[options] A tie is half a win."""
        pairs, size = self.totals, len(self.dataset.options)
        played = pairs.by_option(size, pairs.weight, pairs.weight)
        won = pairs.by_option(size, pairs.weight * pairs.won, pairs.weight * (1 - pairs.won))
        rates: Floats = np.divide(won, played, out=np.full(size, 0.5), where=played > 0)
        return rates
