"""How annotators who give one label to each site are compared. The other tasks build on this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from crowdtk.data.layers import LayeredDataset
from crowdtk.metrics.agreement.measures import AC1, ALPHA, COHEN_KAPPA, RAW_AGREEMENT
from crowdtk.metrics.agreement.nominal import Codings, ones
from crowdtk.metrics.agreement.pairs import Pairing, PairMeasure, pair_bases, pairwise
from crowdtk.metrics.figures import Figure, Measure
from crowdtk.metrics.marks import AnswerSpans
from crowdtk.models.fit import Fit
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.tasks.classes.agreement.assessment import ClassAssessment
from crowdtk.tasks.classes.agreement.notes import is_lopsided, why_alpha_is_low
from crowdtk.tasks.interface.agreement import (
    Agreement,
    Assessment,
    Coefficients,
    Crowd,
    Editor,
    Quantities,
)


@dataclass(frozen=True, eq=False)
class ClassCrowd(Crowd):
    dataset: LayeredDataset

    unit = "items"  # what the sites are called

    def coefficients(self, pairing: Pairing) -> Coefficients:
        codings, bootstrap, pair_measures = self.codings, pairing.bootstrap, self.pair_measures()
        with np.errstate(invalid="ignore", divide="ignore"):  # An undefined figure is NaN.
            means, pairs = pairwise(pair_measures, pairing)
            series = self.series(pairing) | means
        figures = {
            key: bootstrap.figures(each, codings.shared_items) for key, each in series.items()
        }
        overall = {measure: each[-1] for measure, each in figures.items()}
        by_label = {
            label: {measure: each[index] for measure, each in figures.items() if each[1:]}
            for index, label in enumerate(self.dataset.label_names)
        }
        lead, notes = self.lead(overall, pairing), self.notes(overall)
        is_defined = overall[ALPHA]["value"] is not None
        bases = pair_bases(pair_measures, pairs, pairing, self.unit) if is_defined else {}
        return Coefficients(overall, lead, notes, by_label, pairs, self.by_item(), bases)

    def assess(self, consensus: Any, fits: Sequence[Fit[Any]]) -> Assessment:
        return ClassAssessment(consensus, fits, self.editor())

    def quantities(self) -> Quantities:
        measures = [
            Measure(name, f"share of “{name}”", "share") for name in self.dataset.label_names
        ]
        answer, _, _, label = self.given
        shape = (len(self.dataset.answered()[0]), len(measures))
        return Quantities(measures, ones(answer, label, shape), not self.editor().is_set)

    def fingerprints(self) -> Ints | None:
        if self.dataset.evidence.votes.share is None:
            return None
        return self.given.digests(len(self.dataset.answered()[0]))

    def editor(self) -> Editor:
        return Editor("item", self.given)

    @cached_property
    def given(self) -> AnswerSpans:
        return AnswerSpans.of_votes(self.dataset)

    @cached_property
    def codings(self) -> Codings:
        votes = self.dataset.evidence.votes
        shape = (len(votes), len(self.dataset.label_names))
        gave = ones(self.given.answer, self.given.type, shape)
        return Codings.of(votes, gave, self.dataset.corpus.item_of)

    def series(self, pairing: Pairing) -> dict[Measure, Floats]:
        """The coefficients over all annotators: [draws, labels + 1], or [draws, 1] for a whole."""
        bootstrap, is_set = pairing.bootstrap, self.editor().is_set
        return self.codings.among_all(bootstrap) | {AC1: self.codings.ac1(bootstrap, is_set)}

    def pair_measures(self) -> Mapping[Measure, PairMeasure]:
        return {COHEN_KAPPA: PairMeasure(self.codings, self.codings.cohen_kappa)}

    def lead(self, overall: Mapping[Measure, Figure], pairing: Pairing) -> list[Measure]:
        """Two annotators are compared by kappa. AC1 is shown where alpha alone would mislead."""
        is_pair = pairing.named == len(self.dataset.annotators) == 2
        first = COHEN_KAPPA if is_pair else ALPHA
        return [first, *[AC1] * is_lopsided(self.codings.uses()), RAW_AGREEMENT]

    def notes(self, overall: Mapping[Measure, Figure]) -> list[str]:
        names = [f"“{name}”" for name in self.dataset.label_names]
        return why_alpha_is_low(overall[ALPHA], overall[RAW_AGREEMENT], self.codings.uses(), names)

    def by_item(self) -> tuple[Measure, Floats] | None:
        return None


AGREEMENT: Agreement = ClassCrowd
