"""Each annotator's workload, reliability and mistakes, for any method's consensus."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crowdtk.data.consensus import Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.metrics.marks import (
    NOTHING,
    OUTCOMES,
    Comparison,
    MarkVotes,
    compared_labels,
    has_marks,
    has_spans,
)
from crowdtk.metrics.reliability.checks import Estimate
from crowdtk.metrics.reliability.labels import LabelChecks
from crowdtk.metrics.reliability.marks import MarkChecks
from crowdtk.metrics.reliability.ratings import RatingChecks
from crowdtk.metrics.roles import LayerEstimates, Roles
from crowdtk.numeric.arrays import Ints, distinct
from crowdtk.tasks import RATINGS

DECIMALS = 4
MOST_GRADES = 25  # A finer scale is a slider, on which grades are not compared one by one.

Profile = dict[str, Any]
Figure = dict[str, Any]  # a value and its interval, either of which may be None

_MEASURES = {LabelChecks: "accuracy", MarkChecks: "f1", RatingChecks: "correlation"}


@dataclass(frozen=True, eq=False)
class Assessment:
    """Every answer, compared with the consensus and checked against the other annotators."""

    consensus: Consensus
    roles: Roles
    mark_votes: MarkVotes | None  # for spans and choices
    comparison: Comparison
    checks: LabelChecks | MarkChecks | RatingChecks

    @classmethod
    def of(cls, consensus: Consensus, roles: Roles) -> "Assessment":
        dataset = consensus.dataset
        first, item_of = dataset.layers[0], dataset.corpus.item_of
        if has_marks(dataset):
            mark_votes = MarkVotes.of(consensus, roles.covers)
            of_marks = MarkChecks.of(mark_votes, item_of, first.trusted, roles)
            return cls(consensus, roles, mark_votes, mark_votes.compared(), of_marks)
        if dataset.task is RATINGS:
            checks: LabelChecks | RatingChecks = RatingChecks.of(first, roles)
        else:
            checks = LabelChecks.of(first, consensus.posteriors[0], item_of, roles)
        return cls(consensus, roles, None, compared_labels(consensus), checks)

    def profiles(self) -> list[Profile]:
        """Plain data for each annotator, in order; docs/report.md describes the fields.

        `reliability` is judged by the other annotators' votes alone. `confusion` and `spans` count
        against the consensus itself.
        """
        dataset, checks = self.consensus.dataset, self.checks
        size, given = len(dataset.annotators), self.comparison.given
        reliability = as_figures(checks.estimate(checks.annotator, size))
        answers, checked = _workload(dataset)
        columns: dict[str, Any] = {
            "annotator": dataset.annotators,
            "trusted": dataset.layers[0].trusted.tolist(),
            "answers": answers.tolist(),
            "checked": checked.tolist(),
            "measure": [_MEASURES[type(checks)]] * size,
            "reliability": [each["value"] for each in reliability],
            "interval": [each["interval"] for each in reliability],
            "confusion": self.confusions(given.annotator, size),
        }
        if has_spans(dataset):
            cell = given.annotator * len(OUTCOMES) + self.comparison.outcome
            counts = np.bincount(cell, minlength=size * len(OUTCOMES)).reshape(size, -1).tolist()
            columns["spans"] = [dict(zip(OUTCOMES, each, strict=True)) for each in counts]
        if isinstance(checks, RatingChecks):
            columns["bias"], columns["noise"] = map(as_figures, checks.bias_and_noise(size))
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def confusions(self, group: Ints, size: int) -> list[list[dict[str, Any]]]:
        """For each group of the comparison's rows, the cells of its confusion matrix that occur."""
        dataset, (_, given, expected) = self.consensus.dataset, self.comparison
        tables: list[list[dict[str, Any]]] = [[] for _ in range(size)]
        if is_slider(dataset):
            return tables
        names = [None, *dataset.label_names]
        shape = (size, len(names), len(names))
        places = (group, expected.type - NOTHING, given.type - NOTHING)
        cells, cell = distinct(np.ravel_multi_index(places, shape))
        columns = (*np.unravel_index(cells, shape), np.bincount(cell))
        for index, row, column, count in zip(*(each.tolist() for each in columns), strict=True):
            tables[index].append({"consensus": names[row], "given": names[column], "count": count})
        return tables


def profiles(consensus: Consensus, estimates: LayerEstimates = ()) -> list[Profile]:
    """`Assessment.profiles`, given each layer's `Fit.annotators` where there are any."""
    dataset = consensus.dataset
    if not dataset.annotators:
        return []
    return Assessment.of(consensus, Roles.of(dataset, estimates)).profiles()


def is_slider(dataset: Dataset) -> bool:
    return dataset.task is RATINGS and len(dataset.label_names) > MOST_GRADES


def as_figures(estimate: Estimate) -> list[Figure]:
    rows = (np.array(estimate).round(DECIMALS) + 0.0).T.tolist()  # Adding 0 turns -0 into 0.
    return [
        {"value": value if known else None, "interval": interval if known else None}
        for (value, *interval), known in zip(rows, np.isfinite(estimate.value), strict=True)
    ]


def _workload(dataset: Dataset) -> tuple[Ints, Ints]:
    """[annotators] Their answers, and those on items that someone else answered too."""
    item, annotator = dataset.answered()
    shared, size = np.bincount(item)[item] > 1, len(dataset.annotators)
    return np.bincount(annotator, minlength=size), np.bincount(annotator[shared], minlength=size)
