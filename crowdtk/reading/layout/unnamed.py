"""Tables in which no column is called annotator: whose answers the rows are."""

from dataclasses import replace

from crowdtk.reading.account import listed
from crowdtk.reading.layout import items, names
from crowdtk.reading.layout.agreement import within_groups
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.long import named_label, with_answers, with_label
from crowdtk.reading.layout.profile import Profile
from crowdtk.reading.layout.survey import Survey
from crowdtk.reading.sources.nested import POSITION

_LEAST_ROWS = 30  # for agreement to show
_COUNTING = (names.COUNT - {"number", "num", "total", "sum"}) | {"votes", "frequency"}
_MOST_TRIED = 10  # columns


def with_authors(survey: Survey, layout: Layout) -> Layout:
    """For a table with one answer per row: one person's, nobody's, or those of some column."""
    is_flagged = bool(layout.item)
    layout = layout if is_flagged else _with_id(survey, layout)
    is_one_persons = survey.one_author or survey.settings.annotator_from in ("file", "folder")
    if not layout.item and layout.text is not None and not is_one_persons:
        is_repeated = survey.columns[layout.text].distinct < 0.6 * len(survey.grid)
        layout = replace(layout, is_anonymous=is_repeated and not layout.question)
    repeats = items.repeats(survey, layout)
    if repeats <= items.FEW_REPEATS:
        return items.completed(survey, layout, may_extend=False) if repeats else layout
    reserved = _with_likely_label(survey, layout)
    if not is_one_persons and (count := _count_column(survey, reserved)) is not None:
        return replace(reserved, is_anonymous=True, count=count)
    if is_one_persons or items.text_varies(survey, layout):
        found = items.completed(survey, reserved, may_extend=not is_flagged)
        if found is not reserved or is_one_persons:
            return replace(found, answers=layout.answers)
    separating = _separating(survey, reserved)
    if is_flagged and survey.settings.layout == "long":
        return replace(layout, is_anonymous=True)  # these flags pin a reading without annotators
    readings = [each for column in separating for each in _readings(survey, reserved, column)]
    if not readings:
        readings = _with_two_reasons(survey, reserved, may_extend=not is_flagged)
        separating = survey.profiles(each.annotator for _, each in readings if each.annotator)
    readings = [(meaning, replace(each, answers=layout.answers)) for meaning, each in readings]
    if len(readings) > 1:
        cause = f"items recur, and {listed(each.name for each in separating)} could be the reason"
        raise survey.refusal(
            cause, [(meaning, with_answers(survey, each)) for meaning, each in readings]
        )
    if readings:
        return readings[0][1]
    return replace(layout, is_anonymous=True)


def _with_id(survey: Survey, layout: Layout) -> Layout:
    """With the best column that is named as an id, or else with a first column that can be one."""
    if ids := items.id_columns(survey, layout):
        first = replace(layout, item=(ids[0].name,))
        if POSITION in survey.columns:
            return _of_each_record(survey, first, ids)
        unique = [each for each in ids if each.is_unique and survey.grid.answers_at is None]
        # An id that recurs is the item's only if its rows are about the same text.
        is_group = unique and (survey.one_author or items.text_varies(survey, first))
        is_group = is_group and items.repeats(survey, first) > items.FEW_REPEATS
        return replace(layout, item=(unique[0].name,)) if is_group else first
    column, spare = next(iter(survey.columns.values())), survey.spare(layout)
    column = next((each for each in spare if names.names_a(each.name, names.ITEM)), column)
    if layout.text is not None or column not in spare or column.filled < len(survey.grid):
        return layout
    is_answer = column is named_label(survey, layout) or len(spare) + len(layout.answers) < 2
    is_index = not column.name and len(spare) > 2
    is_id = not (is_answer or is_index or column.has(names.BOOKKEEPING))
    return replace(layout, item=(column.name,)) if is_id else layout


def _of_each_record(survey: Survey, layout: Layout, ids: list[Profile]) -> Layout:
    """Where each record lists its answers, other ids beside the same one make it another item."""
    for column in (each.name for each in ids if each.name != POSITION):
        if items.distinct(survey, [*layout.item, column]) > items.distinct(survey, layout.item):
            layout = replace(layout, item=(*layout.item, column))
    return layout


def _with_likely_label(survey: Survey, layout: Layout) -> Layout:
    """So that the answer itself is not taken for what tells an item's rows apart."""
    if layout.answers:
        return layout
    candidates = survey.may_answer(layout)
    likely = named_label(survey, layout) or (candidates[0] if len(candidates) == 1 else None)
    return layout if likely is None else with_label(layout, likely.name)


def _count_column(survey: Survey, layout: Layout) -> str | None:
    """In a table with a row for each item and label, the column that says how many gave it."""
    key = [*items.key_of(layout), layout.question, *(each.name for each in layout.answers)]
    for column in survey.spare(layout) if len(layout.answers) == 1 else ():
        words = set(names.words_of(names.own_name(column.name)))
        is_called = words and words <= _COUNTING and column.is_whole
        if is_called and items.distinct(survey, key) == len(survey.grid):
            return column.name if survey.varying(items.key_of(layout), column) else None
    return None


def _separating(survey: Survey, layout: Layout) -> list[Profile]:
    """The columns that differ between an item's rows, as the annotators' names would."""
    most = 0.2 * items.repeats(survey, layout)
    return [
        each
        for each in _may_name_people(survey, layout)
        if items.repeats(survey, replace(layout, annotator=each.name)) <= most
    ]


def _may_name_people(survey: Survey, layout: Layout) -> list[Profile]:
    return [
        each
        for each in survey.spare(layout)
        if each.name and not each.has(names.BOOKKEEPING - {"source", "email"})
        if not (each.is_free_text or (each.is_unique and len(survey.grid) >= 10))
        if each.is_whole or not each.is_numeric  # and so no measurement
    ]


def _with_two_reasons(survey: Survey, layout: Layout, may_extend: bool) -> list[tuple[str, Layout]]:
    """Where it takes two columns to tell an item's rows apart, as a judge and a system do."""
    found: dict[Profile, Layout] = {}
    for column in _may_name_people(survey, layout)[:_MOST_TRIED]:
        if column.has(names.ANSWER) or names.is_question_like(column.name):
            continue
        own = replace(layout, annotator=column.name, is_anonymous=False)
        own = items.completed(survey, own, may_extend)
        if items.repeats(survey, own) <= items.FEW_REPEATS and items.is_shared(survey, own):
            found[column] = own
    for words in (names.ANNOTATOR, names.PERSON - {"model", "models"}):
        if len(named := [each for each in found if each.has(words)]) == 1:
            return [("", found[named[0]])]
    readings = [(f"{each.name!r} names the annotator", own) for each, own in found.items()]
    return readings and [*readings, ("the votes are anonymous", replace(layout, is_anonymous=True))]


def _readings(survey: Survey, layout: Layout, column: Profile) -> list[tuple[str, Layout]]:
    name, layout = column.name, replace(layout, is_anonymous=False)
    person = f"{name!r} names the annotator", replace(layout, annotator=name)
    part = f"{name!r} is part of the item's id", replace(layout, item=(*layout.item, name))
    if names.is_question_like(name) and not items.is_part(column) and not layout.question:
        return [(f"{name!r} names the question", replace(layout, question=name))]
    if column.has(names.ITEM | {"turn", "position"}) and layout.item:
        return [part]
    if not layout.answers and len(survey.grid) < _LEAST_ROWS and not column.has(names.PERSON):
        raise survey.unclear()  # in so few rows, the answers too may differ throughout an item
    if len(layout.item) != 1 or column.has(names.PERSON) or len(survey.grid) < _LEAST_ROWS:
        return [person]
    # People agree on an item, while one person's answers to several items need not be alike.
    label = survey.columns[with_answers(survey, person[1]).answers[0].name]
    on_item, by_person = (
        within_groups(label, survey.grid.columns[each].codes) for each in (*layout.item, name)
    )
    is_named = survey.item or names.ranked(layout.item, "item")
    if by_person.is_clear and not on_item.is_clear and not is_named:
        return [("", replace(layout, item=(name,), annotator=layout.item[0]))]
    is_doubted = names.is_identifier(name) or (column.is_numeric and not is_named)
    return [person, part] if is_doubted and not on_item.is_clear else [person]
