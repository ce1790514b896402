"""The records of classes, straight from their arrays."""

from collections.abc import Iterator

import numpy as np

from crowdtk.data.columns import (
    PROBABILITIES,
    ByLabelColumn,
    Column,
    ObjectColumn,
    ProbabilityColumn,
    Rows,
    chunks,
)
from crowdtk.data.layers import LayeredDataset
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks.classes.data import ClassConsensus
from crowdtk.tasks.interface.columns import Columns


class OneLabelColumns(Columns):
    """For a task in which an answer is one label."""

    def of_dataset(self, dataset: LayeredDataset) -> Iterator[Rows]:
        item, column = dataset.evidence.votes.site, dataset.task.values.label_column(dataset)
        assert column is not None
        for some in chunks(len(item)):
            yield Rows({"label": ObjectColumn(column.names, str, column.codes[some])}, item[some])


class ClassColumns(OneLabelColumns):
    def has_shares(self, dataset: LayeredDataset) -> bool:
        return bool(dataset.label_names)

    def shares(self, consensus: ClassConsensus) -> Floats:
        from crowdtk.models.soft_labels import soft_labels

        posterior = consensus.posterior
        return soft_labels(consensus.dataset.evidence, posterior.best, posterior.marginals)

    def of_consensus(self, consensus: ClassConsensus) -> Iterator[Rows]:
        labels, posterior = consensus.dataset.label_names, consensus.posterior
        names, best = [*labels, None], np.where(posterior.known, posterior.best, len(labels))
        for some in chunks(len(best), len(labels)):
            columns: dict[str, Column] = {
                "label": ObjectColumn(names, str, best[some]),
                "confidence": ProbabilityColumn(consensus.confidence[some]),
                "probabilities": ByLabelColumn(labels, posterior.marginals[some]),
            }
            yield Rows(columns, np.arange(some.start, some.stop))


COLUMNS: Columns = ClassColumns(
    said={"label": str},
    scored={"label": str, "confidence": float, "probabilities": PROBABILITIES},
)
