"""A crowd's ratings, and the consensus on them."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np
from typing_extensions import Self

from crowdtk.data.answers import Answer
from crowdtk.data.consensus import rounded
from crowdtk.data.layers import LayeredConsensus, LayeredDataset
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.tasks.ratings import RATINGS
from crowdtk.tasks.ratings.answer import Rating


class RatingDataset(LayeredDataset):
    task = RATINGS

    def answers(self) -> Iterator[Answer]:
        grades, given = self.evidence.labels, self.evidence.votes.label
        for answer, grade in zip(self.blank_answers(), given.data, strict=True):
            answer.value = Rating(grades.types[grade], grades.values[grade])
            yield answer


@dataclass(frozen=True, eq=False)
class RatingPosterior:
    """[items] each. A slider has too many grades for each to have a probability."""

    value: Floats
    interval: Floats  # [items, 2] where the true value lies, at 95%
    best: Ints  # the nearest grade
    confidence: Floats  # the probability that `best` is right
    known: Bools
    tied: Bools

    span_confidence = None  # TRANSITIONAL

    @property
    def marginals(self) -> Floats:  # TRANSITIONAL
        return np.zeros((len(self.value), 0))

    @classmethod
    def unknown(cls, n_items: int) -> Self:
        zero, no = np.zeros(n_items), np.zeros(n_items, bool)
        return cls(zero, np.zeros((n_items, 2)), np.zeros(n_items, np.int32), zero, no, no)

    def take(self, sites: Ints) -> Self:
        return type(self)(*(getattr(self, each.name)[sites] for each in fields(self)))


class RatingConsensus(LayeredConsensus[RatingPosterior]):
    def answers(self) -> Iterator[Answer]:
        grades, posterior = self.dataset.label_names, self.posterior
        lows, highs = map(rounded, posterior.interval.T)
        rows = zip(posterior.best.tolist(), rounded(posterior.value), lows, highs, strict=True)
        for answer, known, (best, value, low, high) in zip(
            self.blank_answers(), posterior.known, rows, strict=True
        ):
            answer.value = Rating(grades[best], value, (low, high)) if known else Rating()
            yield answer
