"""When and how fast the answers were given, and how reliability moves from period to period."""

from dataclasses import dataclass
from itertools import pairwise
from math import hypot
from pathlib import PurePath
from typing import Any

import numpy as np

from crowdtk.data.dataset import Dataset, History
from crowdtk.metrics.reliability.checks import Z_95
from crowdtk.numeric.arrays import Floats, Ints, keyed, offsets
from crowdtk.tasks.interface.agreement import Assessment

MOST_PERIODS = 8
_SURE_DROP = 3  # standard errors, since every annotator and period is tested
_DAY = 86_400  # seconds


@dataclass(frozen=True, eq=False)
class Periods:
    """The project's batches or, failing those, stretches of days with like numbers of answers."""

    names: list[str]
    answers: Ints  # `keyed` by item and annotator, ascending
    period: Ints  # [answers] -1 where unknown

    @classmethod
    def of(cls, dataset: Dataset) -> "Periods | None":
        """None unless some annotator worked in two periods: a file per annotator shows no drift."""
        history = dataset.history
        if history is None:
            return None
        kept = np.flatnonzero(~history.rejected)
        kept = kept[np.argsort(keyed(history.item, history.annotator)[kept])]
        who, time = history.annotator[kept], history.time[kept]
        for names, period in (_batches(history.batches, history.batch[kept], time), _days(time)):
            known = period >= 0
            if len(np.unique(keyed(who, period)[known])) > len(np.unique(who[known])):
                return cls(names, keyed(history.item[kept], who), period)
        return None

    def find(self, item: Ints, annotator: Ints) -> Ints:
        """The period of each of those answers, or -1."""
        sought = keyed(item, annotator)
        at = np.minimum(np.searchsorted(self.answers, sought), len(self.answers) - 1)
        return np.where(self.answers[at] == sought, self.period[at], -1)

    def summary(self, assessment: Assessment) -> list[dict[str, Any]]:
        """Each period's name, its answers and the reliability of all of them together."""
        (row,) = self._table(
            assessment, np.zeros(len(assessment.consensus.dataset.annotators), int)
        )
        return [{"name": name} | cell for name, cell in zip(self.names, row, strict=True)]

    def by_annotator(self, assessment: Assessment) -> list[list[dict[str, Any]]]:
        table = self._table(assessment, np.arange(len(assessment.consensus.dataset.annotators)))
        return [
            [each | {"dropped": _is_drop(each, row[:at])} for at, each in enumerate(row)]
            for row in table
        ]

    def _table(self, assessment: Assessment, row_of: Ints) -> list[list[dict[str, Any]]]:
        width, checks = len(self.names) + 1, assessment.checks  # Column 0 is for "unknown".
        size = (int(row_of.max()) + 1) * width

        def cell(item: Ints, annotator: Ints) -> Ints:
            return row_of[annotator] * width + self.find(item, annotator) + 1

        answers = np.bincount(cell(*assessment.consensus.dataset.answered()), minlength=size)
        figures = checks.estimate(cell(checks.item, checks.annotator), size).figures()
        cells = [{"answers": n} | each for n, each in zip(answers.tolist(), figures, strict=True)]
        return [cells[first + 1 : first + width] for first in range(0, size, width)]


def effort(dataset: Dataset) -> list[dict[str, Any]]:
    """Rejected answers and median seconds per answer, for each of the history's annotators."""
    history = dataset.history
    if history is None:
        return [{"rejected": 0, "seconds": None} for _ in dataset.annotators]
    rejected = np.bincount(history.annotator[history.rejected], minlength=len(history.annotators))
    both = zip(rejected.tolist(), _median_seconds(history), strict=True)
    return [{"rejected": count, "seconds": seconds} for count, seconds in both]


def only_rejected(dataset: Dataset) -> list[dict[str, Any]]:
    """The effort of those who have no answer left."""
    names = () if dataset.history is None else dataset.history.annotators
    everyone = [
        {"annotator": name} | each for name, each in zip(names, effort(dataset), strict=False)
    ]
    return everyone[len(dataset.annotators) :]


def _is_drop(period: dict[str, Any], before: list[dict[str, Any]]) -> bool:
    """Whether a period's reliability lies surely below the mean of those before it."""
    earlier = [each for each in before if each["interval"]]
    if not (period["interval"] and earlier):
        return False
    answers = sum(each["answers"] for each in earlier)
    contrast = [(period, -1), *((each, each["answers"] / answers) for each in earlier)]
    drop = sum(weight * each["value"] for each, weight in contrast)
    widths = (weight * (each["interval"][1] - each["interval"][0]) for each, weight in contrast)
    return bool(drop > _SURE_DROP * hypot(*widths) / (2 * Z_95))


def _median_seconds(history: History) -> list[float | None]:
    timed = np.isfinite(history.seconds)
    who, seconds = history.annotator[timed], history.seconds[timed]
    ranked = seconds[np.lexsort((seconds, who))].tolist()
    bounds = offsets(np.bincount(who, minlength=len(history.annotators))).tolist()
    return [
        round((ranked[(first + last - 1) // 2] + ranked[(first + last) // 2]) / 2, 1)
        if last > first
        else None
        for first, last in pairwise(bounds)
    ]


def _batches(names: tuple[str, ...], batch: Ints, time: Floats) -> tuple[list[str], Ints]:
    """The batches in order of their first answers. If there are too many, neighbours merge."""
    began = np.full(len(names), np.inf)
    np.fmin.at(began, batch, time)
    used = np.unique(batch)
    used = used[np.argsort(began[used], kind="stable")]
    period, merged = np.full(len(names), -1), []
    for index, part in enumerate(np.array_split(used, max(min(len(used), MOST_PERIODS), 1))):
        period[part] = index
        merged.append(_range([_file_name(names[each], names) for each in (*part[:1], *part[-1:])]))
    return merged, period[batch]


def _file_name(path: str, others: tuple[str, ...]) -> str:
    """A full path without its folders, but for the last where that tells it from another."""
    file = PurePath(path)
    if not file.is_absolute():
        return path
    is_shared = sum(other.endswith(file.name) for other in others) > 1
    return "/".join(file.parts[-2:]) if is_shared else file.name


def _days(time: Floats) -> tuple[list[str], Ints]:
    known = np.isfinite(time)
    days, day, counts = np.unique(
        (time[known] // _DAY).astype(np.int64), return_inverse=True, return_counts=True
    )
    stretch = np.arange(len(days))
    if len(days) > MOST_PERIODS:
        stretch = np.unique(
            offsets(counts)[:-1] * MOST_PERIODS // counts.sum(), return_inverse=True
        )[1]
    period = np.full(len(time), -1)
    period[known] = stretch[day]
    dates = np.datetime_as_string(days.astype("datetime64[D]"))
    return [_range(dates[stretch == each].tolist()) for each in np.unique(stretch)], period


def _range(names: list[str]) -> str:
    return " to ".join(dict.fromkeys(names[:1] + names[-1:]))
