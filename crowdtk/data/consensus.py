"""What a method believes of a data set's items, whatever the task."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from crowdtk.data.answers import Answer, Labelling
from crowdtk.data.dataset import Dataset
from crowdtk.errors import UsageError
from crowdtk.numeric.arrays import Bools, Floats, Ints

DECIMALS = 6  # of every probability and rating that is written


@dataclass(frozen=True, eq=False)
class Consensus(ABC):
    """Each task has a subclass that holds its beliefs. Its items are `Dataset.result_ids`."""

    dataset: Dataset
    # [items, labels] The soft labels, if they were asked for.
    shares: Floats | None = field(default=None, kw_only=True)

    @property
    @abstractmethod
    def known(self) -> Bools:
        """[items] Whether a vote or the text says anything about the item."""

    @property
    @abstractmethod
    def confidence(self) -> Floats:
        """[items] The probability that the answer is right; 0 where nothing is known."""

    @property
    @abstractmethod
    def tied(self) -> Bools:
        """[items] Whether a tie-break decided any of the answer."""

    @abstractmethod
    def take(self, items: Ints) -> Self:
        """The consensus on those items alone, which must be in ascending order."""

    @abstractmethod
    def answers(self) -> Iterator[Answer]:
        """One answer for each item, in input order."""

    @property
    def may_tie(self) -> bool:
        """Whether more input of this kind could give a tie."""
        return bool(self.tied.any())

    def probabilities(self) -> Floats:
        """[items, labels] The probability of each label, for the tasks that have such a matrix."""
        remedy = "read the confidences in its records"
        raise UsageError(f"a consensus on {self.dataset.task} has no such matrix", remedy)

    def labelling(self) -> Labelling:
        """All the answers at once, to be scored."""
        dataset = self.dataset
        return Labelling(dataset.task, list(self.answers()), dataset.has_ids, dataset.question)

    def decisions(self) -> Labelling:
        """As `labelling`, but it may leave out the probabilities, to be scored sooner."""
        return self.labelling()

    def blank_answers(self) -> Iterator[Answer]:
        """Each item with its confidence, for a task to fill with its answer."""
        corpus, question = self.dataset.corpus, self.dataset.question
        texts = corpus.texts or [None] * len(corpus)
        rows = zip(corpus.ids, texts, rounded(self.confidence), self.tied.tolist(), strict=True)
        for item, text, confidence, tied in rows:
            yield Answer(
                item,
                text=text,
                confidence=confidence,
                tied=tied,
                question=question,
                kept=self.dataset.kept_fields(item),
            )


def rounded(numbers: Floats) -> list[float]:
    """The numbers as they are written."""
    written: list[float] = numbers.astype(np.float64).round(DECIMALS).tolist()
    return written
