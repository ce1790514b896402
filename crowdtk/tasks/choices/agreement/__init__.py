"""How annotators who tick any number of choices are compared: choice by choice, and as sets."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.labels import Spans
from crowdtk.metrics.agreement.measures import ALPHA, RAW_AGREEMENT
from crowdtk.metrics.agreement.pairs import Pairing
from crowdtk.metrics.disputes import Units, clash_rate
from crowdtk.metrics.figures import Figure, Measure
from crowdtk.metrics.marks import AnswerSpans
from crowdtk.metrics.roles import Roles
from crowdtk.models.accuracy import annotator_accuracy
from crowdtk.models.fit import Fit
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks.choices.agreement.masi import MASI_ALPHA, masi_alpha
from crowdtk.tasks.classes.agreement import ClassCrowd
from crowdtk.tasks.classes.agreement.notes import why_alpha_is_low
from crowdtk.tasks.classes.agreement.sets import SetAssessment, partial_note
from crowdtk.tasks.interface.agreement import Agreement, Assessment, Editor, Mention


class ChoiceCrowd(ClassCrowd):
    def assess(self, consensus: Any, fits: Sequence[Fit[Any]]) -> Assessment:
        return ChoiceAssessment(consensus, fits, self.editor())

    def editor(self) -> Editor:
        return Editor("item", self.given, is_set=True)

    @cached_property
    def given(self) -> AnswerSpans:
        choice, answer = np.nonzero([layer.votes.label == 1 for layer in self.dataset.layers])
        item = self.dataset.evidence.votes.site[answer]
        return AnswerSpans(answer, item, item + 1, choice)

    def series(self, pairing: Pairing) -> dict[Measure, Floats]:
        by_sets = masi_alpha(self.dataset, self.quantities().values, pairing.bootstrap)
        return super().series(pairing) | {MASI_ALPHA: by_sets}

    def lead(self, overall: Mapping[Measure, Figure], pairing: Pairing) -> list[Measure]:
        return [MASI_ALPHA, ALPHA]

    def notes(self, overall: Mapping[Measure, Figure]) -> list[str]:
        # Where nobody ticked anything, answers were compared although no choice was used.
        compared = np.ones(len(self.codings.shared_items))
        return [
            *why_alpha_is_low(overall[ALPHA], overall[RAW_AGREEMENT], compared, ()),
            "The figures other than MASI alpha take each choice as a yes or a no, and pool them.",
            *partial_note(self.dataset, ""),
        ]


class ChoiceAssessment(SetAssessment):
    noun = "choice"

    @cached_property
    def _consensus_marks(self) -> tuple[Spans, Floats]:
        ticked = np.array([each.known & (each.best == 1) for each in self.consensus.posteriors])
        item, choice = np.nonzero(ticked.T)
        return Spans(item, item + 1, choice), self._probabilities[item, choice]

    def _roles(self) -> Roles:
        """Each layer's fit knows only the labels "no" and "yes", and only its own choice."""
        roles = Roles.of(self.dataset, self.fitted, learned=())
        if not self.fitted:
            return roles
        accuracy = [
            each.accuracy
            if each.untempered is None
            else annotator_accuracy(layer, each.untempered())
            for layer, each in zip(self.dataset.fitted_layers(), self.fitted, strict=True)
        ]
        return roles._replace(accuracy=np.mean(accuracy, axis=0))

    def _disputed(self, units: Units) -> Units:
        """An item is as disputed as its most disputed choice."""
        ticks = units.votes.tocoo()
        sides = np.column_stack([ticks.data, units.voters[ticks.row] - ticks.data])
        worst = np.zeros(len(units.voters))
        np.maximum.at(worst, ticks.row, clash_rate(csr_array(sides)))
        return units._replace(disagreement=worst)

    def _mention(self, item: int, present: range) -> Mention:
        """A ruling adds its choice, and takes none away."""
        return Mention(item, item + 1, self.chosen.type[present].tolist())


AGREEMENT: Agreement = ChoiceCrowd
