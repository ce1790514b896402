"""A saved classifier for each choice."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from crowdtk.config import Config
from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.labels import LabelSet
from crowdtk.data.layers import LayeredDataset
from crowdtk.models.layered_model import known_labels, refuse_any
from crowdtk.models.schema import Field, Names
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks import CHOICES, CLASSES, Task
from crowdtk.tasks.choices.data import CHOICE_LABELS, ChoiceConsensus, ChoiceDataset
from crowdtk.tasks.classes.training import SavedClassifier
from crowdtk.tasks.interface.fitting import Aggregation
from crowdtk.tasks.interface.training import Training, Where


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedChooser(SavedClassifier):
    task = CHOICES
    consensus = ChoiceConsensus
    schema: ClassVar[Mapping[str, Field]] = {"choices": Names(), **SavedClassifier.schema}

    choices: tuple[str, ...]

    @classmethod
    def learned(cls, result: Aggregation, config: Config) -> dict[str, Any]:
        return super().learned(result, config) | {"choices": result.consensus.dataset.label_names}

    @property
    def label_names(self) -> tuple[str, ...]:
        return self.choices

    def suits_task(self) -> bool:
        return self.labels == CHOICE_LABELS and len(self.layers) == len(self.choices)

    def output_task(self, given: Task, earlier: Task | None) -> Task | None:
        return CHOICES if given in (CHOICES, CLASSES) else None

    def dataset(self, task: Task, corpus: Corpus, layers: tuple[Evidence, ...]) -> LayeredDataset:
        return ChoiceDataset(corpus, layers, self.choices)

    def own_labels(self, given: LayeredDataset, where: Where | None) -> tuple[LabelSet, list[Ints]]:
        if given.task is CLASSES:  # every answer here happens to have one choice
            (said,) = known_labels(given, self.choices, where)
            return self.labels, [(said == at).astype(np.int32) for at in range(len(self.choices))]
        layers = zip(given.label_names, given.layers, strict=False)
        chosen = {name: each.votes.label for name, each in layers}
        for name in sorted(chosen.keys() - self.choices):
            refuse_any(given, chosen[name] > 0, name, self.choices, where)
        unchosen = np.zeros_like(given.evidence.votes.label)
        return self.labels, [chosen.get(name, unchosen) for name in self.choices]


TRAINING: Training = SavedChooser
