"""The annotators as the report shows them: their profiles, roles, history and flags."""

from itertools import compress
from typing import Any

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.metrics.annotators import assessed_profiles
from crowdtk.metrics.figures import Estimate, Measure, rounded
from crowdtk.metrics.reliability.checks import wilson
from crowdtk.metrics.suspects import Profile
from crowdtk.numeric.arrays import Bools, Ints, distinct, keyed, sums
from crowdtk.report.examples import span_examples
from crowdtk.report.history import Periods, effort
from crowdtk.tasks.interface.agreement import Assessment, Crowd, LabelAssessment

CONSISTENCY = Measure(
    "consistency",
    "consistency",
    "share",
    "is how often two of their own answers to one item are the same",
)


def people(crowd: Crowd, assessment: Assessment, periods: Periods | None) -> list[Profile]:
    """A profile for each annotator who has a name. Anonymous votes say nothing about anybody."""
    dataset = assessment.consensus.dataset
    names, size = dataset.annotators, len(dataset.annotators)
    columns: dict[str, list[Any]] = {
        "model_accuracy": [None] * size,
        "group": [dataset.panel.groups.get(name) for name in names],
        "covers": [None] * size,
    }
    if assessment.model_accuracy is not None:
        columns["model_accuracy"] = rounded(assessment.model_accuracy.astype(np.float64)).tolist()
    if assessment.covers is not None:
        labels = dataset.label_names
        columns["covers"] = [
            None if row.all() else list(compress(labels, row)) for row in assessment.covers
        ]
    if isinstance(assessment, LabelAssessment) and assessment.editor.labelled == "span":
        columns["examples"] = span_examples(assessment)
    if periods is not None:
        columns["periods"] = periods.by_annotator(assessment)
    if (fingerprints := crowd.fingerprints()) is not None:
        columns[CONSISTENCY.name] = _consistency(dataset, fingerprints).figures()
    rows = zip(assessed_profiles(assessment), effort(dataset), *columns.values(), strict=False)
    everyone = (
        profile | work | dict(zip(columns, row, strict=True)) for profile, work, *row in rows
    )
    named = list(compress(everyone, is_named(dataset)))
    for profile, evidence in zip(named, assessment.spam_evidence(named), strict=True):
        profile["spam_evidence"] = evidence
    for profile, words in zip(named, assessment.tendencies(named) or (), strict=False):
        profile["tendencies"] = words
    return named


def is_named(dataset: Dataset) -> Bools:
    """[annotators] False for the slots that hold anonymous votes."""
    return np.array([name not in dataset.anonymous for name in dataset.annotators], bool)


def families(assessment: Assessment) -> list[dict[str, Any]]:
    """The declared groups, then the blocks that the fit found, which have no name."""
    dataset = assessment.consensus.dataset
    groups: dict[str, list[str]] = {}
    for annotator, group in sorted(dataset.panel.groups.items()):
        groups.setdefault(group, []).append(annotator)
    blocks = ([dataset.annotators[each] for each in block] for block in assessment.blocks)
    return [
        *({"group": group, "annotators": members} for group, members in groups.items()),
        *({"group": None, "annotators": members} for members in blocks),
    ]


def _consistency(dataset: Dataset, fingerprints: Ints) -> Estimate:
    """[annotators] The mean over their repeated items of the share of pairs that are the same."""
    item, annotator = dataset.answered()
    _, first, voter, repeats = np.unique(keyed(item, annotator), True, True, True)
    alike = distinct(keyed(voter, np.unique(fingerprints, return_inverse=True)[1]))[1]
    same = np.bincount(voter, np.bincount(alike)[alike] - 1)[repeats > 1]
    who, repeats, size = (
        annotator[first][repeats > 1],
        repeats[repeats > 1],
        len(dataset.annotators),
    )
    items = sums(who, size)
    share = sums(who, size, same / (repeats * (repeats - 1))) / np.maximum(items, 1)
    return wilson(share, items, items > 0)
