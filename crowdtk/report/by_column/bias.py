"""How each annotator's answers move with a column, such as the order shown or a text's length."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.errors import UsageError
from crowdtk.metrics.figures import Estimate, Figure, Measure, Unit
from crowdtk.metrics.reliability.checks import group_totals
from crowdtk.metrics.sections import (
    Amount,
    IntervalPlot,
    Paragraph,
    Part,
    Section,
    Table,
    Text,
    Words,
)
from crowdtk.numeric.arrays import Floats, distinct, keyed
from crowdtk.report.by_column.levels import Levels
from crowdtk.report.by_column.means import GroupedAnswers, commonest
from crowdtk.report.people import is_named
from crowdtk.tasks.interface.agreement import Quantities

MOST_VALUES = 20
MOST_LABELS = 5
_LISTED = 500  # shifts, the clearest first
_PLOTTED = 50  # annotators


class _Shift(NamedTuple):
    annotator: str
    measure: Measure
    where: str
    own: Figure
    beyond_others: Figure

    @property
    def clarity(self) -> float:
        """The annotator's own part of the shift, in widths of its interval."""
        figure = self.beyond_others if self.beyond_others["interval"] else self.own
        low, high = figure["interval"]
        return float(abs(figure["value"]) / max(high - low, 1e-9))


def bias(
    dataset: Dataset, levels: Levels, quantities: Quantities | None
) -> tuple[dict[str, Any], list[Section]]:
    """The field `bias` of the JSON, and the section that shows it."""
    if quantities is None:
        raise UsageError(f"--bias cannot compare answers of the task {dataset.task}")
    if len(levels.names) < 2:
        raise UsageError(f"--bias {levels.column}: every answer has the same value in that column")
    (item, annotator), names, known = dataset.answered(), dataset.annotators, levels.level >= 0
    answers = GroupedAnswers.of(item[known], annotator[known], annotator[known], len(names))
    shifts = [
        each
        for each in _shifts(answers, levels, quantities, names)
        if each.annotator not in dataset.anonymous
    ]
    matches, follows = _matching_labels(levels, quantities), {}
    if matches:
        labels = [each.name for each in quantities.measures]
        wanted = np.array([labels.index(matches[name]) for name in levels.names])
        hits = quantities.values[np.flatnonzero(known), wanted[levels.level[known]]]
        figures = answers.mean(np.asarray(hits, np.float64).ravel(), "share").figures()
        follows = {names[at]: figures[at] for at in np.flatnonzero(is_named(dataset))}
    people: dict[str, Any] = {
        name: {"follows": follows.get(name), "shifts": []}
        for name in names
        if name not in dataset.anonymous
    }
    for name, measure, where, own, beyond in shifts:
        people[name]["shifts"].append(
            {"of": measure.name, "where": where, "shift": own, "beyond_others": beyond}
        )
    found = {"column": levels.column, "matches": matches, "annotators": people}
    parts = [*_follows(levels.column, matches, follows), *_listed(shifts, is_minor=bool(matches))]
    return found, [Section(f"How the answers move with {levels.column}", parts, view="groups")]


def _matching_labels(levels: Levels, quantities: Quantities) -> dict[str, str] | None:
    """The label that goes with each value: itself, or else of two labels the one in its place."""
    labels = [each.name for each in quantities.measures] * quantities.is_one_label
    if set(levels.names) <= set(labels):
        return {name: name for name in levels.names}
    if len(labels) == len(levels.names) == 2:
        return dict(zip(levels.names, labels, strict=True))
    return None


def _shifts(
    answers: GroupedAnswers, levels: Levels, quantities: Quantities, names: Sequence[str]
) -> Iterator[_Shift]:
    """The others' answers to the same item at the same level show what the item itself explains."""
    known = levels.level >= 0
    case = distinct(keyed(answers.item, levels.level[known]))[1]
    voter = distinct(keyed(case, answers.group))[1]

    def of_others(values: Floats) -> Floats:
        return group_totals(case, answers.weight * values) - group_totals(
            voter, answers.weight * values
        )

    others = of_others(np.ones(len(case))).round(9)
    shared, compared = others > 0, answers.where(others > 0)
    # Of two labels, the second only mirrors the first.
    most = 1 if quantities.is_one_label and len(quantities.measures) == 2 else MOST_LABELS
    for measure, all_values in commonest(quantities, most):
        values = all_values[known]
        excess = values[shared] - of_others(values)[shared] / others[shared]
        for where, against in _terms(levels):
            both: tuple[Estimate, ...] = (
                answers.slope(values, against),
                compared.slope(excess, against[shared]),
            )
            for name, own, beyond in zip(names, *(each.figures() for each in both), strict=True):
                if own["interval"] is not None:
                    yield _Shift(name, measure, where, own, beyond)


def _terms(levels: Levels) -> Iterator[tuple[str, Floats]]:
    """What the answers are set against: a quantity in round steps, or else each value in turn."""
    known, column = levels.level >= 0, levels.column
    if levels.numbers is not None:
        step = float(f"{levels.numbers[known].std():.1g}")
        yield f"{column} rises by {step:,g}", levels.numbers[known] / step
        return
    for level in levels.commonest(MOST_VALUES)[len(levels.names) == 2 :]:
        yield f"{column} is {levels.names[level]}", (levels.level[known] == level) * 1.0


def _follows(
    column: str, matches: Mapping[str, str] | None, follows: Mapping[str, Figure]
) -> Iterator[Part]:
    if not matches:
        return
    what, no_effect = f"the label that {column} names", None
    if list(matches) != list(matches.values()):
        what = ", and ".join(
            f"“{label}” where {column} is {value}" for value, label in matches.items()
        )
    if len(matches) == 2:
        no_effect = 0.5
    rated = [
        (name, Amount(unit="share", **each)) for name, each in follows.items() if each["interval"]
    ]
    rated.sort(key=lambda row: -abs((row[1].value or 0) - (no_effect or 0)))
    yield Paragraph([f"How often each annotator answers {what}:"])
    yield IntervalPlot("Share of their answers", rated[:_PLOTTED], no_effect)


def _listed(shifts: Sequence[_Shift], is_minor: bool) -> Iterator[Part]:
    def row(shift: _Shift) -> list[Text]:
        unit: Unit = "points" if shift.measure.unit == "share" else "difference"
        amounts = (Amount(unit=unit, **each) for each in (shift.own, shift.beyond_others))
        return [Words(shift.annotator, "name"), shift.measure.title, shift.where, *amounts]

    if not shifts:
        yield Paragraph(["No annotator has enough answers at different values to tell."])
        return
    clearest = sorted(shifts, key=lambda each: -each.clarity)[:_LISTED]
    columns = ["Annotator", "Their", "Where", "Moves by", "Beyond the others"]
    yield Table("shifts", columns, list(map(row, clearest)), total=len(shifts), minor=is_minor)
    meaning = (
        "A value is set against all the other values, and a share moves in points. A move may lie "
        "in the items themselves; the part beyond the other annotators' move is this one's own."
    )
    yield Paragraph([meaning], minor=is_minor)
