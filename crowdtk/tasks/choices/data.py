"""A crowd's choices, as one layer of yes or no for each, and the consensus on them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.consensus import rounded
from crowdtk.data.evidence import Evidence
from crowdtk.data.labels import LabelSet
from crowdtk.data.layers import LayeredConsensus, LayeredDataset
from crowdtk.data.posterior import Posterior
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks.choices import CHOICES
from crowdtk.tasks.choices.answer import Choices

CHOICE_LABELS = LabelSet(("no", "yes"))


@dataclass(frozen=True, eq=False)
class ChoiceDataset(LayeredDataset):
    """Where nobody chose anything, it has one layer and no `choices`."""

    task = CHOICES

    choices: tuple[str, ...]

    @property
    def label_names(self) -> tuple[str, ...]:
        return self.choices

    def fitted_layers(self) -> Iterator[Evidence]:
        """An annotator who was never offered a choice has not voted against it."""
        for choice, layer in zip(self.choices or ("",), self.layers, strict=True):
            if covers := layer.covers:
                offered = np.array(
                    [choice in covers.get(who, (choice,)) for who in self.annotators]
                )
                votes = layer.votes.where(offered[layer.votes.annotator] | (layer.votes.label > 0))
                layer = replace(layer, votes=votes, covers={})
            yield layer

    def answers(self) -> Iterator[Answer]:
        layers = list(zip(self.choices, self.layers, strict=False))
        for at, answer in enumerate(self.blank_answers()):
            answer.value = Choices([name for name, layer in layers if layer.votes.label[at]])
            yield answer


class ChoiceConsensus(LayeredConsensus[Posterior]):
    def probabilities(self) -> Floats:
        chances = np.column_stack([each.marginals[:, 1] for each in self.posteriors])
        return chances[:, : len(self.dataset.label_names)]

    def answers(self) -> Iterator[Answer]:
        names = self.dataset.label_names
        layers = list(zip(names, self.posteriors, strict=False))
        rows = zip(self.blank_answers(), self.probabilities(), strict=True)
        for item, (answer, chances) in enumerate(rows):
            chosen = None
            if any(each.known[item] for each in self.posteriors):
                chosen = [name for name, each in layers if each.best[item]]
            answer.value = Choices(chosen, dict(zip(names, rounded(chances), strict=True)))
            yield answer
