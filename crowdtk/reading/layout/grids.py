"""A grid from start to end: propose a layout, tell the user of it, and apply it."""

import re
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from crowdtk.errors import DataError, Source
from crowdtk.reading.account import Interpretation, listed
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout import names
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.pinning import as_flags, pinned
from crowdtk.reading.layout.profile import Profile
from crowdtk.reading.layout.propose import propose
from crowdtk.reading.layout.sheets import check_against_previous
from crowdtk.reading.layout.survey import Survey
from crowdtk.reading.layout.token_rows import add_tokens, find_tokens
from crowdtk.reading.layout.votes import apply
from crowdtk.reading.layout.wide import with_trusted
from crowdtk.reading.sources.columns import UnclearColumnsError, unused_confidence
from crowdtk.reading.sources.grid import Grid
from crowdtk.reading.sources.nested import POSITION
from crowdtk.reading.sources.questions import Company
from crowdtk.tasks import RATINGS

_VALUE = re.compile(r"[\w.-]+(?: [\w.-]+)*")


def read_grid(grid: Grid, collector: Collector) -> None:
    if not len(grid):
        return
    survey = _survey(grid, collector)
    tokens = find_tokens(survey)
    layout = tokens or with_trusted(survey, _proposed(survey, collector), collector.trust)
    _check_widths(grid, layout)
    _check_spelling(survey, layout)
    _tell(survey, layout, collector)
    for name in layout.questions if collector.one_author else ():
        if {f"{name}_label", f"{name}_confidence"} <= grid.columns.keys():  # as we write ratings
            collector.ask(name, RATINGS)
    if tokens is not None:
        add_tokens(grid, layout, survey.kept, collector)
    else:
        apply(grid, layout, survey.kept, collector)
        check_against_previous(survey, layout, collector)


def _survey(grid: Grid, collector: Collector) -> Survey:
    """The flags for the votes need not fit a file beside them that only has the texts."""
    settings = collector.settings
    if settings.question_column is None and _has_vouched_questions(grid, collector):
        settings = replace(settings, question_column="question")
    try:
        survey = Survey(grid, settings, collector.one_author)
        if survey.label is not None and not survey.has_columns_for(survey.label):
            survey.named(survey.label)
    except DataError:
        if len(collector.order) < 2 or not settings.names_a_layout:
            raise
        survey = Survey(grid, settings.for_texts(list(grid.columns)), collector.one_author)
        if not _has_only_texts(survey):
            raise
    return survey


def _has_vouched_questions(grid: Grid, collector: Collector) -> bool:
    roles, cells = names.known_roles(list(grid.columns)), grid.columns.get("question")
    if cells is None or "question" in (roles.get("item"), *collector.settings.columns.values()):
        return False
    return Company.of(collector).vouches_for(set(cells.names) - {""})


def _has_only_texts(survey: Survey) -> bool:
    try:
        layout = propose(survey)
    except DataError:
        return False
    return not layout.answers and layout.text is not None


def _proposed(survey: Survey, collector: Collector) -> Layout:
    try:
        return propose(survey)
    except UnclearColumnsError:
        # Texts for a model to label may have any columns beside them.
        roles = names.known_roles(list(survey.columns))
        text = survey.text or roles.get("text")
        is_for_a_model = collector.expected is not None and collector.settings.task == "auto"
        if not is_for_a_model or text is None or "annotator" in roles:
            raise
        return Layout(item=survey.item or tuple(filter(None, [roles.get("item")])), text=text)


def _check_widths(grid: Grid, layout: Layout) -> None:
    """A row may leave out empty cells at its end, but not those that say whose answer it is."""
    needed = [*layout.item, layout.annotator]
    if layout.annotator is not None and layout.shape == "long":
        needed += [each.name for each in layout.answers[:1]]
    least = max((at for at, name in enumerate(grid.columns, 1) if name in needed), default=0)
    if short := [(line, cells) for cells, line in grid.short_rows.items() if cells < least]:
        line, cells = min(short)
        cause = f"the header has {len(grid.columns)} cells, and this row has {cells}"
        raise DataError(cause, "complete the row", Source(grid.name, line))


def _check_spelling(survey: Survey, layout: Layout) -> None:
    """Refuse a record that has a field of nearly the label's name in place of the label."""
    if not survey.grid.is_typed or layout.shape != "long" or len(layout.answers) != 1:
        return
    label = survey.columns[layout.answers[0].name]
    spare = [each.name for each in survey.spare(layout)]
    for other in survey.profiles(get_close_matches(label.name, spare, cutoff=0.75)):
        if (other.cells.blank | label.cells.blank).all():
            source = survey.grid.source(int(np.argmin(other.cells.blank)))
            cause = f"no answer among the fields: it has {other.name!r} and no {label.name!r}"
            raise DataError(cause, "rename it", source)


def _has_few_values(column: Profile) -> bool:
    return 1 < column.distinct <= max(3, column.filled / 5) and not column.has(names.ANSWER)


def _on_unread_votes(survey: Survey, layout: Layout, unread: list[Profile]) -> list[str]:
    """Beside an item's one label, a cell that repeats the labels has the votes behind it."""
    is_one_label = layout.shape == "long" and len(layout.answers) == 1 and not layout.is_anonymous
    if not is_one_label or layout.annotator is not None or survey.one_author:
        return []
    labels = survey.columns[layout.answers[0].name].labels

    def repeats(cell: str) -> bool:
        said = [word for word in _VALUE.findall(cell.casefold()) if word in labels]
        return len(set(said)) < len(said)

    return [
        f"{listed([each.name])} seems to hold votes, and was not read; give each vote a row, "
        "or write them as a JSON list"
        for each in unread
        if 2 * sum(cell[0] in "[{" and repeats(cell) for cell in each.sample) > len(each.sample)
    ]


def _tell(survey: Survey, layout: Layout, collector: Collector) -> None:
    grid, account = survey.grid, collector.account
    used = {*layout.used, *survey.kept.values(), POSITION}
    unread = [each for name, each in survey.columns.items() if name not in used]
    unread = [each for each in unread if each.filled or names.words_of(each.name)]
    reasons = {
        each.name: layout.reasons.get(each.name)
        or ("" if each.filled and (each.distinct > 3 or each.labels) else "it is empty")
        for each in unread
    }
    shown = replace(layout, item=tuple(each for each in layout.item if each != POSITION))
    roles = shown.roles | ({"kept": list(survey.kept.values())} if survey.kept else {})
    shape = layout.shape if layout.answers else None
    like = [
        each.name
        for each in unread
        if each.filled and names.has(each.name, names.ANSWER | names.ANNOTATOR)
    ]
    if not layout.answers:
        like += [each.name for each in survey.may_answer(layout) if _has_few_values(each)]
    flags = as_flags(pinned(layout, grid))
    account.describe(grid.name, Interpretation(shape, roles, reasons, like, flags))
    for note in (*layout.notes, *_on_unread_votes(survey, layout, unread)):
        account.warn(f"{grid.name}: {note}")
    stated = [each.name for each in unread if each.filled and each.has(names.CONFIDENCE)]
    if stated and layout.answers and not collector.one_author:
        account.warn(unused_confidence(grid.name, stated))
