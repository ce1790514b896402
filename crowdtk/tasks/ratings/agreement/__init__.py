"""How raters are compared: a near miss counts as less than a far one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from crowdtk.metrics.agreement.measures import ALPHA, RAW_AGREEMENT
from crowdtk.metrics.agreement.pairs import Pairing, PairMeasure
from crowdtk.metrics.figures import Figure, Measure
from crowdtk.models.fit import Fit
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks.classes.agreement import ClassCrowd
from crowdtk.tasks.classes.agreement.notes import why_alpha_is_low
from crowdtk.tasks.interface.agreement import (
    Agreement,
    Assessment,
    Coefficients,
    Editor,
    Quantities,
)
from crowdtk.tasks.ratings.agreement.raters import RatingAssessment
from crowdtk.tasks.ratings.agreement.scores import (
    INTERVAL_ALPHA,
    LINEAR_KAPPA,
    ORDINAL_ALPHA,
    WEIGHTED_KAPPA,
    Scores,
)
from crowdtk.tasks.ratings.agreement.two_way import ICC_ABSOLUTE, two_way
from crowdtk.tasks.ratings.data import grade_numbers

MOST_GRADES = 25  # A finer scale is a slider, on which grades are not compared one by one.
MEAN_RATING = Measure("mean_rating", "mean rating", "number")
NOMINAL_ALPHA = ALPHA._replace(
    title="nominal alpha", meaning="is Krippendorff's alpha with no credit for a near miss"
)


class RatingCrowd(ClassCrowd):
    def coefficients(self, pairing: Pairing) -> Coefficients:
        found = super().coefficients(pairing)
        overall = {
            NOMINAL_ALPHA if key == ALPHA else key: each for key, each in found.overall.items()
        }
        crossed, bases = ({}, {}) if self.dataset.anonymous else two_way(self._scores)
        lead = [found.lead[0], ICC_ABSOLUTE, *found.lead[2:]] if crossed else found.lead
        bases = {**found.bases, **bases}
        return replace(found, overall=overall | crossed, lead=lead, by_label={}, bases=bases)

    def assess(self, consensus: Any, fits: Sequence[Fit[Any]]) -> Assessment:
        return RatingAssessment(consensus, fits, self.editor())

    def quantities(self) -> Quantities:
        ratings = np.array(self.editor().scale, np.float64)[self.given.type]
        return Quantities([MEAN_RATING], csr_array(ratings[:, None]))

    def editor(self) -> Editor:
        scale = grade_numbers(self.dataset.evidence.labels).tolist()
        return Editor("item", self.given, scale=scale, is_slider=len(scale) > MOST_GRADES)

    def series(self, pairing: Pairing) -> dict[Measure, Floats]:
        nominal = self.codings.among_all(pairing.bootstrap)
        exact = {measure: nominal[measure][:, -1:] for measure in (RAW_AGREEMENT, ALPHA)}
        return self._scores.among_all(pairing.bootstrap) | exact

    def pair_measures(self) -> Mapping[Measure, PairMeasure]:
        measures = {WEIGHTED_KAPPA: PairMeasure(self._scores.whole, self._scores.quadratic_kappa)}
        if not self.editor().is_slider:
            measures[LINEAR_KAPPA] = PairMeasure(self._scores.whole, self._scores.linear_kappa)
        return measures

    def lead(self, overall: Mapping[Measure, Figure], pairing: Pairing) -> list[Measure]:
        """Grades are only known to be in order, while a slider measures distances."""
        alphas = [ORDINAL_ALPHA, INTERVAL_ALPHA]
        return alphas[::-1] if self.editor().is_slider else [*alphas, RAW_AGREEMENT]

    def notes(self, overall: Mapping[Measure, Figure]) -> list[str]:
        names = [f"“{name}”" for name in self.dataset.label_names]
        alpha, raw = overall[INTERVAL_ALPHA], overall[RAW_AGREEMENT]
        return why_alpha_is_low(alpha, raw, self.codings.uses(), names)

    @cached_property
    def _scores(self) -> Scores:
        return Scores(self.codings, np.array(self.editor().scale, np.float64))


AGREEMENT: Agreement = RatingCrowd
