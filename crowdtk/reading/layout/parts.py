"""The items of a long table, put right by where the answers agree, since an id may mislead."""

from dataclasses import replace
from itertools import islice

import numpy as np

from crowdtk.reading.account import listed
from crowdtk.reading.layout import items, names
from crowdtk.reading.layout.agreement import within_groups
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.long import named_label
from crowdtk.reading.layout.profile import Profile
from crowdtk.reading.layout.survey import Survey
from crowdtk.reading.layout.tallies import is_box
from crowdtk.reading.sources.grid import joint
from crowdtk.reading.sources.nested import POSITION
from crowdtk.reading.sources.questions import MOST_QUESTIONS

_SHARED = 1.5  # rows for each item, on average
_MOST_ANSWERS = 4  # columns that are tried
_MOST_PARTS = 12
_LEAST_ITEMS = 8

_Key = list[str | None]


def with_agreed_items(survey: Survey, layout: Layout) -> Layout:
    if survey.item or not items.key_of(layout) or layout.shape != "long":
        return layout
    if not (columns := _columns(survey, layout)):
        return layout
    answers = _answers(survey, layout)
    found = _with_other_id(survey, layout, columns, answers)
    # A system, a turn or a criterion parts an id even if nobody answered more than one of them.
    for column in columns:
        if _divides(survey, found, column, [each for each in answers if each is not column]):
            found = items.parted(survey, found, column)
    if found is layout:
        return layout
    asked = f" and the question is {listed([found.question])}" if found.question else ""
    note = (
        f"the item is {listed(items.key_of(found))}{asked}, since the answers agree better so "
        f"than by {listed(items.key_of(layout))} alone; --item-column decides otherwise"
    )
    return replace(found, notes=(*found.notes, note))


def _columns(survey: Survey, layout: Layout) -> list[Profile]:
    """Those that could tell items apart, the likeliest first."""
    label = named_label(survey, layout)
    found = [
        each
        for each in (*survey.spare(layout), *survey.profiles(filter(None, [layout.text])))
        if each is not label and each.name not in (POSITION, *items.key_of(layout))
        if each.filled >= 0.9 * len(survey.grid) and _SHARED * each.distinct <= each.filled
        if items.may_part(each) and not each.has(names.ANNOTATOR | {"user", "assignment"})
    ]
    found = [each for each in found if survey.varying(_key(layout), each)]
    return sorted(found, key=lambda each: (each.is_prose, not _is_named(each)))[:_MOST_PARTS]


def _answers(survey: Survey, layout: Layout) -> list[Profile]:
    label = named_label(survey, layout)
    given = survey.profiles(each.name for each in layout.answers)
    found = given or ([label] if label else survey.may_answer(layout))
    varied = (each for each in found if survey.varying(_key(layout), each))
    varied = (each for each in varied if survey.varying([layout.annotator], each) != 0)
    return list(islice(varied, _MOST_ANSWERS))


def _with_other_id(
    survey: Survey, layout: Layout, columns: list[Profile], answers: list[Profile]
) -> Layout:
    """In place of one that only numbers each person's trials, which came in a random order."""
    if layout.annotator is None or layout.question or "item" in layout.item:
        return layout
    own = joint(*survey.cells(_key(layout)))[0]
    rivals = (each for each in columns if not each.is_numeric or each.has(items.PARTS))
    for rival in (each for each in rivals if each.distinct >= _LEAST_ITEMS):
        agreed = [(each, within_groups(each, own)) for each in answers if each is not rival]
        if any(level.is_clear for _, level in agreed):
            return layout
        if any(within_groups(each, rival.cells.codes).exceeds(level) for each, level in agreed):
            found = items.completed(survey, replace(layout, item=(rival.name,)))
            if items.repeats(survey, found) <= items.FEW_REPEATS:
                return found
    return layout


def _divides(survey: Survey, layout: Layout, column: Profile, answers: list[Profile]) -> bool:
    key = _key(layout)
    if not (varying := survey.varying(key, column)):
        return False
    if column.distinct > MOST_QUESTIONS and column.is_prose:
        is_divided = varying > 0.5  # fewer are texts that were edited
    else:
        is_divided = _parts_the_answers(survey, key, column, answers)
    if not is_divided or survey.varying([layout.annotator], column) == 0:
        return False
    sizes = np.unique(joint(*survey.cells([*key, column.name]))[0], return_counts=True)[1]
    # A design gives each part about as many people. A mark such as `correct` falls as it may.
    is_designed = (_is_named(column) and not is_box(column)) or sizes.var() < 0.25 * sizes.mean()
    return bool(is_designed and sizes.mean() >= _SHARED)


def _parts_the_answers(survey: Survey, key: _Key, column: Profile, answers: list[Profile]) -> bool:
    """Whether an id's answers agree where the column is the same, and less where it differs."""
    larger, smaller = (joint(*survey.cells(each))[0] for each in (key, [*key, column.name]))
    if column.distinct <= MOST_QUESTIONS and within_groups(column, larger).is_clear:
        return False  # it is one more answer
    for answer in answers:
        inside = within_groups(answer, smaller)
        if inside.level == 1 or not inside.exceeds(within_groups(answer, larger, apart=smaller)):
            continue
        # A second answer goes with the first on every item alike.
        if _is_named(column) or within_groups(answer, column.cells.codes).level < inside.level / 4:
            return True
    return False


def _is_named(column: Profile) -> bool:
    return column.is_prose or column.has(items.PARTS) or names.is_question_like(column.name)


def _key(layout: Layout) -> _Key:
    return [*items.key_of(layout), layout.question]
