"""The grades of a scale: numbers in any spelling, or words in a declared order."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from math import isfinite

import numpy as np

from crowdtk.data.account import listed
from crowdtk.data.evidence import Evidence
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.spellings import loosely, numbers, spelled
from crowdtk.data.table_columns import present
from crowdtk.errors import DataError, Source, UsageError, suggest
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.tasks.ratings import RATINGS
from crowdtk.tasks.ratings.data import GradeSet

_MOST_SLIPS = 0.1  # of the ratings; if more are off a scale, they are on another
MAX_FILLED_RANGE = 10  # whole grades at most so far apart are a scale that has all between them
# A grade with its meaning beside it, as in `5 - Strongly agree`, `4 stars` or `Good (4)`.
_ANCHORED = re.compile(r"([-+]?\d+(?:[.,]\d+)?)(?:/\d+|[ .:=)%(-][^\d]*)|[^\d]+\(([-+]?\d+)\)")

# The test of whether numeric classes behave like a scale.
_SAMPLE_VOTES = 20_000
_MAX_DISTANCE_RATIO = 0.9  # of disagreements' mean distance to that of unrelated classes
_MIN_STANDARD_ERRORS = 3


class Grades:
    """Turns labels into numbers. Declared words count from 1; other grades are their numbers."""

    def __init__(self, grades: Sequence[str]) -> None:
        self.grades = tuple(grade.strip() for grade in grades)
        stated = _numbers(self.grades)
        self.is_numeric = len(stated) == len(set(self.grades))
        self.values = tuple(
            stated[grade] if self.is_numeric else float(place)
            for place, grade in enumerate(self.grades, 1)
        )
        self._by_name = dict(zip(map(loosely, self.grades), self.values, strict=True))
        ascends = all(low < high for low, high in pairwise(self.values))
        if len(self._by_name) < len(self.grades) or not ascends:
            cause = f"the scale {listed(self.grades)} does not ascend"
            raise UsageError(cause, "give --scale each grade once, from lowest to highest")

    def read(self, labels: Collection[str], between: bool = False) -> dict[str, float]:
        """The value of each label that has one. With `between`, any number is allowed."""
        values = _numbers(labels)
        if self.grades and not between:
            # Two declared numbers are the ends of a range.
            is_range = self.is_numeric and len(self.grades) == 2
            low, high = self.values[0], self.values[-1]
            values = {
                label: value
                for label, value in values.items()
                if self.is_numeric and (value in self.values or (is_range and low < value < high))
            }
        named = ((label, self._by_name.get(loosely(label))) for label in labels if self.grades)
        return values | {label: value for label, value in named if value is not None}

    def label_set(self, used: list[float]) -> GradeSet:
        """The declared grades and the numbers that were used, in ascending order."""
        names = dict(zip(self.values, self.grades, strict=True))
        values = {*used, *self.values}
        is_whole = all(value.is_integer() for value in values)
        if values and len(names) < 3 and is_whole and max(values) - min(values) <= MAX_FILLED_RANGE:
            values = set(map(float, range(int(min(values)), int(max(values)) + 1)))
        ordered = tuple(sorted(values))
        return GradeSet(tuple(names.get(each) or spelled(each) for each in ordered), values=ordered)


def grades_for(joined: JoinedAnswers) -> Grades:
    """The scale that the settings declare, unless the question has its own that fits better.

    The grades of a data set that the answers belong to are a scale only if they are words, since
    other answers may use other numbers.
    """
    known = joined.question.labels if joined.question.expected is RATINGS else ()
    worded = known if len(numbers(known)) < len(known) else ()
    declared, own = Grades(joined.settings.scale), Grades(joined.question.scale or worded)
    if not declared.grades:
        return own
    labels, has_others = set(joined.labels), len(joined.table.catalogue.questions) > 2
    if not has_others or len(own.read(labels)) <= len(fitting := declared.read(labels)):
        return declared
    is_off = np.array([name not in fitting for name in joined.labels])[joined.table.label]
    return own if own.grades or is_off.mean() > _MOST_SLIPS else declared


def label_numbers(joined: JoinedAnswers, rows: Ints, between: bool) -> Floats:
    """The number of each label in the table; NaN if it is dropped, or unused in those rows."""
    scale, names, said = grades_for(joined), joined.labels, joined.table.label[rows]
    used = {names[number] for number in present(said, len(names))} - {""}
    values = scale.read(used, between)
    if unknown := used - values.keys():
        at = int(np.argmax(np.array([name in unknown for name in names])[said]))
        raise _no_grade(names[said[at]], unknown, scale, joined.source(rows[at]))
    return np.array([values.get(name, np.nan) for name in names])


def refuse_slips(joined: JoinedAnswers, number: Floats) -> None:
    """Stop at a rating in the gold, such as 44 among stars, that would swamp every mean.

    `number` [labels] may lie beyond a declared scale by nothing, and beyond the grades of the
    ratings that it is to score by as much as those span.
    """
    declared, used = grades_for(joined).values, list(numbers(joined.question.labels).values())
    if not declared and len(used) < 3:
        return
    low, high = min(declared or used), max(declared or used)
    slack = 0 if declared else high - low
    is_off = ((number < low - slack) | (number > high + slack))[joined.table.label]
    if 0 < is_off.sum() <= max(_MOST_SLIPS * len(is_off), 1):
        label = listed([joined.labels[joined.table.label[row := int(is_off.argmax())]]])
        cause = f"the rating {label} is far off the scale of {low:g} to {high:g}"
        raise DataError(cause, "correct it, or remove its line", joined.source(row))


def behaves_like_scale(layer: Evidence) -> bool:
    """Whether the classes are numbers, and annotators who disagree choose neighbouring ones."""
    names, votes = layer.labels.types, layer.votes.where(slice(_SAMPLE_VOTES))
    if len(names) < 3 or len(values := _numbers(names)) < len(names):
        return False
    rank = np.argsort(np.argsort([values[name] for name in names]))[votes.label]
    distances = np.abs(np.diff(rank))[np.diff(votes.site) == 0]
    if not len(distances := distances[distances > 0]):
        return False
    counts = np.bincount(rank).astype(float)
    pairs = np.correlate(counts, counts, "full")[len(counts) :]  # at each distance from 1
    steps = np.arange(1, len(counts))
    chance = np.average(steps, weights=pairs)
    error = np.sqrt(np.average((steps - chance) ** 2, weights=pairs) / len(distances))
    limit = min(_MAX_DISTANCE_RATIO * chance, chance - _MIN_STANDARD_ERRORS * error)
    return bool(distances.mean() < limit)


def _numbers(labels: Collection[str]) -> dict[str, float]:
    bare = {label: label for label in labels}
    for label in labels:
        if found := _ANCHORED.fullmatch(label):
            bare[label] = found[1] or found[2]
    values = numbers(bare.values())
    return {
        label: values[text] for label, text in bare.items() if isfinite(values.get(text, np.nan))
    }


def _no_grade(label: str, unknown: set[str], scale: Grades, source: Source) -> DataError:
    missing = f"if it means that no vote was given, add --missing {listed([label])}"
    if scale.grades:
        cause = f"the rating {listed([label])} is not on the scale"
        return DataError(cause, f"{suggest(label, scale.grades)}; {missing}", source)
    remedy = (
        f"list the grades from lowest to highest with --scale (found {listed(sorted(unknown))})"
    )
    cause = f"the rating {listed([label])} is not a number"
    return DataError(cause, f"{remedy}; {missing}", source)
