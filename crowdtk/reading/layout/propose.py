"""A layout for a grid: what the settings say, and for the rest what the names and cells suggest."""

from dataclasses import replace
from itertools import combinations

from crowdtk.errors import DataError
from crowdtk.reading.layout import items, names
from crowdtk.reading.layout.agreement import Votes
from crowdtk.reading.layout.families import families
from crowdtk.reading.layout.flagged import flagged_answers
from crowdtk.reading.layout.groups import are_people, sharing_labels
from crowdtk.reading.layout.headless import NO_HEADER, REMEDY, headless_layout
from crowdtk.reading.layout.in_a_row import find_votes_in_a_row, with_row_items
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.long import (
    named_label,
    with_answers,
    with_label,
    with_question_columns,
)
from crowdtk.reading.layout.missing import with_missing
from crowdtk.reading.layout.pairs import find_pairs
from crowdtk.reading.layout.parts import with_agreed_items
from crowdtk.reading.layout.profile import Profile
from crowdtk.reading.layout.roles import annotator_column, gold_column, holds_lists, text_column
from crowdtk.reading.layout.state import with_state
from crowdtk.reading.layout.survey import Survey
from crowdtk.reading.layout.transposed import find_transposed
from crowdtk.reading.layout.unnamed import with_authors
from crowdtk.reading.sources.columns import plain

_OWN = {"item", "annotator", "label"}
_LEAST_ROWS = 30
_MANY_REPEATS = 0.25  # of the rows
_ON_REPEATS = (
    "annotators often have several rows for one item; if the item has more to its id, name the "
    "columns as --item-column A,B, and if each row is one of several choices, add --task choices"
)


def propose(survey: Survey) -> Layout:
    """Raises an `UnclearColumnsError` where no reading fits, or where several do."""
    layout = Layout(item=survey.item, question=survey.question or None)
    roles = names.known_roles(list(survey.columns)) if len(survey.columns) == len(_OWN) else {}
    is_plain = roles.keys() == _OWN and not survey.settings.names_a_layout
    is_plain = is_plain and not holds_lists(survey.columns[roles["annotator"]])
    if survey.grid.is_headless and not survey.settings.names_a_layout:
        layout = headless_layout(survey)
    elif is_plain and names.has(roles["annotator"], names.ANNOTATOR):  # nothing is left to test
        layout = Layout(item=(roles["item"],), annotator=roles["annotator"])
        layout = with_label(layout, roles["label"])
    else:
        layout = replace(layout, gold=gold_column(survey, layout))
        layout = replace(layout, text=text_column(survey, layout))
        layout = with_state(survey, _completed(survey, _shaped(survey, layout)))
        _check_header(survey, layout)
    layout = with_missing(survey, layout)
    return replace(layout, notes=(*survey.notes, *layout.notes))


def _shaped(survey: Survey, layout: Layout) -> Layout:
    """With the shape and the annotator; and with the answers, unless the rows have one each."""
    annotator, is_sure = annotator_column(survey, layout)
    long = replace(layout, annotator=annotator)
    if (given := flagged_answers(survey, long, is_sure)) is not None:
        return given
    if survey.one_author and (asked := _own_question_columns(survey)):
        return with_question_columns(long, asked)
    if survey.settings.layout == "long" or (survey.one_author and _has_label(survey, long)):
        return long
    if (form := find_transposed(survey, long)) is not None:
        return form
    if (paired := find_pairs(survey, long)) is not None:
        return paired
    is_long = is_sure or (annotator is not None and _has_shared_items(survey, long))
    if is_long and (survey.annotators or not _has_raters(survey, long)):
        return long
    is_one_persons = survey.settings.annotator_from in ("file", "folder")
    found = (
        None
        if is_one_persons
        else find_votes_in_a_row(survey, long if _items_recur(survey, long) else layout)
    )
    if found is not None and _is_chance(survey, layout, found):
        found = None
    # A `user` with only one or two rows, and whose items nobody else has, wrote those items.
    is_author = (
        annotator is not None and 2 * survey.columns[annotator].distinct > len(survey.grid) >= 10
    )
    return found or (layout if is_author or is_one_persons else long)


def _completed(survey: Survey, layout: Layout) -> Layout:
    """With the items, and the answers of a table that has one per row."""
    if layout.shape == "transposed":
        return layout
    if layout.shape in ("wide", "counts", "list") or any(each.owner for each in layout.answers):
        return with_row_items(survey, layout)
    if layout.annotator is not None:
        layout = with_agreed_items(survey, items.with_long_items(survey, layout))
        is_remark = survey.text is None and plain(layout.text or "") != "text"
        if is_remark and layout.text not in layout.item and items.text_varies(survey, layout):
            layout = replace(layout, text=None)
        if survey.settings.task != "choices" and items.repeats(survey, layout) > _MANY_REPEATS:
            layout = replace(layout, notes=(*layout.notes, _ON_REPEATS))
    else:
        layout = with_authors(survey, layout)
        layout = with_agreed_items(survey, layout) if layout.is_anonymous else layout
    if layout.answers or layout.annotator is not None or not _has_only_texts(survey, layout):
        return with_answers(survey, layout)
    return replace(layout, is_anonymous=False)


def _own_question_columns(survey: Survey) -> list[str]:
    """A consensus with a column per question has that question's confidence beside it."""
    return [name for name in survey.columns if f"{name}_confidence" in survey.columns]


def _has_label(survey: Survey, layout: Layout) -> bool:
    final = any(each.has(names.FINAL) for each in survey.spare(layout))
    return final or layout.gold is not None or named_label(survey, layout) is not None


def _items_recur(survey: Survey, layout: Layout) -> bool:
    ids = [
        *survey.profiles(filter(None, [*layout.item, layout.text])),
        *items.id_columns(survey, layout),
    ]
    return bool(ids) and all(each.distinct < 0.9 * len(survey.grid) for each in ids)


def _is_chance(survey: Survey, layout: Layout, found: Layout) -> bool:
    """Whether its columns merely share their values, in a table with a row per item and person."""
    voters = survey.profiles(each.name for each in found.answers)
    if found.shape != "wide" or are_people(voters):
        return False
    label = named_label(survey, layout)
    is_long = label is not None and label not in voters and _items_recur(survey, layout)
    crossed = _crossed(survey, voters)
    varied = [each for each in voters if each.distinct > 1]
    if any(survey.varying([name], each) == 0 for name in crossed for each in varied):
        return True  # it describes the item or the person
    return (is_long or bool(crossed)) and Votes(voters).among(voters).is_absent


def _crossed(survey: Survey, voters: list[Profile]) -> tuple[str, ...]:
    """Two of the first columns that each recur, and together tell the rows apart."""
    rows, first = len(survey.grid), list(survey.columns.values())[:6]
    recurring = [each for each in first if 2 * each.distinct <= rows >= _LEAST_ROWS]
    pairs = (pair for pair in combinations(recurring, 2) if not set(pair) <= set(voters))
    named = (tuple(each.name for each in pair) for pair in pairs)
    return next((pair for pair in named if items.distinct(survey, pair) == rows), ())


def _has_raters(survey: Survey, layout: Layout) -> bool:
    """Whether `rater1` and `rater2` stand beside it, so that a `participant` is whom they rated."""
    raters = [each for each in survey.may_answer(layout) if each.has(names.ANNOTATOR | {"ann"})]
    groups = (each for each in sharing_labels(raters) if len(each) > 1)
    return any(family.is_numbered for each in groups for family in families(each))


def _has_shared_items(survey: Survey, layout: Layout) -> bool:
    """Whether several of the people in the annotator's column have the same item."""
    ids = [*survey.item, *(each.name for each in items.id_columns(survey, layout)), layout.text]
    rows = len(survey.grid)
    for name in (each for each in ids if each is not None):
        own, pairs = (
            items.distinct(survey, [name]),
            items.distinct(survey, [name, layout.annotator]),
        )
        if (
            own < 0.9 * pairs
            and pairs > 0.9 * rows
            and not items.text_varies(survey, replace(layout, item=(name,)))
        ):
            return True
    if not any(ids):
        return False
    found = items.with_long_items(survey, layout)  # the id may have several parts
    is_sound = items.repeats(survey, found) == 0 and not items.text_varies(survey, found)
    return len(found.item) > 1 and is_sound and items.is_shared(survey, found, 2)


def _has_only_texts(survey: Survey, layout: Layout) -> bool:
    """Whether the table states items, and perhaps their gold, but nobody's answers."""
    if named_label(survey, layout) is not None:
        return False
    if survey.one_author and layout.gold is not None:
        return True
    candidates = [each for each in survey.may_answer(layout) if not each.is_constant]
    if survey.one_author and any(each.has(names.FINAL) for each in survey.spare(layout)):
        return False
    if layout.text is not None and not layout.item:
        candidates = [each for each in candidates if not each.is_unique or len(survey.grid) < 2]
    if survey.grid.is_typed and not layout.is_anonymous and not survey.one_author:
        candidates = [each for each in candidates if each.has(names.ANSWER | names.CRITERION)]
    if layout.gold is not None and any(
        names.has(e.name, names.ANSWER) for e in survey.spare(layout)
    ):
        return False
    is_stated = layout.text is not None or layout.gold is not None or survey.grid.is_typed
    return is_stated and not candidates


def _check_header(survey: Survey, layout: Layout) -> None:
    grid = survey.grid
    is_named = (
        grid.is_typed or survey.settings.names_a_layout or names.known_roles(list(grid.columns))
    )
    if not is_named and _is_answers(survey, layout):
        raise DataError(NO_HEADER, REMEDY, grid.header)
    for name in layout.used & grid.doubled.keys() if layout.shape != "transposed" else ():
        if called := grid.doubled[name]:
            raise DataError(f"two columns are called {called!r}", "rename one", grid.header)


def _is_answers(survey: Survey, layout: Layout) -> bool:
    """Whether the first row is like the rows below it, so that it would be lost as a header."""
    grid = survey.grid
    voting = [grid.doubled.get(each.name, each.name) for each in layout.answers]
    said = {cell.removesuffix(".0") for e in layout.answers for cell in grid.columns[e.name].names}
    counting = [[str(start + at) for at in range(len(voting))] for start in (0, 1)]
    return bool(voting) and said.issuperset(voting) and not (len(voting) > 1 and voting in counting)
