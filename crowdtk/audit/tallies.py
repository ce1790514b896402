"""A consensus beside an expert's answers, as numbers per item whatever the task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from crowdtk.audit.result import Metric
from crowdtk.data.answers import Answer
from crowdtk.data.consensus import DECIMALS, Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.metrics.outcomes import Outcomes
from crowdtk.metrics.pairing import PairedItems
from crowdtk.metrics.rating_errors import RatingErrors
from crowdtk.metrics.scores import compared
from crowdtk.numeric.arrays import Bools, Floats, Ints, sums
from crowdtk.tasks import CHOICES, RATINGS, Task
from crowdtk.tasks.ratings.model.scale import Scale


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

    def __len__(self) -> int:
        return len(self.confidence)

    def take(self, rows: Ints | Bools) -> "Tallies":
        ratios = {name: each[rows] for name, each in self.ratios.items()}
        return Tallies(ratios, self.confidence[rows], self.true[rows], self.predicted[rows])

    @classmethod
    def joined(cls, parts: Sequence["Tallies"]) -> "Tallies":
        return cls(
            {name: np.vstack([each.ratios[name] for each in parts]) for name in parts[0].ratios},
            np.concatenate([each.confidence for each in parts]),
            np.vstack([each.true for each in parts]),
            np.vstack([each.predicted for each in parts]),
        )


class Tallier:
    """Counts for one data set. `labels` are its own, and then those that only the expert gave."""

    def __init__(self, dataset: Dataset, truth: Sequence[Answer], task: Task) -> None:
        """`truth` holds all of the expert's answers, which are of that `task`."""
        self.dataset, self.task = dataset, task
        self.scale: Scale | None = None
        self.labels, own = dataset.label_names, dataset.layers[0].labels
        self.counts_spans = own.has_spans
        found = self._compared(truth, truth)
        self.metric: Metric = found.metric
        if dataset.task is RATINGS:
            self.scale = Scale.of(own)
            self.labels = self.labels if self.scale.is_coarse else ()
            assert isinstance(found, RatingErrors)
            # An error is counted in units of this size, of which `self.units` span the scale.
            self.unit = 2 * self.scale.tolerance
            self.units = max(float(np.ptp([*found.gold, *own.values])) / self.unit, 1)
        else:
            assert isinstance(found, Outcomes)
            self.labels = tuple(dict.fromkeys(self.labels + found.labels))

    def range_of(self, name: str) -> float:
        """What the figure is when its ratio is one."""
        return self.unit * self.units if name == "mae" else 1.0

    def tallies(self, consensus: Consensus, truth: Sequence[Answer]) -> Tallies:
        """`truth` holds one answer for each item of the consensus."""
        found = self._compared(consensus.labelling().answers, truth)
        if isinstance(found, RatingErrors):
            true = self._rating_quantities(found.gold)
        else:
            true = self._label_quantities(found, np.diff(consensus.dataset.corpus.starts))
        confidence = consensus.confidence.round(DECIMALS)
        return Tallies(self._ratios(found), confidence, true, self.predicted(consensus))

    def ratios(self, answers: Sequence[Answer], truth: Sequence[Answer]) -> dict[str, Floats]:
        return self._ratios(self._compared(answers, truth))

    def predicted(self, consensus: Consensus, *, chosen: bool = False) -> Floats:
        """[items, quantities] By the consensus's probabilities, or by its `chosen` labels."""
        corpus, first = consensus.dataset.corpus, consensus.posteriors[0]
        width = len(self.labels)
        table: Floats
        if first.value is not None:
            return self._rating_quantities(first.value)
        if self.counts_spans:
            spans, _ = consensus.spans()
            return _table(corpus.item_of[spans.start], spans.type, (len(corpus), width))
        if self.dataset.task is CHOICES:
            each_choice = (p.best if chosen else p.marginals[:, 1] for p in consensus.posteriors)
            table = np.column_stack(list(each_choice)).astype(np.float64)
        elif chosen:
            known = first.known
            return _table(corpus.item_of[known], first.best[known], (len(corpus), width))
        elif corpus.tokens is None:
            table = first.marginals
        else:
            table = np.zeros((len(corpus), first.marginals.shape[1]))
            np.add.at(table, corpus.item_of, first.marginals)
        return np.pad(table[:, :width], [(0, 0), (0, max(width - table.shape[1], 0))])

    def _compared(
        self, answers: Sequence[Answer], truth: Sequence[Answer]
    ) -> Outcomes | RatingErrors:
        return compared(PairedItems(truth, answers, "id", 0), self.dataset.task, self.task)

    def _ratios(self, found: Outcomes | RatingErrors) -> dict[str, Floats]:
        """The main figure comes first."""
        ratios: dict[str, Floats] = {found.metric: found.ratio()}
        if isinstance(found, RatingErrors):
            assert self.scale is not None
            ratios["mae"] *= [1 / self.unit, self.units]
            nearest, _ = self.scale.nearest(found.predicted, found.predicted)
            right = np.abs(self.scale.grades[nearest] - found.gold) <= self.scale.tolerance
            ratios["accuracy"] = np.column_stack([right, np.ones(len(right))])
        elif found.metric == "f1":
            hits, gold, predicted = found.counts()
            ratios["precision"] = np.column_stack([hits, predicted])
            ratios["recall"] = np.column_stack([hits, gold])
            if found.kind == "choices":
                right = found.answered & (gold + predicted == 2 * hits)
                ratios["accuracy"] = np.column_stack([right, np.ones(len(right))])
        return ratios

    def _label_quantities(self, found: Outcomes, sites: Ints) -> Floats:
        index = {label: at for at, label in enumerate(self.labels)}
        column, stated = np.array([index[each] for each in found.labels], int), found.gold >= 0
        true = _table(found.item[stated], column[found.gold[stated]], (len(sites), len(index)))
        if found.kind == "tags":  # the expert may have left some tokens open
            true *= (sites / true.sum(axis=1).clip(min=1))[:, None]
        return true

    def _rating_quantities(self, values: Floats) -> Floats:
        assert self.scale is not None
        nearest, _ = self.scale.nearest(values, values)
        grades = nearest[:, None] == np.arange(len(self.labels))
        return np.column_stack([values / self.unit, grades])


def _table(row: Ints, column: Ints, shape: tuple[int, int]) -> Floats:
    return sums(row.astype(np.int64) * shape[1] + column, shape[0] * shape[1]).reshape(shape)
