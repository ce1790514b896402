"""A crowd's ratings, and the consensus on them."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.consensus import rounded
from crowdtk.data.evidence import Votes
from crowdtk.data.labels import LabelSet
from crowdtk.data.layers import LayeredConsensus, LayeredDataset
from crowdtk.data.spellings import spelled
from crowdtk.data.table_columns import NameColumn
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.tasks.ratings import RATINGS
from crowdtk.tasks.ratings.answer import Rating


@dataclass(frozen=True, kw_only=True)
class GradeSet(LabelSet):
    """Its `types` are the grades of a scale in ascending order, and `values` are their numbers."""

    values: tuple[float, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class ExactVotes(Votes):
    """Ratings of which some, such as an expert's mean, lie between grades and have the nearest."""

    number: Floats


def grade_numbers(labels: LabelSet) -> Floats:
    """[grades]"""
    assert isinstance(labels, GradeSet)
    return np.array(labels.values, np.float64)


def rating_numbers(labels: LabelSet, votes: Votes) -> Floats:
    """[votes]"""
    return votes.number if isinstance(votes, ExactVotes) else grade_numbers(labels)[votes.label]


class RatingDataset(LayeredDataset):
    task = RATINGS

    def as_given(self) -> NameColumn:
        """[answers] Each one's grade, or its number if that lies between grades."""
        grades, votes = self.evidence.labels, self.evidence.votes
        numbers = rating_numbers(grades, votes)
        between = np.flatnonzero(numbers != grade_numbers(grades)[votes.label])
        codes = votes.label.copy()
        codes[between] = len(grades) + np.arange(len(between))
        return NameColumn(codes, [*grades.types, *map(spelled, numbers[between].tolist())])

    def answers(self) -> Iterator[Answer]:
        numbers = rating_numbers(self.evidence.labels, self.evidence.votes).tolist()
        rows = zip(self.blank_answers(), self.as_given().cells(), numbers, strict=True)
        for answer, grade, number in rows:
            answer.value = Rating(grade, number)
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
