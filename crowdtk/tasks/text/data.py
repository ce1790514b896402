"""A crowd's free texts, and the consensus on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from crowdtk.data.answers import Answer
from crowdtk.data.consensus import Consensus
from crowdtk.data.layers import LayeredDataset
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.tasks.text import TEXT
from crowdtk.tasks.text.answer import FreeText


class TextDataset(LayeredDataset):
    """Each distinct text is a label of its one layer."""

    task = TEXT

    @property
    def label_names(self) -> tuple[str, ...]:
        return ()

    @property
    def said(self) -> list[str]:
        """[answers]"""
        return [self.evidence.labels.types[each] for each in self.evidence.votes.label.tolist()]

    def answers(self) -> Iterator[Answer]:
        for answer, text in zip(self.blank_answers(), self.said, strict=True):
            answer.value = FreeText(text)
            yield answer


@dataclass(frozen=True, eq=False)
class TextConsensus(Consensus):
    """[items] each."""

    texts: Sequence[str | None]
    support: Floats
    ties: Bools

    @property
    def known(self) -> Bools:
        return self.support > 0

    @property
    def confidence(self) -> Floats:
        return self.support

    @property
    def tied(self) -> Bools:
        return self.ties

    def take(self, items: Ints) -> Self:
        texts = [self.texts[item] for item in items.tolist()]
        taken = replace(self, texts=texts, support=self.support[items], ties=self.ties[items])
        return replace(taken, dataset=self.dataset.take(items))

    def answers(self) -> Iterator[Answer]:
        for answer, text in zip(self.blank_answers(), self.texts, strict=True):
            answer.value = FreeText(text)
            yield answer
