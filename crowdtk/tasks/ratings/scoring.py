"""Ratings are scored as numbers, by their mean absolute error."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.consensus import Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.data.layers import LayeredDataset
from crowdtk.errors import DataError
from crowdtk.metrics.pairing import PairedItems, has_labels
from crowdtk.metrics.resampling import interval, resampled_totals, share
from crowdtk.numeric.arrays import Bools, Floats, Ints, mid_ranks, sums
from crowdtk.tasks.classes import CLASSES
from crowdtk.tasks.interface import Task
from crowdtk.tasks.interface.scoring import Auditor, Metric, Quantity, Scoring, Tally
from crowdtk.tasks.ratings.answer import Rating
from crowdtk.tasks.ratings.data import RatingConsensus, grade_numbers

MAE = Metric("mae", "mean absolute error", "number", lower_is_better=True)
_FLAT = 1e-12  # of a sum of squares, below which its variance is only rounding


@dataclass(frozen=True, eq=False)
class RatingErrors(Tally):
    """[items] each. An item without a prediction is given the middle of the gold's range."""

    gold: Floats
    predicted: Floats
    covered: Bools | None  # whether the gold lies in the stated interval, if any are stated

    kind = "ratings"
    metric = MAE

    def terms(self) -> Floats:
        return np.column_stack([np.abs(self.predicted - self.gold), np.ones(len(self.gold))])

    def figures(self) -> dict[str, Any]:
        """A correlation is None where one side is constant."""
        found = self._figures(self._all_terms().sum(axis=0))
        return {name: None if np.isnan(each) else float(each) for name, each in found.items()}

    def details(self, resamples: int, seed: int) -> dict[str, Any]:
        """Spearman's interval resamples the ranks that the items have among all."""
        if not resamples:
            return {}
        found = self._figures(resampled_totals(self._all_terms(), resamples, seed).T)
        defined = {name: each[~np.isnan(each)] for name, each in found.items()}
        return {"intervals": {name: interval(each) for name, each in defined.items() if len(each)}}

    def _all_terms(self) -> Floats:
        """[items, terms] What adds up to every figure."""
        error, ones = self.predicted - self.gold, np.ones(len(self.gold))
        terms = [
            ones,
            np.abs(error),
            error**2,
            error,
            ones if self.covered is None else self.covered,
        ]
        values = self.predicted, self.gold
        for sides in (values, map(mid_ranks, values)):
            x, y = (each - each[:1] for each in sides)  # keeps a constant side at exactly 0
            terms += [x, y, x * x, y * y, x * y]
        return np.column_stack(terms)

    def _figures(self, totals: Floats) -> dict[str, Floats]:
        absolute, squared, signed, covered, *moments = (share(x, totals[0]) for x in totals[1:])
        return {
            "mae": absolute,
            "mse": squared,
            "mean_error": signed,
            "pearson": _correlation(*moments[:5]),
            "spearman": _correlation(*moments[5:]),
        } | ({} if self.covered is None else {"interval_coverage": covered})


class RatingAuditor(Auditor):
    """Its quantities are the rating, and on a coarse scale the share of each grade."""

    dataset: LayeredDataset
    right_answer = "the right grade"

    def __init__(
        self, scoring: Scoring, dataset: LayeredDataset, truth: Sequence[Answer], task: Task
    ) -> None:
        from crowdtk.tasks.ratings.model.scale import Scale  # which imports SciPy

        super().__init__(scoring, dataset, truth, task)
        self.scale = Scale.of(dataset.evidence.labels)
        # An error is counted in units of this size, of which `self.units` span the scale.
        self.unit = 2 * self.scale.tolerance
        ratings = [*map(rating_of, truth), *self.scale.grades.tolist()]
        self.units = max(float(np.ptp(ratings)) / self.unit, 1)
        grades = dataset.label_names if self.scale.is_coarse else ()
        mean = Quantity(
            "mean_rating", None, self.unit, "number", limits=(min(ratings), max(ratings))
        )
        self.quantities = [mean, *(Quantity("shares", grade) for grade in grades)]

    def ratios(self, answers: Sequence[Answer], truth: Sequence[Answer]) -> dict[str, Floats]:
        found = self.tally(answers, truth)
        assert isinstance(found, RatingErrors)
        nearest, _ = self.scale.nearest(found.predicted, found.predicted)
        right = np.abs(self.scale.grades[nearest] - found.gold) <= self.scale.tolerance
        return {
            "mae": found.terms() * [1 / self.unit, self.units],
            "accuracy": np.column_stack([right, np.ones(len(right))]),
        }

    def range_of(self, name: str) -> float:
        return self.unit * self.units if name == "mae" else 1.0

    def true(self, truth: Sequence[Answer], sites: Ints) -> Floats:
        return self._quantities(np.array([rating_of(each) for each in truth]))

    def predicted(self, consensus: Consensus, *, chosen: bool = False) -> Floats:
        assert isinstance(consensus, RatingConsensus)
        return self._quantities(consensus.posterior.value)

    def answered(self, quantity: int) -> Floats:
        by_grade: Floats = self._quantities(self.scale.grades)[:, quantity]
        return by_grade[self.dataset.evidence.votes.label]

    def _quantities(self, values: Floats) -> Floats:
        nearest, _ = self.scale.nearest(values, values)
        grades = nearest[:, None] == np.arange(len(self.quantities) - 1)
        return np.column_stack([values / self.unit, grades])


class RatingScoring(Scoring):
    main_metrics = (MAE,)
    metrics = (
        MAE,
        Metric("mse", "mean squared error", "number", lower_is_better=True),
        Metric("mean_error", "mean error", "number"),
        Metric("pearson", "Pearson's correlation", "coefficient"),
        Metric("spearman", "Spearman's correlation", "coefficient"),
        Metric("interval_coverage", "gold within the interval"),
    )
    accepts = (CLASSES,)  # whose labels may spell numbers
    unanswered = "scored as the middle of the gold's range"

    def tally(self, pairs: PairedItems) -> RatingErrors:
        gold = np.array([rating_of(each) for each in pairs.gold], np.float64)
        predicted = np.full(len(gold), (gold.min() + gold.max()) / 2 if len(gold) else 0)
        bounds = np.full((len(gold), 2), np.nan)
        for at, (ours, _) in enumerate(pairs):
            if has_labels(ours):
                predicted[at] = rating_of(ours)
            if isinstance(ours.value, Rating) and ours.value.interval:
                bounds[at] = ours.value.interval
        covered = (bounds[:, 0] <= gold) & (gold <= bounds[:, 1])
        return RatingErrors(gold, predicted, None if np.isnan(bounds).all() else covered)

    def auditor(self, dataset: Dataset, truth: Sequence[Answer], task: Task) -> Auditor:
        assert isinstance(dataset, LayeredDataset)
        return RatingAuditor(self, dataset, truth, task)

    def lead(self, dataset: Dataset, item: Ints, people: Ints, rival: Ints) -> Floats:
        """Nearness is minus the squared difference."""
        assert isinstance(dataset, LayeredDataset)
        grades = grade_numbers(dataset.evidence.labels)
        value = grades[dataset.evidence.votes.label] / (np.ptp(grades) or 1)
        own, other, n_others = value[people], value[rival], sums(item, 0)[item] - 1
        total = sums(item, 0, own)[item] - own
        lead: Floats = (other - own) * (n_others * (other + own) - 2 * total)
        return lead


SCORING: Scoring = RatingScoring()


def rating_of(answer: Answer) -> float:
    """The answer's number, or else the number that its label spells."""
    if isinstance(answer.value, Rating) and answer.value.number is not None:
        return answer.value.number
    label = answer.value and answer.value.said()["label"]
    try:
        rating = float(label or "")
    except ValueError:
        rating = math.nan
    if not math.isfinite(rating):
        cause = f"item {answer.item!r} has {label!r}, which is not a rating"
        raise DataError(cause, "give numbers, or list the grades in input.scale", answer.source)
    return rating


def _correlation(x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats) -> Floats:
    """From the means of x, y and their products."""
    first, second = xx - x * x, yy - y * y
    defined = (first > _FLAT * xx) & (second > _FLAT * yy)
    spread = np.sqrt(np.where(defined, first * second, np.nan))
    correlation: Floats = np.clip((xy - x * y) / spread, -1, 1)
    return correlation
