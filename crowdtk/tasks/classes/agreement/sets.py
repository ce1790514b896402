"""Each annotator beside a consensus that is a set of marks, as choices and spans are."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

from crowdtk.data.labels import Spans
from crowdtk.data.layers import LayeredDataset
from crowdtk.metrics.marks import MarkComparison, MarkVotes
from crowdtk.metrics.reliability.marks import F1, MarkChecks
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks.classes.agreement.assessment import ClassAssessment
from crowdtk.tasks.interface.agreement import Checks


class SetAssessment(ClassAssessment):
    """Mistakes are counted on all that was asked. Only reliability heeds a learned coverage."""

    measure = F1

    @cached_property
    def checks(self) -> Checks:
        marks, confidence = self.mark_votes.within(self.covers), self._consensus_marks[1]
        item_of, trusted = self.dataset.corpus.item_of, self.dataset.panel.trusted
        return MarkChecks.of(marks, confidence, item_of, trusted, self.roles.family)

    @cached_property
    def comparison(self) -> MarkComparison:
        return self.mark_votes.compared()

    @cached_property
    def chosen(self) -> Spans:
        return self._consensus_marks[0]

    @cached_property
    def mark_votes(self) -> MarkVotes:
        return MarkVotes.of(self.dataset, self.editor.given, self.chosen)

    @property
    @abstractmethod
    def _consensus_marks(self) -> tuple[Spans, Floats]:
        """The marks of the consensus in ascending order, and their confidences."""


def partial_note(dataset: LayeredDataset, spared: str) -> Sequence[str]:
    """`spared` ends the sentence on which figures count a partial annotator's silence."""
    if not any(name in dataset.panel.covers for name in dataset.annotators):
        return ()
    return [
        "Some annotators cover only part of the labels. Their silence on the rest counts as "
        f"disagreement{spared}."
    ]
