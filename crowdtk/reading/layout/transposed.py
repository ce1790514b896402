"""Tables with a row for each rater and a column for each item, as survey forms write them."""

from dataclasses import replace

import numpy as np

from crowdtk.reading.account import listed
from crowdtk.reading.join.columns import Names
from crowdtk.reading.layout import items, names
from crowdtk.reading.layout.agreement import Votes
from crowdtk.reading.layout.groups import are_people, are_topics, sharing_labels
from crowdtk.reading.layout.layout import AnswerColumn, Layout
from crowdtk.reading.layout.profile import Profile
from crowdtk.reading.layout.survey import Survey
from crowdtk.reading.sources.columns import plain
from crowdtk.reading.sources.grid import Coded, Grid

# The first columns of Google Forms, Qualtrics, Microsoft Forms and SurveyMonkey.
_FORM_COLUMNS = {"timestamp", "startdate", "responseid", "completiontime", "respondentid"}
_RATER = names.ANNOTATOR | names.MAYBE_ANNOTATOR | {"name", "email", "initials", "nickname", "pid"}
_SENTENCE_WORDS = 4


def find_transposed(survey: Survey, layout: Layout) -> Layout | None:
    """Where a row is a person's and nothing but the header names the items."""
    if layout.text is not None and survey.columns[layout.text].filled > 0.8 * len(survey.grid):
        return None
    stamps = [each for name, each in survey.columns.items() if plain(name) in _FORM_COLUMNS]
    if any(each.has(names.IDENTIFIER) and 0 < 2 * each.distinct < each.filled for each in stamps):
        return None  # the responses were made into a row per answer
    is_form = bool(stamps)
    rater = _rater(survey, layout)
    ids = [each for each in items.id_columns(survey, layout) if not _is_heading(each)]
    ids = [each for each in ids if each.name != rater and plain(each.name) not in _FORM_COLUMNS]
    if layout.item or any(plain(each.name) not in ("id", "key") for each in ids):
        return None
    start = replace(layout, annotator=rater, text=None)
    groups = _item_groups(survey, start)
    if (
        not groups
        or _are_raters(groups[0])
        or names.ranked([each.name for each in groups[0]], "label")
    ):
        return None
    has_topics = are_topics(groups[0])
    if not (
        (is_form and (has_topics or not ids)) or (rater is not None and (has_topics or not ids))
    ):
        return None
    if not (is_form or has_topics or names.has(rater or "", names.PERSON)):
        votes = Votes(groups[0])  # a `name` may be the item's, and then its row agrees
        if votes.among(groups[0]).exceeds(votes.down()):
            return None
    readings = [
        (f"{listed((e.name for e in each), 3)} are the items", _as_items(start, each))
        for each in groups
        if 2 * len(each) >= len(groups[0])
    ]
    if len(readings) > 1:
        raise survey.refusal(
            "the columns have several sets of labels, as several questions would", readings
        )
    return readings[0][1]


def as_transposed(survey: Survey, layout: Layout) -> Layout:
    """The layout that the user asked for."""
    rater = _rater(survey, layout)
    first = next(iter(survey.columns.values()))
    is_free = first.name not in survey.wide and not first.has(names.TIME)
    if rater is None and first.is_unique and is_free and not _is_heading(first):
        rater = first.name
    start = replace(layout, annotator=rater, text=None, item=())
    groups = [survey.profiles(survey.wide)] if survey.wide else _item_groups(survey, start)
    if not groups:
        raise survey.unclear("no columns share their labels", "name the items' with --wide-columns")
    return _as_items(start, groups[0])


def as_long(grid: Grid, layout: Layout) -> tuple[Grid, Layout]:
    """The same answers, one per row."""
    count, headings = len(grid), [each.heading or each.name for each in layout.answers]
    row = np.tile(np.arange(count), len(headings))
    item = np.repeat(np.arange(len(headings), dtype=np.int32), count)
    labels = Names()
    said = [grid.columns[each.name] for each in layout.answers]
    codes = np.concatenate([labels.numbers(cells.words)[cells.codes] for cells in said])
    texts = [grid.captions.get(name) or grid.doubled.get(name, name) for name in headings]
    texts = [each if len(each.split()) >= _SENTENCE_WORDS else "" for each in texts]
    people = [f"row {line}" for line in grid.lines.tolist()]
    if layout.annotator is not None:
        cells = grid.columns[layout.annotator]
        people = [
            cells.names[code] or own for code, own in zip(cells.codes.tolist(), people, strict=True)
        ]
    columns = {
        "item": Coded(item, headings),
        "text": Coded(item, texts),
        "annotator": Coded(row, people),
        "label": Coded(codes, list(labels)),
    }
    state = {role: getattr(layout, role) for role in ("status", "time", "batch")}
    for role, name in state.items():
        if name is not None:
            columns[role] = Coded(grid.columns[name].codes[row], grid.columns[name].words)
    long = Layout(
        item=("item",),
        text="text" if any(texts) else None,
        annotator="annotator",
        answers=(AnswerColumn("label"),),
        missing=layout.missing,
        status=layout.status and "status",
        time=layout.time and "time",
        batch=layout.batch and "batch",
    )
    return replace(grid, columns=columns, lines=grid.lines[row]), long


def _are_raters(columns: list[Profile]) -> bool:
    return are_people(columns) and any(e.has(names.PERSON | names.ANSWER) for e in columns)


def _is_heading(column: Profile) -> bool:
    """Whether its name is an item: a sentence, or a word such as `image` with a number."""
    return are_topics([column]) or "." in column.name


def _rater(survey: Survey, layout: Layout) -> str | None:
    """The column that names each row's person, who seldom has two rows."""
    if survey.annotators:
        return survey.annotators[0]
    named = [each for each in survey.spare(replace(layout, annotator=None)) if each.has(_RATER)]
    named = [
        each
        for each in named
        if not each.has(names.LOCATION | names.ITEM - {"q"}) and not each.is_prose
    ]
    named = [
        each
        for each in named
        if each.distinct >= 0.75 * each.filled and len(names.words_of(each.name)) < 7
    ]
    named = [each for each in named if not any(map(str.isdecimal, names.words_of(each.name)))]
    return max(named, key=lambda each: (each.filled, each.distinct)).name if named else None


def _item_groups(survey: Survey, layout: Layout) -> list[list[Profile]]:
    """The groups of columns with the same labels, the largest first."""
    usual = survey.may_answer(layout)
    # A sentence may hold any word, so the words of bookkeeping say nothing about it.
    columns = [
        e for e in survey.spare(layout) if e in usual or (_is_heading(e) and not e.is_free_text)
    ]
    groups = sorted(sharing_labels(columns), key=len, reverse=True)
    if groups and len(survey.grid) < 10:  # few raters may give some items labels of their own
        is_numeric = groups[0][0].is_numeric
        alike = [each for each in groups[1:] if each[0].is_numeric == is_numeric]
        joined = [each for each in alike if are_topics(each) and (is_numeric or len(each) == 1)]
        inside = {each for group in joined for each in group if _is_on_scale(each, groups[0])}
        inside.update(groups[0])
        rest = [each for each in groups[1:] if each not in joined]
        groups = [[each for each in columns if each in inside], *rest]
    return [each for each in groups if len(each) > 1]


def _as_items(layout: Layout, columns: list[Profile]) -> Layout:
    answers = tuple(AnswerColumn(each.name, each.name) for each in columns)
    return replace(layout, shape="transposed", answers=answers)


def _is_on_scale(column: Profile, group: list[Profile]) -> bool:
    """Whether its answers could be to the same question, and are not someone's age or country."""
    if not column.is_numeric:
        return not column.has(names.PERSONAL)
    rows = np.arange(len(column.cells.codes))
    return bool(np.nanmax(column.numbers(rows)) <= 2 + np.nanmax([e.numbers(rows) for e in group]))
