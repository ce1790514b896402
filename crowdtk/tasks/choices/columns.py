"""The records of choices."""

import numpy as np

from crowdtk.data.columns import PROBABILITIES
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks.choices.data import ChoiceConsensus, ChoiceDataset
from crowdtk.tasks.interface.columns import Columns


class ChoiceColumns(Columns):
    def has_shares(self, dataset: ChoiceDataset) -> bool:
        return bool(dataset.choices)

    def shares(self, consensus: ChoiceConsensus) -> Floats:
        """Of those who would tick each choice, so an item's shares need not add up to one."""
        from crowdtk.models.soft_labels import soft_labels

        layers = zip(consensus.dataset.fitted_layers(), consensus.posteriors, strict=True)
        ticks = [soft_labels(layer, each.best, each.marginals)[:, 1] for layer, each in layers]
        return np.column_stack(ticks)


COLUMNS: Columns = ChoiceColumns(
    said={"label": [str]},
    scored={"label": [str], "confidence": float, "probabilities": PROBABILITIES},
    table_names={"label": "choices"},
)
