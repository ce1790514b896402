"""The annotators as the report shows them: their profiles, roles, history and flags."""

from itertools import compress
from typing import Any

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.metrics.annotators import DECIMALS, Assessment, Profile
from crowdtk.metrics.marks import has_spans
from crowdtk.numeric.arrays import Bools
from crowdtk.report.examples import span_examples
from crowdtk.report.history import Periods, effort
from crowdtk.report.suspects import spam_evidence, tendencies
from crowdtk.tasks import RATINGS


def people(assessment: Assessment, periods: Periods | None, among_rules: bool) -> list[Profile]:
    """A profile for each annotator who has a name. Anonymous votes say nothing about anybody."""
    dataset, roles = assessment.consensus.dataset, assessment.roles
    names, groups, size = dataset.annotators, dataset.layers[0].groups, len(dataset.annotators)
    columns: dict[str, list[Any]] = {
        "model_accuracy": [None] * size,
        "group": [groups.get(name) for name in names],
        "covers": [None] * size,
    }
    if roles.accuracy is not None:
        columns["model_accuracy"] = roles.accuracy.astype(np.float64).round(DECIMALS).tolist()
    if roles.covers is not None:
        columns["covers"] = [
            None if row.all() else list(compress(dataset.label_names, row)) for row in roles.covers
        ]
    if has_spans(dataset):
        columns["examples"] = span_examples(assessment)
    if periods is not None:
        columns["periods"] = periods.by_annotator(assessment)
    rows = zip(assessment.profiles(), effort(dataset), *columns.values(), strict=False)
    everyone = (
        profile | work | dict(zip(columns, row, strict=True)) for profile, work, *row in rows
    )
    named = list(compress(everyone, is_named(dataset)))
    for profile, evidence in zip(named, spam_evidence(named, dataset, among_rules), strict=True):
        profile["spam_evidence"] = evidence
    if dataset.task is RATINGS:
        for profile, words in zip(named, tendencies(named, dataset), strict=True):
            profile["tendencies"] = words
    return named


def is_named(dataset: Dataset) -> Bools:
    """[annotators] False for the slots that hold anonymous votes."""
    return np.array([name not in dataset.anonymous for name in dataset.annotators], bool)


def families(assessment: Assessment) -> list[dict[str, Any]]:
    """The declared groups, then the blocks that the fit found, which have no name."""
    dataset = assessment.consensus.dataset
    groups: dict[str, list[str]] = {}
    for annotator, group in sorted(dataset.layers[0].groups.items()):
        groups.setdefault(group, []).append(annotator)
    blocks = ([dataset.annotators[each] for each in block] for block in assessment.roles.blocks)
    return [
        *({"group": group, "annotators": members} for group, members in groups.items()),
        *({"group": None, "annotators": members} for members in blocks),
    ]
