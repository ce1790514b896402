"""The ratings model: its inference, which a fit and `predict` share, and how it is learned."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.models.shared_errors import design_effect
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.tasks.ratings.data import RatingPosterior
from crowdtk.tasks.ratings.model.correction import Correction
from crowdtk.tasks.ratings.model.grading import Grading
from crowdtk.tasks.ratings.model.pooling import disagreement, weighted_location
from crowdtk.tasks.ratings.model.raters import Raters
from crowdtk.tasks.ratings.model.ratings import Ratings
from crowdtk.tasks.ratings.model.scale import Scale, TrueValues, expected_grade
from crowdtk.tasks.ratings.model.text import TextRegression
from crowdtk.text.documents import has_text

Average = Literal["median", "mean", "weighted"]


@dataclass(frozen=True, eq=False)
class RatingModel:
    """Rates an item from its ratings or, where it has none, from its text.

        location = the `average` of the item's ratings, with total weight P
        value    = centre + (location - centre) * P / (P + shrinkage / variance of true values)

    On a short scale, `grading` then moves it to the true grade, if the truths seem to be grades.
    An expert's `correction` follows, and then the pull toward the nearest grade. The text is no
    prior for rated items, because on real sets that raised the error as often as it lowered it.
    """

    average: Average
    raters: Raters
    family: Ints  # [raters] as in `Evidence.family`, with the near-copies that the fit found
    centre: float
    step: float  # between two grades
    error_correlation: float  # between raters; it widens the intervals
    shrinkage: float = 0.0
    reach: float = 1.0  # of `weighted_location`
    grade_variance: float | None = None  # of `expected_grade`
    grade_pull: float = 0.0  # the share of the way that a value goes toward its expected grade
    grading: Grading | None = None
    shared_variance: float = 0.0  # of the error that no number of such raters would remove
    text: TextRegression | None = None
    correction: Correction | None = None

    def infer(self, corpus: Corpus, evidence: Evidence) -> RatingPosterior:
        crowd = self.ratings(corpus, evidence)
        value, variance, known = self.estimate(crowd)
        if self.correction is not None:
            value = self.correction.apply(value, crowd, self.raters)
            variance = variance * self.correction.inflation
        if self.grade_variance is not None:
            origin = Scale.of(evidence.labels).usual[0]
            grade = expected_grade(value, self.grade_variance, origin, self.step)
            value = value + self.grade_pull * (grade - value)
        leaning = np.where(known, crowd.mean, value)
        if self.text is not None and not known.all() and (read := has_text(corpus) & ~known).any():
            value[read], variance[read] = self.text.predict(corpus)[read], self.text.variance
            known = known | read
        return obeying_experts(evidence, TrueValues(value, variance, known), leaning, self.average)

    def ratings(self, corpus: Corpus, evidence: Evidence) -> Ratings:
        """The crowd's ratings. A group that is declared now goes before the fit's families."""
        family = evidence.family.copy()
        alone = np.bincount(family)[family[: len(self.family)]] == 1
        family[: len(alone)][alone] = family[self.family][alone]
        return Ratings.of(evidence, len(corpus), ~evidence.trusted, family)

    def estimate(self, crowd: Ratings) -> TrueValues:
        """What the crowd says, before any expert."""
        raters = self.raters.including(crowd.n_raters)
        if self.average == "weighted":
            location, weight, precision = weighted_location(crowd, raters, self.reach)
        else:
            location = crowd.median if self.average == "median" else crowd.mean
            weight = precision = crowd.voters / raters.typical_noise**2
        prior = self.shrinkage / raters.variance
        pull = np.divide(prior, weight + prior, out=np.ones(crowd.n_items), where=weight > 0)
        # Shared errors and the item's own disagreement make its ratings worth less.
        worth = precision / design_effect(crowd.voters, self.error_correlation)
        worth /= disagreement(crowd, raters, location)
        value = location + pull * (self.centre - location)
        vague = raters.variance + raters.typical_noise**2  # few items cannot tell the two apart
        variance = 1 / (worth + 1 / vague)
        if self.grading is not None:
            grade, error = self.grading.graded(crowd, raters)
            value += self.grading.weight * (grade - value)
            variance += self.grading.weight * (error - variance)
        return TrueValues(value, variance + self.shared_variance, crowd.voters > 0)


def expert_ratings(evidence: Evidence, n_items: int) -> Ratings:
    return Ratings.of(evidence, n_items, evidence.trusted, np.arange(len(evidence.annotators)))


def obeying_experts(
    evidence: Evidence, estimate: TrueValues, leaning: Floats, average: Average
) -> RatingPosterior:
    """The posterior, in which an item that experts rated has their average alone."""
    experts = expert_ratings(evidence, len(leaning))
    settled = experts.voters > 0
    scatter = experts.by_item((experts.value - experts.mean[experts.item]) ** 2)
    obeyed = TrueValues(
        np.where(settled, experts.median if average == "median" else experts.mean, estimate.value),
        np.where(
            settled, scatter / (experts.voters**2 - experts.voters).clip(1), estimate.variance
        ),
        estimate.known | settled,
    )
    return Scale.of(evidence.labels).posterior(obeyed, leaning)
