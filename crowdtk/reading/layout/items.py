"""Which columns tell the items apart, and what it means when an item has several rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdtk.reading.layout import names
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.profile import Profile
from crowdtk.reading.layout.survey import Survey
from crowdtk.reading.sources.grid import joint
from crowdtk.reading.sources.nested import KEY, POSITION
from crowdtk.reading.sources.questions import MOST_QUESTIONS

FEW_REPEATS = 0.1  # up to this share of the rows, repeats are people who answered again
_SHARED = 1.25  # annotators per item, on average
_FEW_QUESTIONS = 8
_MOST_ADDED = 3  # that are added to an id
# Columns that go with an id to make an item, though they have as few values as questions do.
PARTS = (
    names.IDENTIFIER
    | names.LOCATION
    | names.ITEM
    | frozenset(
        (
            "turn",
            "position",
            "system",
            "model",
            "method",
            "condition",
            "target",
            "entity",
            "candidate",
        )
    )
)
_NO_ITEM = names.ANNOTATOR | names.BOOKKEEPING | names.ANSWER | {"assignment", "user", "ann"}
_OCCASION = names.BOOKKEEPING - {"lang", "language", "source", "split", "comment", "region"}


def distinct(survey: Survey, columns: Sequence[str | None]) -> int:
    """How many combinations of cells the columns have."""
    key = frozenset(name for name in columns if name is not None)
    cells = survey.cells(key)
    if len(cells) < 2:
        return len(cells[0].words) if cells else 1
    if key not in survey.combinations:
        codes = np.sort(joint(*cells)[0])
        survey.combinations[key] = int(np.count_nonzero(np.diff(codes))) + bool(len(codes))
    return survey.combinations[key]


def key_of(layout: Layout) -> tuple[str, ...]:
    """The columns that make an item. Without ids, its text does where items have several rows."""
    has_several_rows = layout.annotator is not None or layout.is_anonymous or layout.question
    return layout.item or ((layout.text,) if layout.text is not None and has_several_rows else ())


def repeats(survey: Survey, layout: Layout) -> float:
    """The share of the rows whose item, annotator and question an earlier row has."""
    key = key_of(layout)
    if not key or not len(survey.grid):
        return 0.0
    return 1 - distinct(survey, [*key, layout.annotator, layout.question]) / len(survey.grid)


def id_columns(survey: Survey, layout: Layout) -> list[Profile]:
    """The columns that are named as an id of an item would be, the surest first."""
    spare = {each.name: each for each in survey.spare(layout)}
    spare = {name: each for name, each in spare.items() if 2 * each.filled > len(survey.grid)}
    if survey.grid.answers_at is not None:
        spare = {name: each for name, each in spare.items() if not survey.is_of_an_answer(name)}
    others = [
        name
        for name, each in spare.items()
        if (names.is_identifier(names.own_name(name)) or each.has(names.LOCATION))
        and not each.has(_NO_ITEM)
    ]
    others.sort(key=lambda name: (name != KEY, -spare[name].distinct))
    found = dict.fromkeys([*names.ranked(spare, "item"), *others, *{POSITION} & spare.keys()])
    # A constant column, such as the name of the task, is the item only if all else is too.
    varied = [name for name in found if name == "item" or not spare[name].is_constant]
    is_one_item = not any(each.distinct > 1 and each.is_prose for each in survey.columns.values())
    return [spare[name] for name in varied or (found if is_one_item else ())]


def with_long_items(survey: Survey, layout: Layout) -> Layout:
    """For a table with an annotator's answer on each row: the id that annotators have in common."""
    if layout.item:
        return completed(survey, layout, may_extend=False)
    ids = id_columns(survey, layout)
    options = [replace(layout, item=(each.name,)) for each in ids]
    options += [layout] * (layout.text is not None)
    if not options:
        spare = [each for each in survey.spare(layout) if _may_be_item(each)]
        options = [replace(layout, item=(each.name,)) for each in spare]
        if len(options) > 1:
            options = [each for each in options if repeats(survey, each) <= FEW_REPEATS] or options
            options = [each for each in options if is_shared(survey, each)] or options
            options.sort(key=lambda each: not survey.columns[each.item[0]].is_prose)
        if not options:
            raise survey.unclear("no column could be the item", "name one with --item-column")
    first = completed(survey, options[0])
    is_called_item = bool(ids) and names.words_of(ids[0].name)[0:1] == ("item",)
    if is_called_item or (is_shared(survey, first) and repeats(survey, first) <= FEW_REPEATS):
        return first
    # The first id may number the rows, while another is the item's.
    for option in (completed(survey, each) for each in options[1:]):
        is_sound = repeats(survey, option) <= FEW_REPEATS and not text_varies(survey, option)
        if is_sound and is_shared(survey, option, _SHARED):
            return option
    return first


def completed(survey: Survey, layout: Layout, may_extend: bool = True) -> Layout:
    """With the further columns that explain why an annotator has an item several times."""
    before = repeats(survey, layout)
    if not before:
        return layout
    spare = [each for each in survey.spare(layout) if may_part(each)]
    if before <= FEW_REPEATS:
        spare = [e for e in spare if names.is_question_like(e.name) or _is_twin(e, layout.item)]
    found, was_shared = layout, is_shared(survey, layout, _SHARED)
    for _ in range(_MOST_ADDED):
        options = [parted(survey, found, each) for each in spare if each.name not in found.used]
        if may_extend and found.item and found.text not in (None, *found.item):
            options.append(replace(found, item=(*found.item, found.text or "")))
        options = [each for each in options if may_extend or each.item == layout.item]
        # Answers differ between annotators too, but what parts an item is the same for them all.
        options = [each for each in options if not was_shared or is_shared(survey, each, _SHARED)]
        if not options:
            break
        left = [repeats(survey, each) for each in options]
        if min(left) > 0.8 * repeats(survey, found):
            break
        found = options[left.index(min(left))]
        if not min(left):
            break
    return found if repeats(survey, found) <= 0.1 * before else layout


def text_varies(survey: Survey, layout: Layout) -> bool:
    """Whether the rows of one id often have different texts."""
    if layout.text is None or not layout.item:
        return False
    return (survey.varying(layout.item, survey.columns[layout.text]) or 0) > 0.2


def is_part(column: Profile) -> bool:
    """Whether it tells items apart rather than questions."""
    if column.distinct > MOST_QUESTIONS:
        return True
    if names.is_question_like(column.name):
        return False
    is_numbered = names.words_of(column.name)[-1:] in (("1",), ("2",))  # word2 beside word1
    return column.is_prose or column.is_numeric or is_numbered or column.has(PARTS)


def parted(survey: Survey, layout: Layout, column: Profile) -> Layout:
    has_questions = layout.question or layout.questions
    is_many = column.distinct > max(distinct(survey, key_of(layout)), _FEW_QUESTIONS)
    if is_part(column) or has_questions or (is_many and not names.is_question_like(column.name)):
        return replace(layout, item=(*key_of(layout), column.name))
    return replace(layout, question=column.name)


def _is_twin(column: Profile, item: Sequence[str]) -> bool:
    """Whether it is `word2` beside the id `word1`."""
    stems = {names.words_of(name)[:-1] for name in item} - {()}
    words = names.words_of(column.name)
    return words[:-1] in stems and (words[-1].isdecimal() or len(words[-1]) == 1)


def may_part(column: Profile) -> bool:
    is_answer = column.has(names.ANSWER | names.GOLD | names.FINAL) and not column.is_free_text
    is_full = column.filled > 0.9 * len(column.cells.codes) or column.is_prose
    is_measured = column.is_numeric and not column.is_whole and not column.has(PARTS)
    return (
        is_full
        and column.distinct > 1
        and not (is_measured and column.distinct > column.filled / 2)
        and not (is_answer or column.has(_OCCASION | (names.STATISTIC - names.IDENTIFIER)))
    )


def _may_be_item(column: Profile) -> bool:
    is_named = bool(names.words_of(column.name))
    return (
        is_named
        and not column.has(names.BOOKKEEPING | names.GOLD)
        and not names.ranked([column.name], "label")
    )


def _sharing(survey: Survey, layout: Layout) -> float:
    """How many annotators answer an item's question, on average."""
    key = [*key_of(layout), layout.question]
    return distinct(survey, [*key, layout.annotator]) / max(distinct(survey, key), 1)


def is_shared(survey: Survey, layout: Layout, least: float = 1.0) -> bool:
    return _sharing(survey, layout) > least
