"""A rating with noise variance n turns an item's variance v into v n / (v + n).

That holds for the variance that the raters do not share. Only an expert removes the rest.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from crowdtk.data.dataset import Dataset
from crowdtk.models.queries import Candidates, Queries
from crowdtk.models.repetition import Repetition, repetition
from crowdtk.models.shared_errors import design_effect
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.tasks.interface.fitting import Aggregation
from crowdtk.tasks.interface.selection import Gains, ItemSelection, Selection
from crowdtk.tasks.ratings.data import RatingConsensus, rating_numbers
from crowdtk.tasks.ratings.estimates import RaterEstimates

_ERROR_CORRELATION = 0.3
_LEAST = 1e-4
_LEAST_OWN = 0.01  # of an item's variance, so that its raters can still be ranked
_EXPERT = 0.999  # of the error
_DEVIATIONS_PER_INTERVAL = 2 * ndtri(0.975)
_ERROR_PER_DEVIATION = np.sqrt(2 / np.pi)  # the mean absolute error of a normal distribution


class RatingGains(Gains):
    """The errors are absolute ones, in points of the scale."""

    consensus: RatingConsensus

    def __init__(self, queries: Queries, result: Aggregation) -> None:
        super().__init__(queries, result)
        evidence, posterior = self.consensus.dataset.evidence, self.consensus.posterior
        given, n_annotators = rating_numbers(evidence.labels, evidence.votes), len(queries.trusted)
        self._prior = prior = float(given.var()) if len(given) and given.var() else 1.0
        self._noise, self._shared = np.full(n_annotators, prior / 2), 0.0
        if isinstance(estimates := result.fits[0].annotators, RaterEstimates):
            known = estimates.noise**2 / np.maximum(estimates.spread**2, _LEAST)
            self._noise = np.append(known, np.full(n_annotators - len(known), np.median(known)))
            self._shared = estimates.shared_variance
        deviation = np.ptp(posterior.interval, axis=1) / _DEVIATIONS_PER_INTERVAL
        variance = np.where(posterior.known, deviation**2, prior + self._shared)
        self._variance = variance.clip(min=_LEAST**2 * prior)
        self.errors = float(self.stakes.sum())

    @cached_property
    def stakes(self) -> Floats:
        stakes = np.zeros(len(self.queries))
        stakes[: self.queries.n_items] = _ERROR_PER_DEVIATION * np.sqrt(self._variance)
        return stakes

    @cached_property
    def skill(self) -> Floats:
        everyone = np.arange(len(self._noise))
        return self._resolved(np.array(self._prior + self._shared), everyone)

    def direct(self, pairs: Candidates) -> Floats:
        resolved = self._resolved(self._variance[pairs.query], pairs.annotator)
        fresh = 1 / design_effect(self.answers[pairs.query] + 1, _ERROR_CORRELATION)
        fresh[self.queries.trusted[pairs.annotator]] = 1
        gains: Floats = self.stakes[pairs.query] * resolved * fresh
        return gains

    def repetition(self) -> Repetition:
        return repetition(self.consensus.dataset.layers)

    def _resolved(self, variance: Floats, annotator: Ints) -> Floats:
        """The share of the error that a rating removes."""
        own = np.maximum(variance - self._shared, _LEAST_OWN * variance)
        removed = own**2 / (own + self._noise[annotator])
        return np.where(
            self.queries.trusted[annotator], _EXPERT, 1 - np.sqrt(1 - removed / variance)
        )


class RatingSelection(ItemSelection):
    def unit(self, dataset: Dataset) -> str:
        return "point"

    def state(self, errors: str, dataset: Dataset) -> str:
        return f"the ratings are about {errors} points from the truth in all"

    def gains(self, queries: Queries, result: Aggregation) -> Gains:
        return RatingGains(queries, result)

    def declared(self, dataset: Dataset) -> dict[str, Any]:
        try:
            np.array(dataset.label_names, float)
        except ValueError:
            return {"scale": dataset.label_names}
        return {}


SELECTION: Selection = RatingSelection()
