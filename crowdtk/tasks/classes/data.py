"""A crowd's classes, and the consensus on them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from crowdtk.data.answers import Answer, Labelling, LazyAnswers
from crowdtk.data.consensus import DECIMALS
from crowdtk.data.layers import LayeredConsensus, LayeredDataset
from crowdtk.data.posterior import Posterior
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks.classes import CLASSES
from crowdtk.tasks.classes.answer import Label


class ClassDataset(LayeredDataset):
    task = CLASSES

    def answers(self) -> Iterator[Answer]:
        values = list(map(Label, self.label_names))
        for answer, label in zip(self.blank_answers(), self.evidence.votes.label.data, strict=True):
            answer.value = values[label]
            yield answer


class ClassConsensus(LayeredConsensus[Posterior]):
    def probabilities(self) -> Floats:
        return self.posterior.marginals.astype(np.float64)

    def decisions(self) -> Labelling:
        dataset, best = self.dataset, np.where(self.known, self.posterior.best, -1)
        values = list(map([*map(Label, dataset.label_names), Label()].__getitem__, best.tolist()))
        answers = LazyAnswers(
            dataset.corpus.ids, values, self.confidence, lambda: list(self.answers())
        )
        return Labelling(CLASSES, answers, dataset.has_ids, dataset.question)

    def answers(self) -> Iterator[Answer]:
        labels, posterior = self.dataset.evidence.labels, self.posterior
        rows = zip(posterior.marginals, posterior.best, posterior.known, strict=True)
        for answer, (marginals, best, known) in zip(self.blank_answers(), rows, strict=True):
            name = labels.names[best] if known else None
            answer.value = Label(name, _Probabilities(labels.ids, marginals))
            yield answer


@dataclass(frozen=True, eq=False, slots=True)
class _Probabilities(Mapping[str, float]):
    """A row of marginals by label. With many classes, a dict for each item would fill memory."""

    ids: Mapping[str, int]
    row: Floats

    def __getitem__(self, label: str) -> float:
        return round(float(self.row[self.ids[label]]), DECIMALS)

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __len__(self) -> int:
        return len(self.ids)
