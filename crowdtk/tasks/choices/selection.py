"""Choices are asked about as classes are, and the gains of their layers add up."""

from typing import TYPE_CHECKING

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.data.layers import LayeredDataset
from crowdtk.models.queries import Queries
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.tasks.classes.selection import ClassGains, ClassSelection, site_labels
from crowdtk.tasks.interface.fitting import Aggregation
from crowdtk.tasks.interface.selection import Gains, ItemSelection, Selection

if TYPE_CHECKING:
    from crowdtk.config import Config


class ChoiceGains(ClassGains):
    def _label_shares(self, items: Ints | slice) -> Floats:
        return np.array([each.marginals[items, 1].mean() for each in self.consensus.posteriors])


class ChoiceSelection(ClassSelection):
    def unit(self, dataset: Dataset) -> str:
        return "choice"

    def gains(self, queries: Queries, result: Aggregation) -> Gains:
        return ChoiceGains(queries, result)

    def check_paper(self, config: "Config") -> None:
        ItemSelection.check_paper(self, config)

    def labels_of_matches(self, gold: LayeredDataset, start: Ints, end: Ints) -> Bools:
        chosen = site_labels(gold)[: len(gold.label_names), start].T > 0
        return np.pad(chosen, [(0, 0), (0, 1)])


SELECTION: Selection = ChoiceSelection()
