"""A rating with noise variance n turns an item's variance v into v n / (v + n)."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from crowdtk.data.dataset import Dataset
from crowdtk.models.queries import Candidates, Queries
from crowdtk.models.shared_errors import design_effect
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks.interface.fitting import Aggregation
from crowdtk.tasks.interface.selection import Gains, ItemSelection, Selection
from crowdtk.tasks.ratings.data import RatingConsensus, rating_numbers
from crowdtk.tasks.ratings.estimates import RaterEstimates

_ERROR_CORRELATION = 0.3
_LEAST = 1e-4
_DEVIATIONS_PER_INTERVAL = 2 * ndtri(0.975)
_ERROR_PER_DEVIATION = np.sqrt(2 / np.pi)  # the mean absolute error of a normal distribution


class RatingGains(Gains):
    """The errors are absolute ones, in points of the scale."""

    def __init__(self, queries: Queries, result: Aggregation) -> None:
        super().__init__(queries, result)
        assert isinstance(result.consensus, RatingConsensus)
        evidence, posterior = result.consensus.dataset.evidence, result.consensus.posterior
        given, trusted = rating_numbers(evidence.labels, evidence.votes), queries.trusted
        self._prior = prior = float(given.var()) if len(given) and given.var() else 1.0
        deviation = np.ptp(posterior.interval, axis=1) / _DEVIATIONS_PER_INTERVAL
        noise = np.full(len(trusted), prior / 2)
        if isinstance(estimates := result.fits[0].annotators, RaterEstimates):
            known = estimates.noise**2 / np.maximum(estimates.spread**2, _LEAST)
            noise = np.append(known, np.full(len(trusted) - len(known), np.median(known)))
        least = _LEAST**2 * prior
        self._variance = np.where(posterior.known, deviation**2, prior).clip(min=least)
        self._noise = np.where(trusted, least * _LEAST, noise)  # in units of the true value
        self.errors = float(self.stakes.sum())

    @cached_property
    def stakes(self) -> Floats:
        stakes = np.zeros(len(self.queries))
        stakes[: self.queries.n_items] = _ERROR_PER_DEVIATION * np.sqrt(self._variance)
        return stakes

    @cached_property
    def skill(self) -> Floats:
        skill: Floats = 1 - np.sqrt(self._noise / (self._prior + self._noise))
        return skill

    def direct(self, pairs: Candidates) -> Floats:
        noise = self._noise[pairs.annotator]
        resolved = 1 - np.sqrt(noise / (self._variance[pairs.query] + noise))
        fresh = 1 / design_effect(self.answers[pairs.query] + 1, _ERROR_CORRELATION)
        fresh[self.queries.trusted[pairs.annotator]] = 1
        gains: Floats = self.stakes[pairs.query] * resolved * fresh
        return gains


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
