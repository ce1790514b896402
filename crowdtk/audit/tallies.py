"""A consensus beside an expert's answers, as numbers per item whatever the task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.consensus import DECIMALS, Consensus
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.tasks.interface.scoring import Auditor


@dataclass(frozen=True, eq=False)
class Tallies:
    """One row per item.

    A *quantity* is what an item adds to a total: one for its class, its number of each tag or span
    type, or its rating and one for its grade.
    """

    ratios: Mapping[str, Floats]  # [items, 2] each figure's numerator and denominator
    confidence: Floats
    true: Floats  # [items, quantities]
    predicted: Floats  # [items, quantities]
    item: Ints  # into the data set

    @classmethod
    def of(
        cls, auditor: Auditor, consensus: Consensus, items: Ints, truth: Sequence[Answer]
    ) -> "Tallies":
        """`truth` holds one answer for each of the `items`."""
        consensus = consensus.take(items)
        return cls(
            auditor.ratios(consensus.labelling().answers, truth),
            consensus.confidence.round(DECIMALS),
            auditor.true(truth, np.diff(consensus.dataset.corpus.starts)),
            auditor.predicted(consensus),
            items,
        )

    def __len__(self) -> int:
        return len(self.confidence)

    def take(self, rows: Ints | Bools) -> "Tallies":
        ratios = {name: each[rows] for name, each in self.ratios.items()}
        columns = self.confidence[rows], self.true[rows], self.predicted[rows], self.item[rows]
        return Tallies(ratios, *columns)

    @classmethod
    def joined(cls, parts: Sequence["Tallies"]) -> "Tallies":
        return cls(
            {name: np.vstack([each.ratios[name] for each in parts]) for name in parts[0].ratios},
            np.concatenate([each.confidence for each in parts]),
            np.vstack([each.true for each in parts]),
            np.vstack([each.predicted for each in parts]),
            np.concatenate([each.item for each in parts]),
        )
