"""Agreement and answers within each group of items or of annotators."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from crowdtk import progress
from crowdtk.config import Config
from crowdtk.data.dataset import Dataset
from crowdtk.errors import counted
from crowdtk.metrics.figures import Figure, Measure
from crowdtk.metrics.sections import Amount, Heading, Paragraph, Section, Table, Text, Words
from crowdtk.report.by_column.levels import Levels
from crowdtk.report.by_column.means import GroupedAnswers, commonest
from crowdtk.report.pairing import pairing
from crowdtk.tasks.interface.agreement import Coefficients, Quantities

MOST_GROUPS = 50
MOST_LABELS = 20
_SHOWN_LABELS = 4  # in the terminal
_SIZES = ("items", "annotators", "answers")
_UNKNOWN: Figure = {"value": None, "interval": None}


def by_groups(
    dataset: Dataset,
    levels: Levels,
    overall: Coefficients,
    quantities: Quantities | None,
    config: Config,
) -> tuple[dict[str, Any], list[Section]]:
    """The field `by` of the JSON, and the sections that show it."""
    shown, (item, annotator) = levels.commonest(MOST_GROUPS), dataset.answered()
    known = levels.level >= 0
    answers = GroupedAnswers.of(
        item[known], annotator[known], levels.level[known], len(levels.names)
    )
    means = {
        measure: answers.mean(values[known], measure.unit).figures()
        for measure, values in (commonest(quantities, MOST_LABELS) if quantities else ())
    }
    groups, bare = {}, replace(dataset, history=None, fields={})
    with progress.stage(f"agreement by {levels.column}", len(shown)) as advance:
        for level in shown:
            own = levels.level == level
            sizes = len(np.unique(item[own])), len(np.unique(annotator[own])), int(own.sum())
            groups[levels.names[level]] = {
                **dict(zip(_SIZES, sizes, strict=True)),
                "agreement": _agreement(bare.keep_answers(own), overall, config),
                "means": {measure.name: each[level] for measure, each in means.items()},
            }
            advance(1)
    omitted = {"omitted_groups": len(levels.names) - len(shown), "blank": int((~known).sum())}
    found = {"column": levels.column, "groups": groups, **omitted}
    return found, list(_sections(found, overall.lead[:2], list(means)))


def _agreement(group: Dataset, overall: Coefficients, config: Config) -> dict[str, Figure]:
    """By the coefficients that lead overall. Pairs are compared only if one of them needs that."""
    paired = pairing(group, config)
    if not any(each in pair.figures for pair in overall.pairs[:1] for each in overall.lead):
        paired = paired._replace(annotators=paired.annotators[:0])
    figures = group.task.agreement(group).coefficients(paired).overall
    return {each.name: figures.get(each, _UNKNOWN) for each in overall.lead}


def _sections(
    found: Mapping[str, Any], lead: Sequence[Measure], measures: Sequence[Measure]
) -> Iterator[Section]:
    column, groups = found["column"], found["groups"]

    def rows(field: str, shown: Sequence[Measure], sizes: Sequence[str] = ()) -> list[list[Text]]:
        return [
            [
                Words(name, "name"),
                *(Amount(each[size]) for size in sizes),
                *(Amount.of(each[field][measure.name], measure) for measure in shown),
            ]
            for name, each in groups.items()
        ]

    columns = [column, *(each.capitalize() for each in _SIZES), *(each.heading for each in lead)]
    table = Table("groups", columns, rows("agreement", lead, _SIZES), summary_rows=MOST_GROUPS)
    left_out = [
        f"{counted(found[field], noun)} {words}."
        for field, noun, words in (
            ("omitted_groups", "smaller group", "left out"),
            ("blank", "answer", "with no value in that column left out"),
        )
        if found[field]
    ]
    about = "Each group's answers are compared only with each other."
    yield Section(
        f"Agreement by {column}", [table, Paragraph(left_out)], about=about, view="groups"
    )
    if measures:
        means = [
            Heading(each.heading, minor=at >= _SHOWN_LABELS) for at, each in enumerate(measures)
        ]
        table = Table("means", [column, *means], rows("means", measures), summary_rows=MOST_GROUPS)
        caveat = Paragraph(["These are what the annotators said, with any bias that they share."])
        yield Section(f"Answers by {column}", [table, caveat], view="groups")
