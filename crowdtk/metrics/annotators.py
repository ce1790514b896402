"""Each annotator's workload, reliability and mistakes, for any task and any method."""

from typing import Any

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.metrics.marks import NOTHING, OUTCOMES
from crowdtk.metrics.suspects import Profile
from crowdtk.numeric.arrays import Ints, distinct, keyed
from crowdtk.tasks.interface.agreement import Assessment, LabelAssessment
from crowdtk.tasks.interface.fitting import Aggregation


def profiles(result: Aggregation) -> list[Profile]:
    """What `--metrics` and a saved model hold. A task that compares no annotators has none."""
    dataset = result.consensus.dataset
    if not (dataset.annotators and dataset.task.has("agreement")):
        return []
    return assessed_profiles(dataset.task.agreement(dataset).assess(result.consensus, result.fits))


def assessed_profiles(assessment: Assessment) -> list[Profile]:
    """Plain data for each annotator, in order; docs/report.md describes the fields."""
    dataset, checks = assessment.consensus.dataset, assessment.checks
    size = len(dataset.annotators)
    reliability = checks.estimate(checks.annotator, size).figures()
    columns: dict[str, Any] = {
        "annotator": dataset.annotators,
        "trusted": dataset.panel.trusted.tolist(),
        "answers": np.bincount(dataset.answered()[1], minlength=size).tolist(),
        "checked": assessment.checked().tolist(),
        "measure": [assessment.measure.name] * size,
        "reliability": [each["value"] for each in reliability],
        "interval": [each["interval"] for each in reliability],
    }
    if isinstance(assessment, LabelAssessment):
        columns |= _mistakes(assessment)
    columns |= {measure.name: each.figures() for measure, each in assessment.traits().items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def confusions(assessment: LabelAssessment, group: Ints, size: int) -> list[list[dict[str, Any]]]:
    """For each group of the comparison's rows, the cells of its confusion matrix that occur."""
    _, given, expected = assessment.comparison
    tables: list[list[dict[str, Any]]] = [[] for _ in range(size)]
    if assessment.editor.is_slider:
        return tables
    names = [None, *assessment.consensus.dataset.label_names]
    shape = (size, len(names), len(names))
    places = (group, expected.type - NOTHING, given.type - NOTHING)
    cells, cell = distinct(np.ravel_multi_index(places, shape))
    columns = (*np.unravel_index(cells, shape), np.bincount(cell))
    for index, row, column, count in zip(*(each.tolist() for each in columns), strict=True):
        tables[index].append({"consensus": names[row], "given": names[column], "count": count})
    return tables


def answers_per_item(dataset: Dataset) -> Ints:
    """[items] How many annotators answered each. Repeats are one annotator's answer."""
    item, annotator = dataset.answered()
    is_first = np.diff(keyed(item, annotator), prepend=-1) != 0
    return np.bincount(item[is_first], minlength=len(dataset.corpus))


def _mistakes(assessment: LabelAssessment) -> dict[str, Any]:
    dataset, (outcome, given, _) = assessment.consensus.dataset, assessment.comparison
    annotator, size = dataset.answered()[1][given.answer], len(dataset.annotators)
    columns: dict[str, Any] = {"confusion": confusions(assessment, annotator, size)}
    if assessment.editor.labelled == "span":
        counts = np.bincount(annotator * len(OUTCOMES) + outcome, minlength=size * len(OUTCOMES))
        rows = counts.reshape(size, -1).tolist()
        columns["spans"] = [dict(zip(OUTCOMES, each, strict=True)) for each in rows]
    return columns
